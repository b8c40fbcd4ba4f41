"""Elementwise passes over the rows of a CSR table.

`indptr` is int64 and may be a slice of the table's: the rows that it covers are
processed, and `rows` has one factor for each. `indices` and the values are whole.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t

ctypedef fused index:
    int32_t
    uint16_t

ctypedef fused real:
    float
    double


def margins(
    const int64_t[::1] indptr, const index[::1] indices, const real[::1] values,
    const double[::1] rows, const double[::1] columns,
    double[::1] row_sums, double[::1] column_sums,
):
    """Sum rows[i] * values[i, j] * columns[j] along both axes, in float64."""
    cdef Py_ssize_t i, p
    cdef double total, factor, value
    with nogil:
        for i in range(indptr.shape[0] - 1):
            total, factor = 0, rows[i]
            for p in range(indptr[i], indptr[i + 1]):
                value = factor * values[p] * columns[indices[p]]
                total += value
                column_sums[indices[p]] += value
            row_sums[i] = total


def scale(
    const int64_t[::1] indptr, const index[::1] indices, const real[::1] values,
    const real[::1] rows, const real[::1] columns, real[::1] out,
):
    """Write rows[i] * values[i, j] * columns[j] to `out`, which may be `values`."""
    cdef Py_ssize_t i, p
    cdef real factor
    with nogil:
        for i in range(indptr.shape[0] - 1):
            factor = rows[i]
            for p in range(indptr[i], indptr[i + 1]):
                out[p] = factor * values[p] * columns[indices[p]]
