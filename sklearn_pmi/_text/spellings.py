"""How a token is spelt: by a normal form in the older rules, and now by tables."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from . import unicode_tables
from .code_points import one_of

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
class NormalForm:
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

    def text(self, text: str, lowercase: bool) -> str:
        return _replaced(text.lower(), self.after_lower) if lowercase else text


class CodePointMap:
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
        self._for_tokens = [_Table(self.cased), _Table(self.lowered)]
        # A user's pattern or function may split at a symbol, so those stay for it.
        kept = {ord(x): x for x in symbols}
        self._for_texts = [_Table(table | kept) for table in self._for_tokens]
        firsts, seconds = ("".join(sorted({x[i] for x in pairs})) for i in (0, 1))
        self._pair = re.compile(f"[{firsts}][{seconds}]")

    def token(self, word: str, lowercase: bool) -> str:
        """Spell a token."""
        return self._spell(word, lowercase, self._for_tokens)

    def text(self, text: str, lowercase: bool) -> str:
        """Spell the words of a text, for a user's pattern or function to find."""
        return self._spell(text, lowercase, self._for_texts)

    def _spell(self, text: str, lowercase: bool, tables: list["_Table"]) -> str:
        if text.isascii():
            return text.lower() if lowercase else text
        text = composed(text)
        if self._pair.search(text):
            text = self._pair.sub(lambda x: self.pairs.get(x[0], x[0]), text)
        if lowercase and "Σ" in text:
            text = _FINAL_SIGMA.sub("ς", text)
        return text.translate(tables[bool(lowercase)])


class _Table(dict[int, str | int]):
    """A table that learns what it leaves alone: a miss slows ``str.translate``."""

    def __missing__(self, code: int) -> int:
        if code < 0x10000:
            self[code] = code
        return code


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
