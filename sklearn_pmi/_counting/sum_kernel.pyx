"""Sparse tables, summed a row at a time in a dense float64 accumulator.

A `Source` adds its share of one row; `sum_rows` adds up several and writes the row
out as CSR with sorted columns. Rows do not depend on each other, so there is no lock
and any division of them among threads gives the same bits.

Token arrays are term numbers, with -1 before and after every document. A
column number past the table's width lands in one spare cell that is never written
out: that is how a dropped word keeps its position.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)
    int lowest_bit(uint64_t word)

ctypedef fused index:
    int32_t
    uint16_t

ctypedef fused token:
    int32_t
    int16_t

ctypedef fused real:
    float
    double

cdef enum:
    AHEAD = 12  # how many positions ahead their windows are fetched


cdef struct Row:
    double* sums
    uint32_t width
    # A row with few additions notes where they fell, and is not scanned whole.
    bint sparse
    uint64_t* cells  # a bit per column
    uint8_t* regions  # a flag per 512 columns


cdef inline void add_within(Row* row, uint32_t column, double amount) noexcept nogil:
    row.sums[column] += amount
    if row.sparse:
        row.cells[column >> 6] |= 1ULL << (column & 63)
        row.regions[column >> 9] = 1


cdef inline void add(Row* row, uint32_t column, double amount) noexcept nogil:
    add_within(row, min(column, row.width), amount)


cdef Py_ssize_t flush(Row* row, index* columns, real* values) noexcept nogil:
    """Write out and clear the row. One cell past its last entry may be written."""
    cdef Py_ssize_t n = 0, column, region, word
    cdef uint64_t bits
    if not row.sparse:
        for column in range(row.width):
            columns[n] = <index>column
            memcpy(&bits, &row.sums[column], 8)  # integers are compared sooner
            n += <int64_t>bits > 0
        for column in range(n):
            values[column] = <real>row.sums[columns[column]]
        memset(row.sums, 0, row.width * sizeof(double))
        return n
    row.cells[row.width >> 6] &= ~(1ULL << (row.width & 63))
    for region in range((row.width >> 9) + 1):
        if row.regions[region]:
            row.regions[region] = 0
            for word in range(8 * region, 8 * region + 8):
                bits, row.cells[word] = row.cells[word], 0
                while bits:
                    column = 64 * word + lowest_bit(bits)
                    bits &= bits - 1
                    columns[n], values[n] = <index>column, <real>row.sums[column]
                    n += row.sums[column] > 0
                    row.sums[column] = 0
    return n


cdef class Source:
    # For each row, an upper bound on the number of additions.
    cdef const int64_t[::1] _work

    @property
    def work(self):
        return np.asarray(self._work)

    cdef void add_to(self, Row row, Py_ssize_t number) noexcept nogil:
        pass


cdef class Windows(Source):
    """Row t: the neighbours of term t, at positions[starts[t]:starts[t + 1]].

    The tokens are capped at the table's width, and are int16 if that fits.
    """

    cdef const uint8_t[::1] tokens
    cdef const uint32_t[::1] positions
    cdef const int64_t[::1] starts
    cdef const double[::1] weights  # by distance, from 1
    cdef Py_ssize_t n_tokens
    cdef bint narrow
    cdef bint both_sides  # or only the tokens that follow

    def __init__(self, tokens, positions, starts, weights, both_sides):
        self.tokens, self.narrow = tokens.view(np.uint8), tokens.itemsize == 2
        self.n_tokens, self.positions, self.starts = len(tokens), positions, starts
        self.weights, self.both_sides = weights, both_sides
        self._work = np.diff(starts) * len(weights) * (2 if both_sides else 1)

    cdef void add_to(self, Row row, Py_ssize_t term) noexcept nogil:
        if self.narrow:
            add_windows(self, <const int16_t*>&self.tokens[0], row, term)
        else:
            add_windows(self, <const int32_t*>&self.tokens[0], row, term)


cdef inline void add_windows(
    Windows source, const token* tokens, Row row, Py_ssize_t term
) noexcept nogil:
    cdef Py_ssize_t i, d, ahead, window = source.weights.shape[0]
    cdef const double* weights = &source.weights[0]
    cdef const token* pivot
    for i in range(source.starts[term], source.starts[term + 1]):
        ahead = source.positions[min(i + AHEAD, source.positions.shape[0] - 1)]
        prefetch(&tokens[max(ahead - window, 0)])
        prefetch(&tokens[ahead])
        prefetch(&tokens[min(ahead + window, source.n_tokens - 1)])
        pivot = &tokens[source.positions[i]]
        for d in range(window if source.both_sides else 0):
            if pivot[-1 - d] < 0:
                break
            add_within(&row, pivot[-1 - d], weights[d])
        for d in range(window):
            if pivot[1 + d] < 0:
                break
            add_within(&row, pivot[1 + d], weights[d])


cdef class Documents(Source):
    """Row i: the terms of the document between the -1s at ends[i] and ends[i + 1]."""

    cdef const int32_t[::1] tokens
    cdef const int64_t[::1] ends

    def __init__(self, tokens, ends):
        self.tokens, self.ends = tokens, ends
        self._work = np.diff(ends) - 1

    cdef void add_to(self, Row row, Py_ssize_t document) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.ends[document] + 1, self.ends[document + 1]):
            add(&row, self.tokens[i], 1)


cdef class WholeDocuments(Source):
    """Row t: every other token of the documents that hold term t.

    Takes the document-term counts twice, as CSR and as CSC arrays.
    """

    cdef const int64_t[::1] by_document, by_term
    cdef const int32_t[::1] terms, documents
    cdef const double[::1] term_counts, document_counts

    def __init__(self, rows, columns, work):
        self.by_document, self.terms, self.term_counts = rows
        self.by_term, self.documents, self.document_counts = columns
        self._work = work

    cdef void add_to(self, Row row, Py_ssize_t term) noexcept nogil:
        cdef Py_ssize_t i, j, document
        cdef double others
        for i in range(self.by_term[term], self.by_term[term + 1]):
            document = self.documents[i]
            for j in range(self.by_document[document], self.by_document[document + 1]):
                others = self.term_counts[j] - (self.terms[j] == term)
                add(&row, self.terms[j], self.document_counts[i] * others)


cdef class Table(Source):
    """Row t: entries starts[t]:stops[t] of a table, with its columns renumbered.

    Columns are uint16 or int32, and values float32 or float64.
    """

    cdef const int64_t[::1] starts, stops
    cdef const int32_t[::1] numbers
    cdef const uint8_t[::1] columns, values
    cdef bint narrow, single

    def __init__(self, starts, stops, columns, values, numbers):
        self.starts, self.stops, self.numbers = starts, stops, numbers
        self.columns, self.narrow = columns.view(np.uint8), columns.itemsize == 2
        self.values, self.single = values.view(np.uint8), values.itemsize == 4
        self._work = stops - starts

    cdef void add_to(self, Row row, Py_ssize_t term) noexcept nogil:
        cdef const void* columns = &self.columns[0]
        cdef const void* values = &self.values[0]
        cdef Py_ssize_t i, column
        cdef double value
        for i in range(self.starts[term], self.stops[term]):
            column = (<uint16_t*>columns)[i] if self.narrow else (<int32_t*>columns)[i]
            value = (<float*>values)[i] if self.single else (<double*>values)[i]
            add(&row, self.numbers[column], value)


def sum_rows(
    list sources, Py_ssize_t start, uint32_t width, int64_t[::1] indptr,
    index[::1] columns, real[::1] values,
):
    """Fill CSR arrays with len(indptr) - 1 rows, from row `start` of the sources.

    `columns` and `values` need min(work, width) cells for each row, and one more.
    """
    cdef double[::1] sums = np.zeros(width + 1)
    cdef uint64_t[::1] cells = np.zeros(8 * (width // 512 + 1), np.uint64)
    cdef uint8_t[::1] regions = np.zeros(width // 512 + 1, np.uint8)
    cdef Row row = Row(&sums[0], width, False, &cells[0], &regions[0])
    cdef size_t[::1] addresses = np.empty(len(sources), np.uintp)
    cdef Py_ssize_t i, j, work, n = 0
    for j in range(len(sources)):
        addresses[j] = <size_t><void*><Source?>sources[j]
    indptr[0] = 0
    with nogil:
        for i in range(indptr.shape[0] - 1):
            work = 0
            for j in range(addresses.shape[0]):
                work += (<Source><void*>addresses[j])._work[start + i]
            if work:
                row.sparse = work < width // 3
                for j in range(addresses.shape[0]):
                    (<Source><void*>addresses[j]).add_to(row, start + i)
                n += flush(&row, &columns[n], &values[n])
            indptr[i + 1] = n


def tally_terms(
    const int32_t[::1] ids, const int32_t[::1] numbers, int32_t width,
    int64_t[::1] counts, token[::1] tokens,
):
    """Count each term numbers[id], and write it to `tokens`, capped at `width`."""
    cdef Py_ssize_t i
    cdef int32_t term
    with nogil:
        for i in range(ids.shape[0]):
            term = numbers[ids[i]] if ids[i] >= 0 else -1
            tokens[i] = <token>min(term, width)
            if 0 <= term < counts.shape[0]:
                counts[term] += 1


def place_terms(
    const int32_t[::1] ids, const int32_t[::1] numbers, Py_ssize_t offset,
    int64_t[::1] cursors, uint32_t[::1] positions,
):
    """Write offset + i at the cursor of each term numbers[ids[i]], and move it on."""
    cdef Py_ssize_t i, term
    with nogil:
        for i in range(ids.shape[0]):
            term = numbers[ids[i]] if ids[i] >= 0 else -1
            if 0 <= term < cursors.shape[0]:
                positions[cursors[term]] = <uint32_t>(offset + i)
                cursors[term] += 1


def copy_runs(
    const int32_t[::1] tokens, const int64_t[::1] starts, const int64_t[::1] steps,
    const int64_t[::1] sizes, const int64_t[::1] places, int32_t[::1] out,
):
    """Copy sizes[i] of tokens[starts[i]::steps[i]] to out[places[i]:], for each i."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(starts.shape[0]):
            for j in range(sizes[i]):
                out[places[i] + j] = tokens[starts[i] + j * steps[i]]
