"""The two loops over characters that the normal form would be slow without.

The table of Shifts has an int32 for each code point: 8 times what is added to it, plus
its flags. That of a Respeller has a byte for each first code point of a run and each low
byte of its second, so that a string is made and looked up only where a run may start.
"""

from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND,
)
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.stdlib cimport free, malloc

import numpy as np

cpdef enum:
    FIRST = 1  # of a pair
    SECOND = 2
    HARD = 4  # it becomes none or several, or depends on its neighbours

cdef enum:  # every run starts with a character from Arabic to Lao
    LOW = 0x600
    HIGH = 0xF00


cdef bint may_hold_runs(str text) noexcept:
    """Rule out nearly all text in other scripts, by a loop that compilers vectorise."""
    if PyUnicode_KIND(text) != 2:
        return PyUnicode_KIND(text) == 4
    cdef const uint16_t* codes = <const uint16_t*>PyUnicode_DATA(text)
    cdef uint16_t found = 0
    cdef Py_ssize_t i
    for i in range(len(text)):
        found |= <uint16_t>(codes[i] - LOW) < HIGH - LOW
    return found


cdef class Respeller:
    cdef readonly dict table
    cdef const uint8_t[:, ::1] may_start

    def __init__(self, dict table):
        may_start = np.zeros((HIGH - LOW, 256), np.uint8)
        for run in table:
            may_start[ord(run[0]) - LOW, ord(run[1]) & 255] = 1
        self.table, self.may_start = table, may_start

    def replace(self, str text):
        """Replace runs of three or else two characters, in one pass from the left."""
        if not may_hold_runs(text):
            return text
        cdef Py_ssize_t i, size, done = 0
        cdef int code
        cdef list parts = []
        for i in range(len(text) - 1):
            code = ord(text[i])
            if LOW <= code < HIGH and self.may_start[code - LOW, ord(text[i + 1]) & 255]:
                size = 3 if text[i:i + 3] in self.table else 2
                if i >= done and text[i:i + size] in self.table:
                    parts += [text[done:i], self.table[text[i:i + size]]]
                    done = i + size
        return "".join(parts) + text[done:] if parts else text


cdef class Shifts:
    cdef const int32_t[::1] table

    def __init__(self, table):
        self.table = table

    def apply(self, str text):
        """Give the text shifted, or None if it may hold a pair or is HARD."""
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
