"""Turn word vectors towards the directions in which documents differ.

The leading components of a PMI table are partly grammar, which every document shares,
while some later ones are topics. Pooling therefore starts from more components than
it gives, and keeps the directions along which real documents spread.
"""

import numpy as np

from .._linalg.csr import CSRArrays, transpose
from .._linalg.dense import descending_eigh, inner, lengths, norms, product, unit_rows
from .._linalg.product import multiply
from .._runtime.threads import Workers, spans
from .._runtime.types import Array

BREADTH = 3  # components to start from, for each that is kept
_CENTRING = 0.8  # the share that is removed of the direction common to all documents
_UNREACHED = 0.02  # of a unit vector
# How much a term takes from the documents that hold it, beside its own vector, and the
# number of documents by which that shrinks for a term that is in few.
_DOCUMENT_WEIGHT, _PRIOR = 0.7, 3


def focus(wide: Array, k: int, documents: CSRArrays, workers: Workers) -> Array:
    """Give k components for each term, from longer vectors and weighted documents."""
    pooled = multiply(documents, wide, workers)
    unit_rows(pooled, out=pooled)
    # The slope orders the directions that too few documents leave undecided.
    moments = inner(pooled, pooled, workers) + np.diag(
        np.linspace(1e-3, 0, wide.shape[1])
    )
    axes = descending_eigh(moments)[1][:, :k].astype(np.float32)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(k)])
    vectors = product(wide, axes, workers)
    # What is left of a term that the axes miss is error, and the same for all of them.
    reached = norms(vectors) > _UNREACHED
    pooled = product(pooled, axes, workers)
    pooled[lengths(pooled) < _UNREACHED] = 0
    _add_documents(vectors, documents, pooled, workers)
    vectors[~reached] = 0
    # Nothing was centred, so the first axis is the one that all documents share.
    vectors[:, 0] *= 1 - _CENTRING
    return vectors


def _add_documents(
    vectors: Array, documents: CSRArrays, pooled: Array, workers: Workers
) -> None:
    """Add to each term the mean of the documents that hold it: a wider context."""
    if len(pooled) < 2:
        return
    pooled = unit_rows(pooled)
    filled = pooled.any(axis=1, keepdims=True)
    pooled -= filled * pooled.mean(axis=0)
    spread = np.sqrt(np.mean(lengths(pooled) ** 2))
    holders = transpose(documents, len(vectors))
    n = np.diff(holders.indptr)
    shares = _DOCUMENT_WEIGHT / max(spread, 0.1) / np.sqrt(n * (n + _PRIOR) + 1e-9)
    holders = holders._replace(data=np.repeat(shares.astype(np.float32), n))
    for rows in spans(len(vectors), 2**14):  # never a second table of all the terms
        vectors[rows] += multiply(holders.view_of(rows), pooled, workers)
