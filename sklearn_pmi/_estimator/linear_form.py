"""Read scikit-learn's linear models and ColumnTransformers, for explanations."""

from typing import Any

import numpy as np
from scipy import sparse

from .._runtime.types import Array

_NOT_LINEAR = (
    "{} is not a linear model with a weight for each feature, so its decision is no "
    "sum of shares. Use one such as LogisticRegression, LinearSVC or Ridge."
)


def as_dense(values: Any) -> Array:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, float)


def as_flat(values: Any) -> Array:
    return as_dense(values).ravel()


def linear_form(model: Any, row: Any, label: Any) -> tuple[Any, Array, float]:
    """Give the label, and the weights and the intercept of its decision."""
    # OneVsRestClassifier and MultiOutputRegressor hold a model for each output.
    members = (
        [model] if hasattr(model, "coef_") else getattr(model, "estimators_", [model])
    )
    classes, refusal = (
        getattr(model, "classes_", None),
        _NOT_LINEAR.format(type(model).__name__),
    )
    decide = getattr(model, "predict" if classes is None else "decision_function", None)
    by_pairs = (
        hasattr(model, "support_vectors_") and classes is not None and len(classes) > 2
    )
    if (
        by_pairs
        or decide is None
        or not all(hasattr(member, "coef_") for member in members)
    ):
        raise TypeError(refusal)
    weights = np.vstack([np.atleast_2d(as_dense(member.coef_)) for member in members])
    intercepts = np.concatenate([as_flat(member.intercept_) for member in members])
    values, x = as_flat(decide(row)), as_flat(row)
    # A link function shows as a mismatch.
    if weights.shape != (len(values), len(x)) or not np.allclose(
        weights @ x + intercepts,
        values,
        rtol=0,
        atol=1e-4 * (np.abs(weights) @ np.abs(x) + np.abs(intercepts)).max(),
    ):
        raise TypeError(refusal)
    intercepts = np.broadcast_to(intercepts, len(values))
    if classes is not None and len(values) == 1:
        weights, intercepts, values = (
            np.concatenate([-x, x]) for x in (weights, intercepts, values)
        )
    labels = np.asarray(range(len(values)) if classes is None else classes).tolist()
    if label is None and classes is None:
        if len(values) > 1:
            raise ValueError(
                f"The model has {len(values)} targets; give the number of one as label."
            )
        return None, weights[0], float(intercepts[0])
    if label is not None and label not in labels:
        raise ValueError(f"label must be one of {labels[:20]}; got {label!r}.")
    place = int(values.argmax()) if label is None else labels.index(label)
    return labels[place], weights[place], float(intercepts[place])


def selected_columns(names: Array, selection: Any) -> list[Any]:
    """List the columns that one entry of a ColumnTransformer takes."""
    if isinstance(selection, slice):
        start, stop = selection.start, selection.stop
        if isinstance(start, str) or isinstance(stop, str):  # which includes its end
            order = names.tolist()
            selection = slice(
                start and order.index(start), stop and order.index(stop) + 1
            )
        return list(names[selection])
    chosen = np.atleast_1d(selection)
    return list(chosen.tolist() if chosen.dtype.kind in "UO" else names[chosen])


def output_owners(step: Any, columns: list[str], n_outputs: int) -> list[str]:
    """Name the column that each output is from, or all of them if that is unclear."""
    whole = ", ".join(columns)
    try:
        names = step.get_feature_names_out(columns)
    except (AttributeError, ValueError):  # it does not name its outputs
        return [whole] * n_outputs
    longest_first = sorted(columns, key=len, reverse=True)
    return [
        next(
            (
                c
                for c in longest_first
                if f"{name}_".startswith(f"{c}_") or name.endswith(f"_{c}")
            ),
            whole,
        )
        for name in names
    ]
