"""Learn a Head from the scores, the unit rows and the sizes of the classes."""

import numpy as np
from scipy import sparse

from .._linalg.dense import unit_rows
from .._model.head import Head
from .._runtime.threads import Workers
from .._runtime.types import Array
from .calibration import fit_slopes, is_testable, prior_logits, sample_rows
from .fit import Layer
from .targets import Target


def learn_head(
    layer: Layer, rows: Array, target: Target, shift: Array, workers: Workers
) -> Head:
    """Weigh the evidence of held-out rows. `rows` are the training texts' unit rows."""
    folds, scores = layer.folds, layer.training_scores
    cosines = np.zeros_like(scores)
    for is_training, is_held_out in zip(*(x.T for x in folds), strict=True):
        centroids = _centroids(rows, target, target.weights * is_training)
        cosines[is_held_out] = rows[is_held_out] @ centroids
    prior, some = prior_logits(target), sample_rows(target, folds)
    evidence = [scores[some], cosines[some], prior, np.ones(1)]
    a, b, c, d = fit_slopes(evidence, [1, 1, 1, 0], target, some).tolist()
    bias = c * prior + d + shift
    offset = -np.log1p(target.n_scores) if target.kind == "multilabel" else 0
    weights = b / layer.scores.dense_scale * _centroids(rows, target, target.weights)
    is_right = _is_right(a * scores + b * cosines + bias, target)
    is_right &= is_testable(target, folds)
    tested = target.weights * folds.is_held_out.any(axis=1)
    accuracy = float(tested[is_right].sum() / (tested.sum() or 1))
    steps = np.ones(target.n_scores, np.float32)
    return Head(weights, steps, a, bias - np.float32(offset), float(offset), accuracy)


def _centroids(rows: Array, target: Target, weights: Array) -> Array:
    members = sparse.csr_array(target.values.T * weights, dtype=np.float32)
    centroids = unit_rows(members @ rows).T
    return np.diff(centroids) if target.kind == "binary" else centroids


def _is_right(logits: Array, target: Target) -> Array:
    if target.kind == "multiclass":
        return np.asarray(target.values[np.arange(len(logits)), logits.argmax(1)] > 0)
    return np.asarray(((logits > 0) == target.scored.toarray()).all(axis=1))
