"""The rules for text: what each character does in a token, and its normal form.

The rules have versions, because a stored model must go on finding the terms that it
was fitted with. Each version is one frozen record, and a released one never changes.
A record is built when it is first needed, from tables that ship with the package and
from facts that Unicode never changes, so it is the same on every version of Python.
"""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import compress, product
from typing import Literal

import numpy as np

from .._runtime.types import Array
from . import code_points
from . import unicode_tables as tables
from .code_points import characters, compatible_form, read_map, read_ranges
from .normal_form import TableForm, UnicodeForm
from .normal_form_kernel import Respeller
from .respellings import respellings

RULES = 4


class Role(IntEnum):
    """What a character does. A word starts at one of the first four."""

    LETTER = 1
    DIGIT = 2
    FIGURE = 3  # as a digit, but no POINT stays beside it: ², ½ and the underscore
    UNSPACED = 4  # a letter of a script that puts no spaces between words
    # These four continue a token, and start none.
    MARK = 5
    JOINER = 6  # is kept only before a character of the first five roles, or an EMOJI
    INVISIBLE = 7  # is dropped
    TAG = 8  # is kept only in a symbol, as in the flag of Wales
    # Outside a word, each of these starts a symbol, which is a token where those count.
    APOSTROPHE = 9  # stays, as ', before more of a word, unless it ends an elided one
    INNER = 10  # stays between two letters; a double quote only between Hebrew ones
    POINT = 11  # stays between two digits; a comma not in a list, such as 4,8,15
    SYMBOL = 12
    EMOJI = 13  # continues a symbol that an EMOJI started, after U+200D
    TONE = 14  # continues a symbol
    FLAG = 15  # continues a symbol that is one FLAG so far
    OTHER = 16


@dataclass(frozen=True, eq=False)
class Rules:
    """One version of the rules. tests/reference_text.py says them in plain code."""

    roles: Array  # a Role for each code point
    normal_form: UnicodeForm | TableForm
    elided: tuple[str, ...] = ()  # ASCII words that end at an apostrophe, in any case,
    vowels: str = ""  # if one of these follows it
    # If true, a symbol runs on as its roles say, and also over repeats of its last
    # character that is no mark or tone: $$$ gives $ and then $$$. If false, it is one
    # character.
    sequences: bool = False
    unaccented: Mapping[int, str] = field(default_factory=dict)  # for str.translate
    # A stop word is dropped as typed and in normal form. One that the tokeniser splits
    # may also drop its parts wherever they are, if elided, or its tokens in a row.
    split_stop_words: Literal["kept", "elided", "in a row"] = "kept"
    clitics: tuple[str, ...] = ()  # endings that an English stop word takes along
    negations: tuple[str, ...] = ()  # and the words that go with those
    folds_outside_words: bool = False  # the words of vectors from elsewhere
    folds_matches: bool = False  # those of a token_pattern
    checks_vocabulary: bool = False  # that a given one is in normal form
    phrases_end_at_symbols: bool = False
    id_lists: bool = False  # each comma separates in a text of digits and commas alone
    # Respellings of several characters may move the ends of a token, so they come
    # before the text is split. Those of one character are part of the normal form.
    respeller: Respeller | None = None
    single_respellings: Mapping[int, str] = field(default_factory=dict)

    def respell(self, text: str) -> str:
        return self.respeller.replace(text) if self.respeller else text


# French, Italian and Catalan words that lose their vowel before another one, or an h.
_ELIDED = """c d j l m n s t qu jusqu lorsqu puisqu quoiqu quelqu v un all dall dell
nell sull coll quell quest bell sant senz tutt anch com cos dov ch gl quand mezz"""
ELIDED = tuple(_ELIDED.split())

# Thai and Lao; Burmese; Khmer; Tai; then Chinese and Japanese, with Bopomofo and Yi.
_UNSPACED = """e00-eff 1000-109f 1780-17ff 1950-19df 1a20-1aaf 3005-3006 3040-312f
31f0-31ff 3400-9fff a000-a4cf f900-faff ff66-ff9d 20000-3ffff"""
UNSPACED = re.compile(code_points.one_of(_UNSPACED))

# The roles of Unicode's classes: letters, decimal digits, other numbers, connectors,
# marks, format characters, punctuation and symbols, emoji, and the rest.
_CLASSES_1 = dict.fromkeys("DN", Role.DIGIT) | dict.fromkeys("CSE", Role.SYMBOL)
_CLASSES_1 |= {"L": Role.LETTER, "M": Role.MARK, "F": Role.OTHER, "O": Role.OTHER}
_CLASSES_2 = _CLASSES_1 | {"C": Role.DIGIT, "F": Role.INVISIBLE}
_CLASSES_3 = _CLASSES_2 | {"N": Role.FIGURE, "C": Role.FIGURE, "E": Role.EMOJI}

# The code points that do not follow their class.
_SPECIAL_1 = {
    Role.DIGIT: "5f",
    Role.APOSTROPHE: "27 2019",
    Role.JOINER: "200c 200d",
    Role.INVISIBLE: "ad 2060",  # the soft hyphen and the word joiner
}
_SPECIAL_2 = {
    Role.APOSTROPHE: "27 2018 2019 ff07",
    Role.JOINER: "200c 200d",
    # The tatweel, which only stretches a word, and the marks that only pick a glyph.
    Role.INVISIBLE: "640 34f 180b-180d 180f fe00-fe0f e0100-e01ef",
    Role.INNER: "22 b7 387 55a-55c 55e 55f 5f3 5f4 2027",  # as in UAX 29
    Role.MARK: "ff9e ff9f",  # the half-width forms of two marks
    Role.OTHER: "200b",
}
_SPECIAL_3 = _SPECIAL_2 | {
    Role.APOSTROPHE: "27 60 b4 2bc 1fef 1ffd 2018 2019 201b 2032 ff07",
    Role.POINT: "2c 2e 2f 3a 5e 66b 66c 2044 2215 ff0e ff0f ff1a",
    Role.TAG: "e0020-e007f",
    Role.TONE: "1f3fb-1f3ff",
    Role.FLAG: "1f1e6-1f1ff",
}

# After a digit, a sign keeps 10² from being 102, and 1½ from being 11/2.
_FIGURES = {"^": "b2 b3 b9 2070 2074-2079 3192-3195", "_": "2080-2089"}
_FIGURES |= {"+": "bc-be 2150-215f 2189"}


@functools.cache
def rules_of(version: int) -> Rules:
    versions: dict[int, Callable[[], Rules]]
    versions = {1: _version_1, 2: _version_2, 3: _version_3, 4: _version_4}
    if version not in versions:
        raise ValueError(
            f"There are no rules for text of version {version!r}. Upgrade sklearn-pmi."
        )
    return versions[version]()


def _version_1() -> Rules:
    roles = _roles(tables.CLASSES_14, _CLASSES_1, _SPECIAL_1)
    return Rules(roles, UnicodeForm("NFC", {}, {"\u2019": "'"}))


def _version_2() -> Rules:
    """Take in compatibility forms, invisible characters, inner marks and elision."""
    after = {"\u2019": "'", "\u0640": ""}
    after |= {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}  # NFKC splits them
    return Rules(
        _roles(tables.CLASSES_14, _CLASSES_2, _SPECIAL_2),
        UnicodeForm("NFKC", {"i\u0307": "i"}, after),
        elided=ELIDED,
        vowels="aehiouyAEHIOUY0123456789" + "".join(map(chr, range(0xC0, 0x180))),
        split_stop_words="elided",
        clitics=("'s", "'m", "'re", "'ve", "'ll", "'d", "n't"),
        negations=("ain't", "can't", "didn't", "doesn't", "shan't", "won't"),
        folds_outside_words=True,
    )


def _version_3(singles: Mapping[str, str] = {}) -> Rules:
    """Keep numbers, emoji and runs of a symbol whole, and normalise by tables."""
    roles = _roles(tables.CLASSES_18, _CLASSES_3, _SPECIAL_3)
    unaccented = read_map(tables.UNACCENTED_18, code_points.base_letter)
    vowels = "aehiouyæœøAEHIOUYÆŒØ0123456789"
    accented = [x for x, bare in unaccented.items() if bare and bare[0] in vowels]
    return replace(
        _version_2(),
        roles=roles,
        normal_form=_table_form(roles, singles),
        vowels="".join(dict.fromkeys([*vowels, *accented])),
        sequences=True,
        unaccented=str.maketrans(unaccented),
        split_stop_words="in a row",
        folds_matches=True,
        checks_vocabulary=True,
        phrases_end_at_symbols=True,
    )


def _version_4() -> Rules:
    """Unite the encodings of a letter or a digit, and split lists of ids."""
    roles = _roles(tables.CLASSES_18, _CLASSES_3, _SPECIAL_3)
    table = respellings(np.flatnonzero(roles == Role.DIGIT.value))
    singles = {old: new for old, new in table.items() if len(old) == 1}
    return replace(
        _version_3(singles),
        id_lists=True,
        respeller=Respeller({old: new for old, new in table.items() if len(old) > 1}),
        single_respellings=str.maketrans(singles),
    )


def _roles(table: str, classes: dict[str, Role], special: dict[Role, str]) -> Array:
    roles = code_points.read_classes(table, classes)
    newest = code_points.read_classes(tables.CLASSES_18, classes)
    np.copyto(roles, newest, where=roles == 0)
    for codes in read_ranges(_UNSPACED):
        part = roles[codes.start : codes.stop]
        part[part == Role.LETTER.value] = Role.UNSPACED
    for role, members in special.items():
        for codes in read_ranges(members):
            roles[codes.start : codes.stop] = role
    roles.flags.writeable = False
    return roles


def _table_form(roles: Array, singles: Mapping[str, str]) -> TableForm:
    alike = dict.fromkeys("\u02bb\u02bc\u2018\u2019\u201b", "'")
    alike |= {"\u2010": "-", "\u2044": "/", "\u2215": "/"}
    alike |= dict.fromkeys(map(chr, np.flatnonzero(roles == Role.INVISIBLE.value)), "")
    united = str.maketrans({**alike, **singles})
    compatible = read_map(tables.COMPATIBLE_18, compatible_form)
    cased = {x: plain.translate(united) for x, plain in compatible.items()} | alike
    is_symbol = roles[list(map(ord, cased))] > Role.APOSTROPHE
    # A user's pattern may split at a symbol, and a stemmer knows its own letters.
    only_in_tokens = {*compress(cased, is_symbol), *(singles.keys() - cased.keys())}
    lower = read_map(tables.LOWER_18, str.lower)
    return TableForm({**singles, **cased}, lower, _pairs(), only_in_tokens)


def _pairs() -> dict[str, str]:
    """Give two characters that are spelt otherwise together than apart."""
    pairs = {"i\u0307": "i", "\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}
    # Kana, and the half-width marks that voice them.
    kana = map("".join, product(characters("3041-30ff ff66-ff9d"), "\uff9e\uff9f"))
    pairs |= {x: voiced for x in kana if len(voiced := compatible_form(x)) == 1}
    for sign, figures in _FIGURES.items():
        for digit, figure in product(
            characters("30-39 ff10-ff19"), characters(figures)
        ):
            pairs[digit + figure] = digit + sign + figure
    return pairs
