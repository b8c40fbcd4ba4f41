"""Refuse text whose whole phrases were taken for words, for want of spaces."""

import re
from collections.abc import Sequence

import numpy as np

from .._runtime.types import Array

# Longer than a word in Chinese and Japanese, or in Thai, Lao, Burmese and Khmer.
_PHRASE = re.compile(
    "[\u3040-\u30ff\u3400-\u9fff]{5}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{13}"
)
_LOANWORD = re.compile("[\u30a0-\u30ff]+")  # one word in katakana is often as long


def require_spaced(words: Sequence[str], counts: Array) -> None:
    """Raise if such phrases are most of the text."""
    wide = np.flatnonzero(~np.fromiter(map(str.isascii, words), bool)).tolist()
    phrases = [
        i
        for i in wide
        if _PHRASE.search(words[i]) and not _LOANWORD.fullmatch(words[i])
    ]
    if not phrases:
        return
    # In UTF-8 a Chinese character weighs three letters, which is about what it says.
    sizes = np.fromiter(map(len, words), np.int64)
    sizes[wide] = [len(words[i].encode(errors="ignore")) for i in wide]
    if 2 * (sizes * counts)[phrases].sum() > sizes @ counts:
        raise ValueError(
            "Most of this text is in a script without spaces between words, such as "
            "Chinese, Japanese or Thai, so whole phrases would become single terms, as "
            f'in {words[phrases[0]][:20]!r}. Set tokenizer="cjk" (--tokenizer cjk), or '
            "pass a function that segments the text."
        )
