"""What a one-step estimator keeps: rows for its terms, and for any other word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from .._linalg.csr import scale
from .._linalg.product import multiply, multiply_dense
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.numbering_kernel import hash_words
from .._text.pieces import find_pieces, known_pieces
from .._text.vocabulary import columns_of, look_up
from .alignment import rotate
from .sketch import random_rows

Lookup: TypeAlias = tuple[
    Mapping[str, int], Array
]  # the row of each word, and the rows


@dataclass(frozen=True, eq=False)
class StringModel:
    """Builtins and arrays alone, under the names that pickles and files give them."""

    words: list[str]
    counts: Array
    rows: Array  # what each word adds to a document
    ignored: list[str]  # stop words, and words in too many documents
    piece_keys: Array
    piece_rows: Array  # what each piece adds to an unseen word
    piece_idf: Array  # with that of an unknown piece or word at the end
    signature: float  # the length of the pseudo-random row that each word has
    exact: float  # the weight of the sketch of pieces, on the last half of the axes
    rotation: Array | None = None  # which the rows have had, and a sketch needs
    outside_words: list[str] | None = None
    outside_vectors: Array | None = None
    outside_mean: Array | None = None
    outside_axes: Array | None = None

    @cached_property
    def columns(self) -> dict[str, int]:
        return columns_of(self.words)

    @cached_property
    def pieces(self) -> KeyTable:
        return KeyTable(self.piece_keys)

    @cached_property
    def ignored_set(self) -> frozenset[str]:
        return frozenset(self.ignored)

    def infer(self, words: list[str], outside: Sequence[Lookup] = ()) -> Array:
        """Give unseen words the rows of their pieces and outside vectors, or zero."""
        workers, pieces = Workers(1), known_pieces(words, self.pieces)
        rows = multiply(pieces, self.piece_rows, workers)
        is_known = np.diff(pieces.indptr) > 0
        for columns, vectors in outside:
            assert self.outside_axes is not None
            numbers = look_up(words, columns, -1)
            found = np.flatnonzero(numbers >= 0)
            found = found[vectors[numbers[found]].any(axis=1)]
            centred = vectors[numbers[found]] - self.outside_mean
            rows[found] += multiply_dense(centred, self.outside_axes, workers)
            is_known[found] = True
        sketch = self.sketch(words, np.full(len(words), self.piece_idf[-1]), workers)
        rows += rotate(sketch, self.rotation, workers)
        rows[~is_known] = 0
        return rows

    def sketch(self, words: list[str], idf: Array, workers: Workers) -> Array:
        """Give the part of each word's row that rests on its spelling alone."""
        keys, width = hash_words(words), self.rows.shape[1]
        rows = random_rows(keys, width)
        rows *= self.signature
        if self.exact and width > 1:
            pieces = find_pieces(words, syllables=True)
            weights = self.piece_idf[self.pieces.find(pieces.keys)]
            # The rarest pieces are those that identify a record.
            weights *= np.sqrt(weights / self.piece_idf[-1])
            by_word = scale(pieces.by_word, columns=weights)
            spelt = multiply(by_word, random_rows(pieces.keys, width // 2), workers)
            spelt += idf.astype(np.float32)[:, None] * random_rows(keys, width // 2)
            rows[:, -(width // 2) :] += self.exact * spelt
        return rows

    def turned(self, rotation: Array, workers: Workers) -> "StringModel":
        names = ["rows", "piece_rows"] + ["outside_axes"] * (
            self.outside_axes is not None
        )
        changes: Any = {n: rotate(getattr(self, n), rotation, workers) for n in names}
        return replace(self, rotation=rotation, **changes)

    def check(self) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        n_words, n_pieces = len(self.words), len(self.piece_keys)
        width, n_outside = self.rows.shape[1], len(self.outside_words or [])
        shapes = {"rows": (n_words, width), "piece_rows": (n_pieces, width)}
        shapes |= {} if self.rotation is None else {"rotation": (width, width)}
        others: dict[str, tuple[int, ...]] = {
            "counts": (n_words,),
            "piece_idf": (n_pieces + 1,),
        }
        if self.outside_vectors is not None:
            size = self.outside_vectors.shape[1]
            others |= {"outside_vectors": (n_outside, size), "outside_mean": (size,)}
            shapes["outside_axes"] = size, width
        check_shapes(self, others | shapes)
        if (len(self.columns), self.pieces.count) != (n_words, n_pieces) or not width:
            raise ValueError("its terms are not distinct")

    def __deepcopy__(self, memo: dict[int, Any]) -> "StringModel":
        return self  # it never changes


def check_shapes(model: Any, shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        array = getattr(model, name)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} does not fit the other arrays")
