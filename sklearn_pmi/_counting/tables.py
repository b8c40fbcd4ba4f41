"""Sparse tables that are summed a row at a time, in bands on several threads."""

from typing import Any

import numpy as np

from .._linalg.csr import CSRArrays, column_type, offsets, stack
from .._runtime.memory import fits, require_memory
from .._runtime.threads import Workers, bands
from .._runtime.types import Array
from . import sum_kernel as kernel

# A band of rows is one call of the kernel, and has at most about this many entries.
_BAND_ENTRIES = 2**23
# From this many bytes, allocators map an array by itself and give it back to the
# system when it is freed. Only the pages that are written to count as memory.
_MAPPED = 2**25
_ONE_BAND = 2**18  # additions that are not worth sharing out


class TableBuilder:
    """A sparse table that grows by sources, with never a second copy in memory.

    It is held in bands of rows, each replaced as it grows and freed as it is joined.
    `work` estimates the additions to each row that one call of `add` brings.
    """

    def __init__(self, work: Array, width: int, dtype: Any, workers: Workers) -> None:
        self.width, self.dtype, self.workers = width, np.dtype(dtype), workers
        cost = np.minimum(work, width) + work / 4
        self._rows = bands(
            offsets(cost), min(_BAND_ENTRIES, 2 * _ONE_BAND + cost.sum() / 8)
        )
        self._bands: list[CSRArrays | None] = [None] * len(self._rows)

    def add(self, sources: list[kernel.Source], stage: str | None = None) -> None:
        self._check_size(sources)

        def grow(i: int) -> None:
            self._bands[i] = self._sum(i, sources, self._rows[i])

        self.workers.run(grow, range(len(self._rows)), stage)

    def finish(self) -> CSRArrays:
        parts = [
            band or CSRArrays.empty(rows.stop - rows.start, self.width, self.dtype)
            for rows, band in zip(self._rows, self._bands, strict=True)
        ]
        self._bands.clear()
        return stack(parts, self.workers)

    def _sum(self, i: int, sources: list[kernel.Source], rows: slice) -> CSRArrays:
        """Add up some rows of band i: the sources' shares and what it has so far."""
        if (band := self._bands[i]) is not None:
            indptr = np.pad(band.indptr, (self._rows[i].start, 0))
            sources = [*sources, _in_place(band._replace(indptr=indptr), self.width)]
        return _sum_rows(sources, rows, self.width, self.dtype)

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


def table_source(table: CSRArrays, numbers: Array, n_terms: int) -> kernel.Source:
    """Prepare a table to be added, with row and column i moved to ``numbers[i]``."""
    # The cell past the last term takes the rows that are dropped.
    starts, stops = np.zeros((2, n_terms + 1), np.int64)
    starts[numbers], stops[numbers] = table.indptr[:-1], table.indptr[1:]
    return kernel.Table(starts[:-1], stops[:-1], table.indices, table.data, numbers)


def gather_rows(
    table: CSRArrays, rows: Array, numbers: Array, width: int, workers: Workers
) -> CSRArrays:
    """Pick rows of a table, with column i moved to ``numbers[i]``."""
    starts, stops = table.indptr[rows], table.indptr[rows + 1]
    source = kernel.Table(starts, stops, table.indices, table.data, numbers)
    return sum_sources([source], width, workers)


def sum_tables(tables: list[CSRArrays], width: int, workers: Workers) -> CSRArrays:
    """Add tables of one shape."""
    return sum_sources([_in_place(table, width) for table in tables], width, workers)


def _in_place(table: CSRArrays, width: int) -> kernel.Source:
    indptr, same = table.indptr, np.arange(width, dtype=np.int32)
    return kernel.Table(indptr[:-1], indptr[1:], table.indices, table.data, same)


def sum_sources(
    sources: list[kernel.Source], width: int, workers: Workers
) -> CSRArrays:
    work = sum((source.work for source in sources[1:]), sources[0].work)
    if work.sum() < _ONE_BAND:
        return _sum_rows(sources, slice(0, len(work)), width, np.float32)
    builder = TableBuilder(work, width, np.float32, workers)
    builder.add(sources)
    return builder.finish()


def _sum_rows(
    sources: list[kernel.Source], rows: slice, width: int, dtype: Any
) -> CSRArrays:
    work = sum(source.work[rows] for source in sources)
    size = int(np.minimum(work, width).sum()) + 1
    if size > 2**18:
        size = max(size, _MAPPED // 2)
    indptr = np.empty(rows.stop - rows.start + 1, np.int64)
    indices = np.empty(size, column_type(width))
    data = np.empty(size, dtype)
    kernel.sum_rows(sources, rows.start, width, indptr, indices, data)
    indices.resize(indptr[-1], refcheck=False)
    data.resize(indptr[-1], refcheck=False)
    return CSRArrays(indptr, indices, data)
