"""Show a user's word as text, in a terminal, a table or a picture."""

import re

# Controls, line breaks, marks that reorder what follows, and what XML forbids.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_BLANK = re.compile("[\\s\ufeff]+")


def printable(word: str) -> str:
    """Write as escapes the characters that would act, and a word that looks empty."""
    unsafe = _BLANK if _BLANK.fullmatch(word) else _UNSAFE
    return unsafe.sub(lambda found: found[0].encode("unicode_escape").decode(), word)
