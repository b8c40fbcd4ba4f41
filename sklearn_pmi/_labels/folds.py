"""Cut the rows into folds, so that no row is scored by a model that saw its label."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import check_random_state

from .._runtime.checks import check_integer
from .._runtime.types import Array
from .._text.documents import is_missing
from .._text.numbering_kernel import number
from .targets import Target


class Folds(NamedTuple):
    """Two tables of rows x folds."""

    is_training: Array
    is_held_out: Array


def make_folds(
    cv: Any, target: Target, originals: Array, groups: Any, random_state: Any
) -> Folds:
    """Give the folds. `originals` has one number for a row and its copies."""
    used, strata = target.weights > 0, np.zeros(len(originals), int)
    if has_classes := target.kind in ("binary", "multiclass"):
        strata[used] = target.values.indices
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        check_integer("cv", cv, 2)
        if groups is not None:
            units, strata = group_numbers(groups, used), 0 * strata
        else:
            units = originals
        dealt = _deal(units[used], strata[used], int(cv), random_state)
        is_held_out = np.zeros((len(used), dealt.max() + 1), bool)
        is_held_out[used, dealt] = True
        is_training = ~is_held_out
    else:
        y = strata if has_classes else target.values
        is_training, is_held_out = _split(cv, y, groups, len(used))
    is_held_out &= used[:, None]
    for training, held_out in zip(is_training.T, is_held_out.T, strict=True):
        training &= used & (np.bincount(originals, held_out)[originals] == 0)
    if groups is not None and not (is_training.any(0) & is_held_out.any(0)).any():
        raise ValueError(
            "groups leaves no fold with labels both to learn from and to score. Give "
            "two groups at least some rows with a label and a weight above 0."
        )
    return Folds(is_training, is_held_out)


def _deal(units: Array, strata: Array, n_folds: int, random_state: Any) -> Array:
    """Deal out shuffled units class by class, which also suits a class of one."""
    _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
    order = check_random_state(random_state).permutation(len(firsts))
    order = order[np.argsort(strata[firsts][order], kind="stable")]
    return np.asarray(np.argsort(order)[units] % n_folds)


def _split(cv: Any, y: Any, groups: Any, n_rows: int) -> Folds:
    if groups is not None:
        group_numbers(groups, np.ones(n_rows, bool))
    every = np.arange(n_rows)
    try:
        if groups is None and isinstance(cv, StratifiedGroupKFold):
            raise ValueError("no groups")  # which scikit-learn 1.7 does not check
        splits = check_cv(cv).split(every[:, None], y, groups)
        splits = [(every[train], every[test]) for train, test in splits]
    except IndexError as error:
        raise ValueError(
            f"cv was made for other rows than these {n_rows:,} ({error}). {_SPLIT_CURE}"
        ) from None
    except (TypeError, ValueError, AttributeError) as error:
        if groups is not None:
            raise
        raise ValueError(
            f"cv could not split the rows ({error}). If it needs groups, pass groups= "
            "to fit. Through a Pipeline, pass stepname__groups=, or groups= after "
            "sklearn.set_config(enable_metadata_routing=True)."
        ) from error
    folds = Folds(*np.zeros((2, n_rows, len(splits)), bool))
    for fold, (train, test) in enumerate(splits):
        folds.is_training[train, fold] = folds.is_held_out[test, fold] = True
    if (
        not splits
        or not folds.is_training.any(axis=0).all()
        or (folds.is_training & folds.is_held_out).any()
    ):
        raise ValueError(
            "cv must give at least one fold, each with some training rows and with "
            "none of them among its test rows, or the scores would leak the labels. "
            "If it splits by groups, pass groups= to fit."
        )
    is_named = np.asarray((folds.is_training | folds.is_held_out).any(axis=1))
    if (n_named := is_named.sum()) < n_rows and is_named[:n_named].all():
        raise ValueError(
            f"cv splits only the first {n_named:,} of these {n_rows:,} rows. "
            + _SPLIT_CURE
        )
    return folds


_SPLIT_CURE = (
    "Give splits of all the rows that this step is fitted on; within a search, give a "
    "number or a splitter such as KFold."
)


def group_numbers(groups: Any, is_needed: Array) -> Array:
    """Number the groups. A row may lack one unless `is_needed` marks it."""
    cells = np.asarray(groups, object)
    if cells.shape != is_needed.shape:
        raise ValueError(
            f"groups must name a group for each of the {len(is_needed)} rows; got "
            f"shape {cells.shape}."
        )
    numbers, names = number(cells.tolist(), {})
    if (missing := np.array(list(map(is_missing, names)))[numbers] & is_needed).any():
        raise ValueError(
            f"groups has {missing.sum()} missing value(s), the first in row "
            f"{missing.argmax()}. Give each such row a group of its own."
        )
    return np.asarray(numbers, np.int64)
