"""A vector for the meaning of each term: its PMI with contexts, and its documents."""

import numpy as np

from .._counting.totals import Totals
from .._embedding.factorisation import factorise
from .._embedding.sketch import random_rows
from .._linalg.csr import CSRArrays, scale
from .._linalg.dense import unit_rows
from .._linalg.product import multiply
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .documents import BAND, Documents

_DOCUMENTS = 4  # the weight of the documents that hold a term, beside its PMI vector
_PRIOR_DOCUMENTS = 10  # by which that shrinks for a term that is in few


def pmi_vectors(
    counts: Totals,
    keys: Array,
    weights: Array,
    documents: Documents,
    k: int,
    workers: Workers,
) -> Array:
    """Give a unit vector of up to k components, or a zero one, for each term.

    The leading components of a PMI table are partly grammar, which every document
    shares. So the table is factorised on directions in which documents hold the
    contexts together. Those are drawn from the terms' keys, so that a similar corpus
    gets similar ones.
    """
    (terms, n_contexts, *_), pairs = counts.selection, counts.require_counts()[0]
    pooled = multiply(documents.by_document, random_rows(keys, k, weights), workers)
    within = multiply(documents.by_term.band(slice(0, n_contexts)), pooled, workers)
    within *= weights[:n_contexts, None]
    del pooled
    contexts = terms.counts[:n_contexts]
    vectors = factorise(pairs, terms.counts, contexts, k, workers, within=within)[1]
    if not vectors.shape[1]:  # no two terms ever meet
        return np.zeros((len(keys), 1), np.float32)
    parts = [vectors[rows] for rows in spans(len(vectors), BAND)]
    workers.run(lambda part: unit_rows(part, out=part), parts)
    return vectors


def add_documents(
    vectors: Array, weights: Array, documents: Documents, workers: Workers
) -> None:
    """Add to each term how the documents that hold it differ from the others."""
    weighted, serial = scale(documents.by_document, columns=weights), Workers(1)
    pooled = np.empty((weighted.n_rows, vectors.shape[1]), np.float32)

    def pool(rows: slice) -> Array:
        part = multiply(weighted.band(rows), vectors, serial)
        return np.asarray(unit_rows(part, out=pooled[rows]).sum(axis=0))

    total = sum(workers.map(pool, spans(len(pooled), BAND)), np.zeros(pooled.shape[1]))
    mean = (total / max(len(pooled), 1)).astype(np.float32)
    spread = np.sqrt(max(1 - float(mean @ mean), 0.01))  # of unit rows about their mean
    indptr, indices, _ = documents.by_term
    sizes = np.diff(indptr)
    shares = _DOCUMENTS / spread / np.sqrt(sizes * (sizes + _PRIOR_DOCUMENTS) + 1e-9)
    holders = CSRArrays(indptr, indices, np.repeat(shares.astype(np.float32), sizes))
    totals = (shares * sizes).astype(np.float32)

    def add(rows: slice) -> None:
        vectors[rows] += multiply(holders.band(rows), pooled, serial)
        vectors[rows] -= totals[rows, None] * mean

    workers.run(add, spans(len(vectors), BAND))
