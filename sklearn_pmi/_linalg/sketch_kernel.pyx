"""The pseudo-random row of a key: the bytes of its hashes, centred, at unit length."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

import numpy as np

cdef uint64_t STEP = 0x9E3779B97F4A7C15ULL, MIX = 0xBF58476D1CE4E5B9ULL


def add_rows(float[:, ::1] rows, const uint64_t[::1] keys, const float[::1] weights):
    cdef Py_ssize_t i, j, b, width = rows.shape[1]
    cdef uint8_t[::1] room = np.empty(width + 8, np.uint8)
    cdef uint8_t* values = &room[0]
    cdef float* row
    cdef float factor
    cdef uint64_t code
    cdef int64_t squares
    with nogil:
        for i in range(keys.shape[0]):
            if weights[i] == 0 or width == 0:
                continue
            for j in range((width + 7) // 8):
                code = keys[i] + STEP * (j + 1)
                code = (code ^ code >> 30) * MIX
                code = (code ^ code >> 27) * MIX
                code = (code ^ code >> 31) * MIX
                code ^= code >> 32
                for b in range(8):
                    values[8 * j + b] = <uint8_t>(code >> 8 * b)
            squares = 0  # of twice the centred bytes, which are whole numbers
            for j in range(width):
                squares += (2 * <int32_t>values[j] - 255) * (2 * <int32_t>values[j] - 255)
            factor, row = <float>(weights[i] / sqrt(<double>squares)), &rows[i, 0]
            for j in range(width):
                row[j] += factor * (2 * <int32_t>values[j] - 255)
