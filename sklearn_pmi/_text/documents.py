"""Whatever container a user brings, as a stream of texts and token lists."""

import datetime
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from .._runtime.types import Array

Document: TypeAlias = str | list[str]

_SCALARS = (Number, np.bool_, np.datetime64, datetime.date, datetime.time)


def read_documents(estimator: Any, X: Any, *, reset: bool) -> Iterator[Document]:
    """Check the container now, and yield its documents as they are read.

    A table of item ids is validated as scikit-learn's other input is, which records
    its width on the estimator if `reset`, and checks that width otherwise.
    """
    _refuse_non_corpus(X)
    if hasattr(X, "__array__"):
        cells = np.asarray(X)
        if cells.ndim == 2 and not _holds_documents(cells):
            _check_ids(estimator, X, reset=reset)
            return (as_tokens(row.tolist()) for row in cells)
        X = _column(cells)
    if reset:
        forget_columns(estimator)
    return map(as_document, X)


def forget_columns(estimator: Any) -> None:
    """Remove what an earlier fit on a table recorded of its columns."""
    for name in ("n_features_in_", "feature_names_in_"):
        vars(estimator).pop(name, None)


def as_document(cell: Any) -> Document:
    """Give a cell as a text or a token list; a missing value is an empty text."""
    if type(cell) is str:
        return cell
    if _is_sequence(cell):
        return as_tokens(cell)
    return as_text(cell)


def as_tokens(items: Iterable[Any]) -> list[str]:
    """Give tokens or item ids as strings, leaving out the missing ones."""
    if isinstance(items, set | frozenset):  # whose order changes from run to run
        return sorted(as_tokens(list(items)))
    tokens = list(items)
    if set(map(type, tokens)) <= {str} and all(tokens):
        return tokens
    return list(filter(None, map(as_text, tokens)))


def as_text(value: Any) -> str:
    """Spell a cell or an id: 7, 7.0 and "7" are the same."""
    if isinstance(value, str):
        return str.__str__(value)
    if _is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, _SCALARS):
        return str(value)
    cure = "Decode it first." if isinstance(value, bytes) else "Convert it with str."
    raise TypeError(
        f"A document must be a string or a list of strings or numbers; found "
        f"{type(value).__name__} {repr(value)[:60]}. {cure}"
    )


def _refuse_non_corpus(X: Any) -> None:
    if isinstance(X, str | bytes):
        raise ValueError(
            "X is one string; pass a list of documents, such as [text]. To read a "
            "file with a document on each line, pass open(path, encoding='utf-8')."
        )
    if isinstance(X, os.PathLike):
        raise ValueError(
            "X is a path; pass a list of documents. To read a file with a document on "
            "each line, pass open(path, encoding='utf-8')."
        )
    if sparse.issparse(X):
        raise TypeError(
            "X is a sparse matrix; pass a list of documents. To embed counts that you "
            "already have, use PMISVDEmbedder(context='row')."
        )
    unordered = isinstance(X, Mapping | set | frozenset)
    if unordered or not (isinstance(X, Iterable) or hasattr(X, "__array__")):
        raise TypeError(f"X is a {type(X).__name__}; pass a list of documents.")


def _check_ids(estimator: Any, X: Any, *, reset: bool) -> None:
    # Only for the checks: as floats, large ids would merge.
    ids = validate_data(estimator, X, reset=reset, ensure_all_finite="allow-nan")
    if np.isnan(ids).any():
        raise ValueError(
            "X is a table of item ids, and contains NaN. Pass rows of unequal length "
            "as lists, or fill the gaps with an id that is in stop_words."
        )
    if reset and ids.shape[1] > 2 and np.isin(ids, (0, 1)).all():
        warnings.warn(
            "X holds only 0 and 1, which are taken as two item ids. If its columns are "
            "the items, give it straight to PMISVDEmbedder(context='row').",
            stacklevel=2,
        )


def _column(cells: Array) -> Array:
    if cells.ndim == 2 and cells.shape[1] > 1:
        raise ValueError(
            f"X has {cells.shape[1]} columns, and a document is one cell. Select the "
            "text column, or give each its own pipeline in a ColumnTransformer. If "
            "each row is a list of tokens, pass the rows as lists."
        )
    if cells.ndim not in (1, 2):
        raise ValueError(f"X has {cells.ndim} dimensions; pass a list of documents.")
    if cells.dtype.kind in "biufc" and not _holds_documents(cells):
        raise ValueError(
            "X is a 1-D array of numbers. Reshape your data to a row of item ids for "
            "each document, or convert it with astype(str) if the numbers are texts."
        )
    return cells.reshape(-1)


def _holds_documents(cells: Array) -> bool:
    """Tell text from item ids. A column of missing texts often has a float type."""
    if cells.dtype.kind in "SUT" or (cells.dtype == object and cells.shape[1:] == (1,)):
        return True
    if cells.dtype.kind == "O" and any(
        isinstance(cell, str | bytes) or _is_sequence(cell) for cell in cells.flat
    ):
        return True
    return cells.shape[1:] in [(), (1,)] and all(map(_is_missing, cells.flat))


def _is_sequence(cell: Any) -> bool:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes | Mapping)


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and value is pandas.NA):
        return True
    return isinstance(value, _SCALARS) and bool(value != value)
