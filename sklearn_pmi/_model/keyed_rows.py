"""Rows that are found by a hash: the form of the features, and of the scores too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays
from .._linalg.product import multiply
from .._runtime.caching import cached_property
from .._runtime.threads import Workers
from .._runtime.types import Array, Immutable
from .._text.key_table import KeyTable
from .._text.pieces_kernel import word_or_pieces
from .bags import Bags
from .quantised import Quantised


class WordRows(NamedTuple):
    """What a table has for each of some words."""

    rows: Array
    numbers: Array  # in the table; one past its end for a word that it lacks
    is_found: Array  # whether it has the word, or anything else that gives it a row


class Parts(NamedTuple):
    """A document's row, taken apart: it is ``rows.sum(axis=0) + constant``."""

    names: list[str]  # of words, and of pairs with a space between their words
    rows: Array
    constant: Array


@dataclass(frozen=True, eq=False)
class KeyedRows(Immutable):
    """A word has its own row if its key is here, and otherwise the sum of its pieces'.

    The fields, here and in subclasses, have the names that pickles and files give them.
    """

    keys: Array  # uint64, or their upper halves as uint32
    rows: Array | Quantised

    @cached_property
    def index(self) -> KeyTable:
        return KeyTable(self.keys)

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    def select(self, bags: Bags) -> tuple[Array, CSRArrays]:
        """Give each word's number, and the rows that add up to its own."""
        numbers = self.index.find(bags.keys)
        found = word_or_pieces(bags.unaccented, bags.keys, numbers, self.index)
        return numbers, CSRArrays(*found)

    def look_up(self, bags: Bags, workers: Workers) -> WordRows:
        numbers, selection = self.select(bags)
        is_found = selection.indptr[1:] > selection.indptr[:-1]
        return WordRows(self.add_up(selection, workers), numbers, is_found)

    def add_up(self, selection: CSRArrays, workers: Workers) -> Array:
        """Return ``selection @ rows``."""
        if isinstance(self.rows, Quantised):
            return self.rows.add_up(selection, workers)
        return multiply(selection, self.rows, workers)

    def take(self, numbers: Array) -> Array:
        """Give some rows, in float32."""
        indptr = np.arange(len(numbers) + 1, dtype=np.int64)
        ones = np.ones(len(numbers), np.float32)
        selection = CSRArrays(indptr, numbers.astype(np.int32), ones)
        return self.add_up(selection, Workers(1))

    def take_all(self) -> Array:
        return self.take(np.arange(len(self.keys)))

    def check(self) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        if self.keys.dtype not in (np.uint64, np.uint32) or self.keys.ndim != 1:
            raise ValueError("its keys are no hashes")
        if self.index.count != len(self.keys) or not self.width:
            raise ValueError("its terms are not distinct")
        if isinstance(self.rows, Quantised):
            self.rows.check(len(self.keys))
        else:
            check_shapes(self, {"rows": (len(self.keys), self.width)})


def check_shapes(holder: Any, shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Require some attributes to be finite float32 arrays of these shapes."""
    for name, shape in shapes.items():
        array = getattr(holder, name)
        if (array.shape, array.dtype) != (shape, "f4") or not np.isfinite(array).all():
            raise ValueError(f"{name} does not fit the other arrays")
