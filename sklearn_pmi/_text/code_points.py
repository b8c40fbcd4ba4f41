"""Read the compact tables of unicode_tables.py, whose numbers are hexadecimal."""

from collections.abc import Mapping

import numpy as np

from .._runtime.types import Array


def read_classes(table: str, values: Mapping[str, int]) -> Array:
    """Give a byte for every code point, from runs such as ``L1a``: 26 of class L."""
    runs = table.split()
    classes = np.array([values[run[0]] for run in runs], np.uint8)
    return np.repeat(classes, [int(run[1:], 16) for run in runs])


def read_map(table: str) -> dict[str, str]:
    """Read entries ``old:new``, and ``old:new:n`` for n characters in a row."""
    found = {}
    for entry in table.split():
        old, new, *length = entry.split(":")
        if length:
            first, shift = int(old, 16), int(new, 16) - int(old, 16)
            for code in range(first, first + int(length[0], 16)):
                found[chr(code)] = chr(code + shift)
        else:
            found[_text(old)] = _text(new)
    return found


def read_ranges(table: str) -> list[range]:
    """Read entries ``first-last``, or lone code points."""
    ends = [entry.split("-") for entry in table.split()]
    return [range(int(x[0], 16), int(x[-1], 16) + 1) for x in ends]


def one_of(table: str) -> str:
    """Give a regular expression for a character within some ranges."""
    return f"[{''.join(f'{chr(x[0])}-{chr(x[-1])}' for x in read_ranges(table))}]"


def _text(codes: str) -> str:
    return "".join([chr(int(code, 16)) for code in codes.split(",") if code])
