"""Tokens to term-context counts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._linalg.csr import CSRArrays, offsets, stack
from .._runtime.memory import release
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.vocabulary import WordCounts
from . import sum_kernel as kernel
from .document_counts import count_documents
from .spool import spool
from .tables import in_place, sum_bands, total_work
from .token_store import TokenStore
from .window import Window

# The most entries that a table might have and stay in memory. Text fills about half.
_IN_MEMORY = 2**26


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
    for tokens in store.blocks(numbers, workers):
        sources.append(_pair_source(tokens, n_terms, window, store.longest, workers))
        table = _add_up(sources, table, width, workers)
        # This also frees the block before the next one is read.
        del tokens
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


def _pair_source(
    tokens: Array, n_terms: int, window: Window, longest: int, workers: Workers
) -> kernel.Source:
    """Prepare a block of tokens to have its pairs counted."""
    if window.size is None:
        by_document = count_documents(tokens, n_terms, workers).to_scipy(n_terms)
        by_term = by_document.tocsc()
        lengths = offsets(np.diff(by_document.indptr)[by_term.indices])
        return kernel.Bags(
            CSRArrays.of(by_document, np.float64),
            CSRArrays.of(by_term, np.float64),
            np.diff(lengths[by_term.indptr]),
        )
    positions, starts = _sort_positions(tokens, n_terms, workers)
    weights = window.weights(longest + 1)
    return kernel.Windows(tokens, positions, starts, weights, window.both_sides)


def _sort_positions(
    tokens: Array, n_terms: int, workers: Workers
) -> tuple[Array, Array]:
    """List the positions of each term in turn: a stable counting sort."""
    pieces = spans(len(tokens), max(2**20, len(tokens) // workers.n_threads + 1))
    counts = np.zeros((len(pieces), n_terms), np.int64)
    each = range(len(pieces))
    workers.run(lambda i: kernel.histogram(tokens[pieces[i]], counts[i]), each)
    starts = offsets(counts.sum(axis=0))
    cursors = starts[:-1] + np.cumsum(counts, axis=0) - counts
    positions = np.empty(starts[-1], np.uint32)
    workers.run(
        lambda i: kernel.place_terms(
            tokens[pieces[i]], pieces[i].start, cursors[i], positions
        ),
        each,
    )
    return positions, starts
