"""Text to token ids, without the GIL and without a Python string per token.

rules.py gives each character its role, and says how the roles make tokens. Ids are
int32, numbered by first appearance; -1 ends each document.

A text is first narrowed to a byte for each character: an ASCII letter, digit or
underscore as it stands in a token, 0 for a plain separator, and SPECIAL for the rest.
A short run of non-zero bytes with no SPECIAL is one token, and is copied as one cell.
Only the other runs are read by the roles of their characters.
"""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

import numpy as np

from .normal_form import TableForm

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)
    int lowest_bit(uint64_t word)
    uint64_t load_bytes(const uint8_t* source)

include "form_table.pxi"

ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t

cdef enum:  # as rules.Role
    LETTER = 1, DIGIT, FIGURE, UNSPACED, MARK, JOINER, INVISIBLE, TAG
    APOSTROPHE, INNER, POINT, SYMBOL, EMOJI, TONE, FLAG, OTHER

cdef enum:
    SPECIAL = 0x80
    MOST_ELIDED = 64
    SLACK = 128  # zeros after a narrowed text, which is read in blocks
    ZERO_WIDTH_JOINER = 0x200D
    WORD_JOINER = 0x2060
    BREAK = 0x1F  # as in token_runs.py


cdef object INT32 = np.dtype(np.int32)
cdef uint64_t HIGH_BITS = 0x8080808080808080ULL
# From byte 16 - n on, this is a mask for the first n bytes of a cell.
cdef uint8_t[32] KEEP = [255] * 16 + [0] * 16


cdef struct Options:
    const uint8_t* roles
    const uint32_t* vowels  # and then a zero
    uint64_t[MOST_ELIDED] elided  # each word as the bytes of one number, and then zeros
    bint sequences, lowercase, split_unspaced, symbols, breaks
    bint verbatim  # the normal form in Python sees to case and invisibles, outside ASCII
    bint id_lists, in_id_list  # if the rules have them, and if the text at hand is one


cdef struct Text:
    void* data
    size_t length
    int width


cdef inline uint8_t* put_utf8(uint8_t* out, uint32_t code) noexcept nogil:
    cdef int i, extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[0] = <uint8_t>(0xFF80 >> extra | code >> 6 * extra if extra else code)
    for i in range(1, extra + 1):
        out[i] = 0x80 | (code >> 6 * (extra - i) & 0x3F)
    return out + extra + 1


cdef inline bint continues_word(uint8_t kind, const Options* options) noexcept nogil:
    return kind <= FIGURE or (kind == UNSPACED and not options.split_unspaced)


cdef bint is_elided(
    const unit* start, const unit* apostrophe, const Options* options
) noexcept nogil:
    """Tell if a word such as the French l' has lost its vowel before another."""
    cdef uint64_t key = 0
    cdef const uint64_t* word = &options.elided[0]
    cdef const uint32_t* vowel = options.vowels
    if apostrophe - start > 8:
        return False
    while start < apostrophe:
        if start[0] >= 128:
            return False
        key = key << 8 | start[0] | 32
        start += 1
    while word[0] and word[0] != key:
        word += 1
    while word[0] and vowel[0] and vowel[0] != apostrophe[1]:
        vowel += 1
    return word[0] and vowel[0]


cdef bint is_in_number(
    const unit* text, const unit* start, const unit* comma, const uint8_t* roles
) noexcept nogil:
    """Tell if a comma between digits is the only one, or each has three after it."""
    cdef const unit* at = comma - 1
    cdef size_t n_commas = 0
    cdef bint thousands = True
    while at > text and roles[at[0]] == DIGIT:
        at -= 1
    if at > text and at[0] == 44 and roles[(at - 1)[0]] == DIGIT:
        return at > start  # as was decided at the first comma
    while comma[0] == 44 and roles[comma[1]] == DIGIT:
        at = comma + 1
        while roles[at[0]] == DIGIT:
            at += 1
        n_commas, thousands, comma = n_commas + 1, thousands and at - comma == 4, at
    return n_commas == 1 or thousands


cdef inline bint is_id_list(const unit* text, size_t length) noexcept nogil:
    """Tell if a text is only digits and commas, but for white space at its ends."""
    cdef const unit* at = text
    while at[0] == 32 or 9 <= at[0] <= 13:
        at += 1
    while at[0] == 44 or 48 <= at[0] <= 57:
        at += 1
    while at[0] == 32 or 9 <= at[0] <= 13:
        at += 1
    return at == text + length


cdef inline bint is_hebrew(uint32_t code) noexcept nogil:
    return 0x5D0 <= code <= 0x5EA


cdef const unit* end_of_word(
    const unit* text, const unit* start, const Options* options
) noexcept nogil:
    # A Python string ends in a NUL, which stops every loop and may be looked at.
    cdef const uint8_t* roles = options.roles
    cdef const unit* at = start
    cdef uint8_t kind, last = LETTER
    while True:
        kind = roles[at[0]]
        if continues_word(kind, options):
            last = kind
        elif kind == APOSTROPHE:
            if not continues_word(roles[at[1]], options) or is_elided(start, at, options):
                return at
        elif kind == INNER:
            if last != LETTER or roles[at[1]] != LETTER:
                return at
            if at[0] == 34 and not (is_hebrew((at - 1)[0]) and is_hebrew(at[1])):
                return at
        elif kind == POINT:
            if roles[(at - 1)[0]] != DIGIT or roles[at[1]] != DIGIT:
                return at
            if at[0] == 44 and (options.in_id_list or not is_in_number(text, start, at, roles)):
                return at
        elif not MARK <= kind <= TAG:
            return at
        at += 1


cdef const unit* end_of_symbol(
    const unit* start, const uint8_t* roles, bint with_repeats
) noexcept nogil:
    cdef const unit* at = start + 1
    cdef uint32_t last = start[0]
    cdef uint8_t kind, first = roles[last]
    if first == FLAG:
        at, last = at + (roles[at[0]] == FLAG), <uint32_t>-1  # which nothing repeats
    while True:
        kind = roles[at[0]]
        if first == kind == EMOJI and (at - 1)[0] == ZERO_WIDTH_JOINER:
            last = at[0]
        elif not (MARK <= kind <= TAG or kind == TONE or (with_repeats and at[0] == last)):
            return at
        at += 1


cdef int32_t* emit(
    const unit* start, const unit* stop, const Options* options, Forms forms, int32_t* ids
) except NULL nogil:
    """Queue some characters as one token."""
    cdef const uint8_t* roles = options.roles
    cdef const unit* at = start
    cdef uint32_t code, all_bits = 0
    cdef uint8_t kind
    cdef size_t i
    forms.reserve((stop - start) // 4 + 2)  # a character takes at most 4 bytes
    cdef uint8_t* form = <uint8_t*>&forms.arena[forms.queued[forms.n_queued]]
    cdef uint8_t* out = form
    while at < stop:
        code, kind = at[0], roles[at[0]]
        at += 1
        if kind == JOINER:
            if at == stop or not (roles[at[0]] <= MARK or roles[at[0]] == EMOJI):
                continue
        elif kind == INVISIBLE and not options.verbatim:
            continue
        elif kind == TAG and roles[start[0]] <= UNSPACED:
            code = WORD_JOINER  # which the normal form drops
        elif kind == APOSTROPHE and (roles[start[0]] <= UNSPACED or not options.verbatim):
            code = 39
        out = put_utf8(out, code)
        all_bits |= code
    if options.lowercase and (all_bits < 128 or not options.verbatim):
        for i in range(<size_t>(out - form)):
            form[i] += 32 * (65 <= form[i] <= 90)
    memset(out, 0, sizeof(Cell))
    forms.enqueue((out - form) // sizeof(Cell) + 1, ids)
    return ids + 1


cdef const unit* scan_symbol(
    const unit* text, const unit* at, const Options* options, Forms forms, int32_t** ids
) except NULL nogil:
    """Queue the symbol that starts here, and then its run if it is repeated."""
    cdef const uint8_t* roles = options.roles
    cdef const unit* stop = at + 1
    cdef const unit* run = stop
    cdef uint8_t[2] mark = [BREAK, 0]
    if options.breaks:
        if not (
            (at[0] in (45, 0x2010, 0x2011) or roles[at[0]] == APOSTROPHE)
            and at > text and roles[(at - 1)[0]] <= MARK and roles[at[1]] <= UNSPACED
        ):
            ids[0] = emit(&mark[0], &mark[1], options, forms, ids[0])
        return stop
    if options.sequences:
        stop, run = end_of_symbol(at, roles, False), end_of_symbol(at, roles, True)
    ids[0] = emit(at, stop, options, forms, ids[0])
    if run > stop:
        ids[0] = emit(at, run, options, forms, ids[0])
    return run


cdef int32_t* scan_run(
    const unit* text, const unit* at, const unit* end, const Options* options,
    Forms forms, int32_t* ids,
) except NULL nogil:
    """Find the tokens between two plain separators."""
    cdef const uint8_t* roles = options.roles
    cdef const unit* stop
    cdef const unit* previous = NULL  # an unspaced character that ends at `at`
    cdef uint8_t kind
    while at < end:
        kind, stop = roles[at[0]], at + 1
        if kind == UNSPACED and options.split_unspaced:
            while MARK <= roles[stop[0]] <= TAG:
                stop += 1
            if previous:
                ids = emit(previous, stop, options, forms, ids)
            ids = emit(at, stop, options, forms, ids)
            previous, at = at, stop
            continue
        if kind <= UNSPACED:
            stop = end_of_word(text, at, options)
            ids = emit(at, stop, options, forms, ids)
        elif options.symbols and APOSTROPHE <= kind <= FLAG:
            stop = scan_symbol(text, at, options, forms, &ids)
        previous, at = NULL, stop
    return ids


cdef inline uint8_t low_byte(unit code) noexcept nogil:
    return <uint8_t>code | -<uint8_t>(code > 255)


cdef inline uint8_t within(uint8_t code, uint8_t first, uint8_t n) noexcept nogil:
    """Give a byte of ones if a code is among the n from `first` on, or else zero."""
    return -<uint8_t>(<uint8_t>(code - first) < n)


cdef void narrow(
    const unit* text, size_t length, const Options* options, uint8_t* out
) noexcept nogil:
    # There is no branch and no table in this loop, so compilers vectorise it.
    cdef uint8_t c, after, is_letter, is_plain, is_special
    cdef uint8_t to_lower = 32 * options.lowercase
    cdef uint8_t least_special = 33 if options.symbols else 127
    cdef size_t i
    for i in range(length):
        c, after = low_byte(text[i]), low_byte(text[i + 1])
        is_letter = within(c | 32, 97, 26)
        is_plain = is_letter | within(c, 48, 10) | within(c, 95, 1)
        is_special = within(c, 39, 1) | within(c, 34, 1) | within(c, 96, 1)
        is_special |= -<uint8_t>(c >= least_special)
        # What may be a POINT, before what may be a digit.
        is_special |= within(c, 44, 51) & (within(after, 48, 10) | within(after, 255, 1))
        out[i] = (c | (is_letter & to_lower)) & is_plain | SPECIAL & is_special & ~is_plain
    memset(out + length, 0, SLACK)


cdef inline uint64_t nonzero_bits(const uint8_t* block) noexcept nogil:
    """Give a bit for each of 64 narrowed bytes, which are at most SPECIAL."""
    cdef uint64_t bits = 0, high
    cdef int i
    for i in range(8):
        high = (load_bytes(block + 8 * i) + 0x7F7F7F7F7F7F7F7FULL) & HIGH_BITS
        bits |= high * 0x0002040810204081ULL >> 56 << 8 * i  # moves them to one byte
    return bits


cdef int32_t* scan_text(
    const unit* text, size_t length, Options* options, uint8_t* narrowed,
    Forms forms, int32_t* ids,
) except NULL nogil:
    cdef uint64_t bits, edges, in_run = 0
    cdef size_t block, start, size, i, n_edges = 0
    cdef size_t[65] places  # where runs start and stop, in turn
    cdef Cell cell, mask
    options.in_id_list = options.id_lists and is_id_list(text, length)
    narrow(text, length, options, narrowed)
    for block in range(length // 64 + 1):
        bits = nonzero_bits(narrowed + 64 * block)
        edges, in_run = bits ^ (bits << 1 | in_run), bits >> 63
        while edges:
            places[n_edges] = 64 * block + lowest_bit(edges)
            edges &= edges - 1
            n_edges += 1
        for i in range(n_edges // 2):
            start, size = places[2 * i], places[2 * i + 1] - places[2 * i]
            if size < sizeof(Cell):
                memcpy(&cell, narrowed + start, sizeof(Cell))
                memcpy(&mask, &KEEP[sizeof(Cell) - size], sizeof(Cell))
                cell.first &= mask.first
                cell.second &= mask.second
                if not (cell.first | cell.second) & HIGH_BITS:
                    forms.reserve(1)
                    forms.arena[forms.queued[forms.n_queued]] = cell
                    forms.enqueue(1, ids)
                    ids += 1
                    continue
            ids = scan_run(text, text + start, text + start + size, options, forms, ids)
        if in_run:
            places[0] = places[n_edges - 1]
        n_edges = in_run
    ids[0] = -1
    return ids + 1


@cython.final
cdef class Scanner:
    """Finds tokens by one version of the rules. Threads may share it."""

    cdef Options options
    cdef const uint8_t[::1] roles
    cdef const uint32_t[::1] vowels

    def __init__(self, rules):
        self.roles = rules.roles
        self.vowels = np.array([ord(x) for x in rules.vowels] + [0], np.uint32)
        self.options.roles, self.options.vowels = &self.roles[0], &self.vowels[0]
        for i, word in enumerate(rules.elided[:MOST_ELIDED - 1]):
            self.options.elided[i] = int.from_bytes(word.encode(), "big")
        self.options.sequences, self.options.id_lists = rules.sequences, rules.id_lists
        self.options.verbatim = isinstance(rules.normal_form, TableForm)

    def scan(
        self, list texts, bint lowercase, bint split_unspaced, bint symbols, bint breaks
    ):
        """Return the ids and their Forms, of which those in ASCII are in normal form.

        With `breaks`, each symbol is a BREAK, unless it links two words.
        """
        cdef Options options = self.options
        options.lowercase, options.split_unspaced = lowercase, split_unspaced
        options.symbols, options.breaks = symbols or breaks, breaks
        cdef size_t i, length, n_texts = len(texts), most = 1, longest = 0
        for text in texts:
            if type(text) is not str:
                raise TypeError(f"Expected a str, not {type(text).__name__}.")
            length = len(<str>text)
            most += 2 + (2 * length if split_unspaced or options.symbols else length // 2)
            longest = max(longest, length)

        array = np.empty(most, INT32)
        cdef int32_t[::1] ids = array
        cdef int32_t* out = &ids[0]
        cdef Forms forms = Forms()
        cdef Text* views = <Text*>malloc(n_texts * sizeof(Text) + longest + SLACK)
        if views == NULL:
            raise MemoryError()
        cdef uint8_t* room = <uint8_t*>(views + n_texts)
        cdef Text view
        try:
            for i in range(n_texts):
                text = texts[i]
                views[i] = Text(PyUnicode_DATA(text), len(<str>text), PyUnicode_KIND(text))
            with nogil:
                for view in views[:n_texts]:
                    length = view.length
                    if view.width == 1:
                        out = scan_text(<uint8_t*>view.data, length, &options, room, forms, out)
                    elif view.width == 2:
                        out = scan_text(<uint16_t*>view.data, length, &options, room, forms, out)
                    else:
                        out = scan_text(<uint32_t*>view.data, length, &options, room, forms, out)
                forms.look_up_queue()
        finally:
            free(views)
        return array[:out - &ids[0]], forms
