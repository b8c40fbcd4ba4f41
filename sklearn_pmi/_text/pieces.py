"""The pieces of words' spellings, found for a whole vocabulary at once.

A piece is a character 3-gram or 4-gram of the word between boundary marks, or a prefix
of three or more characters. It is known by a polynomial hash, so no string is made;
two pieces that share a hash merely share a feature.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._runtime.types import Array

_BASE = 0x9E3779B97F4A7C15
_START, _END = 0x110000, 0x110001  # boundary marks, beyond any character
_LONGEST = 40  # characters of a word that count
# A key is a piece's hash, then a bit that is set for a prefix, then the word's number.
_WORD_BITS = np.uint64(26)


class Pieces(NamedTuple):
    """The distinct pieces in order of hash, with the words that hold each."""

    hashes: Array
    holders: sparse.csr_array  # pieces x words, all ones

    @property
    def is_prefix(self) -> Array:
        return np.asarray(self.hashes & np.uint64(1), bool)


def find_pieces(words: Sequence[str]) -> Pieces:
    if len(words) > (most := 2 ** int(_WORD_BITS)):
        raise ValueError(
            f"Spelling takes at most {most:,} words, not {len(words):,}. Set "
            "max_features, or subword_weight=0."
        )
    keys = _keys(words)
    keys.sort()
    keys = keys[_is_first(keys)]
    hashes = keys >> _WORD_BITS
    starts = np.flatnonzero(_is_first(hashes))
    owners = (keys ^ hashes << _WORD_BITS).astype(np.int32)
    holders = CSRArrays(
        np.append(starts, len(keys)), owners, np.ones(len(keys), np.float32)
    )
    return Pieces(hashes[starts], holders.to_scipy(len(words)))


def _keys(words: Sequence[str]) -> Array:
    # The words are laid end to end, each between its two marks.
    text = "".join([f"<{word[:_LONGEST]}>" for word in words])
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    sizes = np.minimum(np.fromiter(map(len, words), np.int64), _LONGEST) + 2
    starts = np.cumsum(sizes) - sizes
    codes = codes.astype(np.uint64) + np.uint64(1)
    codes[starts], codes[starts + sizes - 1] = _START + 1, _END + 1
    base, owners = np.uint64(_BASE), np.arange(len(words), dtype=np.uint64)

    def key(hashes: Array, is_prefix: bool, owners: Array) -> Array:
        hashes = (hashes ^ hashes >> np.uint64(32)) * base >> _WORD_BITS
        hashes = hashes & ~np.uint64(1) | np.uint64(is_prefix)
        return np.asarray(hashes << _WORD_BITS | owners)

    keys, owner, hashes = [], np.repeat(owners, sizes), codes
    for n in (2, 3, 4):
        hashes = hashes[:-1] * base + codes[n - 1 :]
        if n >= 3:
            within = owner[: len(hashes)] == owner[n - 1 :]
            keys.append(key(hashes[within], False, owner[n - 1 :][within]))
    hashes = codes[starts]
    for n in range(1, sizes.max(initial=0) - 1):
        longer = sizes - 2 >= n
        sizes, starts, owners = sizes[longer], starts[longer], owners[longer]
        hashes = hashes[longer] * base + codes[starts + n]
        if n >= 3:
            keys.append(key(hashes, True, owners))
    return np.concatenate(keys)


def _is_first(ordered: Array) -> Array:
    return np.append(np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1])
