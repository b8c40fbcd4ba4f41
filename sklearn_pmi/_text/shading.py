"""A text as HTML, with each word shaded by a number."""

import functools
import html
import re
import unicodedata
from itertools import pairwise

import numpy as np

from .escape import printable
from .rules import RULES, UNSPACED, Role, fold, role_of

# Translucent blue and orange, which show on light and dark pages and to most eyes.
_FOR, _AGAINST = "46, 134, 255", "255, 122, 26"


def shaded(text: str, tokens: list[str], values: list[float], largest: float) -> str:
    """Find the tokens in the text, in order, and shade each by its value."""
    # Each character is folded alone, so that a match can be traced back to the text.
    folded = [_plain(character) for character in text]
    owners = np.repeat(np.arange(len(text)), list(map(len, folded)))
    haystack, cursor, shades = "".join(folded), 0, np.zeros(len(text))
    for token, value in zip(tokens, values, strict=True):
        needle = "".join(map(_plain, token))
        start = haystack.find(needle, cursor) if needle else -1
        if start >= 0:
            shades[owners[start] : owners[start + len(needle) - 1] + 1] += value
            # A character of an unspaced script starts a pair that comes after it.
            overlaps = UNSPACED.match(token) and len(token) <= 2
            cursor = start + (len(token) - 1 if overlaps else len(needle))
    cuts = [0, *(np.flatnonzero(np.diff(shades)) + 1).tolist(), len(text)]
    return "".join(
        mark(text[a:b], shades[a], largest) for a, b in pairwise(cuts) if a < b
    )


def mark(text: str, value: float, largest: float) -> str:
    """Escape some text, and give it a background by the sign and size of a value."""
    lines = (printable(x) if x.strip() else x for x in re.split("(\r?\n|\t)", text))
    # Notebooks would take dollars for mathematics.
    safe = html.escape("".join(lines)).replace("$", "<span>$</span>")
    if not value:
        return safe
    opacity = 0.6 * min(abs(value) / largest, 1) ** 0.7
    colour = f"rgba({_FOR if value > 0 else _AGAINST}, {opacity:.2f})"
    return f'<span title="{value:+.3f}" style="background: {colour}">{safe}</span>'


@functools.lru_cache(4096)
def _plain(character: str) -> str:
    role = role_of(character, RULES)
    if role in (Role.INVISIBLE, Role.JOINER):
        return ""
    character = "'" if role == Role.APOSTROPHE else character
    return unicodedata.normalize("NFKD", fold(character, True, RULES).casefold())
