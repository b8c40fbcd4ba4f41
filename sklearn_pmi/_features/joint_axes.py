"""The axes on which documents differ most, in meaning and subwords together.

A term is described by a dense vector and by its subwords. With B those features side by
side, and D the documents, the axes approach the leading right singular vectors of D B,
by subspace iteration (Halko, Martinsson and Tropp, 2011) from a good start. Neither B
nor D B is formed: the axes are B' times some columns, with a row for each term.
"""

from typing import NamedTuple

import numpy as np

from .._linalg.dense import inner, leading_eigenpairs, product, unit_rows, whitening
from .._linalg.product import multiply
from .._linalg.sketch import add_random_rows
from .._runtime.threads import Workers
from .._runtime.types import Array
from .evidence import Evidence

_CENTRING = 0.8  # the share that is removed of a direction that all documents hold
FAINT = 0.05  # the weight of the random signature, enough to tell two words apart


class JointAxes(NamedTuple):
    """The axes are B' terms. That of B's dense block is worked out already."""

    terms: Array
    dense: Array


def joint_axes(evidence: Evidence, dense: Array, k: int, workers: Workers) -> JointAxes:
    """Find k axes, or as many as the rank allows. Hold BLAS to one thread."""
    subwords, documents = evidence.subwords, evidence.documents
    terms = _start(evidence, dense, k, workers)
    if terms.shape[1] > k:  # to choose among them, bring forward those that matter
        terms = product(terms, whitening(inner(terms, terms, workers)), workers)
        alike = subwords.likeness(terms, workers)
        alike += product(dense, inner(dense, terms, workers), workers)
        terms = documents.spread(alike, workers)
    on_dense = inner(dense, terms, workers)
    by_subwords = subwords.likeness(terms, workers)
    whiten = whitening(inner(terms, by_subwords, workers) + on_dense.T @ on_dense)
    rows = documents.pool_some(by_subwords, workers, 4 * k)
    rows += product(documents.pool_some(dense, workers, 4 * k), on_dense, workers)
    rows = product(rows, whiten, workers)
    rotation = leading_eigenpairs(inner(rows, rows, workers))[1][:, :k]
    if rotation.shape[1] > 1:
        rotation = rotation @ _shrink_common(rows, rotation)
    rotation = (whiten @ rotation).astype(np.float32)
    return JointAxes(product(terms, rotation, workers), on_dense @ rotation)


def _start(evidence: Evidence, dense: Array, k: int, workers: Workers) -> Array:
    """Give D' times the documents' meanings, with a little of their words at random."""
    _, keys, _, subwords, documents = evidence
    n_documents, width = documents.by_document.n_rows, max(k, dense.shape[1])
    if n_documents <= width:
        return multiply(documents.by_term, np.eye(n_documents, dtype="f4"), workers)
    start = np.zeros((len(dense), width), np.float32)
    start[:, : dense.shape[1]] = dense
    add_random_rows(start, ~keys, FAINT * np.sqrt(subwords.squares))
    return documents.spread(start, workers)


def _shrink_common(rows: Array, rotation: Array) -> Array:
    """Give a map that shrinks the mean direction of ``rows @ rotation``.

    It does so only as far as all rows share that direction. Where documents also differ
    along it, it tells of their subject.
    """
    mean = rows.mean(axis=0, dtype=float) @ rotation
    direction = unit_rows(mean[None])[0]
    along = rows @ (rotation @ direction).astype(np.float32)
    shared = mean @ mean / (np.mean(along**2, dtype=float) + 1e-30)
    removed = _CENTRING * shared * np.outer(direction, direction)
    return np.asarray(np.eye(len(mean)) - removed)
