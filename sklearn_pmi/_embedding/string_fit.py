"""Learn a StringModel: meaning and spelling on one set of axes."""

import math
from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, row_sums, scale, squared_lengths
from .._linalg.dense import norms, product, typical
from .._linalg.product import STRIP, multiply, strip
from .._linalg.ridge import Ridge
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.pieces import Pieces, find_pieces
from .._text.vocabulary import WordCounts
from .joint_axes import TermFeatures, joint_axes
from .pooling import inverse_frequency, sublinear, term_weights
from .spelling import trust_of
from .string_model import StringModel, centre

_SPELLING = 1.2  # the weight of the pieces' TF-IDF, beside the pooled vectors
_OUTSIDE = 1.0  # the weight of the pooled outside vectors
_CENTRING = 0.8  # the share of their mean that outside vectors lose
_FIRST_AXIS = 0.3  # what is kept of the axis that all documents share
_EXACT = 1.2  # the sketch's weight at exact_weight=1, beside the pieces' TF-IDF
_SIGNATURE = 0.05  # of a typical row: enough to tell any two words apart
_MOST_PIECES = 2**15  # the commonest, which bounds the size of the model
_RIDGE, _RIDGE_STEPS = 0.5, 5
_UNSEEN = 0.7  # the length of an unseen word's predicted row, beside a rare word's
_REPEATS = 0.5
_IDF = 1.5
_WP = 1.2
_OW = 1.0


class Evidence(NamedTuple):
    """What a StringModel is learned from."""

    terms: WordCounts
    documents: CSRArrays  # a sample, as document-term counts
    vectors: Array  # the focused vector of each term
    outside: Array | None  # the outside vector of each term; zero where it has none


def learn_strings(
    evidence: Evidence, k: int, exact_weight: float, workers: Workers
) -> StringModel:
    """Give a model of k components. Hold BLAS to one thread."""
    terms = evidence.terms
    words, weights = list(terms.words), term_weights(terms)
    repeats = weights["focused"] / weights["idf"]
    idf, weight = weights["idf"] ** _IDF, weights["idf"] ** _WP * repeats
    pieces, piece_idf = _choose_pieces(terms)
    documents = sublinear(evidence.documents)

    # Each block is scaled so that its typical document has the block's weight.
    spelling = scale(pieces.by_word, repeats**_REPEATS, piece_idf)
    squares = squared_lengths(documents, row_sums(spelling, spelling.data**2) + idf**2)
    per_piece = _SPELLING / math.sqrt(typical(squares))
    squares *= per_piece**2
    dense = evidence.vectors * weight[:, None]
    _scale_block(dense, 1, documents, squares, workers)
    mean = None
    if evidence.outside is not None:
        mean, outside = _centre_outside(evidence.outside)
        outside *= weight[:, None] ** _OW
        per_outside = _scale_block(outside, _OUTSIDE, documents, squares, workers)
        dense = np.hstack([dense, outside])
    spelling = spelling._replace(data=spelling.data * np.float32(per_piece))
    features = TermFeatures(dense, spelling, len(pieces.keys), idf * per_piece)

    # With an exact weight, the last half of the components are left to the sketch.
    n_learned = k - k // 2 if exact_weight else k
    documents = scale(documents, 1 / np.sqrt(squares + 1e-12))
    axes = joint_axes(documents, features, n_learned, workers)
    for part in axes if axes.dense.shape[1] > 1 else []:
        part[:, 0] *= _FIRST_AXIS

    n_own = evidence.vectors.shape[1]
    rows = product(dense[:, :n_own], axes.dense[:n_own], workers)
    rare_weight = typical(weight[len(words) // 2 :])
    piece_rows = _predictors(pieces, rows, rare_weight / weight, terms.counts, workers)
    piece_rows += axes.pieces * (piece_idf * per_piece).astype(np.float32)[:, None]
    rows += axes.own
    rows += multiply(spelling, axes.pieces, workers)
    outside_axes = None
    if mean is not None:
        rows += product(dense[:, n_own:], axes.dense[n_own:], workers)
        outside_axes = _pad(axes.dense[n_own:] * (per_outside * rare_weight**_OW), k)

    unknown_idf = inverse_frequency(np.zeros(1), terms.n_documents) ** _IDF
    model = StringModel(
        words,
        terms.counts,
        _pad(rows, k),
        [],
        pieces.keys,
        _pad(piece_rows, k),
        np.append(piece_idf, unknown_idf).astype(np.float32),
        signature=_SIGNATURE * typical(norms(rows)),
        exact=float(exact_weight * _EXACT * per_piece),
        outside_mean=mean,
        outside_axes=outside_axes,
    )

    def add_sketch(part: slice) -> None:
        model.rows[part] += model.sketch(words[part], idf[part], Workers(1))

    workers.run(add_sketch, spans(len(words), 2048))
    return model


def _choose_pieces(terms: WordCounts) -> tuple[Pieces, Array]:
    """Give the pieces that are in most documents, and their idf."""
    pieces = find_pieces(terms.words, syllables=True)
    holders = pieces.totals(terms.document_counts)  # a few documents count twice
    keep = np.zeros(len(holders), bool)
    keep[np.argsort(-holders, kind="stable")[:_MOST_PIECES]] = True
    return pieces.select(keep), inverse_frequency(
        holders[keep], terms.n_documents
    ) ** _IDF


def _scale_block(
    block: Array, weight: float, documents: CSRArrays, squares: Array, workers: Workers
) -> float:
    """Scale a block in place, add to the documents' `squares`, and give the factor."""
    sizes = norms(multiply(documents, block, workers))
    factor = weight / typical(sizes)
    block *= factor
    squares += (factor * sizes) ** 2
    return factor


def _centre_outside(vectors: Array) -> tuple[Array, Array]:
    found = vectors.any(axis=1, keepdims=True)
    mean = _CENTRING * centre(vectors, 0).sum(axis=0) / max(int(found.sum()), 1)
    return mean, centre(vectors, mean) * found


def _predictors(
    pieces: Pieces, rows: Array, factors: Array, counts: Array, workers: Workers
) -> Array:
    """Give rows for the pieces, whose sum predicts a word's row times its factor."""
    sizes = np.maximum(np.diff(pieces.by_word.indptr), 1)
    features = scale(pieces.by_word, sizes**-0.5)
    ridge = Ridge(features, len(pieces.keys), trust_of(counts), _RIDGE)
    out = np.empty((len(pieces.keys), rows.shape[1]), np.float32)

    def fit(columns: slice) -> None:
        targets = strip(rows[:, columns])
        targets *= factors[:, None]
        out[:, columns] = ridge.fit(targets, _RIDGE_STEPS)[
            :, : columns.stop - columns.start
        ]

    workers.run(fit, spans(rows.shape[1], STRIP), "Unseen words")
    # Regression shrinks its predictions, so bring them back to a word's length.
    predicted = norms(multiply(pieces.by_word, out, workers))
    out *= _UNSEEN * typical(norms(rows) * factors) / typical(predicted)
    return out


def _pad(rows: Array, width: int) -> Array:
    padding = width - rows.shape[1]
    return np.pad(rows, [(0, 0), (0, padding)]) if padding else rows
