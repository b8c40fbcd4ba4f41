"""Put terms and pieces on the joint axes, as the rows of a table."""

import numpy as np

from .._linalg.csr import CSRArrays, row_sums, scale
from .._linalg.dense import inner, median_nonzero, product
from .._linalg.product import multiply
from .._linalg.sketch import add_random_rows, random_rows
from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array
from .documents import BAND
from .evidence import Evidence
from .subwords import Subwords

# An unseen word has lost some of its pieces, or never had them, so the rest count more.
_UNSEEN = 1.5
_RARE = 0.5  # how much more a term of one document leans on its pieces


def place(
    evidence: Evidence, columns: Array, meaning: Array, rows: Array, workers: Workers
) -> None:
    """Write the rows of the terms and then of the pieces, on the axes B' columns."""
    _place_pieces(evidence, columns, meaning, rows[len(columns) :], workers)
    _place_terms(evidence, columns, meaning, rows, workers)


def predictors(subwords: Subwords, factors: Array, counts: Array) -> CSRArrays:
    """Give each piece its share of the mean over its terms, each times its factor.

    Frequent terms weigh more. The mean is shrunk towards zero, as if the piece had one
    more term, of average weight and no meaning.
    """
    indptr, terms, _ = subwords.by_piece
    weights = np.sqrt(counts) * len(counts) / max(np.sqrt(counts).sum(), 1)
    terms_of = CSRArrays(indptr, terms, weights.astype(np.float32)[terms])
    share = 1 / median_nonzero(np.diff(subwords.by_term.indptr))
    return scale(terms_of, share / (row_sums(terms_of, terms_of.data) + 1), factors)


def _place_pieces(
    evidence: Evidence, columns: Array, meaning: Array, pieces: Array, workers: Workers
) -> None:
    """Write each piece's place on the axes, and the meaning that it predicts."""
    terms, _, weights, subwords, _ = evidence
    predicted = predictors(subwords, evidence.rare_weight / weights, terms.counts)
    weighted = scale(subwords.by_piece, _UNSEEN * subwords.idf[:-1])

    def fill(band: slice) -> None:
        own = multiply(weighted.band(band), columns, SERIAL)
        np.add(own, multiply(predicted.band(band), meaning, SERIAL), out=pieces[band])

    workers.run(fill, spans(len(pieces), BAND))


def _place_terms(
    evidence: Evidence, columns: Array, meaning: Array, rows: Array, workers: Workers
) -> None:
    """Write each term's meaning, own feature and pieces, whose rows follow in `rows`.

    The fewer documents hold a term, the more it is like a word that was never seen.
    """
    subwords, document_counts = evidence.subwords, evidence.terms.document_counts
    terms, pieces = rows[: len(columns)], np.ascontiguousarray(rows[len(columns) :])
    shares = _RARE / np.maximum(document_counts, 1) + subwords.emphasis / _UNSEEN
    indptr, indices, _ = subwords.by_term
    holds = CSRArrays(indptr, indices, np.repeat(shares.astype("f4"), np.diff(indptr)))
    own = subwords.own[:, None] ** 2

    def fill(band: slice) -> None:
        found = multiply(holds.band(band), pieces, SERIAL)
        found += own[band] * columns[band]
        np.add(found, meaning[band], out=terms[band])

    workers.run(fill, spans(len(terms), BAND))


def sketch_the_rest(
    evidence: Evidence, columns: Array, on_axes: Array, width: int, workers: Workers
) -> Array:
    """Project at random what the axes leave out of the terms' subwords.

    The axes keep their part of an inner product exactly, so only the rest has the error
    of a random projection.
    """
    subwords, keys = evidence.subwords, evidence.keys
    pieces = random_rows(subwords.keys, width)
    terms = multiply(subwords.by_term, pieces, workers)
    add_random_rows(terms, keys, subwords.own)
    sketch = np.concatenate([terms, pieces * (_UNSEEN * subwords.idf[:-1, None])])
    sketch -= product(on_axes, inner(columns, terms, workers), workers)
    return sketch
