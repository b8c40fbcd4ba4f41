"""Count what each document holds, at a cost that the width of the table does not set."""

from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np


def count_bags(const int32_t[::1] ids, const int32_t[::1] columns, int32_t width):
    """Give CSR arrays of 1 + log(count), with columns in order of appearance.

    A -1 in `ids` ends a document. Position i, even that of an end, adds one to
    columns[i], unless that is outside ``range(width)``.
    """
    cdef Py_ssize_t i, n_documents = 0, longest = 0, start = 0
    for i in range(ids.shape[0]):
        if ids[i] < 0:
            n_documents, longest, start = n_documents + 1, max(longest, i + 1 - start), i + 1
    cdef size_t j, size = 64
    while size < 2 * <size_t>min(longest, width):
        size *= 2
    offsets = np.empty(n_documents + 1, np.int64)
    found, damped = np.empty(ids.shape[0], np.int32), np.empty(ids.shape[0], np.float32)
    cdef int64_t[::1] indptr = offsets
    cdef int32_t[::1] indices = found
    cdef float[::1] counts = damped
    # A hash table of entries, from 1. Those of earlier documents count as free.
    cdef int64_t[::1] slots = np.zeros(size, np.int64)
    cdef int64_t n = 0, first = 0, row = 0
    cdef int32_t column
    with nogil:
        indptr[0] = 0
        for i in range(ids.shape[0]):
            column = columns[i]
            if 0 <= column < width:
                j = (<uint64_t>column * 0x9E3779B97F4A7C15ULL >> 32) & (size - 1)
                while slots[j] > first and indices[slots[j] - 1] != column:
                    j = (j + 1) & (size - 1)
                if slots[j] > first:
                    counts[slots[j] - 1] += 1
                else:
                    indices[n], counts[n] = column, 1
                    n += 1
                    slots[j] = n
            if ids[i] < 0:
                row += 1
                indptr[row] = first = n
        for i in range(n):
            if counts[i] > 1:
                counts[i] = 1 + logf(counts[i])
    return offsets, found[:n], damped[:n]


def add_squares(
    const int64_t[::1] indptr, const int32_t[::1] indices, const float[::1] values,
    const float[::1] column_squares, double[::1] out,
):
    """Add each row's squared length, with its columns scaled by the roots of these."""
    cdef Py_ssize_t i, p
    with nogil:
        for i in range(indptr.shape[0] - 1):
            for p in range(indptr[i], indptr[i + 1]):
                out[i] += values[p] * values[p] * column_squares[indices[p]]
