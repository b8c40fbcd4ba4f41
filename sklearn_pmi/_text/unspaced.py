"""Refuse text whose whole phrases were taken for words, for want of spaces."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from .._runtime.types import Array
from .rules import UNSPACED
from .tokenize import END

# Longer than a word in Chinese and Japanese, or in Thai, Lao, Burmese and Khmer.
_PHRASE = re.compile(
    "[\u3040-\u30ff\u3400-\u9fff]{5}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{13}"
)
_LOANWORD = re.compile("[\u30a0-\u30ff]+")  # one word in katakana is often as long
_MUCH = 0.4  # of some characters, which segmented text stays far below
_FEW = 0.02  # of the documents, which may be quotations or names


def require_spaced(
    words: Sequence[str], counts: Array, blocks: Iterable[Array] = ()
) -> None:
    """Raise if phrases make up much of the text, or of more than a few documents.

    Each block is an END and then documents, as positions in `words`. They are read
    only if the words leave the matter open.
    """
    wide = np.flatnonzero(~np.fromiter(map(str.isascii, words), bool)).tolist()
    unspaced = [i for i in wide if UNSPACED.search(words[i])]
    phrases = [
        i
        for i in unspaced
        if _PHRASE.search(words[i]) and not _LOANWORD.fullmatch(words[i])
    ]
    if not phrases:
        return
    sizes = np.fromiter(map(len, words), np.int64)
    characters = sizes * counts
    in_phrases = characters[phrases].sum()
    if in_phrases <= _MUCH * characters[unspaced].sum():
        return  # it is segmented
    if in_phrases > _MUCH * characters.sum() or _share(blocks, sizes, phrases) > _FEW:
        raise ValueError(
            "Some of this text is in a script without spaces between words, such as "
            "Chinese, Japanese or Thai, so whole phrases would become single terms, as "
            f'in {words[phrases[0]][:20]!r}. Set tokenizer="cjk" (--tokenizer cjk), or '
            "pass a function that segments the text."
        )


def _share(blocks: Iterable[Array], sizes: Array, phrases: list[int]) -> float:
    """Give the share of the documents in which phrases hold much of the characters."""
    excess = np.append(-_MUCH * sizes, 0).astype(np.float32)  # the last is for END
    excess[phrases] += sizes[phrases]
    n_found = n_documents = 0
    for tokens in blocks:
        starts = np.flatnonzero(tokens == END)[:-1]
        n_found += int(np.count_nonzero(np.add.reduceat(excess[tokens], starts) > 0))
        n_documents += len(starts)
    return n_found / max(n_documents, 1)
