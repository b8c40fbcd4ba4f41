"""Text to token ids, without the GIL and without a Python string per token.

rules.py gives each character its role, and says how the roles make tokens. Ids are
int32, numbered by first appearance; -1 ends each document.

A text is first narrowed to a byte for each character: an ASCII letter, digit or
underscore as it is spelt in a token, 0 for a plain separator, and SPECIAL for the rest.
A short run of non-zero bytes with no SPECIAL is one token, and is copied as one cell.
Only the other runs are read by the roles of their characters.
"""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from .rules import ELIDED, role_of

cdef extern from "compiler.h" nogil:
    void prefetch(const void* address)
    int lowest_bit(uint64_t word)
    uint64_t load_bytes(const uint8_t* source)

include "form_table.pxi"

ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t

cdef enum:  # as rules.Role. The first three start a token.
    UNSEEN, LETTER, DIGIT, UNSPACED, MARK, JOINER, INVISIBLE, APOSTROPHE, INNER, SYMBOL, OTHER

cdef enum:
    SPECIAL = 0x80
    MOST_ELIDED = 64
    SLACK = 128  # zeros after a narrowed text, which is read in blocks


cdef uint64_t HIGH_BITS = 0x8080808080808080ULL
# From byte 16 - n on, this is a mask for the first n bytes of a cell.
cdef uint8_t[32] KEEP = [255] * 16 + [0] * 16


cdef struct Options:
    int rules
    bint lowercase, split_unspaced, symbols


# Filled as characters are met: classifying all of Unicode would slow the import.
cdef uint8_t ROLES[2][0x110000]
# The elided words, each as the bytes of one number, and then zeros.
cdef uint64_t ELIDED_KEYS[MOST_ELIDED]
for _i, _word in enumerate(ELIDED[:MOST_ELIDED - 1]):
    ELIDED_KEYS[_i] = int.from_bytes(_word.encode(), "big")


cdef uint8_t classify(uint32_t code, int rules) noexcept with gil:
    ROLES[rules - 1][code] = role_of(chr(code), rules)
    return ROLES[rules - 1][code]


cdef inline uint8_t role(uint32_t code, Options options) noexcept nogil:
    cdef uint8_t found = ROLES[options.rules - 1][code]
    return found if found != UNSEEN else classify(code, options.rules)


cdef inline uint8_t* put_utf8(uint8_t* out, uint32_t code) noexcept nogil:
    cdef int i, extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[0] = <uint8_t>(0xFF80 >> extra | code >> 6 * extra if extra else code)
    for i in range(1, extra + 1):
        out[i] = 0x80 | (code >> 6 * (extra - i) & 0x3F)
    return out + extra + 1


cdef inline bint continues_word(uint8_t kind, Options options) noexcept nogil:
    return kind <= DIGIT or (kind == UNSPACED and not options.split_unspaced)


cdef bint is_elided(const unit* start, const unit* apostrophe) noexcept nogil:
    """Tell if a word such as the French l' has lost its vowel before another."""
    cdef uint32_t following = apostrophe[1]
    cdef uint64_t key = 0
    cdef int i = 0
    if apostrophe - start > 8 or not (
        0xC0 <= following < 0x180
        or (following < 128 and <char>(following | 32) in b"aehiouy0123456789")
    ):
        return False
    while start < apostrophe:
        if start[0] >= 128:
            return False
        key = key << 8 | start[0] | 32
        start += 1
    while ELIDED_KEYS[i] and ELIDED_KEYS[i] != key:
        i += 1
    return ELIDED_KEYS[i] != 0


cdef inline bint is_hebrew(uint32_t code) noexcept nogil:
    return 0x5D0 <= code <= 0x5EA


cdef const unit* end_of_word(const unit* start, Options options) noexcept nogil:
    # A Python string ends in a NUL, which stops every loop and may be looked at.
    cdef const unit* at = start
    cdef uint8_t kind, last = LETTER
    while True:
        kind = role(at[0], options)
        if continues_word(kind, options):
            last = kind
        elif kind == APOSTROPHE:
            if not continues_word(role(at[1], options), options):
                return at
            if options.rules > 1 and is_elided(start, at):
                return at
        elif kind == INNER:
            if last != LETTER or role(at[1], options) != LETTER:
                return at
            if at[0] == 34 and not (is_hebrew((at - 1)[0]) and is_hebrew(at[1])):
                return at
        elif not MARK <= kind <= INVISIBLE:
            return at
        at += 1


cdef int32_t* emit(
    const unit* at, const unit* stop, Options options, Forms forms, int32_t* ids
) except NULL nogil:
    """Queue some characters as one token, without those that are invisible."""
    cdef uint8_t kind
    forms.reserve((stop - at) // 4 + 2)  # a character takes at most 4 bytes
    cdef uint8_t* form = <uint8_t*>&forms.arena[forms.queued[forms.n_queued]]
    cdef uint8_t* out = form
    while at < stop:
        kind = role(at[0], options)
        if kind == APOSTROPHE:
            out = put_utf8(out, 39)
        elif kind == JOINER:
            if at + 1 < stop and role(at[1], options) <= MARK:
                out = put_utf8(out, at[0])
        elif kind != INVISIBLE:
            out = put_utf8(out, at[0] + 32 * (options.lowercase and 65 <= at[0] <= 90))
        at += 1
    memset(out, 0, sizeof(Cell))
    forms.enqueue((out - form) // sizeof(Cell) + 1, ids)
    return ids + 1


cdef int32_t* scan_run(
    const unit* at, const unit* end, Options options, Forms forms, int32_t* ids
) except NULL nogil:
    """Find the tokens between two plain separators."""
    cdef const unit* stop
    cdef const unit* previous = NULL  # an unspaced character that ends at `at`
    cdef uint8_t kind
    while at < end:
        kind, stop = role(at[0], options), at + 1
        if kind == UNSPACED and options.split_unspaced:
            while MARK <= role(stop[0], options) <= INVISIBLE:
                stop += 1
            if previous:
                ids = emit(previous, stop, options, forms, ids)
            ids = emit(at, stop, options, forms, ids)
            previous, at = at, stop
            continue
        if kind <= UNSPACED:
            stop = end_of_word(at, options)
        if kind <= UNSPACED or (options.symbols and APOSTROPHE <= kind <= SYMBOL):
            ids = emit(at, stop, options, forms, ids)
        previous, at = NULL, stop
    return ids


cdef void narrow(
    const unit* text, size_t length, Options options, uint8_t* out
) noexcept nogil:
    # There is no branch and no table in this loop, so compilers vectorise it.
    cdef uint8_t c, is_letter, is_plain, is_special
    cdef uint8_t to_lower = 32 * options.lowercase
    cdef uint8_t least_special = 33 if options.symbols else 127
    cdef size_t i
    for i in range(length):
        c = <uint8_t>(text[i] if text[i] < 255 else 255)
        is_letter = -<uint8_t>(<uint8_t>((c | 32) - 97) < 26)
        is_plain = is_letter | -<uint8_t>(<uint8_t>(c - 48) < 10) | -<uint8_t>(c == 95)
        is_special = -<uint8_t>((c >= least_special) | (c == 39) | (c == 34))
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
    const unit* text, size_t length, Options options, uint8_t* narrowed, Forms forms,
    int32_t* ids,
) except NULL nogil:
    cdef uint64_t bits, edges, in_run = 0
    cdef size_t block, start, size, i, n_edges = 0
    cdef size_t[65] places  # where runs start and stop, in turn
    cdef Cell cell, mask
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
            ids = scan_run(text + start, text + start + size, options, forms, ids)
        if in_run:
            places[0] = places[n_edges - 1]
        n_edges = in_run
    ids[0] = -1
    return ids + 1


def scan(list texts, int rules, bint lowercase, bint split_unspaced, bint symbols):
    """Return the ids and their Forms. Only ASCII letters are lower-cased."""
    cdef Options options = Options(rules, lowercase, split_unspaced, symbols)
    cdef Py_ssize_t i, n_texts = len(texts)
    cdef size_t length, most = 1, longest = 0
    cdef size_t[:, ::1] views = np.empty((n_texts, 3), np.uintp)
    if not 1 <= rules <= 2:
        raise ValueError(f"There are no rules for text of version {rules}.")
    for i in range(n_texts):
        if type(texts[i]) is not str:
            raise TypeError(f"Expected a str, not {type(texts[i]).__name__}.")
        views[i, 0] = <size_t>PyUnicode_DATA(texts[i])
        views[i, 1] = length = len(texts[i])
        views[i, 2] = PyUnicode_KIND(texts[i])
        most += 2 + (2 * length if split_unspaced or symbols else length // 2)
        longest = max(longest, length)

    cdef int32_t[::1] ids = np.empty(most, np.int32)
    cdef uint8_t[::1] narrowed = np.empty(longest + SLACK, np.uint8)
    cdef uint8_t* room = &narrowed[0]
    cdef int32_t* out = &ids[0]
    cdef Forms forms = Forms()
    with nogil:
        for i in range(n_texts):
            length = views[i, 1]
            if views[i, 2] == 1:
                out = scan_text(<uint8_t*>views[i, 0], length, options, room, forms, out)
            elif views[i, 2] == 2:
                out = scan_text(<uint16_t*>views[i, 0], length, options, room, forms, out)
            else:
                out = scan_text(<uint32_t*>views[i, 0], length, options, room, forms, out)
        forms.look_up_queue()
    return np.asarray(ids)[:out - &ids[0]], forms
