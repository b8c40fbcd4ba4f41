"""The normal form of a token: one of Unicode's in the older rules, and now tables."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import unicode_tables
from .code_points import one_of
from .normal_form_kernel import FIRST, HARD, SECOND, Shifts

# What `re` would take some milliseconds to compile waits in its cache until needed.
NEWER = one_of(unicode_tables.NEWER_18)
_MARK = one_of(unicode_tables.COMBINING_18)
_LEFT_ALONE = f"({NEWER}|{_MARK}(?<={_MARK}{{31}}))"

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
    """One of Unicode's normal forms, and ``str.lower``.

    Unicode never changes either for a character that it has, and the roles let only
    characters of one version of Unicode into a token.
    """

    form: Literal["NFC", "NFKC"]
    after_lower: Mapping[str, str]
    replacements: Mapping[str, str]

    def token(self, lowercase: bool, word: str) -> str:
        form = unicodedata.normalize(self.form, word) if self.form == "NFKC" else word
        form = unicodedata.normalize(self.form, self.text(lowercase, form))
        form = _replaced(form, self.replacements)
        return form if " " in word else form.replace(" ", "")  # ﷺ becomes a phrase

    def text(self, lowercase: bool, text: str) -> str:
        return _replaced(text.lower(), self.after_lower) if lowercase else text


class TableForm:
    """A normal form by tables, in three steps on text in form NFC.

    1. Two adjacent characters that are in `pairs` are replaced together. No character
       is both the first of a pair and the second of one, so pairs never overlap.
    2. In lower case, a Σ that follows a GREEK character and precedes none becomes ς.
    3. Each code point is replaced by its entry, if any, in `cased` or `lowered`.

    The characters in `only_in_tokens` stay as they are in a whole text.
    """

    def __init__(
        self,
        cased: Mapping[str, str],
        lower: Mapping[str, str],
        pairs: Mapping[str, str],
        only_in_tokens: Iterable[str],
    ) -> None:
        to_lower = str.maketrans(dict(lower))
        self.pairs = pairs
        self.cased = str.maketrans(dict(cased))
        self.lowered = to_lower | {
            x: y.translate(to_lower) for x, y in self.cased.items()
        }
        self._only_in_tokens = set(map(ord, only_in_tokens))
        firsts, seconds = ("".join({x[i] for x in pairs}) for i in (0, 1))
        self._pair = re.compile(f"[{firsts}][{seconds}]")
        self._flagged = {FIRST: firsts, SECOND: seconds, HARD: "Σ"}
        self._tables = functools.cache(self._make_tables)

    def token(self, lowercase: bool, word: str, *, is_token: bool = True) -> str:
        table, shifts = self._tables(lowercase, is_token)
        word = composed(word)
        if shifted := shifts.apply(word):  # a short cut that nearly every word takes
            return shifted
        word = self._pair.sub(lambda x: self.pairs.get(x[0], x[0]), word)
        word = _FINAL_SIGMA.sub("ς", word) if lowercase else word
        return word.translate(table)

    def text(self, lowercase: bool, text: str) -> str:
        """Normalise a text that a user's pattern or function will split."""
        if text.isascii():
            return text.lower() if lowercase else text
        return self.token(lowercase, text, is_token=False)

    def _make_tables(
        self, lowercase: bool, is_token: bool
    ) -> tuple[Mapping[int, str], Shifts]:
        table = self.lowered if lowercase else self.cased
        if not is_token:
            table = {x: y for x, y in table.items() if x not in self._only_in_tokens}
        shifts = np.zeros(0x110000, np.int32)
        shifts[list(table)] = [
            8 * (ord(y) - x) if len(y) == 1 else HARD for x, y in table.items()
        ]
        for flag, members in self._flagged.items():
            shifts[list(map(ord, members))] |= int(flag)
        return table, Shifts(shifts)


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
