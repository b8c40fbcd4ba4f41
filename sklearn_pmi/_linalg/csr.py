"""The form in which kernels take a sparse table, and the check that guards them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._runtime.threads import Workers, bands
from .._runtime.types import Array


class CSRArrays(NamedTuple):
    """CSR arrays with int64 row offsets, and uint16 or int32 columns."""

    indptr: Array
    indices: Array
    data: Array

    @classmethod
    def of(cls, table: Any, dtype: Any = np.float32) -> "CSRArrays":
        """View a well-formed SciPy table, copying only what has another type."""
        size = table.indptr[-1]
        return cls(
            np.ascontiguousarray(table.indptr, np.int64),
            np.ascontiguousarray(table.indices[:size], np.int32),
            np.ascontiguousarray(table.data[:size], dtype),
        )

    @classmethod
    def empty(cls, n_rows: int, width: int = 0, dtype: Any = np.float32) -> "CSRArrays":
        indptr = np.zeros(n_rows + 1, np.int64)
        return cls(indptr, np.zeros(0, column_type(width)), np.zeros(0, dtype))

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def size(self) -> int:
        return int(self.indptr[-1])

    def bands(self, size: float) -> list[slice]:
        """Cut the rows into slices of about `size` entries."""
        return bands(self.indptr, size)

    def band(self, rows: slice) -> "CSRArrays":
        """Select rows for a kernel; the entries stay where they are."""
        return CSRArrays(
            self.indptr[rows.start : rows.stop + 1], self.indices, self.data
        )

    def view_of(self, rows: slice) -> "CSRArrays":
        """Give some rows as a table of their own, which shares the entries."""
        indptr = self.band(rows).indptr
        entries = slice(indptr[0], indptr[-1])
        return CSRArrays(indptr - indptr[0], self.indices[entries], self.data[entries])

    def take(self, rows: Array) -> "CSRArrays":
        """Copy some rows. This is for few or long ones, since Python visits each."""
        starts, stops = self.indptr[rows], self.indptr[rows + 1]
        runs = [0, *starts.tolist()], [0, *stops.tolist()]  # never none at all
        indices, data = (
            np.concatenate([x[start:stop] for start, stop in zip(*runs, strict=True)])
            for x in (self.indices, self.data)
        )
        return CSRArrays(offsets(stops - starts), indices, data)

    def copy_of(self, rows: slice) -> "CSRArrays":
        indptr, indices, data = self.view_of(rows)
        return CSRArrays(indptr, indices.copy(), data.copy())

    def holds_counts(self, n_rows: int, width: int) -> bool:
        """Tell if arrays from a file are a table of positive counts of this shape."""
        return bool(
            self.indptr.dtype == np.int64
            and self.indices.dtype == column_type(width)
            and self.data.dtype in (np.float32, np.float64)
            and _is_compressed(self, n_rows, width)
            and self.indices.shape == self.data.shape == (self.indptr[-1],)
            and self.data.min(initial=1) > 0
            and np.isfinite(self.data.max(initial=1))
        )

    def to_scipy(self, width: int) -> sparse.csr_array:
        # SciPy wants one type for both kinds of index.
        fits = self.indptr[-1] <= np.iinfo(np.int32).max
        indptr = self.indptr.astype(np.int32) if fits else self.indptr
        indices = self.indices.astype(indptr.dtype, copy=False)
        return sparse.csr_array(
            (self.data, indices, indptr), shape=(self.n_rows, width)
        )


def column_type(width: int) -> Any:
    """Give the narrowest type for the columns, which are a third of a table's size."""
    return np.uint16 if width <= 2**16 else np.int32


def check_structure(table: Any, name: str) -> None:
    """Raise if a sparse table's indices would send compiled code out of bounds.

    SciPy does not check them on construction, and its own conversions trust them.
    """
    if not sparse.issparse(table) or table.ndim != 2:
        return
    if table.format == "coo":
        sound = len(table.row) == len(table.col) == len(table.data) and all(
            map(_within, (table.row, table.col), table.shape)
        )
    elif table.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide(table.shape, getattr(table, "blocksize", 1))
        sound = _is_compressed(
            table, *(shape[::-1] if table.format == "csc" else shape)
        )
    else:
        return check_structure(table.tocsr(), name)
    if not sound:
        raise ValueError(
            f"{name} is a malformed sparse matrix: its indices do not fit its shape "
            f"{table.shape} and its data. Build it again from (data, (row, column))."
        )


def canonical(table: Any) -> sparse.csr_array:
    """Give a checked table as CSR with sorted, distinct, non-zero entries."""
    table = sparse.csr_array(table)
    if not (table.has_canonical_format and table.data.all()):
        table = table.copy()
        table.sum_duplicates()
        table.eliminate_zeros()
    return table


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _is_compressed(table: Any, major: int, minor: int) -> bool:
    indptr = table.indptr
    return bool(
        indptr.shape == (major + 1,)
        and indptr[0] == 0
        and (indptr[1:] >= indptr[:-1]).all()
        and indptr[-1] <= len(table.indices) == len(table.data)
        and _within(table.indices[: indptr[-1]], minor)
    )


def _within(indices: Array, size: int) -> bool:
    return not len(indices) or bool(indices.min() >= 0 and indices.max() < size)


def stack(parts: list[CSRArrays], workers: Workers) -> CSRArrays:
    """Join tables row after row, emptying the list to free each as it is copied."""
    if len(parts) <= 1:
        return parts.pop() if parts else CSRArrays.empty(0)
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
    return CSRArrays(indptr, indices, data)


def offsets(sizes: Array | Sequence[int]) -> Array:
    """Give running totals from 0, in 64 bits on every platform."""
    sizes = np.asarray(sizes)
    wide = np.result_type(sizes, np.int64)
    return np.concatenate([np.zeros(1, wide), np.cumsum(sizes, dtype=wide)])


def select_columns(table: CSRArrays, keep: Array) -> CSRArrays:
    """Keep the columns for which `keep` is true, and close the gaps between them."""
    numbers = (np.cumsum(keep) - 1).astype(np.int32)
    entries = np.flatnonzero(keep[table.indices])
    indptr = np.searchsorted(entries, table.indptr).astype(np.int64, copy=False)
    return CSRArrays(indptr, numbers[table.indices[entries]], table.data[entries])


def scale(
    table: CSRArrays, rows: Array | None = None, columns: Array | None = None
) -> CSRArrays:
    """Multiply each row and each column by a factor, in float32."""
    data = table.data
    if rows is not None:
        data = data * np.repeat(rows.astype(np.float32), np.diff(table.indptr))
    if columns is not None:
        data = data * columns.astype(np.float32, copy=False)[table.indices]
    return table._replace(data=data)


def row_sums(table: CSRArrays, values: Array) -> Array:
    """Add up, for each row, some values that are laid out as its entries are."""
    filled = np.diff(table.indptr) > 0
    sums = np.zeros(table.n_rows)
    sums[filled] = np.add.reduceat(values, table.indptr[:-1][filled], dtype=float)
    return sums


def transpose(table: CSRArrays, width: int) -> CSRArrays:
    return CSRArrays.of(table.to_scipy(width).T.tocsr())


def squared_lengths(table: CSRArrays, column_squares: Array) -> Array:
    """Give each row's squared length, with its columns scaled by the roots of these."""
    return row_sums(table, table.data**2 * column_squares[table.indices])
