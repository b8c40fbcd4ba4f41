"""Hash the pieces of words, as pieces.py defines them, without making their strings."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from .key_table cimport KeyTable

import numpy as np

cdef enum:
    LONGEST = 40  # characters of a word that count
    START = 0x110000  # boundary marks, beyond any character
    END = 0x110001

cdef uint64_t BASE = 0x9E3779B97F4A7C15ULL


cdef inline uint64_t finish(uint64_t code, bint is_prefix) noexcept:
    """Mix a polynomial hash. The lowest bit tells a prefix from an n-gram."""
    return (code ^ code >> 32) * BASE >> 1 & ~1ULL | is_prefix


cdef inline Py_ssize_t most_pieces(str word) noexcept:
    return 3 * (min(len(word), LONGEST) + 1) + 1


cdef Py_ssize_t hash_word(str word, bint prefixes, bint syllables, uint64_t* hashes) noexcept:
    """Write the hashes of a word's distinct pieces, and give their number."""
    cdef uint64_t[LONGEST + 2] codes
    cdef uint64_t code
    cdef Py_ssize_t i, j, n, first, used = 0, shortest = 3
    cdef Py_ssize_t size = min(len(word), LONGEST) + 2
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
    return used


def hash_pieces(words, bint prefixes, bint syllables):
    """Give CSR offsets, and the hashes of each word's distinct pieces."""
    cdef Py_ssize_t row = 0, most = 0
    cdef str word
    for word in words:
        most += (1 + (prefixes and syllables)) * most_pieces(word)
    cdef int64_t[::1] indptr = np.zeros(len(words) + 1, np.int64)
    cdef uint64_t[::1] hashes = np.empty(most, np.uint64)
    for word in words:
        indptr[row + 1] = indptr[row] + hash_word(word, prefixes, syllables, &hashes[indptr[row]])
        row += 1
    return np.asarray(indptr), np.asarray(hashes)[:indptr[row]]


def word_or_pieces(list words, const uint64_t[::1] keys, const int32_t[::1] numbers, KeyTable table):
    """Give CSR arrays of ones: a word's number in the table, or else those of its pieces.

    `numbers` is ``table.find(keys)``. A word whose key is 0 gets nothing.
    """
    cdef uint64_t[3 * LONGEST + 4] hashes
    cdef Py_ssize_t i, j, n, used = 0, most = 0
    for i in range(len(words)):
        most += 1 if numbers[i] < table.count else most_pieces(words[i])
    offsets, found = np.empty(len(words) + 1, np.int64), np.empty(most, np.int32)
    cdef int64_t[::1] indptr = offsets
    cdef int32_t[::1] columns = found
    indptr[0] = 0
    for i in range(len(words)):
        if numbers[i] < table.count:
            columns[used] = numbers[i]
            used += 1
        elif keys[i]:
            n = hash_word(words[i], False, True, hashes)
            for j in range(n):
                columns[used] = table.number_of(&hashes[j], n - j)
                used += columns[used] < table.count
        indptr[i + 1] = used
    ones = np.empty(used, np.float32)
    ones.fill(1)
    return offsets, found[:used], ones
