"""Read the compact tables of unicode_tables.py, whose numbers are hexadecimal."""

import unicodedata
from collections.abc import Callable, Mapping

import numpy as np

from .._runtime.types import Array


def read_classes(table: str, values: Mapping[str, int]) -> Array:
    """Give a byte for every code point, from runs such as ``L1a``: 26 of class L.

    The class ``=`` gives 0. It means that an older Unicode agrees with the newest.
    """
    runs, values = table.split(), {"=": 0, **values}
    classes = np.array([values[run[0]] for run in runs], np.uint8)
    return np.repeat(classes, [int(run[1:], 16) for run in runs])


def read_map(table: str, rule: Callable[[str], str] = str) -> dict[str, str]:
    """Read entries ``old:new``, and ranges of characters that become ``rule(old)``.

    Where `old` is a range, `new` counts up with it: ``41-5a:61`` is lower case.

    Only characters of Unicode 13 are left to a rule. Every Python that we support knows
    those, and Unicode never changes their decompositions or their pairs of cases.
    """
    found = {}
    for entry in table.split():
        old, colon, new = entry.partition(":")
        if "," in old:
            found[_text(old)] = _text(new)
        else:
            for i, x in enumerate(characters(old)):
                found[x] = _text(new, i) if colon else rule(x)
    return {old: new for old, new in found.items() if old != new}


def compatible_form(character: str) -> str:
    return unicodedata.normalize("NFKC", character)


def base_letter(character: str) -> str:
    """Give a letter without its marks, and nothing for a mark."""
    first = unicodedata.normalize("NFD", character)[0]
    return "" if unicodedata.combining(first) else first


def read_ranges(table: str) -> list[range]:
    """Read entries ``first-last``, or lone code points."""
    ends = [entry.split("-") for entry in table.split()]
    return [range(int(x[0], 16), int(x[-1], 16) + 1) for x in ends]


def characters(table: str) -> list[str]:
    return [chr(code) for codes in read_ranges(table) for code in codes]


def one_of(table: str) -> str:
    """Give a regular expression for a character within some ranges."""
    return f"[{''.join(f'{chr(x[0])}-{chr(x[-1])}' for x in read_ranges(table))}]"


def _text(codes: str, step: int = 0) -> str:
    return "".join([chr(int(code, 16) + step) for code in codes.split(",") if code])
