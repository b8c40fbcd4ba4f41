"""Work on each distinct document once, as a column of categories calls for."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress

import numpy as np

from .._runtime.types import Array
from .documents import Document
from .key_table import KeyTable
from .numbering_kernel import hash_documents
from .tokenize import batches

_BATCH = 2**18  # characters


class Distinct:
    """Passes on the documents that have not come before, which it knows by a hash."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._documents = documents
        self._seen = KeyTable()
        self._numbers: list[Array] = [np.zeros(0, np.int32)]

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(map(self._new, batches(self._documents, _BATCH)))

    def keys(self) -> Array:
        """Give the hash of each document that was passed on."""
        return self._seen.keys()

    def numbers(self) -> Array:
        """Give for each document its position among those that were passed on."""
        return np.concatenate(self._numbers)

    def expand(self, rows: Array) -> Array:
        """Turn a row for each distinct document into one for each."""
        if sum(map(len, self._numbers)) == len(rows):
            return rows
        return rows.take(self.numbers(), axis=0)

    def _new(self, batch: list[Document]) -> Iterable[Document]:
        n_before = self._seen.count
        numbers = self._seen.add(hash_documents(batch))
        self._numbers.append(numbers)
        if self._seen.count - n_before == len(batch):
            return batch
        return compress(batch, are_new(numbers, n_before).tolist())


def are_new(numbers: Array, n_known: int = 0) -> Array:
    """Mark the first use of each number that a KeyTable of `n_known` keys has added."""
    # A new key's number is above all before it.
    return np.diff(np.maximum.accumulate(np.insert(numbers, 0, n_known - 1))) > 0
