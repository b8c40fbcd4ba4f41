"""Learn LabelScores: a linear model for each fold and class, on terms weighted by PMI.

Whatever rests on labels is worked out from a fold's training rows alone, so that its
scores for the other rows leak nothing.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._counting.token_store import TokenStore
from .._counting.totals import adjacent_pairs
from .._linalg.csr import CSRArrays, scale, stack
from .._linalg.dense import norms, typical
from .._linalg.linear_models import LinearProblem, fit_linear
from .._linalg.product import STRIP, multiply
from .._runtime.memory import require_memory
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.pieces import Pieces, known_pieces
from .._text.tokenize import Chunk
from .._text.vocabulary import WordCounts
from .label_scores import PAIR_WEIGHT, LabelScores
from .pooling import inverse_frequency
from .string_model import StringModel
from .term_table import TermTable

_MOST_PAIRS, _MOST_PAIR_SCORES = 2**19, 2**23  # which bound the size of the model
_PIECES_A_ROW = (
    300  # beyond this mean the commonest pieces, the least telling, are left out
)
_PRIOR_DOCUMENTS = 2  # by which P(label | term) is smoothed towards P(label)
_BINS = 5  # quantiles that stand in for classes, to weight terms by a number
# Beside the words that are weighted by PMI: the weights of TF-IDF and of the unit rows,
# and the squared weight of the pieces that are weighted by PMI.
_SPELLING, _DENSE, _PIECE = 0.7, 0.4, 0.1
_C, _RIDGE_C = 0.7, 1.0
_PASSES = 6  # of the solver, after which the scores no longer improve
_FEW_ROWS = 10  # a class with so many training rows has its scores halved
# Few rows a class make poor scores, so the other columns must then count for more.
_ROWS_A_CLASS, _DENSE_SCALES = (5, 20, 50, 100), (4, 2, 0.8, 0.3)


class Labels(NamedTuple):
    values: Any  # rows x classes, sparse; or rows x numbers, dense
    kind: str
    documents: Array  # the distinct document of each row
    folds: list[tuple[Array, Array]]  # training rows and held-out rows


class _Design(NamedTuple):
    """A row for each distinct document: words, pairs, pieces, its unit row, and 1."""

    table: CSRArrays
    n_terms: int  # columns of words, pairs and pieces
    by_label: Array  # each one's squared weight in the first block, but for its PMI
    by_spelling: Array  # and in the second


def learn_scores(
    store: TokenStore,
    terms: WordCounts,
    table: TermTable,
    model: StringModel,
    labels: Labels,
    workers: Workers,
) -> tuple[LabelScores, Array]:
    """Give the model, and the output for the training rows. Hold BLAS to one thread."""
    n_scores = 1 if labels.kind == "binary" else labels.values.shape[1]
    blank = _choose_pairs(store, terms, n_scores, workers)
    pieces = known_pieces(model.words, model.pieces)
    design, rows, ratio = _design(store, terms, table, model, blank, pieces, workers)
    weights, held_out = _cross_fit(design, labels, n_scores, workers)
    sizes = [
        len(model.words),
        len(blank.pair_keys),
        len(model.piece_keys),
        rows.shape[1],
    ]
    words, pairs, spelt, dense, bias = map(
        np.array, np.split(weights, np.cumsum(sizes))
    )
    a_class = len(labels.documents) / max(labels.values.shape[1], 2)
    dense_scale = float(np.interp(a_class, _ROWS_A_CLASS, _DENSE_SCALES))
    scores = replace(
        blank,
        word_scores=words + multiply(pieces, spelt, workers),
        pair_scores=pairs,
        piece_scores=spelt,
        dense_scores=dense,
        bias=bias[0],
        dense_scale=dense_scale,
        length_ratio=ratio,
    )
    return scores, scores.join(rows[labels.documents], held_out)


def _choose_pairs(
    store: TokenStore, terms: WordCounts, n_scores: int, workers: Workers
) -> LabelScores:
    """Give a model that has the commonest pairs of terms, and no scores yet."""
    first, second, counts = adjacent_pairs(store, terms, 1, workers)
    most = min(_MOST_PAIRS, _MOST_PAIR_SCORES // n_scores)
    keep = counts > (
        np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0
    )
    keys = first[keep].astype(np.uint64) * np.uint64(len(terms.words) + 1) + second[
        keep
    ].astype(np.uint64)
    idf = inverse_frequency(np.append(terms.document_counts, 0), terms.n_documents)
    pair_squares = PAIR_WEIGHT**2 * inverse_frequency(counts[keep], terms.n_documents)
    none = np.zeros(0, np.float32)
    return LabelScores(
        idf.astype(np.float32),
        keys,
        pair_squares.astype(np.float32),
        none,
        none,
        none,
        none,
        none,
        1,
        1,
    )


def _design(
    store: TokenStore,
    terms: WordCounts,
    table: TermTable,
    model: StringModel,
    blank: LabelScores,
    pieces: CSRArrays,
    workers: Workers,
) -> tuple[_Design, Array, float]:
    """Give the design, the documents' unit rows, and their typical `length_ratio`."""
    n_words, n_pairs, n_pieces = (
        len(model.words),
        len(blank.pair_keys),
        len(model.piece_keys),
    )
    holders = Pieces(model.piece_keys, pieces).totals(terms.document_counts)
    order = np.argsort(holders, kind="stable")
    is_used = np.empty(n_pieces, np.float32)
    is_used[order] = np.cumsum(holders[order]) <= _PIECES_A_ROW * terms.n_documents

    def describe(chunk: Chunk) -> tuple[CSRArrays, Array, Array]:
        serial = Workers(1)
        bags = table.read(chunk, serial)
        words, pairs = blank.count(bags, serial)
        n_known, n_local = len(bags.numbers), len(bags.pooling.vectors)
        spelt = scale(
            known_pieces(table.spell(bags), model.pieces), columns=is_used
        ).to_scipy(n_pieces)
        spelt.eliminate_zeros()
        own = CSRArrays(
            np.minimum(np.arange(n_local + 1), n_known),
            bags.numbers,
            np.ones(n_known, np.float32),
        )
        counts = words.to_scipy(n_local)
        rows = bags.pooling.pool(bags.counts, serial)
        dense = sparse.csr_array(
            np.column_stack([rows, np.ones(len(rows), np.float32)])
        )
        blocks = [
            counts @ own.to_scipy(n_words),
            pairs.to_scipy(n_pairs),
            counts @ spelt,
            dense,
        ]
        ratios = norms(
            multiply(words.band(slice(0, 500)), bags.pooling.vectors, serial)
        )
        return CSRArrays.of(sparse.hstack(blocks, format="csr")), rows, ratios

    parts, rows, ratios = map(
        list, zip(*workers.map(describe, store.chunks(), "Describing"), strict=True)
    )
    idf, piece_idf = (
        blank.word_squares[:-1],
        inverse_frequency(holders, terms.n_documents),
    )
    by_label = np.concatenate([idf, blank.pair_squares, _PIECE * piece_idf])
    by_spelling = np.concatenate([idf**2, np.zeros(n_pairs), piece_idf**2])
    design = _Design(stack(parts, workers), len(by_label), by_label, by_spelling)
    return design, np.concatenate(rows), typical(np.concatenate(ratios))


def _cross_fit(
    design: _Design, labels: Labels, n_scores: int, workers: Workers
) -> tuple[Array, Array]:
    """Give the mean of the folds' coefficients, and the held-out scores of each row."""
    n_rows, n_folds = len(labels.documents), len(labels.folds)
    is_training, is_held = np.zeros((2, n_rows, n_folds), bool)
    for fold, (train, test) in enumerate(labels.folds):
        is_training[train, fold] = is_held[test, fold] = True
    scales, squares = _weigh_features(design, labels, workers)
    require_memory(
        8 * n_scores * (len(scales) + 2 * n_rows),
        f"Scores for {n_scores:,} classes",
        "If y holds amounts, set target_type='continuous'. Otherwise set max_features.",
    )
    values = labels.values.tocsc() if sparse.issparse(labels.values) else labels.values
    hinge = labels.kind != "continuous"

    def fit(lanes: slice) -> tuple[Array, Array, Array]:
        # Lane i is the model of score i // n_folds in fold i % n_folds.
        n_lanes = lanes.stop - lanes.start
        columns, folds = np.divmod(
            np.resize(np.arange(lanes.start, lanes.stop), STRIP), n_folds
        )
        training = is_training[:, folds]
        targets, gains = _targets(
            values[:, columns + (labels.kind == "binary")], training
        )
        problem = LinearProblem(
            targets,
            training,
            scales.take(folds, axis=1),
            squares[:, folds][labels.documents],
            _C if hinge else _RIDGE_C,
            hinge,
        )
        weights = fit_linear(design.table, labels.documents, problem, _PASSES)
        scores = multiply(design.table, weights, Workers(1))[labels.documents]
        # Centred, a score of 0 says nothing, which suits a row that no fold holds out.
        means = (scores * training).sum(axis=0, dtype=float) / training.sum(axis=0)
        weights[-1] -= means
        used, places = np.unique(columns[:n_lanes], return_inverse=True)
        mixer = np.zeros((STRIP, len(used)), np.float32)
        mixer[np.arange(n_lanes), places] = gains[:n_lanes]
        return (
            used,
            weights @ mixer / n_folds,
            ((scores - means) * is_held[:, folds]) @ mixer,
        )

    weights = np.zeros((len(scales), n_scores), np.float32)
    held_out = np.zeros((n_rows, n_scores))
    for used, some_weights, scores in workers.map(
        fit, spans(n_scores * n_folds, STRIP), "Scoring"
    ):
        weights[:, used[0] : used[-1] + 1] += some_weights
        held_out[:, used[0] : used[-1] + 1] += scores
    return weights, held_out / np.maximum(is_held.sum(axis=1, keepdims=True), 1)


def _targets(values: Any, training: Array) -> tuple[Array, Array]:
    """Give each lane's targets, and the factor on its scores."""
    n_rows = training.sum(axis=0)
    if sparse.issparse(values):
        is_positive = values.toarray() > 0
        n_positive = (is_positive & training).sum(axis=0)
        fewest = np.minimum(n_positive, n_rows - n_positive)
        return 2 * is_positive.astype(np.float32) - 1, fewest / (fewest + _FEW_ROWS)
    centred = (values - (values * training).sum(axis=0) / n_rows) * training
    spread = np.sqrt((centred**2).sum(axis=0) / n_rows)
    return centred / np.where(spread > 0, spread, 1), n_rows / (n_rows + _FEW_ROWS)


def _weigh_features(
    design: _Design, labels: Labels, workers: Workers
) -> tuple[Array, Array]:
    """Give each fold's squared weights of features, and squared lengths of rows."""
    table, n_terms, n_folds = design.table, design.n_terms, len(labels.folds)
    width = int(table.indices.max()) + 1  # every row ends in the constant
    holds = table._replace(data=np.ones_like(table.data)).to_scipy(width)

    def information(fold: tuple[Array, Array]) -> Array:
        members = _memberships(labels.values[fold[0]]).tocoo()
        by_class = sparse.csr_array(
            (
                members.data.astype(np.float32),
                (members.col, labels.documents[fold[0]][members.row]),
            ),
            (members.shape[1], table.n_rows),
        )
        by_class.indices, by_class.indptr = (
            by_class.indices.astype(holds.indices.dtype),
            by_class.indptr.astype(holds.indices.dtype),
        )
        return expected_pmi(by_class @ holds, by_class.sum(axis=1))[:n_terms]

    # A column for each fold's first block, then the second block and the dense one.
    blocks = np.zeros((width, n_folds + 2), np.float32)
    for fold, pmi in enumerate(
        workers.map(information, labels.folds, "Weighting by label")
    ):
        blocks[:n_terms, fold] = design.by_label * pmi
    blocks[:n_terms, -2] = design.by_spelling
    blocks[n_terms:, -1], blocks[-1, -1] = _DENSE**2, 1
    squares = multiply(
        table._replace(data=np.square(table.data, out=holds.data)), blocks, workers
    )
    mixer = np.vstack(
        [
            np.diag([1 / typical(x) for x in squares.T[:-2]]),
            np.full(n_folds, _SPELLING**2 / typical(squares[:, -2])),
            np.ones(n_folds),
        ]
    ).astype(np.float32)
    return blocks @ mixer, squares @ mixer


def expected_pmi(counts: sparse.csr_array, sizes: Array) -> Array:
    """Give each term's sum of P(class | term) * PMI(term, class) over the classes.

    `counts` has the documents of each class that hold each term.
    """
    priors = np.repeat(sizes / sizes.sum(), np.diff(counts.indptr))
    totals = (
        np.bincount(counts.indices, counts.data, counts.shape[1]) + _PRIOR_DOCUMENTS
    )
    # For a class that lacks the term, P(class | term) / P(class) is `floor`.
    floor = _PRIOR_DOCUMENTS / totals
    lacking = floor * np.log(floor)
    ratio = (counts.data / priors + _PRIOR_DOCUMENTS) / totals[counts.indices]
    extra = priors * (ratio * np.log(ratio) - lacking[counts.indices])
    return np.asarray(
        np.maximum(lacking + np.bincount(counts.indices, extra, len(totals)), 0)
    )


def _memberships(values: Any) -> sparse.csr_array:
    """Share each row out among classes: its labels, or the quantiles of its numbers."""
    if not sparse.issparse(values):
        edges = np.quantile(values, np.arange(1, _BINS) / _BINS, axis=0)
        bins = (values > edges[:, None]).sum(axis=0) + _BINS * np.arange(
            values.shape[1]
        )
        indptr = np.arange(len(bins) + 1) * bins.shape[1]
        values = sparse.csr_array((np.ones(bins.size), bins.ravel(), indptr))
    n_labels = values.sum(axis=1)
    unlabelled = sparse.csr_array((n_labels == 0).astype(float)[:, None])
    shares = sparse.diags_array(1 / np.maximum(n_labels, 1)) @ values
    return sparse.hstack([shares, unlabelled], format="csr")
