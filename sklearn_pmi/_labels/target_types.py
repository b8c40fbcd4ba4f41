"""Tell classes from a regression target, and stop where `y` could be either.

scikit-learn's ``type_of_target`` cannot serve: it takes any whole numbers for classes,
so that salaries would become hundreds of them.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse

from .._runtime.types import Array

TARGET_TYPES = ("auto", "binary", "multiclass", "multilabel", "continuous")
_FEW_VALUES = 20  # whole numbers with no more values than this are classes
_AMOUNT = re.compile(r"\s*[-+]?[$€£¥]?\s?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?\s?[%€]?\s*")


def kind_of(cells: Any) -> str:
    """Give the kind of some labels, which are numbers, or strings as objects."""
    if cells.ndim == 2:
        return _kind_of_columns(cells.data if sparse.issparse(cells) else cells)
    if isinstance(cells[0], str):
        names = set(cells.tolist())
        if len(names) > _FEW_VALUES and _spell_amounts(names, len(cells)):
            raise _ambiguous(f"{len(names):,} distinct numbers, written as strings")
        return "multiclass"
    if not are_whole(cells):
        return "continuous"
    values, counts = np.unique(cells, return_counts=True)
    if len(values) > _FEW_VALUES and not _are_codes(values.astype(float), counts):
        raise _ambiguous(f"{len(values):,} distinct whole numbers")
    return "multiclass"


def _kind_of_columns(entries: Array) -> str:
    if entries.dtype == object and isinstance(entries.flat[0], str):
        return "multilabel"  # which refuses all but the digits 0 and 1
    values = np.unique(entries)
    if any(np.isin(values, (absent, 1)).all() for absent in (0, -1)):
        return "multilabel"
    if len(values) <= _FEW_VALUES and are_whole(values):
        raise ValueError(
            f"The columns of y hold the whole numbers {values.tolist()}. If they are "
            "regression targets, set target_type='continuous'. If each column holds "
            "classes, turn them into columns of 0 and 1, with OneHotEncoder."
        )
    return "continuous"


def are_whole(numbers: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return numbers.dtype.kind in "biu" or not (numbers % 1).any()


def _are_codes(values: Array, counts: Array) -> bool:
    """Codes run up from 0 or 1 with few gaps, repeat, and make no smooth histogram."""
    gap = (values[-1] - values[0]) / (len(values) - 1)
    starts_low = abs(values[0]) <= 1 + 10 * (gap - 1)  # a sample may miss the first few
    if not starts_low or gap > 2 or counts.mean() < 1.5:
        return False
    is_smooth = np.mean(np.diff(counts) ** 2) < counts.var() / 2
    # Codes that were given out by frequency are smooth too, but fall from the first.
    return bool(not is_smooth or (gap == 1 and counts[:2].max() == counts.max()))


def _spell_amounts(values: set[str], n_rows: int) -> bool:
    """Strings of digits alone are codes, such as postcodes, if they repeat."""
    are_codes = all(map(str.isdecimal, values)) and n_rows >= 1.5 * len(values)
    return not are_codes and all(map(_AMOUNT.fullmatch, values))


def _ambiguous(found: str) -> ValueError:
    return ValueError(
        f"y holds {found}, which could be a regression target or classes. For "
        "regression, as on prices, set target_type='continuous'. For classes, set "
        "target_type='multiclass'."
    )
