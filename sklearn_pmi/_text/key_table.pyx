"""Number 64-bit keys, such as the hashes of pieces, by an open-addressed hash table."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)

cdef enum:
    AHEAD = 40  # how many keys ahead their slots are fetched


cdef inline size_t home(uint64_t key, size_t mask) noexcept nogil:
    return (key * 0x9E3779B97F4A7C15ULL >> 32) * (<uint64_t>mask + 1) >> 32  # the top bits


@cython.final
cdef class KeyTable:
    """Keys, numbered from 0 by first appearance. Threads may `find` at the same time.

    A table that starts from uint32 keys knows any key by its upper 32 bits.
    """

    def __init__(self, keys=()):
        keys = np.asarray(keys)
        self.shift = 32 if keys.dtype == np.uint32 else 0
        self.slots = np.zeros((1 << max(2 * len(keys) + 1, 64).bit_length(), 2), np.uint64)
        self.add(keys.astype(np.uint64) << np.uint64(self.shift))

    def __reduce__(self):
        return KeyTable, (self.keys(),)

    def keys(self):
        """List the keys in order of number."""
        cdef uint64_t[::1] keys = np.empty(self.count + 1, np.uint64)
        cdef Py_ssize_t j
        for j in range(self.slots.shape[0]):
            keys[self.slots[j, 1]] = self.slots[j, 0]
        return np.asarray(keys)[1:].astype(np.uint32 if self.shift else np.uint64)

    def add(self, const uint64_t[::1] keys):
        """Give each key's number, adding those that have none."""
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef uint64_t* slot
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                if 2 * <int64_t>self.count >= self.slots.shape[0]:
                    with gil:
                        self.grow()
                slot = self.slot_of(&keys[i], keys.shape[0] - i)
                if not slot[1]:
                    self.count += 1
                    slot[0], slot[1] = keys[i] >> self.shift, self.count
                numbers[i] = <int32_t>slot[1] - 1
        return result

    def find(self, const uint64_t[::1] keys):
        """Give each key's number, or `count` if it has none."""
        result = np.empty(keys.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                numbers[i] = self.number_of(&keys[i], keys.shape[0] - i)
        return result

    cdef int grow(self) except -1:
        cdef uint64_t[:, ::1] old = self.slots
        cdef uint64_t* slot
        cdef uint64_t key
        cdef Py_ssize_t j
        self.slots = np.zeros((2 * old.shape[0], 2), np.uint64)
        for j in range(old.shape[0]):  # homes keep their order, so this stays in cache
            if old[j, 1]:
                key = old[j, 0] << self.shift
                slot = self.slot_of(&key, 1)
                slot[0], slot[1] = old[j, 0], old[j, 1]
        return 0

    cdef uint64_t* slot_of(self, const uint64_t* key, Py_ssize_t left) noexcept nogil:
        """Find the slot that holds a key, or else the free one where it belongs."""
        cdef uint64_t wanted = key[0] >> self.shift
        cdef size_t mask = self.slots.shape[0] - 1, j = home(wanted, mask)
        prefetch(&self.slots[home(key[min(AHEAD, left - 1)] >> self.shift, mask), 0])
        while (self.slots[j, 1] != 0) & (self.slots[j, 0] != wanted):
            j = (j + 1) & mask
        return &self.slots[j, 0]

    cdef int32_t number_of(self, const uint64_t* key, Py_ssize_t left) noexcept nogil:
        # In a free slot, 0 - 1 is the largest number.
        return <int32_t>min(self.slot_of(key, left)[1] - 1, <uint64_t>self.count)
