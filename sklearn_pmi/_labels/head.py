"""Learn a Head from held-out rows.

A class's logit is a sum of its score, the cosine with its centroid and its log prior,
under slopes that all the classes share. So few slopes need few rows, however many the
classes. A penalised linear model of all the columns then corrects that sum.
"""

import math
from typing import Any

import numpy as np
from scipy import optimize, sparse

from .._linalg.dense import inner, product, unit_rows
from .._model.head import Head
from .._runtime.threads import Workers
from .._runtime.types import Array
from .calibration import (
    fit_slopes,
    held_out_accuracy,
    is_testable,
    log_loss,
    prior_logits,
    probabilities,
    sample_rows,
)
from .fit import Layer
from .folds import Folds
from .targets import Target

_STEPS = 8  # of L-BFGS, for the correction
_MOST_CORRECTED = 256  # scores, past which the correction costs much and adds nothing
_EASY = 0.1  # the error of a probability, below which only some rows are used


def learn_head(layer: Layer, rows: Array, shift: Array, workers: Workers) -> Head:
    """Learn from held-out scores and unit rows. Hold BLAS to one thread.

    `shift` is added to the logits that were learned.
    """
    scores, target, folds = layer.training_scores, layer.target, layer.folds
    cosines = _held_out_cosines(rows, target, folds, workers)
    prior, some = prior_logits(target), sample_rows(target, folds)
    slopes = fit_slopes([scores[some], cosines[some]], prior, target, some)
    on_score, on_cosine, on_prior, constant = slopes.tolist()
    # The words of a class's only row have no scores, so its cosine stands in for them.
    is_lone = (is_testable(target, folds) @ target.values == 0) & bool(len(some))
    weights = _centroids(rows, target, target.weights, on_cosine + on_score * is_lone)
    bias = on_prior * prior + constant
    logits = on_score * scores + on_cosine * cosines + bias
    accuracy = held_out_accuracy(logits + shift, target, folds) if len(some) else None
    if target.n_scores <= _MOST_CORRECTED:
        more, more_bias = _correction(layer, rows, logits, workers)
        more[: len(weights)] += weights
        weights, bias = more, bias + more_bias
    # What was fitted to few rows is surer of new ones than it should be.
    caution = 1 - len(slopes) / (len(slopes) + int(np.count_nonzero(target.weights)))
    # Of several labels, unknown text gets each with a chance of 1 in n_scores + 2.
    offset = -math.log1p(target.n_scores) if target.kind == "multilabel" else 0.0
    bias = caution * bias + shift - offset
    steps = np.full(target.n_scores, caution, np.float32)
    return Head(weights, steps, caution * on_score, bias, offset, accuracy)


def _centroids(rows: Array, target: Target, weights: Array, lengths: Any = 1) -> Array:
    """Give a column for each class; of two, the second less the first."""
    members = sparse.csr_array(target.values.T * weights, dtype=np.float32)
    members.eliminate_zeros()
    centroids = np.ascontiguousarray(unit_rows(members @ rows).T * lengths, np.float32)
    return np.diff(centroids) if target.kind == "binary" else centroids


def _held_out_cosines(
    rows: Array, target: Target, folds: Folds, workers: Workers
) -> Array:
    """Give each row's cosines with the centroids of a fold that held it out."""
    cosines = np.zeros((len(rows), target.n_scores), np.float32)
    for fold, held_out in enumerate(folds.is_held_out.T):
        weights = target.weights * folds.is_training[:, fold]
        centroids = _centroids(rows, target, weights)
        cosines[held_out] = product(rows[held_out], centroids, workers)
    return cosines


def _correction(
    layer: Layer, rows: Array, logits: Array, workers: Workers
) -> tuple[Array, Array]:
    """Give the weights and the bias of a logistic regression that adds to `logits`."""
    scores, target = layer.training_scores, layer.target
    truth = target.scored.astype(np.float32).toarray()
    chosen, weights = _hard_rows(logits, truth, target, layer.folds)
    truth, logits = truth[chosen], logits[chosen]
    columns = np.hstack([rows[chosen], scores[chosen], np.ones((len(chosen), 1), "f4")])
    mean = np.pad(rows.mean(axis=0), (0, target.n_scores + 1))
    columns -= mean  # so that the steps are not spent on what all rows share

    def evaluate(flat: Array) -> tuple[float, Array]:
        added = product(columns, flat.astype("f4").reshape(len(mean), -1), workers)
        loss, errors = log_loss(logits + added, truth, weights, target.kind)
        gradient = inner(columns, errors, workers)
        return loss + flat @ flat / 2, gradient.ravel() + flat

    start, options = np.zeros(len(mean) * target.n_scores), {"maxiter": _STEPS}
    best = optimize.minimize(
        evaluate, start, jac=True, method="L-BFGS-B", options=options
    ).x.reshape(len(mean), -1)
    return best[:-1].astype(np.float32), (best[-1] - mean @ best).astype(np.float32)


def _hard_rows(
    logits: Array, truth: Array, target: Target, folds: Folds
) -> tuple[Array, Array]:
    """Give the rows with large errors and a sample of the rest, weighted to make up."""
    errors = np.abs(probabilities(logits, target.kind) - truth).max(axis=1)
    chances = np.minimum(errors / _EASY, 1) * is_testable(target, folds)
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    return chosen, (target.weights[chosen] / chances[chosen]).astype(np.float32)
