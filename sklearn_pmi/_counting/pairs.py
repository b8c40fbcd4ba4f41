"""Tokens to term-context counts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._linalg.csr import CSRArrays, offsets, stack
from .._runtime.memory import release, trim_heap
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.tokenize import END
from .._text.vocabulary import WordCounts
from . import sum_kernel as kernel
from .document_counts import count_documents
from .spool import spool
from .tables import in_place, sum_bands, total_work
from .token_store import TokenStore
from .window import Window

# The most entries that a table might have and stay in memory. Text fills about half.
_IN_MEMORY = 2**26
_LARGE_BLOCK = 2**23  # tokens, whose arrays set the peak of memory


def count_pairs(
    store: TokenStore,
    numbers: Array,
    shape: tuple[int, int],
    window: Window,
    workers: Workers,
    *,
    plus: Sequence[kernel.Source] = (),
    dtype: Any = np.float32,
) -> CSRArrays:
    """Count the pairs in a store, on top of the sources in `plus`.

    `numbers` gives the term of each of the store's words.
    """
    n_terms, width = shape
    table, sources = CSRArrays.empty(n_terms, width, dtype), list(plus)
    for block in store.block_spans:
        if window.size is None:
            sources.append(
                _document_source(
                    store.tokens(block, numbers, workers), n_terms, workers
                )
            )
        else:
            sources.append(
                _window_source(store, block, numbers, shape, window, workers)
            )
        table = _add_up(sources, table, width, workers)
        # This also frees the block before the next one is read.
        sources = [in_place(table, width)]
    if plus and not store.word_counts.n_documents:
        table = _add_up(sources, table, width, workers)
    return table


def _add_up(
    sources: list[kernel.Source], earlier: CSRArrays, width: int, workers: Workers
) -> CSRArrays:
    """Give the table that takes the place of an earlier one, which may be a source."""

    def parts() -> Iterator[CSRArrays]:
        for part in sum_bands(sources, width, earlier.data.dtype, workers, "Counting"):
            release(*earlier)
            yield part

    if np.minimum(total_work(sources), width).sum() > _IN_MEMORY:
        return spool(parts())
    return stack(list(parts()), workers)


def pair_work(word_counts: WordCounts, window: Window) -> Array:
    """Estimate the additions to each word's row, to share the rows out evenly."""
    length = word_counts.document_counts.sum() / max(word_counts.n_documents, 1)
    return np.asarray(word_counts.counts * 2.0 * min(window.size or length, length))


def _document_source(tokens: Array, n_terms: int, workers: Workers) -> kernel.Source:
    """Prepare to count the pairs within each document."""
    by_document = count_documents(tokens, n_terms, workers).to_scipy(n_terms)
    by_term = by_document.tocsc()
    lengths = offsets(np.diff(by_document.indptr)[by_term.indices])
    return kernel.WholeDocuments(
        CSRArrays.of(by_document, np.float64),
        CSRArrays.of(by_term, np.float64),
        np.diff(lengths[by_term.indptr]),
    )


def _window_source(
    store: TokenStore,
    block: slice,
    numbers: Array,
    shape: tuple[int, int],
    window: Window,
    workers: Workers,
) -> kernel.Source:
    """List the positions of each term of a block in turn, by a stable counting sort."""
    (n_terms, width), size = shape, block.stop - block.start
    if size > _LARGE_BLOCK:
        trim_heap()
    # Windows are read in no order, so they wait less for memory if tokens are small.
    tokens = np.empty(1 + size, np.int16 if width < 2**15 else np.int32)
    tokens[0] = END
    shares = spans(size, max(2**20, size // workers.n_threads + 1))
    counts = np.zeros((len(shares), n_terms), np.int64)

    def tally(i: int) -> None:
        for at, ids in store.read_in_parts(block, shares[i]):
            kernel.tally_terms(ids, numbers, width, counts[i], tokens[1 + at :])

    def place(i: int) -> None:
        for at, ids in store.read_in_parts(block, shares[i]):
            kernel.place_terms(ids, numbers, 1 + at, cursors[i], positions)

    workers.run(tally, range(len(shares)))
    starts = offsets(counts.sum(axis=0))
    cursors = starts[:-1] + np.cumsum(counts, axis=0) - counts
    positions = np.empty(starts[-1], np.uint32)
    workers.run(place, range(len(shares)))
    weights = window.weights(store.longest + 1)
    return kernel.Windows(tokens, positions, starts, weights, window.both_sides)
