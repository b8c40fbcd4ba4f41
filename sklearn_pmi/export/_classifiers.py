"""Labels and scores in a graph, for classifiers and for those that wrap them.

Scores have a column for each class, so a decision d between two classes is (-d, d).
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from .._estimator.find_model import flatten
from .._pmi_classifier import PMIClassifier
from ._check import naming
from ._foreign import Flow, by_skl2onnx
from ._graph.builder import Tensor, hstack
from ._steps import add_steps, read_text

_Outputs = tuple[Tensor, Tensor]  # labels and scores
_PROBA, _DECISION = "predict_proba", "decision_function"
# A forest's share of votes may be a threshold itself, but for rounding.
_NEUTRAL = {_PROBA: 0.5 + 1e-6, _DECISION: 0}


def classify(model: Any, flow: Flow, method: str | None = None) -> _Outputs:
    """Give the labels, and the scores of a method: by default any probabilities."""
    *steps, last = flatten(model)
    flow = add_steps(steps, flow)
    if (convert := _CONVERTERS.get(type(last))) is None:
        label, scores = by_skl2onnx(last, flow, method).values()
        return label, scores
    with naming(last):
        return convert(last, flow, method or _first(last, _PROBA, _DECISION))


def _ours(model: PMIClassifier, flow: Flow, method: str) -> _Outputs:
    logits = read_text([model], flow.columns[0])
    kind = model._scores.target_type
    if kind == "multilabel":
        label, shares = (logits > 0).cast(np.int64), logits.apply("Sigmoid")
    elif kind == "binary":
        logits = logits * [-1, 1]
        label, shares = _best(model, logits), logits.apply("Sigmoid")
    else:
        label, shares = _best(model, logits), logits.apply("Softmax")
    return label, shares if method == _PROBA else logits


def _calibrated(model: Any, flow: Flow, _: str) -> _Outputs:
    first, *others = (_calibrate(x, flow) for x in model.calibrated_classifiers_)
    mean = sum(others, first) / (1 + len(others))
    return _best(model, mean), mean


def _calibrate(member: Any, flow: Flow) -> Tensor:
    method = _first(member.estimator, _DECISION, _PROBA)
    _, scores = classify(member.estimator, flow, method)
    calibrators = member.calibrators
    if member.method == "temperature":
        logits = (scores + 1e-12).apply("Log") if method == _PROBA else scores
        return (logits * float(calibrators[0].beta_)).apply("Softmax")
    scores = scores.part(1, 2, axis=1) if len(calibrators) == 1 else scores
    if member.method == "sigmoid":
        slopes, shifts = np.transpose([(x.a_, x.b_) for x in calibrators])
        # onnxruntime's Sigmoid has too few digits near 0 for shares of a small sum.
        ones = scores.like(1)
        shares = ones / (ones + (scores * slopes + shifts).apply("Exp"))
    else:
        shares = hstack(_isotonic(scores, i, x) for i, x in enumerate(calibrators))
    return _normalise(shares, len(calibrators), 1 / len(calibrators))


def _isotonic(scores: Tensor, place: int, calibrator: Any) -> Tensor:
    """Interpolate between the thresholds, by adding up a ramp for each stretch."""
    x, y = calibrator.X_thresholds_, calibrator.y_thresholds_
    starts = scores.like([-np.inf, *x[:-1]])
    widths = np.maximum(np.diff(x, prepend=x[0]), 1e-30)
    ramps: Tensor = (scores.part(place, place + 1, axis=1) - starts) / widths
    return ramps.at_least(0).at_most(1) @ ramps.like(np.diff(y, prepend=0)[:, None])


def _thresholded(model: Any, flow: Flow, method: str) -> _Outputs:
    inner, asked = getattr(model, "estimator_", model.estimator), model.response_method
    asked = _first(inner, _PROBA, _DECISION) if asked == "auto" else asked
    decisive = classify(inner, flow, asked)[1]
    name = "best_threshold_" if hasattr(model, "best_threshold_") else "threshold"
    if (threshold := getattr(model, name)) == "auto":
        threshold = 0.5 if asked == _PROBA else 0
    # No public attribute has the positive class, but any row is above this threshold.
    setattr(twin := copy.copy(model), name, -np.inf)
    side = model.classes_.tolist().index(twin.predict(flow.X)[0])
    threshold -= 1e-6 * abs(threshold)  # so that a score equal to it reaches it
    is_positive = decisive.apply("Gather", side, axis=1) >= threshold
    label = _names(model, (is_positive if side else ~is_positive).cast(np.int64))
    return label, decisive if method == asked else classify(inner, flow, method)[1]


def _one_vs_rest(model: Any, flow: Flow, method: str) -> _Outputs:
    decisive = scores = _of_members(model, flow, method)
    # Labels go by decisions, with which not every member's probabilities agree.
    asked = _first(model, _DECISION, _PROBA)
    if isinstance(flatten(model.estimator)[-1], LogisticRegression):
        asked = method
    elif asked != method:
        decisive = _of_members(model, flow, asked)
    is_positive = (decisive > _NEUTRAL[asked]).cast(np.int64)
    if model.multilabel_:
        return is_positive, scores
    width = len(model.estimators_)
    if method == _PROBA:
        scores = _normalise(scores, width, 0)
    elif width == 1:
        scores = scores * [-1, 1]
    label = _best(model, decisive if width > 1 else is_positive * [-1, 1])
    return label, scores


def _one_vs_one(model: Any, flow: Flow, _: str) -> _Outputs:
    """Count the votes of all pairs, and break ties by their decisions."""
    n, method = len(model.classes_), _first(model.estimator, _DECISION, _PROBA)
    decisions = _of_members(model, flow, method)
    firsts, seconds = (np.eye(n)[x] for x in np.triu_indices(n, 1))
    wins = (decisions > _NEUTRAL[method]).cast("f4")
    sums = decisions @ (seconds - firsts)
    scores = wins @ (seconds - firsts) + firsts.sum(axis=0)
    scores += sums / ((sums.apply("Abs") + 1) * 3)
    scores = scores.part(1, 2, axis=1) * [-1, 1] if n == 2 else scores
    return _best(model, scores), scores


def _of_members(model: Any, flow: Flow, method: str) -> Tensor:
    """Give a column for each of some binary classifiers: its second class's score."""
    return hstack(
        classify(x, flow, method)[1].part(1, 2, axis=1) for x in model.estimators_
    )


def _normalise(shares: Tensor, width: int, if_all_zero: float) -> Tensor:
    """Make each row add up to 1. A single column is the second of two classes."""
    if width == 1:
        return shares * [-1, 1] + [1, 0]
    totals = shares.reduce("Sum").column()
    return (shares / totals).where(totals > 0, if_all_zero)


def _first(model: Any, *methods: str) -> str:
    return next(method for method in methods if hasattr(model, method))


def _best(model: Any, scores: Tensor) -> Tensor:
    return _names(model, scores.apply("ArgMax", dtype=np.int64, axis=1, keepdims=0))


def _names(model: Any, numbers: Tensor) -> Tensor:
    names = model.classes_.tolist()
    dtype = object if isinstance(names[0], str) else None
    return numbers.graph.constant(names, dtype)[numbers]


_CONVERTERS: dict[type, Callable[[Any, Flow, str], _Outputs]] = {
    PMIClassifier: _ours,
    CalibratedClassifierCV: _calibrated,
    FixedThresholdClassifier: _thresholded,
    TunedThresholdClassifierCV: _thresholded,
    OneVsRestClassifier: _one_vs_rest,
    OneVsOneClassifier: _one_vs_one,
}
