"""Turn a CSR table with sorted columns and finite values into rounded.py's layout."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint16_t
from libc.string cimport memcpy

import numpy as np

ctypedef fused index:
    int32_t
    uint16_t


def plan(
    const int64_t[::1] indptr, const index[::1] indices, Py_ssize_t group,
    Py_ssize_t cells_per_entry,
):
    """Give the width of each group's head, and the size of each row's rest.

    The width is the one that saves most work on the last row of the group.
    """
    cdef Py_ssize_t n_rows = indptr.shape[0] - 1, g, i, p, stop, gain, best
    cdef int64_t[::1] widths = np.zeros((n_rows + group - 1) // group, np.int64)
    cdef int64_t[::1] sizes = np.diff(indptr)
    with nogil:
        for g in range(n_rows // group):
            i, best = (g + 1) * group - 1, 0
            for p in range(indptr[i], indptr[i + 1]):
                gain = cells_per_entry * (p - indptr[i]) - indices[p]
                if gain > best:
                    best, widths[g] = gain, indices[p] // group * group
            for i in range(g * group, (g + 1) * group):
                p, stop = indptr[i], indptr[i + 1]
                while p < stop:  # bisect for the first entry past the head
                    if indices[(p + stop) // 2] < widths[g]:
                        p = (p + stop) // 2 + 1
                    else:
                        stop = (p + stop) // 2
                sizes[i] = indptr[i + 1] - p
    return np.asarray(widths), np.asarray(sizes)


cdef inline float largest(const float* values, Py_ssize_t n) noexcept nogil:
    """Give the largest magnitude. Compilers vectorise this only for integers."""
    cdef int32_t bits, most = 0
    cdef float result
    cdef Py_ssize_t p
    for p in range(n):
        memcpy(&bits, values + p, 4)
        most = max(most, bits & <int32_t>0x7FFFFFFF)
    memcpy(&result, &most, 4)
    return result


cdef inline int8_t nearest(float value) noexcept nogil:
    return <int8_t>(<int32_t>(value + <float>128.5) - 128)  # a cast rounds towards 0


def round_rows(
    const int64_t[::1] indptr, const index[::1] indices, const float[::1] values,
    const int64_t[::1] rest_indptr, index[::1] rest_indices, int8_t[::1] codes,
    float[::1] steps, const int64_t[::1] head_starts, int8_t[:, ::1] heads,
):
    """Fill a band of a rounded table. A row's largest magnitude is 127 steps."""
    cdef Py_ssize_t i, p, n_head, n_rest, group = heads.shape[1]
    cdef const float* row
    cdef const index* columns
    cdef int8_t* out
    cdef float most, inverse
    with nogil:
        for i in range(steps.shape[0]):
            row, columns = &values[indptr[i]], &indices[indptr[i]]
            n_rest = rest_indptr[i + 1] - rest_indptr[i]
            n_head = indptr[i + 1] - indptr[i] - n_rest
            most = largest(row, n_head + n_rest)
            steps[i], inverse = most / 127, 127 / most if most > 1e-30 else 0
            out = &heads[head_starts[i // group], 0]
            for p in range(n_head):
                out[columns[p] * group + i % group] = nearest(row[p] * inverse)
            out = &codes[rest_indptr[i]]
            for p in range(n_rest):
                out[p] = nearest(row[n_head + p] * inverse)
            columns += n_head
            memcpy(&rest_indices[rest_indptr[i]], columns, n_rest * sizeof(index))
