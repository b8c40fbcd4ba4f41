"""Code points to tokens, by the tables of a Rules record.

The kernel walks along a text. A graph cannot, so here each rule is decided for all
characters at once, from their neighbours and from running counts.
"""

from typing import NamedTuple

import numpy as np

from ..._text.code_points import read_ranges
from ..._text.normal_form import GREEK, TableForm
from ..._text.rules import Role, Rules, rules_of
from ..._text.tokenize import Tokenizer
from .builder import Tensor
from .characters import END
from .strings import Strings, translate

_UNSPELT = 0x2060  # the word joiner, which every spelling drops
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
    """Find and spell the tokens in what `code_points` gives."""
    rules, cjk = rules_of(options.rules), options.tokenizer == "cjk"
    table = codes.graph.runs(np.append(rules.roles, np.uint8(Role.OTHER)))
    roles = table[codes].cast(np.int32)
    is_mark = roles.between(Role.MARK, Role.TAG)
    text = _Text(codes, roles, roles[_last(~is_mark)])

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
    return Tokens(_spell(found, table, rules, options.lowercase), is_end, table)


def _in_word(text: _Text, rules: Rules, last_letter: Role) -> Tensor:
    """Mark the letters, their marks, and what stays between them."""
    codes, roles, bases = text
    previous, following = bases.before(), roles.after()
    is_hebrew = codes.between(*_HEBREW)
    inner = text.has(Role.INNER) & previous.equals(Role.LETTER)
    inner &= following.equals(Role.LETTER)
    inner &= ~codes.equals(ord('"')) | (is_hebrew.before() & is_hebrew.after())
    solid = (bases <= last_letter) | inner | _points(text)
    apostrophes = text.has(Role.APOSTROPHE) & (previous <= last_letter)
    apostrophes &= following <= last_letter
    return solid | (apostrophes & ~_elisions(codes, solid, apostrophes, rules))


def _points(text: _Text) -> Tensor:
    """Mark the points that stay within numbers."""
    digits = text.has(Role.DIGIT)
    points = text.has(Role.POINT) & digits.before() & digits.after()
    commas = points & text.codes.equals(ord(","))
    has_three = digits.after(2) & digits.after(3) & ~digits.after(4)
    chains, n = (~(digits | commas)).cumsum(), digits.size() + 1
    is_list = (commas.totals(chains, n) > 1) & (
        (commas & ~has_three).totals(chains, n) > 0
    )
    return points & ~(commas & is_list[chains])


def _elisions(
    codes: Tensor, solid: Tensor, apostrophes: Tensor, rules: Rules
) -> Tensor:
    """Mark the apostrophes within words at which an elided word ends."""
    places = codes.like([0]).join(apostrophes.nonzero())  # MatMul needs one at least
    # The characters since the last break, as the bytes of one number.
    width = max(map(len, rules.elided)) + 1
    window = places.column() - np.arange(1, width + 1)
    letters = codes[window.at_least(0)].at_most(128) | 32
    letters = letters.where(window > _last(~solid)[places - 1].column(), 0)
    words = letters @ 256 ** np.arange(width, dtype=np.int64)
    fits = words.is_in([int.from_bytes(x.encode(), "big") for x in rules.elided])
    fits &= codes[places + 1].is_in(list(map(ord, rules.vowels)))
    # Once an apostrophe has stayed, the word is no elided one, whatever follows.
    stayed = (~fits).totals(places, codes.size()).cumsum()
    return stayed.equals(stayed[_last(~(solid | apostrophes))])


def _within_symbols(
    text: _Text, is_symbol: Tensor, is_mark: Tensor
) -> tuple[Tensor, Tensor]:
    """Mark the characters that continue a symbol, and those that repeat it."""
    codes, roles, bases = text
    tones = text.has(Role.TONE) & bases.before().between(Role.APOSTROPHE, Role.FLAG)
    previous = _last(~(is_mark | tones)).before()
    joined = text.has(Role.EMOJI) & roles[previous].equals(Role.EMOJI)
    joined &= codes.before().equals(0x200D)
    flags = text.has(Role.FLAG)
    second_flags = flags & ((codes.positions() - _last(~flags)) & 1).equals(0)
    continues = tones | joined | second_flags
    return continues, is_symbol & codes.equals(codes[previous]) & ~(continues | flags)


def _spell(tokens: Strings, table: Tensor, rules: Rules, lowercase: bool) -> Strings:
    spelling = rules.normal_form
    assert isinstance(spelling, TableForm)
    codes, owners, places = tokens.unpack()
    roles, goes_on = table[codes].cast(np.int32), places.after() > 0
    in_word = (table[tokens.codes[tokens.starts]].cast(np.int32) <= Role.UNSPACED)[
        owners
    ]
    joins = goes_on & ((roles <= Role.MARK) | roles.equals(Role.EMOJI)).after()
    dropped = (roles.equals(Role.JOINER) & ~joins) | (roles.equals(Role.TAG) & in_word)
    codes = codes.unless(roles.equals(Role.APOSTROPHE) & in_word, ord("'"))
    if lowercase:
        greek = codes.is_in([code for span in read_ranges(GREEK) for code in span])
        is_final = (places > 0) & greek.before() & ~(goes_on & greek.after())
        codes = codes.unless(codes.equals(ord("Σ")) & is_final, ord("ς"))

    # The first of a pair is looked up by both codes, and the second is dropped.
    singles = spelling.lowered if lowercase else spelling.cased
    pairs = {
        ord(old[0]) * END + ord(old[1]): new.translate(singles)
        for old, new in spelling.pairs.items()
    }
    both = codes * END + codes.after()
    is_pair = goes_on & both.is_in(list(pairs))
    keys = codes.unless(is_pair, both).unless(dropped | is_pair.before(), _UNSPELT)
    return translate(codes, tokens.sizes, {**singles, **pairs}, keys)


def _last(marked: Tensor) -> Tensor:
    """Give at each position the last marked one so far. The first must be marked."""
    return marked.nonzero()[marked.cumsum() - 1]


def _interleave(first: Tensor, second: Tensor) -> Tensor:
    return first.column().join(second.column(), axis=1).reshape(-1)
