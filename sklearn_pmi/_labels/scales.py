"""Scale the first columns and the scores, to suit a linear model's default penalty."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._runtime.types import Array
from .calibration import fit_slopes, held_out_accuracy, prior_logits, sample_rows
from .fit import Layer

_FEW_ROWS = 10  # a class with so many training rows has its scores halved
_CROWDED = 5  # classes for each row of a class, from which the scores are lengthened
_EVEN_ROWS = 40  # rows a class, at which the first columns keep their length of 1
_LEAST_SCALE, _MOST_SCALE = 0.3, 4
_TIMID_SCALE, _PERFECT_SCALE = 1.4, 6  # the most that chance, and no errors, can earn


def rescale(layer: Layer, earlier: dict[str, Any]) -> Layer:
    """Scale a layer's arrays in place.

    `earlier` is what the term vectors of `align_to` say of their model, whose scales
    are kept. Releases before 0.4 did not lengthen the scores.
    """
    scores, training_scores = layer.scores, layer.training_scores
    of_table, of_rows = _shrinkage(layer)
    training_scores *= of_rows
    if "dense_scale" in earlier:
        dense_scale, score_scale = earlier["dense_scale"], earlier.get("score_scale", 1)
    else:
        dense_scale, score_scale = _dense_scale(layer), _score_scale(layer)
    training_scores *= score_scale
    assert isinstance(scores.rows, np.ndarray)
    for array in (scores.rows, scores.bias):
        array *= score_scale * of_table
    scores = replace(scores, dense_scale=dense_scale, score_scale=score_scale)
    return layer._replace(scores=scores)


def _shrinkage(layer: Layer) -> tuple[Array, Array]:
    """Give a factor for each score, which is smaller where few rows taught it.

    The table takes the folds' mean, and each held-out row that of its own fold.
    """
    target, (is_training, is_held_out) = layer.target, layer.folds
    weights = is_training.T * target.weights
    sizes = weights.sum(axis=1, keepdims=True)
    if target.kind != "continuous":
        positive = weights @ target.scored
        sizes = np.minimum(positive, sizes - positive)
    factors = (sizes / (sizes + _FEW_ROWS)).astype(np.float32)
    folds = is_held_out | ~is_held_out.any(axis=1, keepdims=True)
    shares = (folds / folds.sum(axis=1, keepdims=True)).astype(np.float32)
    return factors.mean(axis=0), shares @ factors


def _score_scale(layer: Layer) -> float:
    """Lengthen the scores of many small classes, towards the logits that they earn.

    Each class pays the penalty on the weight of its own score alone, and with few rows
    among many classes it cannot afford the weight that short scores need. Elsewhere,
    and past half the logits, longer scores only let a model overfit.
    """
    target = layer.target
    needed = target.n_scores / target.rows_per_class / _CROWDED
    if needed <= 1 or target.kind == "continuous":
        return 1.0
    rows = sample_rows(target, layer.folds)
    slope = fit_slopes(
        [layer.training_scores[rows]], prior_logits(target), target, rows
    )[0]
    return float(np.clip(slope / 2, 1, needed))


def _dense_scale(layer: Layer) -> float:
    """Few rows a class make poor scores, so the first columns then count for more.

    So they do if they were learned from more text. But a model learns a few long rows
    by heart, and is then as sure of new ones, so held-out rows must earn the length.
    """
    target = layer.target
    scale = _EVEN_ROWS / target.rows_per_class
    if scale > _TIMID_SCALE and target.is_exclusive:
        errors = 1 - held_out_accuracy(layer.training_scores, target, layer.folds)
        skill = 1 - errors / (1 - 1 / len(target.labels))  # from 0 for chance to 1
        scale = min(scale, max(_TIMID_SCALE, _PERFECT_SCALE * skill))
    return float(np.clip(scale * max(layer.more_text, 1), _LEAST_SCALE, _MOST_SCALE))
