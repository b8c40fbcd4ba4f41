"""Learn LabelScores: a linear model for each fold and class, on terms weighted by PMI.

Whatever rests on labels is worked out from a fold's training rows alone, so that its
scores for the other rows leak nothing.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._counting.token_store import TokenStore
from .._linalg.linear_models import LinearProblem, fit_linear
from .._linalg.product import STRIP, multiply
from .._runtime.memory import require_memory
from .._runtime.threads import Workers, spans
from .._runtime.types import Array, fields_of
from .._text.pieces import known_pieces
from .._text.vocabulary import WordCounts
from .label_design import Design, choose_pairs, make_design
from .label_pmi import Labels, weigh_features
from .label_scores import LabelScores
from .string_model import StringModel
from .term_table import TermTable

_C, _RIDGE_C = 0.7, 1.0
_PASSES = 6  # of the solver, after which the scores no longer improve
_FEW_ROWS = 10  # a class with so many training rows has its scores halved
# Few rows a class make poor scores, so the other columns must then count for more.
_ROWS_A_CLASS, _DENSE_SCALES = (5, 20, 50, 100), (4, 2, 0.8, 0.3)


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
    counter = choose_pairs(store, terms, n_scores, workers)
    design = make_design(store, terms, table, model, counter, workers)
    weights, held_out = _cross_fit(design, labels, n_scores, workers)
    ends = np.cumsum([len(model.words), len(counter.pair_keys), len(model.piece_keys)])
    words, pairs, pieces, dense = map(np.array, np.split(weights[:-1], ends))
    words += multiply(known_pieces(model.words, model.pieces), pieces, workers)
    a_class = len(labels.documents) / max(labels.values.shape[1], 2)
    scores = LabelScores(
        **fields_of(counter),
        word_scores=words,
        pair_scores=pairs,
        piece_scores=pieces,
        dense_scores=dense,
        bias=weights[-1].copy(),
        dense_scale=float(np.interp(a_class, _ROWS_A_CLASS, _DENSE_SCALES)),
        length_ratio=design.length_ratio,
    )
    return scores, scores.join(design.unit_rows[labels.documents], held_out)


def _cross_fit(
    design: Design, labels: Labels, n_scores: int, workers: Workers
) -> tuple[Array, Array]:
    """Give the mean of the folds' coefficients, and the held-out scores of each row."""
    n_rows, n_folds = len(labels.documents), len(labels.folds)
    is_training, is_held = np.zeros((2, n_rows, n_folds), bool)
    for fold, (train, test) in enumerate(labels.folds):
        is_training[train, fold] = is_held[test, fold] = True
    scales, squares = weigh_features(design, labels, workers)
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
