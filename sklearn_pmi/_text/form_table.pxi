# The distinct forms of tokens, for tokenize_kernel.pyx.
#
# A token's form is its UTF-8, padded with one or more zeros to whole cells of 16 bytes.
# Nearly every word fits one cell, so the loops over cells are well predicted. Each
# distinct form is stored once in an arena, and is found again through an open-addressed
# hash table. Forms are looked up a queue at a time, so that their cache misses overlap.

cimport cython
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport strlen

cdef enum:
    QUEUE = 64


cdef struct Cell:
    uint64_t first, second


cdef struct Slot:
    Cell head  # the form's first cell; zero in a free slot
    uint32_t code
    int32_t id


cdef inline bint differ(Cell a, Cell b) noexcept nogil:
    return ((a.first ^ b.first) | (a.second ^ b.second)) != 0


@cython.final
cdef class Forms:
    """The distinct forms seen so far. For one thread at a time."""

    cdef readonly int32_t count
    cdef Slot* slots
    cdef size_t mask, capacity
    cdef Cell* arena
    cdef size_t* starts  # form i is arena[starts[i]:starts[i + 1]]
    # Queued forms follow the stored ones in the arena, each with a place for its id.
    cdef int n_queued
    cdef size_t queued[QUEUE + 1]
    cdef int32_t* places[QUEUE]

    def __cinit__(self):
        self.grow_table(4 * QUEUE)
        self.starts[0] = 0

    def __dealloc__(self):
        free(self.slots)
        free(self.starts)
        free(self.arena)

    def words(self, Py_ssize_t start, fold):
        """List the forms from id `start` on. `fold` finishes those not in ASCII."""
        cdef list words = []
        cdef char* form
        cdef Py_ssize_t i, size
        for i in range(start, self.count):
            form = <char*>&self.arena[self.starts[i]]
            size = strlen(form)
            word = form[:size].decode("utf-8")
            words.append(word if len(word) == size else fold(word))
        return words

    def merge(self, Forms other):
        """Take in the forms of another table, and give their ids in this one."""
        cdef int32_t[::1] ids = np.empty(other.count, np.int32)
        cdef Py_ssize_t i, j, size
        with nogil:
            self.reserve(other.starts[other.count])
            for i in range(other.count):
                size = other.starts[i + 1] - other.starts[i]
                for j in range(size):
                    self.arena[self.queued[self.n_queued] + j] = other.arena[other.starts[i] + j]
                self.enqueue(size, &ids[i])
            self.look_up_queue()
        return np.asarray(ids)

    cdef inline int reserve(self, size_t n_cells) except -1 nogil:
        """Make room for so many cells after the queue."""
        cdef size_t needed = self.queued[self.n_queued] + n_cells
        cdef void* arena
        if needed > self.capacity:
            arena = realloc(self.arena, 2 * needed * sizeof(Cell))
            if arena == NULL:
                raise MemoryError()
            self.arena, self.capacity = <Cell*>arena, 2 * needed
        return 0

    cdef int grow_table(self, size_t size) except -1 nogil:
        cdef size_t i, j
        cdef void* starts = realloc(self.starts, (size // 2 + 1) * sizeof(size_t))
        cdef Slot* slots = <Slot*>calloc(size, sizeof(Slot)) if starts else NULL
        self.starts = <size_t*>starts if starts else self.starts
        if slots == NULL:
            raise MemoryError()
        for i in range(self.mask + 1 if self.slots else 0):
            if self.slots[i].head.first:
                j = self.slots[i].code & (size - 1)
                while slots[j].head.first:
                    j = (j + 1) & (size - 1)
                slots[j] = self.slots[i]
        free(self.slots)
        self.slots, self.mask = slots, size - 1
        return 0

    cdef inline int enqueue(self, size_t n_cells, int32_t* place) except -1 nogil:
        """Queue the form that was just written after the queue."""
        self.places[self.n_queued] = place
        self.queued[self.n_queued + 1] = self.queued[self.n_queued] + n_cells
        self.n_queued += 1
        return self.look_up_queue() if self.n_queued == QUEUE else 0

    cdef int look_up_queue(self) except -1 nogil:
        """Write the id of each queued form, and store the forms that are new."""
        cdef uint32_t[QUEUE] codes
        cdef uint64_t code
        cdef size_t q, i, j, size
        cdef Cell* form
        if 2 * (<size_t>self.count + QUEUE) > self.mask:
            self.grow_table(2 * (self.mask + 1))
        for q in range(<size_t>self.n_queued):
            code = 0
            for j in range(self.queued[q], self.queued[q + 1]):
                code = (code ^ self.arena[j].first) * 0x9E3779B97F4A7C15ULL
                code = (code ^ code >> 32 ^ self.arena[j].second) * 0x9E3779B97F4A7C15ULL
                code ^= code >> 32
            codes[q] = <uint32_t>(code * 0x9E3779B97F4A7C15ULL >> 32)
            prefetch(&self.slots[codes[q] & self.mask])
        for q in range(<size_t>self.n_queued):
            form, size = &self.arena[self.queued[q]], self.queued[q + 1] - self.queued[q]
            i = codes[q] & self.mask
            while not self.holds(&self.slots[i], form, size) and self.slots[i].head.first:
                i = (i + 1) & self.mask
            if not self.slots[i].head.first:
                self.slots[i].head = form[0]
                self.slots[i].code, self.slots[i].id = codes[q], self.count
                for j in range(size):
                    self.arena[self.starts[self.count] + j] = form[j]
                self.starts[self.count + 1] = self.starts[self.count] + size
                self.count += 1
            self.places[q][0] = self.slots[i].id
        self.n_queued, self.queued[0] = 0, self.starts[self.count]
        return 0

    cdef inline bint holds(self, Slot* slot, Cell* form, size_t size) noexcept nogil:
        # Only a form's last cell holds a zero, so this stops within the stored one too.
        cdef size_t j
        if differ(slot.head, form[0]):
            return False
        for j in range(1, size):
            if differ(self.arena[self.starts[slot.id] + j], form[j]):
                return False
        return True
