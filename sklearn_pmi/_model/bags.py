"""Some documents, over just the words that they hold."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays
from .._runtime.types import Array
from .._text.numbering_kernel import hash_pairs, hash_words, number, renumber
from .._text.tokenize import END, Chunk, Tokenizer
from .bag_kernel import count_bags


class Bags(NamedTuple):
    """A document's words are in order of appearance, so it sums alike in any batch."""

    words: list[str]  # distinct
    unaccented: list[str]  # from which their pieces are taken
    keys: Array  # their hashes; 0 for a word that counts for nothing
    ids: Array  # positions in `words`, with END after each document
    counts: CSRArrays  # documents x words, as 1 + log(count)

    @classmethod
    def of(cls, chunk: Chunk, tokenizer: Tokenizer, ignored: Collection[str]) -> "Bags":
        numbers, words = number(chunk.words(), {})
        ids = chunk.ids
        if len(words) < len(numbers):
            ids = np.empty_like(ids)
            renumber(chunk.ids, numbers, ids)
        keys = hash_words(words)
        if ignored:
            keys[[word in ignored for word in words]] = 0
        counts = CSRArrays(*count_bags(ids, ids, len(words)))
        return cls(words, tokenizer.unaccented(words), keys, ids, counts)

    def plain_counts(self) -> CSRArrays:
        """Give the counts without their logarithm."""
        return self.counts._replace(data=np.rint(np.exp(self.counts.data - 1)))

    def text_keys(self) -> Array:
        """Hash each document. Those of the same words and pairs are the same text."""
        return np.asarray(hash_pairs(self.ids, self.keys)[self.ids == END])

    def select(self, keep: Array) -> "Bags":
        """Keep the documents for which `keep` is true."""
        if keep.all():
            return self
        ids = select_documents(self.ids, keep)
        counts = CSRArrays(*count_bags(ids, ids, len(self.words)))
        return self._replace(ids=ids, counts=counts)


def select_documents(ids: Array, keep: Array) -> Array:
    sizes = np.diff(np.flatnonzero(ids == END), prepend=-1)
    return np.asarray(ids[np.repeat(keep, sizes)])
