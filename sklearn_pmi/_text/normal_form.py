"""How a token is spelt: by a normal form in the older rules, and now by tables."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import unicode_tables
from .code_points import one_of
from .normal_form_kernel import FIRST, HARD, SECOND, Shifts

# What `re` would take some milliseconds to compile waits in its cache until needed.
_NEWER = one_of(unicode_tables.NEWER_18)
_MARK = one_of(unicode_tables.COMBINING_18)
_LEFT_ALONE = f"({_NEWER}|{_MARK}(?<={_MARK}{{31}}))"

GREEK = "386-386 388-3ff 1f00-1fff"
_FINAL_SIGMA = re.compile(f"Σ(?<={one_of(GREEK)}.)(?!{one_of(GREEK)})")


def composed(text: str) -> str:
    """Give the form NFC that every Python agrees on, in linear time.

    Characters newer than Unicode 13 stay where they are. So does each mark after the
    thirtieth in a row, since Python sorts a run of marks in quadratic time.
    """
    if unicodedata.is_normalized("NFC", text):
        return text
    parts = re.split(_LEFT_ALONE, text)
    parts[::2] = [unicodedata.normalize("NFC", part) for part in parts[::2]]
    return "".join(parts)


@dataclass(frozen=True)
class UnicodeForm:
    """Spelling by a normal form and ``str.lower``.

    Unicode never changes either for a character that it has, and the roles let only
    characters of one version of Unicode into a token.
    """

    form: Literal["NFC", "NFKC"]
    after_lower: Mapping[str, str]
    respelt: Mapping[str, str]

    def token(self, word: str, lowercase: bool) -> str:
        spelt = unicodedata.normalize(self.form, word) if self.form == "NFKC" else word
        spelt = unicodedata.normalize(self.form, self.text(spelt, lowercase))
        spelt = _replaced(spelt, self.respelt)
        return spelt if " " in word else spelt.replace(" ", "")  # ﷺ spells a phrase

    def speller(self, lowercase: bool) -> Callable[[str], str]:
        return lambda word: self.token(word, lowercase)

    def text(self, text: str, lowercase: bool) -> str:
        return _replaced(text.lower(), self.after_lower) if lowercase else text


class TableForm:
    """Spelling by tables, in three steps on text in form NFC.

    1. Two adjacent characters that are in `pairs` are replaced together. No character
       is both the first of a pair and the second of one, so pairs never overlap.
    2. In lower case, a Σ that follows a GREEK character and precedes none becomes ς.
    3. Each code point is replaced by its entry, if any, in `cased` or `lowered`.
    """

    def __init__(
        self,
        cased: Mapping[str, str],
        lower: Mapping[str, str],
        pairs: Mapping[str, str],
        symbols: frozenset[str],
    ) -> None:
        to_lower = str.maketrans(dict(lower))
        self.pairs = pairs
        self.cased = str.maketrans(dict(cased))
        self.lowered = to_lower | {
            x: y.translate(to_lower) for x, y in self.cased.items()
        }
        self._symbols = set(map(ord, symbols))
        self._spellers: dict[tuple[bool, bool], _Speller] = {}

    def token(self, word: str, lowercase: bool) -> str:
        """Spell a token."""
        return self.speller(lowercase)(word)

    def text(self, text: str, lowercase: bool) -> str:
        """Spell a text but for its symbols, at which a user's pattern may split."""
        if text.isascii():
            return text.lower() if lowercase else text
        return self.speller(lowercase, symbols=False)(text)

    def speller(self, lowercase: bool, symbols: bool = True) -> Callable[[str], str]:
        if (lowercase, symbols) not in self._spellers:
            table = self.lowered if lowercase else self.cased
            if not symbols:
                table = {x: y for x, y in table.items() if x not in self._symbols}
            self._spellers[lowercase, symbols] = _Speller(table, self.pairs, lowercase)
        return self._spellers[lowercase, symbols].spell


class _Speller:
    """The three steps for one table, and a short cut that nearly every word takes."""

    def __init__(
        self, table: Mapping[int, str], pairs: Mapping[str, str], lowercase: bool
    ) -> None:
        self._table, self._pairs, self._lowercase = table, pairs, lowercase
        firsts, seconds = ("".join({x[i] for x in pairs}) for i in (0, 1))
        self._pair = re.compile(f"[{firsts}][{seconds}]")
        shifts = np.zeros(0x110000, np.int32)
        shifts[list(table)] = [
            8 * (ord(y) - x) if len(y) == 1 else HARD for x, y in table.items()
        ]
        for members, flag in [(firsts, FIRST), (seconds, SECOND), ("Σ", HARD)]:
            shifts[list(map(ord, members))] |= int(flag)
        self._shifts = Shifts(shifts)

    def spell(self, text: str) -> str:
        text = composed(text)
        if spelt := self._shifts.apply(text):
            return spelt
        text = self._pair.sub(lambda x: self._pairs.get(x[0], x[0]), text)
        text = _FINAL_SIGMA.sub("ς", text) if self._lowercase else text
        return text.translate(self._table)


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
