"""The scores that ``transform`` gives the training set, so that it leaks no label."""

from dataclasses import dataclass

import numpy as np

from .._runtime.caching import cached_property
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .bags import Bags
from .keyed_rows import KeyedRows, check_shapes


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """For each text that one training row held, the scores of a fold that lacked it."""

    keys: Array
    scores: Array

    @classmethod
    def of(
        cls,
        bags: Bags,
        table: KeyedRows,
        texts: Array,
        originals: Array,
        weights: Array,
        scores: Array,
    ) -> "HeldOutScores":
        """Keep the `scores` of the training rows, of which row i has text texts[i]."""
        used, keys = np.flatnonzero(weights), bags.text_keys()
        firsts = used[np.unique(originals[used], return_index=True)[1]]
        lone = firsts[np.bincount(texts[firsts])[texts[firsts]] == 1]
        lone = lone[np.argsort(keys[texts[lone]])]
        return cls(keys[texts[lone]], scores[lone])

    @cached_property
    def index(self) -> KeyTable:
        return KeyTable(self.keys)

    def keys_of(self, bags: Bags, table: KeyedRows) -> Array:
        """Give the key of each document, by which `recall` knows it."""
        return bags.text_keys()

    def recall(self, keys: Array, scores: Array) -> None:
        """Put these scores in the place of the model's, given a whole batch's keys."""
        numbers = self.index.find(keys)
        is_found = numbers < len(self.keys)
        scores[is_found] = self.scores[numbers[is_found]]

    def check(self, n_scores: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        check_shapes(self, {"scores": (len(self.keys), n_scores)})
        if self.index.count != len(self.keys):
            raise ValueError("its held-out texts are not distinct")
