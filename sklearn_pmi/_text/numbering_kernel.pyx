"""Passes over words and over int32 token ids, in which -1 ends each document."""

from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np


def number(list words, dict numbers):
    """Give each word's number, adding the words that have none; and list those."""
    cdef Py_ssize_t i, size
    cdef int32_t[::1] found = np.empty(len(words), np.int32)
    cdef list new = []
    for i in range(len(words)):
        size = len(numbers)
        found[i] = numbers.setdefault(words[i], size)
        if found[i] == size:
            new.append(words[i])
    return np.asarray(found), new


def hash_words(list words):
    """Hash the words' code points. Stored samples rest on this: it must not change."""
    cdef uint64_t[::1] hashes = np.empty(len(words), np.uint64)
    cdef uint64_t code
    cdef Py_UCS4 character
    cdef Py_ssize_t i
    for i in range(len(words)):
        code = 1
        for character in <str?>words[i]:
            code = (code + <uint64_t>character) * 0x9E3779B97F4A7C15ULL
            code ^= code >> 32
        hashes[i] = code
    return np.asarray(hashes)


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


def number_documents(
    list documents, dict known, int64_t n_distinct, int64_t room, int64_t overhead
):
    """Number texts and token lists, remembering new ones while there is room.

    Returns the numbers, the documents that were not known, and the room that is left.
    """
    cdef int64_t[::1] numbers = np.empty(len(documents), np.int64)
    cdef list new = []
    cdef Py_ssize_t i
    for i in range(len(documents)):
        document = documents[i]
        key = document if type(document) is str else tuple(document)
        found = known.get(key)
        if found is None:
            found = n_distinct + len(new)
            new.append(document)
            if room > 0:
                known[key] = found
                room -= overhead + len(key) * (1 if key is document else overhead)
        numbers[i] = found
    return np.asarray(numbers), new, room


def take_batch(documents, Py_ssize_t limit):
    """Take texts and token lists from an iterator, to about `limit` characters."""
    cdef list batch = []
    for document in documents:
        batch.append(document)
        limit -= 8 + len(document) * (1 if type(document) is str else 8)
        if limit <= 0:
            break
    return batch
