cimport cython
from libc.stdint cimport int32_t, uint64_t


@cython.final
cdef class KeyTable:
    cdef readonly int32_t count
    cdef readonly int shift
    cdef uint64_t[:, ::1] slots  # a key, and its number plus one; 0 in a free slot

    cdef int grow(self) except -1
    cdef uint64_t* slot_of(self, const uint64_t* key, Py_ssize_t left) noexcept nogil
    cdef int32_t number_of(self, const uint64_t* key, Py_ssize_t left) noexcept nogil
