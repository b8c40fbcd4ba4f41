"""Word vectors to document vectors."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._counting.weights import inverse_frequency, sublinear
from .._linalg.csr import CSRArrays, row_sums
from .._linalg.dense import descending_eigh, lengths, unit_rows
from .._linalg.product import multiply
from .._linalg.rotation import rotate
from .._model import maximum_kernel
from .._runtime.caching import cached_property
from .._runtime.checks import UnavailableError
from .._runtime.threads import Workers, bands
from .._runtime.types import Array, fields_of
from .._text.vocabulary import WordCounts

POOLINGS = ("auto", "focused", "idf", "mean", "sif", "max")
_SIF_SMOOTHING = 1e-3  # the constant a of Arora, Liang and Ma (2017)


@dataclass(frozen=True, eq=False)
class Pooling:
    """One way to make a document's row from the vectors of its terms."""

    name: str
    vectors: Array
    weights: Array | None = None  # of each term
    unit: bool = True  # whether rows are scaled to unit length
    common: Array | None = None  # a direction to remove
    rotation: Array | None = None

    def pool(self, counts: CSRArrays, workers: Workers) -> Array:
        """Give a row for each row of document-term counts; zero for an empty one."""
        if self.name == "max":
            rows = _maxima(counts, self.vectors, workers)
        else:
            rows = multiply(self.coefficients(counts), self.vectors, workers)
        rows = self.finish(rows, workers)
        return unit_rows(rows, out=rows) if self.unit else rows

    def coefficients(self, counts: CSRArrays) -> CSRArrays:
        """Give the multiple of each term's vector that is in each document's sum."""
        if self.name in ("focused", "idf"):
            return sublinear(counts, self.weights)
        shares = _shares(counts)
        if self.weights is not None:
            shares.data[:] *= self.weights[counts.indices]
        return shares

    def finish(self, rows: Array, workers: Workers) -> Array:
        """Apply the linear steps that follow the sum. `rows` is overwritten."""
        if self.common is not None:
            along = np.einsum("ij,j->i", rows, self.common)
            rows -= along[:, None] * self.common
            rows[lengths(rows) < 1e-5 * np.abs(along)] = 0  # only rounding is left
        return rotate(rows, self.rotation, workers)

    def term_rows(self) -> Array:
        """Give what one occurrence of each term adds to a document's row."""
        self.require_sum()
        n_terms = len(self.vectors)
        weights = (
            np.float32(1) if self.weights is None else self.weights[:n_terms, None]
        )
        return self.finish(self.vectors * weights, Workers())

    def require_sum(self) -> None:
        require_sum(self.name)


def require_sum(pooling: str | None) -> None:
    if pooling == "max":
        raise UnavailableError(
            "pooling='max' takes no sum of rows, so it has no term_vectors_ and "
            "cannot be explained, aligned or exported. Use another pooling."
        )


@dataclass(frozen=True, eq=False)
class PoolingModel:
    """All that any way of pooling needs to know of each term."""

    words: Sequence[str] | None  # None in some pickles of state version 1
    counts: Array | None
    vectors: Array
    weights: dict[str, Array]  # for "focused", "idf" and "sif"
    focused: Array  # the vectors that "focused" pools
    common: Array  # the direction that "sif" removes; zero if there is none
    lone: Array | None = None  # terms with no vector, which pool their `focused` row

    @classmethod
    def learn(
        cls,
        vectors: Array,
        focused: Array,
        terms: WordCounts,
        documents: CSRArrays,
        workers: Workers,
        lone: Array | None = None,
    ) -> "PoolingModel":
        """Take weights from the counts, and the common direction from documents."""
        weights, common = term_weights(terms), np.zeros(vectors.shape[1], np.float32)
        sif = Pooling("sif", vectors, weights["sif"], unit=False)
        pooled = sif.pool(documents, workers)
        used = np.flatnonzero(pooled.any(axis=0))  # not the padding
        if len(used) > 1:
            pooled = pooled if len(used) == len(common) else pooled[:, used]
            values, axes = descending_eigh((pooled.T @ pooled).astype(float))
            if values[1] > 1e-6 * values[0]:  # or else nothing would be left
                common[used] = axes[:, 0]
        counts = terms.counts[: len(vectors)]
        return cls(terms.words, counts, vectors, weights, focused, common, lone)

    def pooling(self, name: str, norm: Any, rotation: Array | None = None) -> Pooling:
        name = "focused" if name == "auto" else name
        return Pooling(
            name,
            self.focused if name == "focused" else self._filled,
            self.weights.get(name),
            bool(norm),
            self.common if name == "sif" else None,
            rotation,
        )

    def state(self) -> dict[str, Any]:
        """Give the arguments that make it again, as builtins and arrays."""
        return fields_of(self) | {"words": self.words and list(self.words)}

    @cached_property
    def _filled(self) -> Array:
        if self.lone is None or not len(self.lone):
            return self.vectors
        vectors = self.vectors.copy()
        vectors[self.lone] = self.focused[self.lone]
        return vectors

    @cached_property
    def checksum(self) -> int:
        """Tells one fit from another where they are not the same object."""
        arrays = [self.vectors, self.focused, self.weights["idf"]]
        return hash(tuple(zlib.crc32(np.ascontiguousarray(x).data) for x in arrays))

    def __deepcopy__(self, memo: dict[int, Any]) -> "PoolingModel":
        return self  # it never changes


def term_weights(word_counts: WordCounts) -> dict[str, Array]:
    idf = inverse_frequency(word_counts.document_counts, word_counts.n_documents)
    # A word that comes back within a document is likely to be what it is about.
    repeats = np.maximum(
        word_counts.counts / np.maximum(word_counts.document_counts, 1), 1
    )
    frequency = word_counts.counts / (word_counts.counts.sum() or 1)
    weights = {
        "focused": idf * np.sqrt(repeats),
        "idf": idf,
        "sif": _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency),
    }
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def _shares(counts: CSRArrays) -> CSRArrays:
    totals = np.repeat(row_sums(counts, counts.data), np.diff(counts.indptr))
    return counts._replace(data=(counts.data / totals).astype(np.float32))


def _maxima(counts: CSRArrays, vectors: Array, workers: Workers) -> Array:
    out = np.zeros((counts.n_rows, vectors.shape[1]), np.float32)
    workers.run(
        lambda rows: maximum_kernel.maxima(*counts.band(rows)[:2], vectors, out[rows]),
        bands(counts.indptr, 2**18),
    )
    return out
