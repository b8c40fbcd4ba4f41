"""Hash the pieces of words, as pieces.py defines them, without making their strings."""

from libc.stdint cimport int64_t, uint64_t

import numpy as np

cdef enum:
    LONGEST = 40  # characters of a word that count
    START = 0x110000  # boundary marks, beyond any character
    END = 0x110001

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL


cdef inline uint64_t finish(uint64_t code, bint is_prefix) noexcept:
    """Mix a polynomial hash. The lowest bit tells a prefix from an n-gram."""
    return (code ^ code >> 32) * BASE >> 1 & ~1ULL | is_prefix


def hash_pieces(words, bint prefixes, bint syllables):
    """Give CSR offsets, and the hashes of each word's distinct pieces."""
    cdef uint64_t[LONGEST + 2] codes
    cdef uint64_t code
    cdef Py_ssize_t i, j, n, size, first, shortest, row = 0, used = 0, most = 0
    cdef str word
    for word in words:
        most += (2 + prefixes + 2 * syllables) * (min(len(word), LONGEST) + 1)
    cdef int64_t[::1] indptr = np.zeros(len(words) + 1, np.int64)
    cdef uint64_t[::1] hashes = np.empty(most, np.uint64)

    for word in words:
        size, shortest = min(len(word), LONGEST) + 2, 3
        codes[0], codes[size - 1] = START + 1, END + 1
        for i in range(1, size - 1):
            codes[i] = <uint64_t><Py_UCS4>word[i - 1] + 1
            if syllables and 0xAC00 < codes[i] <= 0xD7A4:  # Hangul
                shortest = 1
        for n in range(shortest, 5 if shortest == 3 else 4):
            first = used
            for i in range(n == 1, size - n + 1 - (n == 1)):  # a mark alone is no piece
                code = 0
                for j in range(i, i + n):
                    code = code * BASE + codes[j]
                hashes[used] = finish(code, False)
                j = first
                while hashes[j] != hashes[used]:
                    j += 1
                used += j == used
        code = codes[0]
        for n in range(1, size - 1 if prefixes else 0):
            code = code * BASE + codes[n]
            if n >= 3:
                hashes[used] = finish(code, True)
                used += 1
        row += 1
        indptr[row] = used
    return np.asarray(indptr), np.asarray(hashes)[:used]
