"""Read `y` as classes, labels or regression targets, with the weights of its rows."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._runtime.checks import check_choice
from .._runtime.types import Array
from .._text.documents import as_text, is_missing, is_sequence
from .target_types import TARGET_TYPES, kind_of

MOST_SCORES = 10_000
_NOT_IN_NAMES = re.compile(r'[,:"\[\]{}]')  # which LightGBM refuses


class Target(NamedTuple):
    """What `y` says of each row.

    The values have a column for each class, label or target. They are sparse zeros and
    ones, unless the target is continuous.
    """

    kind: str
    classes: Array | None
    labels: list[str]  # the name of each column of the values
    values: Any
    weights: Array  # of mean 1, among those above zero

    @property
    def n_scores(self) -> int:
        """Of two classes, the second alone has a score."""
        return len(self.labels) - (self.kind == "binary")

    @property
    def rows_per_class(self) -> float:
        return int(np.count_nonzero(self.weights)) / max(len(self.labels), 2)

    @property
    def is_exclusive(self) -> bool:
        """Whether each row has one class."""
        return self.kind in ("binary", "multiclass")

    @property
    def scored(self) -> Any:
        """The columns of the values that have a score."""
        return self.values[:, 1:] if self.kind == "binary" else self.values

    def check_length(self, n_documents: int) -> None:
        if n_documents != len(self.weights):
            raise ValueError(
                f"X has {n_documents} documents and y has {len(self.weights)} labels. "
                "Give one label for each document."
            )

    def score_names(self) -> list[str]:
        """Name the scores, distinctly even where a library takes a space for a _."""
        names: dict[str, str] = {}
        for label in self.labels[self.kind == "binary" :]:
            name = plain = _NOT_IN_NAMES.sub("_", label)
            copies = 1
            while name.replace(" ", "_") in names:
                copies += 1
                name = f"{plain}_{copies}"
            names[name.replace(" ", "_")] = name
        return list(names.values())

    def in_order_of(self, kind: str, labels: Sequence[str]) -> "Target":
        """Keep each score of an earlier model in its column; the new ones follow."""
        if (kind == "continuous") != (self.kind == "continuous"):
            raise ValueError(
                f"align_to had a {kind} target, and y is {self.kind}, so its scores "
                "would change their meaning. Set target_type, or leave out align_to."
            )
        places = {label: i for i, label in enumerate(self.labels)}
        if gone := [label for label in labels if label not in places]:
            raise ValueError(
                f"align_to has a score for {', '.join(map(repr, gone[:5]))}, which y "
                "lacks, so a classifier of the old rows would be wrong. Give the class "
                "its old name and some rows, or leave out align_to and fit the "
                "classifier again."
            )
        old = [places[label] for label in labels]
        if kind == "binary" and self.kind != "binary":
            old.reverse()
        order = old + sorted(set(places.values()).difference(old))
        return self._replace(
            classes=None if self.classes is None else self.classes[order],
            labels=[self.labels[i] for i in order],
            values=self.values[:, order],
        )


def read_target(y: Any, target_type: str, sample_weight: Any = None) -> Target:
    """Check and read the labels. Those of rows of weight 0 are not looked at."""
    check_choice("target_type", target_type, TARGET_TYPES)
    names = getattr(y, "column_names", getattr(y, "columns", None))
    is_categorical = re.match("categor|enum", str(getattr(y, "dtype", "")).lower())
    cells = as_array(y)
    weights = read_weights(sample_weight, cells.shape[0])
    used = np.flatnonzero(weights)
    cells = cells if len(used) == len(weights) else cells[used]
    if cells.ndim == 2 and cells.shape[1] == 1 and target_type != "multilabel":
        cells = (cells.toarray() if sparse.issparse(cells) else cells)[:, 0]
    cells = cells if sparse.issparse(cells) else typed(cells, used)
    kind = target_type
    classes: Array | None
    if kind == "auto":
        kind = "multiclass" if is_categorical else kind_of(cells)
    if kind in ("binary", "multiclass"):
        classes, values = _read_classes(cells, kind)
        kind = "binary" if len(classes) == 2 else "multiclass"
        labels = list(map(as_text, classes.tolist()))
    else:
        values = _read_numbers(cells, kind)
        labels = list(map(str, range(values.shape[1]) if names is None else names))
        labels = [""] if kind == "continuous" and cells.ndim == 1 else labels
        classes = None if kind == "continuous" else np.arange(len(labels))
    if len(used) < len(weights):  # the other rows get no label, or a target of 0
        places = used, np.arange(len(used))
        shape = len(weights), len(used)
        values = sparse.csr_array((np.ones(len(used)), places), shape) @ values
    return Target(kind, classes, labels, values, weights)


def as_array(y: Any) -> Any:
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            "Without labels, use PMIVectorizer."
        )
    if sparse.issparse(y):
        cells = sparse.csr_array(y) if y.ndim == 2 else y.toarray()
    elif isinstance(y, list | tuple) or hasattr(y, "to_list"):
        # As objects, since NumPy would pad every label to the length of the longest.
        cells = np.array(y if isinstance(y, list | tuple) else y.to_list(), object)
    elif np.ma.is_masked(y):
        cells = np.where(y.mask, None, y.data.astype(object))
    else:
        cells = np.asarray(y)
    if cells.ndim not in (1, 2) or not all(cells.shape):
        raise ValueError(f"y must have a label for each row; got shape {cells.shape}.")
    _check_number_of_scores(cells.shape[1] if cells.ndim == 2 else 1, "columns")
    return cells


def read_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.array(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"sample_weight must hold a number for each row ({error}). For the weights "
            "of classes, use sklearn.utils.class_weight.compute_sample_weight."
        ) from None
    weights = weights if weights.ndim else np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, and y has {n_rows} rows. Give "
            "one weight for each row."
        )
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise ValueError(
            f"sample_weight must be finite and not negative; row {bad.argmax()} has "
            f"{weights[bad.argmax()]}. Give 0 to a row whose label should not count."
        )
    if not weights.any():
        raise ValueError(
            "sample_weight must hold a weight above zero, but all weights are zero."
        )
    # Single precision would lose a smaller weight, and leave its class with none.
    weights = np.maximum(weights / weights.max(), np.finfo("f4").eps) * (weights > 0)
    return np.asarray(weights / weights[weights > 0].mean())


def typed(cells: Array, rows: Array) -> Array:
    """Give numbers if all the labels are, and otherwise strings, as objects."""
    listed = cells.ravel().tolist() if cells.dtype.kind in "OUT" else []
    kinds = set(map(type, listed))
    if cells.dtype.kind in "mMS" or any(
        issubclass(kind, bytes | date | timedelta) for kind in kinds
    ):
        raise ValueError(
            "y holds dates, durations or bytes. Convert them to numbers, such as days, "
            "or to strings if they are classes."
        )
    odd = [] if kinds <= {str, int, bool} else listed
    if any(map(is_sequence, odd)):
        raise ValueError(
            "y holds lists of labels. Turn them into columns with MultiLabelBinarizer."
        )
    missing = np.array(list(map(is_missing, odd))) if listed else cells != cells
    if missing.any():
        raise ValueError(
            f"y has {missing.sum()} missing label(s) (None or NaN), the first in row "
            f"{rows[missing.argmax() // (cells.size // len(cells))]}. Give those rows "
            "a sample_weight of 0; or fit a PMIVectorizer on all the text, and give it "
            "as `pretrained` to a fit on the labelled rows."
        )
    if listed and all(issubclass(kind, Number | np.bool_) for kind in kinds):
        cells = np.array(listed).reshape(cells.shape)
    elif listed:
        cells = np.array(list(map(str, listed)), object).reshape(cells.shape)
    if cells.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: y must be labels or real numbers."
        )
    return cells


def _read_classes(cells: Any, kind: str) -> tuple[Array, sparse.csr_array]:
    if cells.ndim != 1:
        raise ValueError(
            f"target_type={kind!r} needs one column in y; got shape {cells.shape}."
        )
    listed = cells.tolist()
    classes = sorted(set(listed))
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes[0]!r}, so there is nothing to learn. Give "
            "rows of two classes or more, or use PMIVectorizer."
        )
    if kind == "binary" and len(classes) > 2:
        raise ValueError(
            f"target_type='binary', but y has {len(classes)} classes. Use 'multiclass'."
        )
    _check_number_of_scores(len(classes), "classes")
    codes = {label: code for code, label in enumerate(classes)}
    columns = np.fromiter(map(codes.__getitem__, listed), np.int32, len(listed))
    ones = np.ones(len(listed)), columns, np.arange(len(listed) + 1)
    dtype = None if cells.dtype == object else cells.dtype
    return np.array(classes, dtype), sparse.csr_array(ones)


def _read_numbers(cells: Any, kind: str) -> Any:
    try:
        numbers = cells.astype(float).reshape(cells.shape[0], -1)
    except ValueError as error:
        raise ValueError(
            f"A {kind} y must hold numbers ({error}). For several labels a row, use "
            "MultiLabelBinarizer; for one, give y as a single column."
        ) from None
    if kind == "continuous" and sparse.issparse(numbers):
        numbers = numbers.toarray()
    entries = numbers.data if sparse.issparse(numbers) else numbers
    if not np.isfinite(entries).all():
        raise ValueError("y contains NaN or infinity. Drop or mend those rows.")
    if kind == "multilabel":
        if not any(np.isin(entries, (absent, 1)).all() for absent in (0, -1)):
            raise ValueError(
                "A multilabel y must hold only 0 and 1, with a column for each label, "
                "as MultiLabelBinarizer gives. For numbers, set "
                "target_type='continuous'."
            )
        numbers = sparse.csr_array(numbers > 0, dtype=float)
    if not abs(numbers.max(axis=0) - numbers.min(axis=0)).max():
        raise ValueError(
            "y has one class or value in all its rows, so there is nothing to learn. "
            "Use PMIVectorizer, which needs no labels."
        )
    return numbers


def _check_number_of_scores(n: int, what: str) -> None:
    if n > MOST_SCORES:
        raise ValueError(
            f"y has {n:,} {what}, and there can be scores for at most {MOST_SCORES:,}. "
            "Keep the commonest labels, or use PMIVectorizer. For regression, set "
            "target_type='continuous'."
        )
