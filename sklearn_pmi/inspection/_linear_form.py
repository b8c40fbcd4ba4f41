"""Read one decision of a scikit-learn model as a weight for each feature."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor

from .._estimator.columns import as_dense
from .._estimator.find_model import flatten, transform, wrapped
from .._model.model import Model
from .._pmi_classifier import PMIClassifier
from .._runtime.types import Array

# These turn a decision into a probability or a label, and leave it as it is.
_AFTER_THE_DECISION = (
    CalibratedClassifierCV | FixedThresholdClassifier | TunedThresholdClassifierCV
)


class LinearForm(NamedTuple):
    """A decision is the intercept plus each ``transform(steps, X) @ weights``."""

    label: Any
    terms: list[tuple[list[Any], Array]]  # steps and weights; several for an ensemble
    intercept: float


def as_flat(values: Any) -> Array:
    return as_dense(values).ravel()


def linear_form(model: Any, X: Any, label: Any) -> LinearForm:
    """Give the decision for a label, or for the one that is predicted for X's row."""
    *steps, model = flatten(model)
    X = transform(steps, X)
    if isinstance(model, PMIClassifier):
        form = _of_classifier(model, X, label)
    elif isinstance(model, _AFTER_THE_DECISION):
        label = model.predict(X).tolist()[0] if label is None else label
        forms = [linear_form(member, X, label) for member in wrapped(model)]
        terms = [(inner, x / len(forms)) for form in forms for inner, x in form.terms]
        form = LinearForm(label, terms, sum(x.intercept for x in forms) / len(forms))
    elif isinstance(model, OneVsRestClassifier):
        form = _one_vs_rest(model, X, label)
    elif isinstance(model, MultiOutputClassifier):
        form = _several_classifiers(model.estimators_, X, label)
    elif isinstance(model, MultiOutputRegressor):
        place, label = _choose_target(len(model.estimators_), label)
        form = linear_form(model.estimators_[place], X, None)._replace(label=label)
    else:
        form = _single(model, X, label)
    return form._replace(terms=[(steps + inner, x) for inner, x in form.terms])


def class_weights(model: Model) -> Array:
    """Give each logit's weight on each column, for a text that is fully known."""
    head = model.head
    assert head is not None
    weights = np.pad(head.weights.T, [(0, 0), (0, model.width - len(head.weights))])
    weights[:, model.table.width :] += head.slope * np.eye(len(weights))
    return np.asarray(weights, float)


def _of_classifier(model: PMIClassifier, X: Any, label: Any) -> LinearForm:
    (coverage,), head = model.coverage(X), model._head
    place, sign, label = _choose_decision(model, _decide(model, X), label)
    weights = sign * coverage * class_weights(model._model)[place]
    intercept = sign * (coverage * head.bias[place] + head.offset)
    return LinearForm(label, [([model], weights)], float(intercept))


def _single(model: Any, row: Any, label: Any) -> LinearForm:
    classes = getattr(model, "classes_", ())
    by_pairs = hasattr(model, "support_vectors_") and len(classes) > 2
    if by_pairs or not hasattr(model, "coef_"):
        raise _not_linear(model)
    values = _decide(model, row) if len(classes) else as_flat(model.predict(row))
    weights, x = np.atleast_2d(as_dense(model.coef_)), as_flat(row)
    if weights.shape != (len(values), len(x)):
        raise _not_linear(model)
    intercepts = np.broadcast_to(as_flat(model.intercept_), len(values))
    rounding = 1e-4 * (np.abs(weights) @ np.abs(x) + np.abs(intercepts)).max()
    if not np.allclose(weights @ x + intercepts, values, rtol=0, atol=rounding):
        raise _not_linear(model)  # it has a link function
    place, sign, label = _choose_decision(model, values, label)
    intercept = float(sign * intercepts[place])
    return LinearForm(label, [([], sign * weights[place])], intercept)


def _one_vs_rest(model: Any, X: Any, label: Any) -> LinearForm:
    members, values = model.estimators_, _decide(model, X)
    # A label that all rows had, or none, gets a stand-in that gives a constant.
    learned = [isinstance(member, type(model.estimator)) for member in members]
    eligible = np.where(learned, values, -np.inf)
    place, sign, label = _choose_decision(model, eligible, label)
    if not learned[place]:
        return LinearForm(label, [], float(values[place]))
    return linear_form(members[place], X, int(sign > 0))._replace(label=label)


def _several_classifiers(members: list[Any], X: Any, label: Any) -> LinearForm:
    """The label is the number of an output, or that and one of its classes."""
    is_tag = [member.classes_.tolist() == [0, 1] for member in members]
    if label is None and all(is_tag):
        label = int(np.argmax([_decide(member, X) for member in members]))
    output, wanted = label if isinstance(label, tuple) else (label, None)
    place, _ = _choose_target(len(members), output)
    if wanted is None and is_tag[place]:
        return linear_form(members[place], X, 1)._replace(label=place)
    form = linear_form(members[place], X, wanted)
    return form._replace(label=(place, form.label))


def _decide(model: Any, X: Any) -> Array:
    if not hasattr(model, "decision_function"):
        raise _not_linear(model)
    return as_flat(model.decision_function(X))


def _choose_decision(model: Any, values: Array, label: Any) -> tuple[int, int, Any]:
    """Give the number and the sign of a label's decision, by default the highest.

    The first of two classes has the decision of the second, negated.
    """
    if not hasattr(model, "classes_"):
        place, label = _choose_target(len(values), label)
        return place, 1, label
    labels = np.asarray(model.classes_).tolist()
    is_binary = len(values) < len(labels)
    best = int(values[0] > 0 if is_binary else values.argmax())
    place = best if label is None else _find(label, labels)
    return (0, 2 * place - 1, labels[place]) if is_binary else (place, 1, labels[place])


def _choose_target(n_targets: int, label: Any) -> tuple[int, Any]:
    if label is not None:
        place = _find(label, list(range(n_targets)))
        return place, place
    if n_targets > 1:
        raise ValueError(
            f"The model has {n_targets} targets; give the number of one as label."
        )
    return 0, None


def _find(label: Any, labels: list[Any]) -> int:
    if label not in labels:
        raise ValueError(f"label must be one of {labels[:20]}; got {label!r}.")
    return labels.index(label)


def _not_linear(model: Any) -> TypeError:
    return TypeError(
        f"{type(model).__name__} is not a linear model with a weight for each feature, "
        "so its decision is no sum of shares. Use one such as LogisticRegression, "
        "LinearSVC or Ridge. For trees and other models, docs/explaining.md has a "
        "recipe with SHAP's text masker."
    )
