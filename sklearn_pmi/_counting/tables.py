"""Sparse tables that are summed a row at a time, in bands on several threads."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._linalg.csr import CSRArrays, column_type, offsets, stack
from .._runtime.memory import fits, require_memory
from .._runtime.threads import Workers, bands
from .._runtime.types import Array
from . import sum_kernel as kernel

# A band of rows is one call of the kernel, and has at most about this many entries.
_BAND_ENTRIES = 2**20
_ONE_BAND = 2**18  # additions that are not worth sharing out


def sum_bands(
    sources: list[kernel.Source],
    width: int,
    dtype: Any,
    workers: Workers,
    stage: str | None = None,
) -> Iterator[CSRArrays]:
    """Yield the sum of some sources, a band of rows at a time."""
    work = total_work(sources)
    bound = np.minimum(work, width)  # of the entries of each row
    pieces = [slice(0, len(work))]
    if work.sum() >= _ONE_BAND:
        _check_size(sources, bound, width, dtype)
        cost = offsets(bound + work // 4)
        pieces = bands(cost, min(_BAND_ENTRIES, 2 * _ONE_BAND + cost[-1] / 8))
    return workers.map(
        lambda rows: _sum_rows(sources, rows, bound, width, dtype), pieces, stage
    )


def total_work(sources: list[kernel.Source]) -> Array:
    """Give a bound of the additions to each row."""
    return sum((source.work for source in sources[1:]), sources[0].work)


def _check_size(
    sources: list[kernel.Source], bound: Array, width: int, dtype: Any
) -> None:
    entry_bytes = 8 + np.dtype(dtype).itemsize  # with the PMI value that comes later
    if fits(entry_bytes * int(bound.sum())):
        return
    # The bound is often several times too high. Count an even sample of it.
    marks = (np.arange(100) + 0.5) / 100 * bound.sum()
    shares = [
        _sum_rows(sources, slice(row, row + 1), bound, width, dtype).indptr[1]
        / bound[row]
        for row in np.searchsorted(np.cumsum(bound), marks).tolist()
    ]
    n_entries = float(np.mean(shares) * bound.sum())
    require_memory(
        entry_bytes * n_entries,
        f"A table of {len(bound):,} by {width:,} with {n_entries:,.0f} counts",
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
    return sum_sources([in_place(table, width) for table in tables], width, workers)


def in_place(table: CSRArrays, width: int) -> kernel.Source:
    """Prepare a table to be added as it is."""
    indptr, same = table.indptr, np.arange(width, dtype=np.int32)
    return kernel.Table(indptr[:-1], indptr[1:], table.indices, table.data, same)


def sum_sources(
    sources: list[kernel.Source], width: int, workers: Workers
) -> CSRArrays:
    return stack(list(sum_bands(sources, width, np.float32, workers)), workers)


def _sum_rows(
    sources: list[kernel.Source], rows: slice, bound: Array, width: int, dtype: Any
) -> CSRArrays:
    room = int(bound[rows].sum()) + 1  # the kernel writes one cell too far
    indptr = np.empty(rows.stop - rows.start + 1, np.int64)
    indices, data = np.empty(room, column_type(width)), np.empty(room, dtype)
    kernel.sum_rows(sources, rows.start, width, indptr, indices, data)
    table = CSRArrays(indptr, indices[: indptr[-1]], data[: indptr[-1]])
    return table if 2 * indptr[-1] > room else table.copy_of(slice(0, table.n_rows))
