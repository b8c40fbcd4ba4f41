"""The axes on which documents differ most, in meaning and spelling together.

A term is described by some dense blocks (its vector; an outside one), by its pieces and
by a feature of its own. With B those features side by side, and D the weighted counts
of some documents, the axes are the leading right singular vectors of D B. That matrix
is never formed: subspace iteration (Halko, Martinsson and Tropp, 2011) runs on the
side of the documents.
"""

from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, transpose
from .._linalg.dense import descending_eigh, inner, product, unit_rows
from .._linalg.product import multiply
from .._runtime.threads import Workers
from .._runtime.types import Array
from .sketch import random_rows

_N_STEPS = 1  # before the last: more make the axes exact, but the features hardly gain
_SPARE = 32  # directions that are followed beyond those that are kept
_NOISE = 1e-6  # an eigenvalue below this share of the largest is rounding


class TermFeatures(NamedTuple):
    dense: Array  # terms x dense features
    pieces: CSRArrays  # terms x pieces
    n_pieces: int
    own: Array  # the value of each term's own feature


class JointAxes(NamedTuple):
    """Where each feature goes on the axes."""

    dense: Array
    pieces: Array
    own: Array  # already times the feature's value


def joint_axes(
    documents: CSRArrays,
    features: TermFeatures,
    k: int,
    centring: float,
    keys: Array,
    workers: Workers,
) -> JointAxes:
    """Find k axes, or as many as the rank allows. Hold BLAS to one thread.

    The random start is drawn from the `keys` of the terms, so that a similar corpus
    gets a similar start, and similar axes.
    """
    if not documents.n_rows or not documents.data.any():
        sizes = [features.dense.shape[1], features.n_pieces, len(features.own)]
        return JointAxes(*(np.zeros((size, 1), np.float32) for size in sizes))
    by_term = transpose(documents, len(features.own))
    by_piece = transpose(features.pieces, features.n_pieces)
    pooled = multiply(documents, features.dense, workers)
    own = (features.own**2).astype(np.float32)[:, None]

    def apply(basis: Array) -> Array:
        """Multiply by (D B)(D B)'."""
        terms = multiply(by_term, basis, workers)
        spelt = multiply(features.pieces, multiply(by_piece, terms, workers), workers)
        spelt += np.multiply(terms, own, out=terms)
        image = multiply(documents, spelt, workers)
        image += product(pooled, inner(pooled, basis, workers), workers)
        return image

    n_documents, width = documents.n_rows, k + _SPARE
    if n_documents <= width:
        basis = np.eye(n_documents, dtype=np.float32)
    else:
        basis = multiply(documents, random_rows(keys, width), workers)
        for _ in range(_N_STEPS):
            basis = _orthonormal(apply(basis), workers)

    # The axes are combinations of B'D' basis. Make those orthonormal, and then order
    # them by how much of the documents they hold.
    image = apply(basis)
    whiten = _whitening(inner(basis, image, workers))
    image = product(image, whiten, workers)
    turn = descending_eigh(inner(image, image, workers))[1][:, :k]
    if turn.shape[1] > 1:
        turn = turn @ _shrink_common(image, turn, centring)
    basis = product(basis, (whiten @ turn).astype(np.float32), workers)
    terms = multiply(by_term, basis, workers)
    pieces = multiply(by_piece, terms, workers)
    return JointAxes(
        inner(pooled, basis, workers), pieces, np.multiply(terms, own, out=terms)
    )


def _orthonormal(columns: Array, workers: Workers) -> Array:
    """Give well-conditioned columns of the same span."""
    columns = columns.astype(float)
    moments = inner(columns, columns, workers)
    return product(columns, _whitening(moments, _NOISE**2), workers)


def _whitening(moments: Array, noise: float = _NOISE) -> Array:
    values, vectors = descending_eigh(moments.astype(float))
    rank = np.count_nonzero(values > noise * values[0])
    return np.asarray(vectors[:, :rank] / np.sqrt(values[:rank]), moments.dtype)


def _shrink_common(image: Array, turn: Array, centring: float) -> Array:
    """Give a map that shrinks the mean direction of the rows ``image @ turn``.

    It does so only as far as all rows share that direction. Where documents also differ
    along it, it tells of their subject.
    """
    mean = image.mean(axis=0, dtype=float) @ turn
    direction = unit_rows(mean[None])[0]
    along = image @ (turn @ direction).astype(np.float32)
    shared = mean @ mean / (np.mean(along**2, dtype=float) + 1e-30)
    return np.asarray(
        np.eye(len(mean)) - centring * shared * np.outer(direction, direction)
    )
