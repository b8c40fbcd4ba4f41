"""Word vectors to document vectors."""

from dataclasses import dataclass, replace

import numpy as np

from . import _pool_kernel
from ._dense import lengths, unit_rows
from ._product import multiply
from ._solve import descending_eigh
from ._sparse import Rows
from ._threads import Workers, bands
from ._types import Array
from ._vocabulary import Tally

POOLINGS = ("auto", "idf", "mean", "sif", "max")
_SIF_SMOOTHING = 1e-3


@dataclass(frozen=True, eq=False)
class Lexicon:
    """All that pooling needs to know of each term."""

    vectors: Array
    weights: dict[str, Array]  # for "auto", "idf" and "sif"
    focused: Array  # the vectors that "auto" pools
    common: Array  # the direction that "sif" removes; zero if there is none

    @classmethod
    def learn(
        cls, vectors: Array, tally: Tally, documents: Rows, workers: Workers
    ) -> "Lexicon":
        """Take weights from the tally, and the common direction from some documents."""
        common = np.zeros(vectors.shape[1], np.float32)
        lexicon = cls(vectors, term_weights(tally), vectors, common)
        pooled = lexicon.pool(documents, "sif", None, workers)
        values, axes = descending_eigh((pooled.T @ pooled).astype(float))
        if len(values) < 2 or values[1] <= 1e-6 * values[0]:  # nothing would be left
            return lexicon
        return replace(lexicon, common=axes[:, 0].astype(np.float32))

    def pool(
        self, counts: Rows, pooling: str, norm: str | None, workers: Workers
    ) -> Array:
        """Give a vector for each row of document-term counts; zero for an empty row."""
        if pooling == "max":
            pooled = _maxima(counts, self.vectors, workers)
        elif pooling in ("auto", "idf"):
            vectors = self.focused if pooling == "auto" else self.vectors
            pooled = multiply(
                sublinear(counts, self.weights[pooling]), vectors, workers
            )
        elif pooling == "mean":
            pooled = multiply(_shares(counts), self.vectors, workers)
        else:
            shares = _shares(counts)
            shares.data[:] *= self.weights["sif"][counts.indices]
            pooled = multiply(shares, self.vectors, workers)
            along = np.einsum("ij,j->i", pooled, self.common)
            pooled -= along[:, None] * self.common
            pooled[lengths(pooled) < 1e-5 * np.abs(along)] = 0  # only rounding is left
        return unit_rows(pooled, out=pooled) if norm else pooled


def term_weights(tally: Tally) -> dict[str, Array]:
    idf = 1 + np.log((1 + tally.n_documents) / (1 + tally.document_counts))
    # A word that comes back within a document is likely to be what it is about.
    repeats = np.maximum(tally.counts / np.maximum(tally.document_counts, 1), 1)
    frequency = tally.counts / (tally.counts.sum() or 1)
    weights = {
        "auto": idf * np.sqrt(repeats),
        "idf": idf,
        "sif": _SIF_SMOOTHING / (_SIF_SMOOTHING + frequency),
    }
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def sublinear(counts: Rows, weights: Array) -> Rows:
    """Weight each count tf by (1 + log tf) and by its term; a tf below 1 stays."""
    damped = np.log(np.maximum(counts.data, 1))
    damped += np.minimum(counts.data, 1)
    damped *= weights[counts.indices]
    return counts._replace(data=damped)


def _shares(counts: Rows) -> Rows:
    sizes = np.diff(counts.indptr)
    totals = np.add.reduceat(counts.data, counts.indptr[:-1][sizes > 0], dtype=float)
    shares = counts.data / np.repeat(totals, sizes[sizes > 0])
    return counts._replace(data=shares.astype(np.float32))


def _maxima(counts: Rows, vectors: Array, workers: Workers) -> Array:
    out = np.zeros((counts.n_rows, vectors.shape[1]), np.float32)
    workers.run(
        lambda rows: _pool_kernel.maxima(*counts.band(rows)[:2], vectors, out[rows]),
        bands(counts.indptr, 2**18),
    )
    return out
