"""Work on each distinct document once, as a column of categories calls for."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from .._runtime.threads import spans
from .._runtime.types import Array
from . import numbering_kernel
from .documents import Document

# In characters, with what a dict spends on an entry. Documents that first come after
# this much was remembered are not recognised again, so that memory stays bounded.
_MEMORY = 2**25
_ENTRY = 100


class Distinct:
    """Passes on the documents that have not come before, and notes the others."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._documents = iter(documents)
        self._numbers: list[Array] = [np.zeros(0, np.int64)]

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(self._new_batches())

    @cached_property
    def numbers(self) -> Array:
        """For each document, its position among those that were passed on."""
        return np.concatenate(self._numbers)

    def expand(self, rows: Array) -> Array:
        """Turn a row for each distinct document into one for each, in place."""
        numbers = self.numbers
        if len(numbers) > len(rows):
            rows.resize((len(numbers), rows.shape[1]), refcheck=False)
            # No document's number is above its position, so go from the end.
            for part in reversed(spans(len(numbers), 4096)):
                rows[part] = rows[numbers[part]]
        return rows

    def _new_batches(self) -> Iterator[list[Document]]:
        known: dict[Any, int] = {}
        room, n_distinct = _MEMORY, 0
        while batch := list(islice(self._documents, 512)):
            numbers, new, room = numbering_kernel.number_documents(
                batch, known, n_distinct, room, _ENTRY
            )
            self._numbers.append(numbers)
            n_distinct += len(new)
            yield new
