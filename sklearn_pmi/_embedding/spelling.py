"""Add to each word's vector what its spelling predicts.

The vectors are fitted to the pieces of the words by ridge regression. Adding the
prediction makes words that share a stem or an ending share part of their vectors.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._linalg.dense import unit_rows
from .._linalg.product import STRIP, gram, multiply, strip
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.pieces import find_pieces

_RIDGE = 2.0
_STEPS = 5  # of conjugate gradients; stopping early is part of the regularisation
_ENOUGH = 3000  # occurrences, past which a word is trusted no further
# Agreement between words and their pieces' other words: at most 0.02 for ids, and
# above 0.1 for natural languages. Between these values the weight rises to full.
_MEANINGLESS, _MEANINGFUL = 0.03, 0.10
_SERIAL = Workers(1)


def add_spelling(
    words: Sequence[str],
    counts: Array,
    tables: list[Array],
    weight: float,
    workers: Workers,
) -> None:
    """Add `weight` times its centred prediction to each table of vectors, in place.

    The first table tells how far spelling predicts meaning, which scales the weight.
    """
    # In order of spelling, neighbouring rows use the same pieces, which stay in cache.
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
    holders, is_prefix = _shared_pieces([words[i] for i in order.tolist()])
    by_word, vectors = CSRArrays.of(holders.T.tocsr()), tables[0]
    trust = (np.sqrt(np.minimum(counts, _ENOUGH)) * vectors.any(axis=1))[order]
    trust = (trust / (trust.mean() or 1)).astype(np.float32)

    # A spread of the components is enough to judge by.
    some = vectors[:, :: -(-vectors.shape[1] // (2 * STRIP))][order]
    agreement = trust @ _agreement(holders, by_word, counts[order], some, workers)
    weight *= float(
        np.interp(agreement / len(words), [_MEANINGLESS, _MEANINGFUL], [0, 1])
    )
    if not weight:
        return
    ridge, back = _Ridge(by_word, is_prefix, trust), np.argsort(order)

    def add(part: Array) -> None:
        predicted = ridge.fit_predict(strip(part.take(order, axis=0)))
        part += weight * predicted.take(back, axis=0)[:, : part.shape[1]]

    strips = [x[:, columns] for x in tables for columns in spans(x.shape[1], STRIP)]
    workers.run(add, strips, "Spelling")


def _shared_pieces(words: Sequence[str]) -> tuple[sparse.csr_array, Array]:
    """Keep the prefixes that two words hold and the n-grams that three do."""
    pieces = find_pieces(words)
    indptr = pieces.holders.indptr
    kept = np.flatnonzero(np.diff(indptr) >= np.where(pieces.is_prefix, 2, 3))
    kept = kept[np.argsort(pieces.holders.indices[indptr[kept]], kind="stable")]
    return pieces.holders[kept], pieces.is_prefix[kept]


def _agreement(
    holders: sparse.csr_array,
    by_word: CSRArrays,
    counts: Array,
    x: Array,
    workers: Workers,
) -> Array:
    """Give the cosine of each word with the other words that share its pieces."""
    # Ids that were given out by rank tell a word's frequency, and nothing more.
    band = np.unique((2 * np.log2(counts + 0.5)).round(), return_inverse=True)[1]
    sizes = np.bincount(band)
    averager = sparse.coo_array((1 / sizes[band], (band, np.arange(len(band)))))
    x = x - multiply(CSRArrays.of(averager.tocsr()), x, workers)[band]
    shares = (1 / (np.diff(holders.indptr) - 1)).astype(np.float32)
    means = multiply(CSRArrays.of(holders), x, workers)
    means *= shares[:, None]
    others = multiply(by_word, means, workers)
    others -= x * (holders.T @ shares)[:, None]
    return np.asarray(np.einsum("ij,ij->i", unit_rows(x), unit_rows(others)))


class _Ridge:
    """Weighted ridge regression on the pieces, by preconditioned conjugate gradients.

    The weights are folded into the design's rows, and the preconditioner into its
    columns.
    """

    def __init__(self, by_word: CSRArrays, is_prefix: Array, trust: Array) -> None:
        self.trust, self.root_trust = trust, np.sqrt(trust)
        sizes, pieces = np.diff(by_word.indptr), by_word.indices
        values = np.where(is_prefix, 2, 1).astype(np.float32)[pieces]
        values /= np.repeat(np.sqrt(sizes).astype(np.float32), sizes)
        weighted = values * np.repeat(self.root_trust, sizes)
        diagonal = _RIDGE + np.bincount(pieces, weighted**2, len(is_prefix))
        scales = (diagonal**-0.5).astype(np.float32)[pieces]
        self.features = by_word._replace(data=values * scales)
        self.design = by_word._replace(data=weighted * scales)
        self.transposed = CSRArrays.of(self.design.to_scipy(len(diagonal)).T.tocsr())
        self.penalty = np.repeat((_RIDGE / diagonal).astype(np.float32), STRIP)

    def fit_predict(self, targets: Array) -> Array:
        """Fit one strip of targets, which is overwritten."""
        targets -= self.trust @ targets / len(targets)
        targets *= self.root_trust[:, None]
        residual = multiply(self.transposed, targets, _SERIAL)
        direction, scratch = strip(residual), np.empty_like(residual)
        solution, size = np.zeros_like(residual), np.vdot(residual, residual)
        for _ in range(_STEPS):
            if size < 1e-20:
                break
            change = gram(self.design, direction, _SERIAL)[1]
            np.multiply(self.penalty, direction.ravel(), out=scratch.ravel())
            change += scratch
            step = size / np.vdot(direction, change)
            solution += np.multiply(direction, step, out=scratch)
            residual -= np.multiply(change, step, out=scratch)
            size, previous = np.vdot(residual, residual), size
            direction *= size / previous
            direction += residual
        return multiply(self.features, solution, _SERIAL)
