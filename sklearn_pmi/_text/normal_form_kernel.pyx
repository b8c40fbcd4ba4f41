"""Respell text whose code points each become one other, many times as fast as Python.

A table has an int32 for each code point: 8 times what is added to it, plus its flags.
"""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc

cpdef enum:
    FIRST = 1  # of a pair
    SECOND = 2
    HARD = 4  # it becomes none or several, or depends on its neighbours


cdef class Shifts:
    cdef const int32_t[::1] table

    def __init__(self, table):
        self.table = table

    def apply(self, str text):
        """Give the text respelt, or None if it may hold a pair or is HARD."""
        cdef int32_t entry, previous = 0, all_bits = 0
        cdef Py_ssize_t i
        cdef Py_UCS4 code
        for code in text:
            entry = self.table[code]
            if entry & HARD or (entry & SECOND and previous & FIRST):
                return None
            previous, all_bits = entry, all_bits | entry
        if not all_bits >> 3:
            return text
        cdef Py_UCS4* out = <Py_UCS4*>malloc(len(text) * sizeof(Py_UCS4))
        if out == NULL:
            raise MemoryError()
        for i, code in enumerate(text):
            out[i] = <int32_t>code + (self.table[code] >> 3)
        try:
            return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, out, len(text))
        finally:
            free(out)
