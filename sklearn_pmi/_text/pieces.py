"""The pieces of words, which fastText calls subwords.

A piece is a character 3-gram or 4-gram of a word's first 40 characters, between two
boundary marks. It is known by a 63-bit hash. Stored models hold these hashes, so they
must not change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, select_columns
from .._runtime.types import Array
from .key_table import KeyTable
from .pieces_kernel import hash_pieces


class Pieces(NamedTuple):
    """Distinct pieces in order of first appearance, and the words that hold them."""

    keys: Array
    by_word: CSRArrays  # words x pieces, all ones

    @property
    def is_prefix(self) -> Array:
        return np.asarray(self.keys & np.uint64(1), bool)

    def totals(self, weights: Array | None = None) -> Array:
        """Count the words that hold each piece, or add up their weights."""
        if weights is not None:
            weights = np.repeat(weights, np.diff(self.by_word.indptr))
        return np.bincount(self.by_word.indices, weights, len(self.keys))

    def select(self, keep: Array) -> "Pieces":
        """Keep the pieces for which `keep` is true."""
        return Pieces(self.keys[keep], select_columns(self.by_word, keep))


def find_pieces(
    words: Sequence[str], *, prefixes: bool = False, syllables: bool = False
) -> Pieces:
    """Find the pieces of some words.

    With `prefixes`, each prefix of three or more characters is a piece too. With
    `syllables`, a Korean word, whose characters are whole syllables, has pieces of one
    to three characters instead.
    """
    indptr, hashes = hash_pieces(words, prefixes, syllables)
    table = KeyTable()
    numbers = table.add(hashes)
    return Pieces(
        table.keys(), CSRArrays(indptr, numbers, np.ones(len(numbers), np.float32))
    )
