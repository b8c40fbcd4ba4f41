"""The scores that ``transform`` gives the training set, so that it leaks no label."""

from dataclasses import dataclass

import numpy as np

from .._runtime.caching import cached_property
from .._runtime.types import Array
from .._text.ids import mask_digits
from .._text.key_table import KeyTable
from .._text.numbering_kernel import hash_words
from .bags import Bags
from .keyed_rows import KeyedRows, check_shapes


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """For each text that one training row held, the scores of a fold that lacked it."""

    keys: Array
    scores: Array
    other_keys: Array | None  # of the texts that recur; None in models of release 0.3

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
        used = np.flatnonzero(weights)
        keys, originals = _keys_without_ids(bags, table)[texts[used]], originals[used]
        keys, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        recurs = np.bincount(numbers, originals != originals[firsts][numbers]) > 0
        return cls(keys[~recurs], scores[used[firsts[~recurs]]], keys[recurs])

    @cached_property
    def index(self) -> KeyTable:
        """Numbers every training text, from those that have scores."""
        others = [] if self.other_keys is None else [self.other_keys]
        return KeyTable(np.concatenate([self.keys, *others]))

    def keys_of(self, bags: Bags, table: KeyedRows) -> Array:
        """Give the key of each document, by which `recall` knows it."""
        if self.other_keys is None:
            return bags.text_keys()
        return _keys_without_ids(bags, table)

    def recall(self, keys: Array, scores: Array) -> None:
        """Put these scores in place of the model's, if a batch has every training text.

        That is the batch on which a next step is trained. In any other, as in
        production, a text gets the one row that an export gives it too.
        """
        numbers, n_texts = self.index.find(keys), self.index.count
        if np.bincount(numbers, minlength=n_texts)[:n_texts].all():
            is_found = numbers < len(self.keys)
            scores[is_found] = self.scores[numbers[is_found]]

    def check(self, n_scores: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        check_shapes(self, {"scores": (len(self.keys), n_scores)})
        if KeyTable(self.keys).count != len(self.keys):
            raise ValueError("its held-out texts are not distinct")


def _keys_without_ids(bags: Bags, table: KeyedRows) -> Array:
    """Hash each text without the digits of unknown words, which may be ids."""
    is_unknown = table.index.find(bags.keys) == len(table.keys)
    unknown, keys = np.flatnonzero(is_unknown & (bags.keys > 0)), bags.keys.copy()
    keys[unknown] = hash_words(mask_digits(bags.words[i] for i in unknown.tolist()))
    return bags._replace(keys=keys).text_keys()
