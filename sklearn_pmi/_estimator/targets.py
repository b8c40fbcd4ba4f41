"""Read `y` as numbers to predict, and cut its rows into folds."""

import warnings
from collections.abc import Iterable
from datetime import date, timedelta
from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from .._runtime.checks import check_choice, check_integer
from .._runtime.types import Array
from .._text.documents import as_text, is_missing, is_sequence

TARGET_TYPES = ("auto", "binary", "multiclass", "multilabel", "continuous")
_SURELY_AMOUNTS = 1000  # or at least so many classes that the wait needs a word
_MANY_CLASSES = 20  # whole numbers with more values than this may be measurements


def read_target(y: Any, target_type: str) -> tuple[str, Array | None, list[str], Any]:
    """Give the kind of target, its classes, a name for each score, and its values.

    The values have a column for each class, label or number. They are sparse zeros and
    ones, unless the target is continuous.
    """
    check_choice("target_type", target_type, TARGET_TYPES)
    names, values = (
        getattr(y, "column_names", getattr(y, "columns", None)),
        _as_array(y),
    )
    if values.ndim == 2 and values.shape[1] == 1 and target_type != "multilabel":
        values = values[:, 0]
    kind = _kind_of(values) if target_type == "auto" else target_type
    if kind in ("binary", "multiclass"):
        if values.ndim != 1:
            raise ValueError(
                f"target_type={kind!r} needs one column in y; got shape {values.shape}."
            )
        classes, codes = np.unique(values, return_inverse=True)
        _check_classes(classes, len(values), target_type)
        kind = "binary" if len(classes) == 2 else "multiclass"
        ones = sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
        return (
            kind,
            classes,
            list(map(as_text, classes.tolist()))[kind == "binary" :],
            ones,
        )
    try:
        numbers = values.astype(float).reshape(len(values), -1)
    except ValueError as error:
        raise ValueError(
            f"A {kind} y must hold numbers ({error}). For several labels a row, use "
            "MultiLabelBinarizer; for one, give y as a single column."
        ) from None
    if not np.isfinite(numbers).all():
        raise ValueError("y contains infinity. Drop or mend those rows.")
    if (numbers == numbers[0]).all():
        raise ValueError(
            "y has one class or value in all its rows, so there is nothing to learn. "
            "Use PMIVectorizer, which needs no labels."
        )
    names = list(map(str, range(numbers.shape[1]) if names is None else names))
    if kind == "continuous":
        return kind, None, names if values.ndim == 2 else [""], numbers
    if not np.isin(numbers, (0, 1)).all():
        raise ValueError(
            "A multilabel y must hold only 0 and 1, with a column for each label, as "
            "MultiLabelBinarizer gives. For numbers, set target_type='continuous'."
        )
    return kind, np.arange(numbers.shape[1]), names, sparse.csr_array(numbers)


def make_folds(
    cv: Any, y: Any, strata: Array, groups: Any, random_state: Any
) -> list[tuple[Array, Array]]:
    """Give the training rows and the held-out rows of each fold."""
    n_rows = len(strata)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        check_integer("cv", cv, 2)
        # Dealing out rows class by class, or whole groups, also suits a class of one.
        units = np.arange(n_rows) if groups is None else _group_numbers(groups, n_rows)
        order = check_random_state(random_state).permutation(units.max() + 1)
        if groups is None:
            order = order[np.argsort(strata[order], kind="stable")]
        n_folds = min(int(cv), len(order))
        fold = np.argsort(order)[units] % n_folds
        return [
            (np.flatnonzero(fold != i), np.flatnonzero(fold == i))
            for i in range(n_folds)
        ]
    every = np.arange(n_rows)
    splits = check_cv(cv).split(every[:, None], y, groups)
    folds = [(every[train], every[test]) for train, test in splits]
    if not folds or any(
        not len(train) or np.isin(test, train).any() for train, test in folds
    ):
        raise ValueError(
            "cv must give at least one fold, each with some training rows and with "
            "none of them among its test rows, or the scores would leak the labels."
        )
    return folds


def _group_numbers(groups: Any, n_rows: int) -> Array:
    names, numbers = np.unique(np.asarray(groups), return_inverse=True)
    if np.shape(groups) != (n_rows,) or len(names) < 2:
        raise ValueError(
            f"groups must name a group for each of the {n_rows} rows, and two groups "
            f"at least; got {len(names)} in shape {np.shape(groups)}."
        )
    return np.asarray(numbers)


def _as_array(y: Any) -> Array:
    if y is None:
        raise ValueError(
            "TargetPMIVectorizer requires y to be passed, but the target y is None. "
            "Without labels, use PMIVectorizer."
        )
    if isinstance(y, list | tuple) or hasattr(y, "to_list"):
        y = np.array(y if isinstance(y, list | tuple) else y.to_list(), object)
    values = np.asarray(y.toarray() if sparse.issparse(y) else y)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"y must have a label for each row; got shape {values.shape}.")
    if values.dtype.kind in "mMS" or isinstance(
        values.flat[0], bytes | date | timedelta
    ):
        raise ValueError(
            "y holds dates, durations or bytes. Convert them to numbers, such as days, "
            "or to strings if they are classes."
        )
    cells = values.ravel().tolist() if values.dtype == object else []
    if any(map(is_sequence, cells)):
        raise ValueError(
            "y holds lists of labels. Turn them into columns with MultiLabelBinarizer."
        )
    missing = (
        np.array(list(map(is_missing, cells)))
        if cells
        else (values != values) | np.ma.getmask(y)
    )
    if missing.any():
        row = missing.argmax() // (values.size // len(values))
        raise ValueError(
            f"y has {missing.sum()} missing label(s) (None or NaN), the first in row "
            f"{row}. Drop those rows, or give them a class of their own."
        )
    if values.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: y must be labels or real numbers."
        )
    # Objects become numbers if all of them are, and otherwise strings.
    typed = np.array(cells).reshape(values.shape) if cells else values
    return (
        typed.astype(str)
        if typed.dtype == object and not isinstance(cells[0], Number)
        else typed
    )


def _kind_of(values: Array) -> str:
    is_number = values.dtype.kind in "biufO"
    if values.ndim == 2:
        return (
            "continuous"
            if is_number and not np.isin(values, (0, 1)).all()
            else "multilabel"
        )
    with np.errstate(invalid="ignore"):
        return (
            "continuous"
            if values.dtype.kind in "fO" and (values % 1).any()
            else "multiclass"
        )


def _check_classes(classes: Array, n_rows: int, target_type: str) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, so there is nothing to "
            "learn. Give rows of two classes or more, or use PMIVectorizer."
        )
    if target_type == "binary" and len(classes) > 2:
        raise ValueError(
            f"target_type='binary', but y has {len(classes)} classes. Use 'multiclass'."
        )
    if (
        target_type == "auto"
        and classes.dtype.kind in "iufO"
        and len(classes) > _MANY_CLASSES
    ):
        # Codes of classes run without gaps, and each has several rows.
        has_gaps = classes[-1] - classes[0] >= 2 * len(classes)
        if has_gaps or n_rows < 3 * len(classes) or len(classes) > _SURELY_AMOUNTS:
            warnings.warn(
                f"y holds {len(classes):,} distinct whole numbers, and each is taken "
                "as a class. If they are amounts, such as prices, set target_type="
                "'continuous'. If they are classes, set target_type='multiclass'.",
                stacklevel=4,
            )
