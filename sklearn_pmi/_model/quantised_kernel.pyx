"""Write and add up rows of packed codes, as quantised.py lays them out.

`indptr` is int64 and may be a slice of the selection's. levels[bits, byte] holds the
values of the codes that are packed in a byte.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

import numpy as np

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)

cdef enum:
    AHEAD = 4  # how many rows ahead their codes are fetched


cdef inline void add_row(
    float* sums, const uint8_t* codes, int64_t n_bytes, const float* levels, float factor,
    int per_byte,
) noexcept nogil:
    cdef int64_t b
    cdef int j
    cdef float[4] values
    for b in range(n_bytes):
        for j in range(per_byte):
            values[j] = sums[b * per_byte + j] + factor * levels[4 * codes[b] + j]
        for j in range(per_byte):  # apart, so that compilers vectorise both
            sums[b * per_byte + j] = values[j]


def add_up(
    const int64_t[::1] indptr, const int32_t[::1] indices, const float[::1] values,
    const uint8_t[::1] codes, const int64_t[::1] starts, const uint8_t[::1] bits,
    const float[::1] scales, const float[::1] column_scales,
    const float[:, :, ::1] levels, float[:, ::1] out,
):
    cdef Py_ssize_t i, j, p, row, width = out.shape[1]
    cdef float[::1] room = np.empty(width + 4, np.float32)
    cdef float* sums = &room[0]
    cdef const uint8_t* packed
    cdef int64_t n_bytes, last = indptr[indptr.shape[0] - 1] - 1
    cdef float factor
    with nogil:
        for i in range(indptr.shape[0] - 1):
            for j in range(width + 4):
                sums[j] = 0
            for p in range(indptr[i], indptr[i + 1]):
                row = indices[min(p + AHEAD, last)]
                for j in range(starts[row], starts[row + 1], 64):
                    prefetch(&codes[j])
                row = indices[p]
                packed, n_bytes = &codes[starts[row]], starts[row + 1] - starts[row]
                factor = values[p] * scales[row]
                if bits[row] == 2:  # each constant gives a loop of its own
                    add_row(sums, packed, n_bytes, &levels[2, 0, 0], factor, 4)
                elif bits[row] == 4:
                    add_row(sums, packed, n_bytes, &levels[4, 0, 0], factor, 2)
                else:
                    for j in range(n_bytes):
                        sums[j] += factor * (<int>packed[j] - 128)
            for j in range(width):
                out[i, j] = sums[j] * column_scales[j]


def to_bytes(
    const float[:, ::1] rows, const float[::1] column_scales, uint8_t[:, ::1] codes,
    float[::1] scales,
):
    """Write codes from 1 to 255, of which each row's largest value takes an end."""
    cdef Py_ssize_t i, j, width = rows.shape[1]
    cdef float[::1] room = np.empty(width, np.float32)
    cdef float* values = &room[0]
    cdef uint8_t* out
    cdef int32_t bits, largest
    cdef float size
    with nogil:
        for i in range(rows.shape[0]):
            for j in range(width):
                values[j] = rows[i, j] / column_scales[j]
            # Without signs, floats are in the order of their bits, which vectorises.
            largest = 0
            for j in range(width):
                memcpy(&bits, &values[j], 4)
                largest = max(largest, bits & 0x7FFFFFFF)
            memcpy(&size, &largest, 4)
            size = max(size / 127, <float>1e-30)
            scales[i], out = size, &codes[i, 0]
            for j in range(width):
                out[j] = <uint8_t><int32_t>(values[j] / size + <float>128.5)
