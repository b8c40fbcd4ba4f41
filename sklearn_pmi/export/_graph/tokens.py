"""Code points to tokens, by the tables of a Rules record.

The kernel walks along a text. A graph cannot, so here each rule is decided for all
characters at once, from their neighbours and from running counts.
"""

from typing import NamedTuple

import numpy as np

from ..._text.normal_form import TableForm
from ..._text.rules import Role, Rules, rules_of
from ..._text.tokenize import Tokenizer
from .builder import Tensor
from .characters import END
from .normal_form import normalize, respell
from .strings import Strings

_HEBREW = 0x5D0, 0x5EA


class Tokens(NamedTuple):
    """The tokens of some texts, with an empty one after each text."""

    words: Strings
    is_end: Tensor
    roles: Tensor  # the table of them, by code point


class _Text(NamedTuple):
    codes: Tensor
    roles: Tensor
    bases: Tensor  # the role of the last character so far that is no mark

    def has(self, first: Role, last: Role | None = None) -> Tensor:
        return self.roles.between(first, last) if last else self.roles.equals(first)


def tokenize(codes: Tensor, options: Tokenizer) -> Tokens:
    """Find the tokens in what `code_points` gives, in their normal form."""
    rules, cjk = rules_of(options.rules), options.tokenizer == "cjk"
    assert isinstance(rules.normal_form, TableForm)
    if rules.respeller:
        codes = respell(codes, rules.respeller.table)
    table = codes.graph.runs(np.append(rules.roles, np.uint8(Role.OTHER)))
    roles = table[codes].cast(np.int32)
    is_mark = roles.between(Role.MARK, Role.TAG)
    text = _Text(codes, roles, roles[(~is_mark).last()])

    # Cut the text into stretches: words, unspaced characters, symbols and the rest.
    last_letter = Role.FIGURE if cjk else Role.UNSPACED
    in_word = _in_word(text, rules, last_letter)
    goes_on = is_mark | (in_word & in_word.before())
    is_token = (roles <= Role.UNSPACED) | codes.equals(END)
    if options.symbols:
        is_symbol = text.has(Role.APOSTROPHE, Role.FLAG) & ~in_word
        continues, repeats = _within_symbols(text, is_symbol, is_mark)
        goes_on, is_token = goes_on | continues | repeats, is_token | is_symbol
    starts = (~goes_on).nonzero()[1:]  # not the END before the first text
    stops = starts[1:].join(codes.size().reshape(1))[: starts.size()]

    # A stretch may have one more token before its own.
    firsts, lasts, has_more = starts, stops, starts < 0
    if options.symbols:
        ahead = repeats.nonzero().join(codes.size().reshape(1))
        lasts = ahead[repeats.cumsum()[starts]].at_most(stops)
        has_more = lasts < stops
    if cjk:
        is_unspaced = roles[starts].equals(Role.UNSPACED)
        is_pair = is_unspaced & is_unspaced.before()
        firsts, has_more = starts.unless(is_pair, starts.before()), has_more | is_pair
    kept = _interleave(has_more, is_token[starts]).nonzero()
    starts, stops = _interleave(firsts, starts)[kept], _interleave(lasts, stops)[kept]
    is_end = codes[starts].equals(END)
    found = Strings(codes, starts, (stops - starts).unless(is_end, 0))
    words = normalize(found, table, rules.normal_form, options.lowercase)
    return Tokens(words, is_end, table)


def _in_word(text: _Text, rules: Rules, last_letter: Role) -> Tensor:
    """Mark the letters, their marks, and what stays between them."""
    codes, roles, bases = text
    previous, following = bases.before(), roles.after()
    is_hebrew = codes.between(*_HEBREW)
    inner = text.has(Role.INNER) & previous.equals(Role.LETTER)
    inner &= following.equals(Role.LETTER)
    inner &= ~codes.equals(ord('"')) | (is_hebrew.before() & is_hebrew.after())
    solid = (bases <= last_letter) | inner | _points(text, rules)
    apostrophes = text.has(Role.APOSTROPHE) & (previous <= last_letter)
    apostrophes &= following <= last_letter
    return solid | (apostrophes & ~_elisions(codes, solid, apostrophes, rules))


def _points(text: _Text, rules: Rules) -> Tensor:
    """Mark the points that stay within numbers."""
    digits = text.has(Role.DIGIT)
    points = text.has(Role.POINT) & digits.before() & digits.after()
    commas = points & text.codes.equals(ord(","))
    has_three = digits.after(2) & digits.after(3) & ~digits.after(4)
    chains, n = (~(digits | commas)).cumsum(), digits.size() + 1
    is_list = commas.totals(chains, n) > 1
    is_list &= (commas & ~has_three).totals(chains, n) > 0
    separates = is_list[chains]
    if rules.id_lists:
        separates |= _in_id_list(text.codes)
    return points & ~(commas & separates)


def _in_id_list(codes: Tensor) -> Tensor:
    """Mark the texts that are only digits and commas, but for space at their ends."""
    texts = codes.equals(END).cumsum()
    is_blank = codes.is_in([*b" \t\n\v\f\r", END])
    is_other = ~(is_blank | codes.is_in(list(b"0123456789,")))
    # One stretch of text counts 1, and anything else takes the count higher.
    flaws = (~is_blank & is_blank.before()).cast(np.int64) + is_other.cast(np.int64)
    return flaws.totals(texts, texts[-1] + 1).equals(1)[texts]


def _elisions(
    codes: Tensor, solid: Tensor, apostrophes: Tensor, rules: Rules
) -> Tensor:
    """Mark the apostrophes within words at which an elided word ends."""
    places = codes.like([0]).join(apostrophes.nonzero())  # MatMul needs one at least
    # The characters since the last break, as the bytes of one number.
    width = max(map(len, rules.elided)) + 1
    window = places.column() - np.arange(1, width + 1)
    letters = codes[window.at_least(0)].at_most(128) | 32
    letters = letters.where(window > (~solid).last()[places - 1].column(), 0)
    words = letters @ 256 ** np.arange(width, dtype=np.int64)
    fits = words.is_in([int.from_bytes(x.encode(), "big") for x in rules.elided])
    fits &= codes[places + 1].is_in(list(map(ord, rules.vowels)))
    # Once an apostrophe has stayed, the word is no elided one, whatever follows.
    stayed = (~fits).totals(places, codes.size()).cumsum()
    return stayed.equals(stayed[(~(solid | apostrophes)).last()])


def _within_symbols(
    text: _Text, is_symbol: Tensor, is_mark: Tensor
) -> tuple[Tensor, Tensor]:
    """Mark the characters that continue a symbol, and those that repeat it."""
    codes, roles, bases = text
    tones = text.has(Role.TONE) & bases.before().between(Role.APOSTROPHE, Role.FLAG)
    previous = (~(is_mark | tones)).last().before()
    joined = text.has(Role.EMOJI) & roles[previous].equals(Role.EMOJI)
    joined &= codes.before().equals(0x200D)
    flags = text.has(Role.FLAG)
    second_flags = flags & ((codes.positions() - (~flags).last()) & 1).equals(0)
    continues = tones | joined | second_flags
    return continues, is_symbol & codes.equals(codes[previous]) & ~(continues | flags)


def _interleave(first: Tensor, second: Tensor) -> Tensor:
    return first.column().join(second.column(), axis=1).reshape(-1)
