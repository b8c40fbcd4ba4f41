"""A text as HTML, with each word shaded by a number."""

import functools
import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from .._runtime.types import Array
from .._text.escape import printable
from .._text.rules import RULES, UNSPACED, Role, rules_of
from .._text.tokenize import Tokenizer

# Translucent blue and orange, which show on light and dark pages and to most eyes.
_FOR, _AGAINST = "46, 134, 255", "255, 122, 26"
# A user's tokeniser may give tokens that are not in the text. After this many, a search
# covers only so many characters, which keeps the time linear.
_MISSES, _NEARBY = 100, 1000
_ADDED = re.compile(r"(?<=\d)[+^](?=\d)")  # by the tokeniser, to spell 1½ and 10²


def spread(tokens: list[str], shares: Mapping[str, float]) -> list[float]:
    """Give each token its part of the shares of words, pairs and longer phrases."""
    pairs = [" ".join(pair) for pair in pairwise(tokens)]
    counts = Counter(tokens + pairs)
    own = defaultdict[str, float](float)
    for name, share in shares.items():
        words = [name] if name in counts else name.split(" ")
        for word in words:
            own[word] += share / len(words)
    halves = [0, *(own[pair] / counts[pair] / 2 for pair in pairs), 0]
    return [
        own[token] / counts[token] + halves[i] + halves[i + 1]
        for i, token in enumerate(tokens)
    ]


def shades_of(text: str, tokens: list[str], values: list[float]) -> Array:
    """Find the tokens in the text, in order, and give each character their value."""
    # Each character is folded alone, so that a match can be traced back to the text.
    folded = [_plain(character) for character in text]
    owners = np.repeat(np.arange(len(text)), list(map(len, folded)))
    haystack, shades = "".join(folded), np.zeros(len(text))
    cursor = misses = 0
    previous, start = "", -1
    for token, value in zip(tokens, values, strict=True):
        needle = "".join(map(_plain, _ADDED.sub("", token)))
        # A run of one symbol, such as $$$, comes after that symbol and overlaps it.
        if start >= 0 and _is_run(needle, previous):
            cursor = start
        previous = needle
        end = None if misses < _MISSES else cursor + _NEARBY + len(needle)
        start = haystack.find(needle, cursor, end) if needle else -1
        if start < 0:
            misses += bool(needle)
            continue
        shades[owners[start] : owners[start + len(needle) - 1] + 1] += value
        # A character of an unspaced script starts a pair that comes after it.
        overlaps = UNSPACED.match(token) and len(token) <= 2
        cursor = start + (len(token) - 1 if overlaps else len(needle))
    return shades


def shaded(text: str, shades: Array, largest: float) -> str:
    """Mark each run of characters that have the same shade."""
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


def _is_run(token: str, symbol: str) -> bool:
    if not symbol or token == symbol or any(map(str.isalnum, symbol)):
        return False
    return not token.replace(symbol, "")


@functools.lru_cache(4096)
def _plain(character: str) -> str:
    role = int(rules_of(RULES).roles[ord(character)])
    if role in (Role.INVISIBLE, Role.JOINER):
        return ""
    character = "'" if role == Role.APOSTROPHE or character in "`´′" else character
    return unicodedata.normalize("NFKD", Tokenizer().fold(character).casefold())
