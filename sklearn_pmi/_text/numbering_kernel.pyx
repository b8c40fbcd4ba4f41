"""Passes over words and over int32 token ids, in which -1 ends each document."""

from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.unicode cimport (
    PyUnicode_CheckExact, PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND,
)
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)
    uint64_t load_bytes(const uint8_t* source)

cdef enum:
    AHEAD = 32  # how many tokens ahead their totals are fetched


cdef inline uint64_t mix(uint64_t code) noexcept nogil:
    code *= 0x9E3779B97F4A7C15ULL
    return code ^ code >> 32


def number(list words, dict numbers):
    """Give each word's number, adding the words that have none; and list those."""
    cdef Py_ssize_t i, size
    result = np.empty(len(words), np.int32)
    cdef int32_t[::1] found = result
    cdef list new = []
    for i in range(len(words)):
        size = len(numbers)
        found[i] = numbers.setdefault(words[i], size)
        if found[i] == size:
            new.append(words[i])
    return result, new


def hash_words(list words):
    """Hash the words' code points. Stored samples rest on this: it must not change."""
    result = np.empty(len(words), np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef uint64_t code
    cdef Py_UCS4 character
    cdef Py_ssize_t i
    for i in range(len(words)):
        code = 1
        for character in <str?>words[i]:
            code = mix(code + <uint64_t>character)
        hashes[i] = code
    return result


def hash_pairs(const int32_t[::1] ids, const uint64_t[::1] keys):
    """Give at each position the hash of its word's key after the one before it.

    The key before is 0 at the start of a document. A word whose key is 0 has the hash
    0. At a document's end stands one hash of all its pairs. Stored
    scores rest on this: it must not change.
    """
    result = np.empty(ids.shape[0], np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef uint64_t key, previous = 0, total = 1
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] < 0:
                hashes[i], previous, total = mix(total), 0, 1
            else:
                key = keys[ids[i]]
                hashes[i] = mix(mix(previous) + key) if key else 0
                total += hashes[i]
                previous = key
    return result


def renumber(const int32_t[::1] ids, const int32_t[::1] numbers, int32_t[::1] out):
    """Write numbers[id] for each id to `out`, which may be `ids`. Ends stay."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            out[i] = numbers[ids[i]] if ids[i] >= 0 else -1


def count_words(
    const int32_t[::1] ids, int64_t n_before, int64_t[:, ::1] totals,
    const uint64_t[::1] hashes,
):
    """Add to totals[id]: its count, its documents, and the last of those, from 1.

    Returns a row for each document: the sum of its hashes, its length and its start.
    """
    n_documents = np.count_nonzero(np.asarray(ids) < 0)
    cdef int64_t[:, ::1] documents = np.empty((n_documents, 3), np.int64)
    cdef int64_t* total
    cdef Py_ssize_t i, start = 0, n = 0
    cdef uint64_t key = 0
    with nogil:
        for i in range(ids.shape[0]):
            if i + AHEAD < ids.shape[0] and ids[i + AHEAD] >= 0:
                prefetch(&totals[ids[i + AHEAD], 0])
                prefetch(&hashes[ids[i + AHEAD]])
            if ids[i] < 0:
                documents[n, 0], documents[n, 1] = <int64_t>key, i - start
                documents[n, 2] = start
                key, start, n = 0, i + 1, n + 1
            else:
                key += hashes[ids[i]]
                total = &totals[ids[i], 0]
                total[0] += 1
                total[1] += total[2] != n_before + n + 1
                total[2] = n_before + n + 1
    return np.asarray(documents)


cdef uint64_t hash_text(str text, uint64_t code) noexcept:
    """Hash the bytes that Python holds, which are the same for equal strings."""
    cdef const uint8_t* at = <const uint8_t*>PyUnicode_DATA(text)
    cdef size_t left = len(text) * PyUnicode_KIND(text)
    cdef uint8_t[8] last = [0] * 8
    code = mix(code ^ (left << 3 | PyUnicode_KIND(text)))
    while left >= 8:
        code = mix(code ^ load_bytes(at))
        at, left = at + 8, left - 8
    memcpy(last, at, left)
    return mix(code ^ load_bytes(last))


def hash_documents(list documents):
    """Hash texts and token lists. Stored totals rest on this: it must not change."""
    cdef uint64_t[::1] hashes = np.empty(len(documents), np.uint64)
    cdef Py_ssize_t i
    for i in range(len(documents)):
        hashes[i] = 1
        if type(documents[i]) is str:
            hashes[i] = hash_text(documents[i], 0)
        else:
            for token in documents[i]:
                hashes[i] = hash_text(<str?>token, hashes[i])
    return np.asarray(hashes)


def longest_text(list documents):
    """Give the length of the longest document if all of them are texts, or else -1."""
    cdef Py_ssize_t i, longest = -1
    cdef PyObject* document  # borrowed, so that nothing is written and reads overlap
    for i in range(len(documents)):
        document = PyList_GET_ITEM(documents, i)
        if not PyUnicode_CheckExact(<object>document):
            return -1
        longest = max(longest, PyUnicode_GET_LENGTH(<object>document))
    return longest


def take_batch(documents, Py_ssize_t limit):
    """Take texts and token lists from an iterator, to about `limit` characters."""
    cdef list batch = []
    for document in documents:
        batch.append(document)
        limit -= 8 + len(document) * (1 if type(document) is str else 8)
        if limit <= 0:
            break
    return batch
