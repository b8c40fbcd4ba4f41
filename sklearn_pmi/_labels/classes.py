"""Read a classifier's `y`, which is always classes, and may lack some labels."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length, column_or_1d

from .._runtime.checks import check_real
from .._runtime.types import Array
from .._text.documents import is_missing
from .calibration import prior_logits
from .target_types import are_whole
from .targets import Target, as_array, read_target, read_weights, typed


def read_classes(y: Any, sample_weight: Any, class_weight: Any) -> tuple[Target, Array]:
    """Give the weighted target, and what `class_weight` adds to its logits."""
    labels, weights = _labelled_rows(y, sample_weight)
    kind = "multilabel" if labels.ndim == 2 else "multiclass"
    if labels.ndim == 1 and labels.dtype.kind == "f" and not are_whole(labels):
        raise ValueError(
            "Unknown label type: y is continuous, with fractions or infinity, and a "
            "classifier needs classes. For a regression target, give the rows of "
            "TargetPMIVectorizer to a regressor."
        )
    target, shift = read_target(y, kind, weights), np.zeros(1, np.float32)
    if class_weight is None:
        return target, shift
    factors = _class_factors(class_weight, target)
    if kind == "multilabel":  # a row has one weight, which all its labels share
        return target, np.log(factors + 1e-30, dtype=np.float32)
    return read_target(y, kind, weights * (target.values @ factors)), shift


def accuracy(y: Any, predicted: Array, sample_weight: Any) -> float:
    """Give the weighted share of the labelled rows that were predicted right."""
    labels, weights = _labelled_rows(y, sample_weight)
    check_consistent_length(weights, predicted)
    labels, used = labels > 0 if labels.ndim == 2 else labels, weights > 0
    return float(accuracy_score(labels, predicted[used], sample_weight=weights[used]))


def _labelled_rows(y: Any, sample_weight: Any) -> tuple[Any, Array]:
    """Give the labels that count, and each row's weight, which is 0 if it has none."""
    cells = as_array(y)
    if cells.shape[1:] == (1,):
        cells = cells.toarray() if sparse.issparse(cells) else cells
        cells = column_or_1d(cells, warn=True)
    weights = read_weights(sample_weight, cells.shape[0])
    if sparse.issparse(cells):
        return cells[np.flatnonzero(weights)], weights
    is_given = _is_given(cells) if cells.dtype.kind in "OUT" else cells == cells
    weights *= is_given.reshape(len(cells), -1).any(axis=1)
    if not len(used := np.flatnonzero(weights)):
        raise ValueError(
            "y has no labels: each is missing (None, NaN or blank) or has a weight of "
            "zero. Label some rows, or use PMIVectorizer, which needs no labels."
        )
    return typed(cells[used], used), weights


def _is_given(cells: Array) -> Array:
    listed = cells.ravel().tolist()
    return np.array(
        [bool(x.strip()) if isinstance(x, str) else not is_missing(x) for x in listed]
    )


def _class_factors(class_weight: Any, target: Target) -> Array:
    if isinstance(class_weight, str) and class_weight == "balanced":
        if target.kind == "multilabel":
            return np.exp(-prior_logits(target))
        return np.asarray(1 / (target.weights @ target.values))
    if not isinstance(class_weight, dict):
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from classes to weights; "
            f"got {repr(class_weight)[:60]}."
        )
    # compute_class_weight would take the class "1" for the number 1.
    classes, named = np.asarray(target.classes).tolist(), set(class_weight)
    # It may name more classes than one fold of a search holds.
    if not named.issuperset(classes) and (strangers := named.difference(classes)):
        raise ValueError(
            f"class_weight names {min(strangers, key=repr)!r}, which is not among the "
            f"classes of y, such as {classes[0]!r}."
        )
    for label, factor in class_weight.items():
        check_real(f"class_weight[{label!r}]", factor)
    return np.array([class_weight.get(label, 1) for label in classes], float)
