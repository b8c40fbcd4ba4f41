"""Respellings, form NFC and the tables of a normal form, as _text has them."""

import functools
import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from ..._text.code_points import characters
from ..._text.normal_form import GREEK, NEWER, TableForm
from ..._text.rules import Role
from .builder import Tensor
from .characters import END
from .strings import Strings, spread, translate

_BASE = END + 1  # in which a few code points are the digits of one number
# Hangul's leading consonants, vowels and final consonants, and its first syllable.
_LEADS, _VOWELS, _FINALS = (0x1100, 0x1112), (0x1161, 0x1175), (0x11A8, 0x11C2)
_SYLLABLES = 0xAC00, 0xD7A3
_MOST_MARKS = 3  # that compose with one letter


def respell(codes: Tensor, table: Mapping[str, str]) -> Tensor:
    """Replace runs of three or else two characters, in one pass from the left."""
    # Each run has a number from 2 on. A character's 0 keeps it, and its 1 drops it.
    numbered = list(enumerate(table, 2))
    pairs = codes * _BASE + codes.after()
    twos, threes = (
        keys.mapped({_key(run): i for i, run in numbered if len(run) == size}, 0)
        for size, keys in [(2, pairs), (3, pairs * _BASE + codes.after(2))]
    )
    numbers = threes.where(threes > 0, twos)
    starts = numbers.nonzero()

    def next_stop(stop: Tensor, span: Tensor) -> Tensor:
        return span[1:].where(span[:1] >= stop, stop)

    def replace(codes: Tensor) -> list[Tensor]:
        # A run is passed over if it starts within the last one that was taken.
        lasts = starts + 1 + threes[starts].at_most(1)
        spans = starts.column().join(lasts.column() + 1, axis=1)
        stops = codes.graph.scan(next_stop, codes.like([0]), spans).reshape(-1)
        taken = (starts >= stops.like([0]).join(stops[:-1])).nonzero()
        firsts, ones = starts[taken], taken * 0 + 1
        keys = (codes * 0).put(firsts + 1, ones).put(lasts[taken], ones)
        keys = keys.put(firsts, numbers[firsts])
        news = {1: ""} | {i: table[run] for i, run in numbered}
        return [translate(codes, codes.size().reshape(1), news, keys).codes]

    return codes.graph.if_any(starts, replace, codes)[0]


def normalize(
    tokens: Strings, role_table: Tensor, form: TableForm, lowercase: bool
) -> Strings:
    """Give the tokens in their normal form."""
    codes = tokens.unpack()[0]
    may_compose = role_table[codes].cast(np.int32).equals(Role.MARK)
    may_compose |= codes.between(_VOWELS[0], _FINALS[1])
    codes, sizes = codes.graph.if_any(
        may_compose.nonzero(), _compose, codes, tokens.sizes
    )
    owners, places = spread(sizes)

    roles, goes_on = role_table[codes].cast(np.int32), places.after() > 0
    first_roles = role_table[tokens.codes[tokens.starts]].cast(np.int32)
    in_word = (first_roles <= Role.UNSPACED)[owners]
    joins = goes_on & ((roles <= Role.MARK) | roles.equals(Role.EMOJI)).after()
    dropped = (roles.equals(Role.JOINER) & ~joins) | (roles.equals(Role.TAG) & in_word)
    codes = codes.unless(roles.equals(Role.APOSTROPHE) & in_word, ord("'"))
    if lowercase:
        greek = codes.is_in(list(map(ord, characters(GREEK))))
        is_final = (places > 0) & greek.before() & ~(goes_on & greek.after())
        codes = codes.unless(codes.equals(ord("Σ")) & is_final, ord("ς"))

    # The first of a pair is looked up by a number beyond END. The second is dropped,
    # by the key END.
    singles = form.lowered if lowercase else form.cased
    numbered = list(enumerate(form.pairs, END + 1))
    news = {i: form.pairs[pair].translate(singles) for i, pair in numbered}
    numbers = {_key(pair): i for i, pair in numbered}
    found = (codes * _BASE + codes.after()).mapped(numbers, 0)
    is_pair = goes_on & (found > 0)
    keys = codes.unless(is_pair, found).unless(dropped | is_pair.before(), END)
    return translate(codes, sizes, {**singles, **news, END: ""}, keys)


def _compose(codes: Tensor, sizes: Tensor) -> list[Tensor]:
    """Give strings in form NFC, by the three steps of UAX 15: split, sort and merge."""
    parts, classes, _ = _canonical_tables()
    split = translate(codes, sizes, parts)
    ranks = split.codes.looked_up(classes)
    order = (ranks.equals(0).cumsum() * 256 + ranks).argsort()
    states = split.codes[order], ranks[order], spread(split.sizes)[0]
    codes, _, owners = codes.graph.loop(codes.like(_MOST_MARKS), _merge, *states)
    return [codes, (owners >= 0).totals(owners, sizes.size())]


def _merge(
    _: Tensor, go_on: Tensor, codes: Tensor, ranks: Tensor, owners: Tensor
) -> list[Tensor]:
    """Merge into each letter the first character after it that composes with it."""
    letters = ranks.equals(0).last().before()
    bases = codes[letters]
    merged = (bases * _BASE + codes).mapped(_canonical_tables()[2], 0)
    # There is a syllable for each lead, each of 21 vowels, and no final or one of 27.
    syllables = ((bases - _LEADS[0]) * 21 + codes - _VOWELS[0]) * 28 + _SYLLABLES[0]
    merged = merged.unless(bases.between(*_LEADS) & codes.between(*_VOWELS), syllables)
    is_open = bases.between(*_SYLLABLES) & ((bases - _SYLLABLES[0]) % 28).equals(0)
    syllables = bases + codes - (_FINALS[0] - 1)
    merged = merged.unless(is_open & codes.between(*_FINALS), syllables)

    fits = (merged > 0) & (letters < codes.positions()) & owners[letters].equals(owners)
    fits &= ranks.before() < ranks.at_least(1)  # or the mark before it is in the way
    n_fitting = fits.cumsum()
    fits &= (n_fitting - n_fitting[letters]).equals(1)
    taken, kept = fits.nonzero(), (~fits).nonzero()
    codes = codes.put(letters[taken], merged[taken])
    return [go_on, codes[kept], ranks[kept], owners[kept]]


@functools.cache
def _canonical_tables() -> tuple[dict[int, str], dict[int, int], dict[int, int]]:
    """Give the parts of letters, the classes of marks, and the letter of each pair."""
    parts, classes, composites = {}, {}, {}
    # The ideographs are left out, since the table of single characters has them.
    for x in re.sub(NEWER, "", "".join(map(chr, range(0x20000)))):
        if rank := unicodedata.combining(x):
            classes[ord(x)] = rank
        fields = unicodedata.decomposition(x).split()
        if fields and not fields[0].startswith("<") and not "\uf900" <= x <= "\ufaff":
            parts[ord(x)] = unicodedata.normalize("NFD", x)
            if unicodedata.is_normalized("NFC", x):
                composites[_key("".join(chr(int(y, 16)) for y in fields))] = ord(x)
    return parts, classes, composites


def _key(run: str) -> int:
    return functools.reduce(lambda key, x: key * _BASE + ord(x), run, 0)
