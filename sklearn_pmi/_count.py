"""Tokens to tables: term-context counts and document-term counts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _corpus_kernel
from . import _count_kernel as kernel
from ._memory import fits, require_memory
from ._sparse import Rows, column_type
from ._threads import Workers, bands, spans
from ._tokenize import END, Chunk
from ._types import Array
from ._vocabulary import Tally, look_up
from ._window import Window

# A band of rows is one call of the kernel, and has at most about this many entries.
_BAND_ENTRIES = 2**23
# From this many bytes, allocators map an array by itself and give it back to the
# system when it is freed. Only the pages that are written to count as memory.
_MAPPED = 2**25


class TableBuilder:
    """A sparse table that grows by sources, with never a second copy in memory.

    It is held in bands of rows, each replaced as it grows and freed as it is joined.
    `work` estimates the additions to each row that one call of `add` brings.
    """

    def __init__(self, work: Array, width: int, dtype: Any, workers: Workers) -> None:
        self.width, self.dtype, self.workers = width, np.dtype(dtype), workers
        cost = np.minimum(work, width) + work / 4
        self._rows = bands(offsets(cost), min(_BAND_ENTRIES, 2**19 + cost.sum() / 8))
        self._bands: list[Rows | None] = [None] * len(self._rows)

    def add(self, sources: list[kernel.Source], stage: str | None = None) -> None:
        self._check_size(sources)

        def grow(i: int) -> None:
            self._bands[i] = self._sum(i, sources, self._rows[i])

        self.workers.run(grow, range(len(self._rows)), stage)

    def finish(self) -> Rows:
        parts = [
            band or Rows.empty(rows.stop - rows.start, self.width, self.dtype)
            for rows, band in zip(self._rows, self._bands, strict=True)
        ]
        self._bands.clear()
        return stack(parts, self.workers)

    def _sum(self, i: int, sources: list[kernel.Source], rows: slice) -> Rows:
        """Add up some rows of band i: the sources' shares and what it has so far."""
        if (band := self._bands[i]) is not None:
            indptr = np.pad(band.indptr, (self._rows[i].start, 0))
            sources = [*sources, _in_place(band._replace(indptr=indptr), self.width)]
        work = sum(source.work[rows] for source in sources)
        size = int(np.minimum(work, self.width).sum()) + 1
        if size > 2**18:
            size = max(size, _MAPPED // 2)
        indptr = np.empty(rows.stop - rows.start + 1, np.int64)
        indices = np.empty(size, column_type(self.width))
        data = np.empty(size, self.dtype)
        kernel.sum_rows(sources, rows.start, self.width, indptr, indices, data)
        indices.resize(indptr[-1], refcheck=False)
        data.resize(indptr[-1], refcheck=False)
        return Rows(indptr, indices, data)

    def _check_size(self, sources: list[kernel.Source]) -> None:
        entry_bytes = 8 + self.dtype.itemsize  # with the PMI value that comes later
        bound = np.sum([source.work for source in sources], axis=0)
        for rows, band in zip(self._rows, self._bands, strict=True):
            bound[rows] += 0 if band is None else np.diff(band.indptr)
        bound = np.minimum(bound, self.width)
        if fits(entry_bytes * bound.sum()):
            return
        # The bound is often several times too high. Count an even sample of it.
        marks = (np.arange(100) + 0.5) / 100 * bound.sum()
        stops = [rows.stop for rows in self._rows]
        shares = []
        for row in np.searchsorted(np.cumsum(bound), marks).tolist():
            i = int(np.searchsorted(stops, row, side="right"))
            shares.append(
                self._sum(i, sources, slice(row, row + 1)).indptr[1] / bound[row]
            )
        n_entries = float(np.mean(shares) * bound.sum())
        require_memory(
            entry_bytes * n_entries,
            f"A table of {len(bound):,} by {self.width:,} with {n_entries:,.0f} counts",
            "Set a smaller max_contexts or window, or a larger min_count; partial_fit "
            "keeps every word and context, so use fit there.",
        )


def count_pairs(
    blocks: Iterable[Array],
    work: Array,
    width: int,
    window: Window,
    workers: Workers,
    *,
    plus: Sequence[kernel.Source] = (),
    dtype: Any = np.float32,
) -> Rows:
    """Count the pairs in blocks of tokens, on top of the sources in `plus`.

    `work` is the `pair_work` of each term in those blocks.
    """
    work = work + sum(source.work for source in plus)
    builder = TableBuilder(work, width, dtype, workers)
    sources = list(plus)
    for tokens in blocks:
        sources.append(_pair_source(tokens, len(work), window, workers))
        builder.add(sources, "Counting")
        # Free this block before the next one is read.
        del tokens
        sources.clear()
    if sources:
        builder.add(sources, "Adding")
    return builder.finish()


def pair_work(tally: Tally, window: Window) -> Array:
    """Estimate the additions to each word's row, to share the rows out evenly."""
    length = tally.document_counts.sum() / max(tally.n_documents, 1)
    return np.asarray(tally.counts * 2.0 * min(window.size or length, length))


def _pair_source(
    tokens: Array, n_terms: int, window: Window, workers: Workers
) -> kernel.Source:
    """Prepare a block of tokens to have its pairs counted."""
    if window.size is None:
        by_document = count_documents(tokens, n_terms, workers).to_scipy(n_terms)
        by_term = by_document.tocsc()
        lengths = offsets(np.diff(by_document.indptr)[by_term.indices])
        return kernel.Bags(
            Rows.of(by_document, np.float64),
            Rows.of(by_term, np.float64),
            np.diff(lengths[by_term.indptr]),
        )
    longest = int(np.diff(np.flatnonzero(tokens == END)).max())
    positions, starts = _sort_positions(tokens, n_terms, workers)
    weights = window.weights(longest)
    return kernel.Windows(tokens, positions, starts, weights, window.both_sides)


def table_source(table: Rows, numbers: Array, n_terms: int) -> kernel.Source:
    """Prepare a table to be added, with row and column i moved to ``numbers[i]``."""
    # The cell past the last term takes the rows that are dropped.
    starts, stops = np.zeros((2, n_terms + 1), np.int64)
    starts[numbers], stops[numbers] = table.indptr[:-1], table.indptr[1:]
    return kernel.Table(starts[:-1], stops[:-1], table.indices, table.data, numbers)


def gather_rows(
    table: Rows, rows: Array, numbers: Array, width: int, workers: Workers
) -> Rows:
    """Pick rows of a table, with column i moved to ``numbers[i]``."""
    starts, stops = table.indptr[rows], table.indptr[rows + 1]
    source = kernel.Table(starts, stops, table.indices, table.data, numbers)
    return _sum_sources([source], width, workers)


def sum_tables(tables: list[Rows], width: int, workers: Workers) -> Rows:
    """Add tables of one shape."""
    return _sum_sources([_in_place(table, width) for table in tables], width, workers)


def _in_place(table: Rows, width: int) -> kernel.Source:
    indptr, same = table.indptr, np.arange(width, dtype=np.int32)
    return kernel.Table(indptr[:-1], indptr[1:], table.indices, table.data, same)


def _sum_sources(sources: list[kernel.Source], width: int, workers: Workers) -> Rows:
    work = np.sum([source.work for source in sources], axis=0)
    builder = TableBuilder(work, width, np.float32, workers)
    builder.add(sources)
    return builder.finish()


def count_documents(tokens: Array, n_terms: int, workers: Workers) -> Rows:
    """Count the terms of each document in a block of tokens."""
    ends = np.flatnonzero(tokens == END).astype(np.int64, copy=False)
    return _sum_sources([kernel.Documents(tokens, ends)], n_terms, workers)


def count_terms(
    chunks: Iterable[Chunk], vocabulary: Mapping[str, int], workers: Workers
) -> Rows:
    """Count the terms of each document, as the chunks arrive."""

    def count(chunk: Chunk) -> Rows:
        tokens = np.full(1 + len(chunk.ids), END, np.int32)
        numbers = look_up(chunk.words(), vocabulary)
        _corpus_kernel.renumber(chunk.ids, numbers, tokens[1:])
        return count_documents(tokens, len(vocabulary), Workers(1))

    return stack(list(workers.map(count, chunks)), workers)


def stack(parts: list[Rows], workers: Workers) -> Rows:
    """Join tables row after row, emptying the list to free each as it is copied."""
    if len(parts) <= 1:
        return parts.pop() if parts else Rows.empty(0)
    indptr = offsets(np.concatenate([np.diff(part.indptr) for part in parts]))
    starts = offsets([part.indptr[-1] for part in parts])
    indices = np.empty(starts[-1], parts[0].indices.dtype)
    data = np.empty(starts[-1], parts[0].data.dtype)
    waiting = dict(enumerate(parts))
    parts.clear()

    def move(i: int) -> None:
        part, entries = waiting.pop(i), slice(starts[i], starts[i + 1])
        indices[entries], data[entries] = part.indices, part.data

    workers.run(move, range(len(waiting)))
    return Rows(indptr, indices, data)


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


def offsets(sizes: Array | Sequence[int]) -> Array:
    totals = np.cumsum(sizes)
    return np.concatenate([np.zeros(1, np.result_type(totals, np.int64)), totals])
