"""Words with a digit, which may be ids: anyone can try them all against a hash."""

import re
from collections.abc import Iterable

import numpy as np

from .._runtime.types import Array

_DIGIT = re.compile(r"\d")


def have_digits(words: Iterable[str]) -> Array:
    return np.fromiter(map(bool, map(_DIGIT.search, words)), bool)


def mask_digits(words: Iterable[str]) -> list[str]:
    """Put a character that no word has in the place of each digit."""
    return [word if word.isalpha() else _DIGIT.sub("\0", word) for word in words]
