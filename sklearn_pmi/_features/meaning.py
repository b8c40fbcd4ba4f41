"""A vector for the meaning of each term: its PMI with contexts, and its documents."""

import numpy as np

from .._counting.totals import Totals
from .._linalg.csr import CSRArrays, scale, select_columns
from .._linalg.dense import norms, unit_rows
from .._linalg.product import multiply
from .._linalg.sketch import add_random_rows, random_rows
from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array
from .._word_vectors.factorisation import factorise_within
from .documents import BAND
from .evidence import Evidence

_DOCUMENTS = 4  # the weight of the documents that hold a term, beside its PMI vector
_PRIOR_DOCUMENTS = 10  # by which that shrinks for a term that is in few


def pmi_vectors(counts: Totals, evidence: Evidence, k: int, workers: Workers) -> Array:
    """Give a unit vector of k components, or a zero one, for each term.

    The leading components of a PMI table are partly grammar, which every document
    shares. So the table is factorised on directions in which documents hold the
    contexts together. Those are drawn from the terms' keys, so that a similar corpus
    gets similar ones.
    """
    (terms, n_contexts, *_), pairs = counts.selection, counts.require_counts()[0]
    _, keys, weights, _, documents = evidence
    within = documents.spread(random_rows(keys, k, weights), workers, n_contexts)
    within *= weights[:n_contexts, None]
    vectors = factorise_within(pairs, terms.counts, within, workers)
    if vectors.shape[1] < k:
        vectors = np.pad(vectors, [(0, 0), (0, k - vectors.shape[1])])
    parts = [vectors[rows] for rows in spans(len(vectors), BAND)]
    workers.run(lambda part: unit_rows(part, out=part), parts)
    return vectors


def add_isolated(vectors: Array, evidence: Evidence, workers: Workers) -> None:
    """Give each term that met no other a unit vector, by a projection of its subwords.

    Otherwise a category of one word would hardly show on the axes, and its typos would
    land anywhere.
    """
    keys, subwords = evidence.keys, evidence.subwords
    isolated, width = np.flatnonzero(norms(vectors) == 0), vectors.shape[1]
    by_term = CSRArrays.of(subwords.by_term.to_scipy(len(subwords.keys))[isolated])
    is_used = np.bincount(by_term.indices, minlength=len(subwords.keys)) > 0
    pieces = random_rows(subwords.keys[is_used], width)
    rows = multiply(select_columns(by_term, is_used), pieces, workers)
    add_random_rows(rows, keys[isolated], subwords.own[isolated])
    vectors[isolated] = unit_rows(rows)


def add_documents(vectors: Array, evidence: Evidence, workers: Workers) -> None:
    """Add to each term how the documents that hold it differ from the others."""
    weighted = scale(evidence.documents.by_document, columns=evidence.weights)
    pooled = np.empty((weighted.n_rows, vectors.shape[1]), np.float32)

    def pool(rows: slice) -> Array:
        part = multiply(weighted.band(rows), vectors, SERIAL)
        return np.asarray(unit_rows(part, out=pooled[rows]).sum(axis=0))

    total = sum(workers.map(pool, spans(len(pooled), BAND)), np.zeros(pooled.shape[1]))
    mean = (total / max(len(pooled), 1)).astype(np.float32)
    spread = np.sqrt(max(1 - float(mean @ mean), 0.01))  # of unit rows about their mean
    indptr, indices, _ = evidence.documents.by_term
    sizes = np.diff(indptr)
    shares = _DOCUMENTS / spread / np.sqrt(sizes * (sizes + _PRIOR_DOCUMENTS) + 1e-9)
    documents_of = CSRArrays(indptr, indices, np.repeat(shares.astype("f4"), sizes))
    totals = (shares * sizes).astype(np.float32)

    def add(rows: slice) -> None:
        vectors[rows] += multiply(documents_of.band(rows), pooled, SERIAL)
        vectors[rows] -= totals[rows, None] * mean

    workers.run(add, spans(len(vectors), BAND))
