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
    """Keys, numbered from 0 by first appearance. Threads may `find` at the same time."""

    cdef readonly int32_t count
    cdef uint64_t[:, ::1] slots  # a key, and its number plus one; 0 in a free slot

    def __init__(self, keys=()):
        self.slots = np.zeros((1 << max(2 * len(keys) + 1, 256).bit_length(), 2), np.uint64)
        self.add(np.ascontiguousarray(keys, np.uint64))

    def __reduce__(self):
        return KeyTable, (self.keys(),)

    def keys(self):
        """List the keys in order of number."""
        slots = np.asarray(self.slots)
        slots = slots[slots[:, 1] > 0]
        keys = np.empty(self.count, np.uint64)
        keys[slots[:, 1].astype(np.intp) - 1] = slots[:, 0]
        return keys

    def add(self, const uint64_t[::1] keys):
        """Give each key's number, adding those that have none."""
        cdef int32_t[::1] numbers = np.empty(keys.shape[0], np.int32)
        cdef uint64_t* slot
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            if 2 * <int64_t>self.count >= self.slots.shape[0]:
                self.__init__(self.take_keys())
            slot = self.slot_of(&keys[i], keys.shape[0] - i)
            if not slot[1]:
                self.count += 1
                slot[0], slot[1] = keys[i], self.count
            numbers[i] = <int32_t>slot[1] - 1
        return np.asarray(numbers)

    def find(self, const uint64_t[::1] keys):
        """Give each key's number, or `count` if it has none."""
        cdef int32_t[::1] numbers = np.empty(keys.shape[0], np.int32)
        cdef uint64_t found, count = self.count
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                found = self.slot_of(&keys[i], keys.shape[0] - i)[1]
                numbers[i] = <int32_t>min(found - 1, count)  # 0 - 1 is the largest
        return np.asarray(numbers)

    cdef take_keys(self):
        keys = self.keys()
        self.count = 0
        return keys

    cdef inline uint64_t* slot_of(self, const uint64_t* key, Py_ssize_t left) noexcept nogil:
        """Find the slot that holds a key, or else the free one where it belongs."""
        cdef size_t mask = self.slots.shape[0] - 1, j = home(key[0], mask)
        prefetch(&self.slots[home(key[min(AHEAD, left - 1)], mask), 0])
        while (self.slots[j, 1] != 0) & (self.slots[j, 0] != key[0]):
            j = (j + 1) & mask
        return &self.slots[j, 0]
