"""Learn a StringModel: meaning and spelling on one set of axes."""

import math
import string
from functools import partial
from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, row_sums, scale, squared_lengths
from .._linalg.dense import norms, product, typical
from .._linalg.product import STRIP, multiply, strip
from .._linalg.ridge import Ridge
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.pieces import Pieces, find_pieces
from .._text.vocabulary import WordCounts
from .joint_axes import TermFeatures, joint_axes
from .pooling import inverse_frequency, sublinear, term_weights
from .spelling import trust_of
from .string_model import StringModel

# What helps depends on how long documents are. Each of these has its value for a mean
# length of 4 tokens (a name), 12 (a sentence) and 40 (a paragraph), or more.
_LENGTHS = (4, 12, 40)
_SPELLING = (2.0, 1.3, 1.3)  # the weight of TF-IDF, beside the pooled vectors
_WHOLE_WORD = (1.0, 1.0, 2.0)  # the weight of a word in TF-IDF, beside a piece
_IDF_POWER = (1.0, 1.0, 1.5)  # in TF-IDF: a long text has many words that say little
_VECTOR_IDF_POWER = (1.0, 1.0, 1.2)  # the same in the pooled vectors
_CENTRING = (0.0, 0.8, 0.8)  # the share that is removed of what all documents hold
_UNSEEN = (0.4, 0.55, 0.5)  # an unseen word's predicted length, beside a rare word's

# With outside vectors, the weights of ours and of those follow the corpus's tokens.
_SIZES = (0, 12_000, 200_000, 600_000)
_OWN = (0.6, 0.6, 0.6, 1.0)
_OUTSIDE = (1.4, 0.6, 0.6, 0.3)

_PUNCTUATION = 0.5  # the weight of an ASCII mark, beside a word
_EXACT = 1.6  # the sketch's weight at exact_weight=1, beside TF-IDF
_SIGNATURE = 0.05  # of a typical row: enough to tell any two words apart
_MOST_PIECES = 2**15  # the commonest, which bounds the size of the model
_RIDGE, _RIDGE_STEPS = 0.5, 4  # of the regression of rows on pieces


class Evidence(NamedTuple):
    """What a StringModel is learned from."""

    terms: WordCounts
    documents: CSRArrays  # a sample, as document-term counts
    vectors: Array  # the focused vector of each term; it is overwritten
    outside: Array | None  # the outside vector of each term; zero where it has none


def learn_strings(
    evidence: Evidence, k: int, exact_weight: float, workers: Workers
) -> StringModel:
    """Give a model of k components. Hold BLAS to one thread."""
    terms, documents = evidence.terms, sublinear(evidence.documents)
    setting = partial(np.interp, terms.counts.sum() / terms.n_documents, _LENGTHS)
    words, weights = list(terms.words), term_weights(terms)
    repeats = weights["focused"] / weights["idf"]
    quiet = np.where([w in string.punctuation for w in words], _PUNCTUATION, 1)
    idf = quiet * weights["idf"] ** setting(_IDF_POWER)
    weight = quiet * repeats * weights["idf"] ** setting(_VECTOR_IDF_POWER)
    rare_weight = typical(weight[len(words) // 2 :])
    pieces, piece_idf = _choose_pieces(terms)
    piece_idf **= setting(_IDF_POWER)

    # Each block is scaled so that its typical document has the block's weight.
    spelling = scale(pieces.by_word, np.sqrt(repeats), piece_idf[:-1])
    own = idf * setting(_WHOLE_WORD)
    squares = squared_lengths(documents, row_sums(spelling, spelling.data**2) + own**2)
    per_piece = float(setting(_SPELLING)) / math.sqrt(typical(squares))
    spelling.data[:] *= per_piece
    squares *= per_piece**2
    dense = evidence.vectors
    by_size = partial(np.interp, terms.counts.sum(), _SIZES)
    length = 1.0 if evidence.outside is None else float(by_size(_OWN))
    _scale_block(dense, weight, length, documents, squares, workers)
    n_own, mean, outside_axes = dense.shape[1], None, None
    if evidence.outside is not None:
        mean, outside = _centre(evidence.outside, terms.document_counts * weight)
        length = float(by_size(_OUTSIDE))
        per_outside = _scale_block(outside, weight, length, documents, squares, workers)
        dense = np.hstack([dense, outside])

    axes = joint_axes(
        scale(documents, 1 / np.sqrt(squares + 1e-12)),
        TermFeatures(dense, spelling, len(pieces.keys), own * per_piece),
        k - k // 2 if exact_weight else k,  # the other half is left to the sketch
        float(setting(_CENTRING)),
        hash_words(words),
        workers,
    )
    rows = product(dense[:, :n_own], axes.dense[:n_own], workers)
    piece_rows = _predictors(
        pieces, rows, setting(_UNSEEN) * rare_weight / weight, terms.counts, workers
    )
    rows += axes.own
    rows += multiply(spelling, axes.pieces, workers)
    axes.pieces[:] *= (piece_idf[:-1, None] * per_piece).astype(np.float32)
    piece_rows += axes.pieces
    if mean is not None:
        rows += product(dense[:, n_own:], axes.dense[n_own:], workers)
        outside_axes = _pad(axes.dense[n_own:] * (per_outside * rare_weight), k)

    model = StringModel(
        words,
        terms.counts,
        _pad(rows, k),
        [],
        pieces.keys,
        _pad(piece_rows, k),
        piece_idf.astype(np.float32),
        signature=_SIGNATURE * typical(norms(rows)),
        exact=exact_weight * _EXACT * per_piece,
        outside_mean=mean,
        outside_axes=outside_axes,
    )

    def add_sketch(part: slice) -> None:
        model.rows[part] += model.sketch(words[part], idf[part], Workers(1))

    workers.run(add_sketch, spans(len(words), 1024))
    return model


def _choose_pieces(terms: WordCounts) -> tuple[Pieces, Array]:
    """Give the pieces that are in most documents, and their idf, then that of none."""
    pieces = find_pieces(terms.words, syllables=True)
    holders = pieces.totals(terms.document_counts)  # a few documents count twice
    keep = np.zeros(len(holders), bool)
    keep[np.argsort(-holders, kind="stable")[:_MOST_PIECES]] = True
    return pieces.select(keep), inverse_frequency(
        np.append(holders[keep], 0), terms.n_documents
    )


def _scale_block(
    block: Array,
    weight: Array,
    length: float,
    documents: CSRArrays,
    squares: Array,
    workers: Workers,
) -> float:
    """Weight a block's rows in place, so that a typical document has this length.

    The documents' squared lengths in the block are added to `squares`. Returns the
    factor that all rows share.
    """
    sizes = norms(multiply(scale(documents, columns=weight), block, workers))
    factor = length / typical(sizes)
    block *= (factor * weight).astype(np.float32)[:, None]
    squares += (factor * sizes) ** 2
    return factor


def _centre(vectors: Array, shares: Array) -> tuple[Array, Array]:
    """Give the mean that documents share, and the vectors less it. Zeros stay zero.

    Even unrelated vectors have a mean, which is long if they are few. Only the products
    of different words tell of something shared, so the mean is shrunk to their level.
    """
    shares = shares * vectors.any(axis=1)
    shares = shares / (shares.sum() or 1)
    mean, alone = shares @ vectors, shares**2
    shared = mean @ mean - alone @ norms(vectors) ** 2
    most = (1 - alone.sum()) * (mean @ mean)  # if all the vectors were the same
    mean = (mean * (shared / most if min(shared, most) > 0 else 0)).astype(np.float32)
    return mean, (vectors - mean) * (shares > 0)[:, None]


def _predictors(
    pieces: Pieces, rows: Array, factors: Array, counts: Array, workers: Workers
) -> Array:
    """Give rows for the pieces, whose sum predicts a word's row times its factor."""
    factors = factors.astype(np.float32)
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

    ridge.suit(workers).run(fit, spans(rows.shape[1], STRIP), "Unseen words")
    # Regression shrinks its predictions, so bring them back to a word's length.
    predicted = norms(multiply(pieces.by_word, out, workers))
    out *= typical(norms(rows) * factors) / typical(predicted)
    return out


def _pad(rows: Array, width: int) -> Array:
    padding = width - rows.shape[1]
    return np.pad(rows, [(0, 0), (0, padding)]) if padding else rows
