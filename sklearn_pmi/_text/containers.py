"""Whatever container a user brings, as a stream of texts and token lists."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from .._runtime.types import Array
from .documents import Document, as_document, as_tokens, is_missing, is_sequence
from .rules import UNSPACED

_TABLE_LIBRARIES = ("pandas", "polars", "pyarrow")


def read_documents(estimator: Any, X: Any, *, reset: bool) -> Iterator[Document]:
    """Check the container now, and yield its documents as they are read.

    A table of item ids is validated as scikit-learn's other input is, which records
    its width on the estimator if `reset`, and checks that width otherwise.
    """
    _refuse_non_corpus(X)
    columns = _columns_of(X)
    if len(columns) == 1 and not _is_numeric(columns[0]):
        # Not through NumPy, which pads texts, rounds ids and fills nulls.
        X = _values(columns[0])
    elif hasattr(X, "__array__"):
        cells = np.asarray(X)
        if cells.ndim == 2 and not _holds_documents(cells):
            _check_ids(estimator, X, reset=reset)
            if columns:  # whose types may differ, with no exact one in common
                return map(as_tokens, zip(*map(_values, columns), strict=True))
            return (as_tokens(row.tolist()) for row in cells)
        X = _column(cells)
    if not reset:
        return map(as_document, X)
    forget_columns(estimator)
    documents = map(as_document, X)
    first = list(islice(documents, 100))
    _warn_if_sentences(first)
    return chain(first, documents)


def column_name(X: Any) -> str | None:
    """Give the name of a named column, or of a table's only column."""
    columns = _columns_of(X)
    if len(columns) != 1:
        return None
    is_arrow_table = hasattr(type(X), "column_names")
    name = X.column_names[0] if is_arrow_table else getattr(columns[0], "name", None)
    return str(name) if isinstance(name, str) and name else None


def forget_columns(estimator: Any) -> None:
    """Remove what an earlier fit on a table recorded of its columns."""
    for name in ("n_features_in_", "feature_names_in_"):
        vars(estimator).pop(name, None)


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
    if hasattr(X, "collect") and hasattr(X, "select"):
        raise TypeError(f"X is a {type(X).__name__}; collect() its text column first.")
    unordered = isinstance(X, Mapping | set | frozenset)
    if unordered or not (isinstance(X, Iterable) or hasattr(X, "__array__")):
        cure = ", such as list(X.values())" if isinstance(X, Mapping) else ""
        raise TypeError(f"X is a {type(X).__name__}; pass a list of documents{cure}.")


def _check_ids(estimator: Any, X: Any, *, reset: bool) -> None:
    # Only for the checks: as floats, large ids would merge.
    dates = (
        list(X.select_dtypes(["datetime", "datetimetz", "timedelta"]))
        if hasattr(X, "select_dtypes")
        else []
    )
    X = X.astype(dict.fromkeys(dates, "int64")) if dates else X
    ids = validate_data(estimator, X, reset=reset, ensure_all_finite="allow-nan")
    if np.isnan(ids).any():
        raise ValueError(
            "X is a table of item ids, and contains NaN. Pass rows of unequal length "
            "as lists, or fill the gaps with an id that is in stop_words."
        )
    if not reset:
        return
    if ids.shape[1] > 2 and np.isin(ids, (0, 1)).all():
        problem = (
            "X holds only 0 and 1, which are taken as two item ids. If its columns are "
            "the items, give it straight to PMISVDEmbedder(context='row')."
        )
    elif (ids % 1).any():
        problem = (
            "X holds numbers that are not whole, and each is taken as an item id. "
            "Measurements are not text: leave them out, or use a ColumnTransformer."
        )
    elif names := list(getattr(estimator, "feature_names_in_", [])):
        problem = (
            f"X has the numeric columns {names[:5]}, and every number in a row is "
            "taken as an item id. If a row is one event, gather each user's items "
            f"first: X.groupby({names[0]!r})[{names[:2][-1]!r}].agg(list). If a column "
            "holds codes, convert it with astype(str)."
        )
    else:
        return
    warnings.warn(problem, stacklevel=2)


def _warn_if_sentences(documents: list[Document]) -> None:
    tokens = [
        t for tokens in documents if isinstance(tokens, list) for t in tokens[:99]
    ]
    long = [
        token
        for token in tokens
        if len(token) >= 15 and (token.count(" ") >= 2 or UNSPACED.match(token))
    ]
    if long and 2 * len(long) >= len(tokens):
        warnings.warn(
            "A list is taken as the tokens of a document, but these are sentences, "
            f"such as {long[0][:60]!r}, and each becomes one term. Pass each document "
            "as a string, as ' '.join(sentences) gives.",
            stacklevel=2,
        )


def _library_of(X: Any) -> str:
    """Name the library of a container, or of the class that it derives from."""
    names = [kind.__module__.partition(".")[0] for kind in type(X).__mro__]
    return next((name for name in names if name in _TABLE_LIBRARIES), "")


def _columns_of(X: Any) -> list[Any]:
    """List the columns of a pandas, polars or Arrow container; none of another."""
    library = _library_of(X)
    if not (library and hasattr(X, "__array__")):
        return []
    if not hasattr(type(X), "columns"):
        return [X] if hasattr(X, "to_list") or hasattr(X, "to_pylist") else []
    if library == "pandas":
        return [column for _, column in X.items()]
    return list(X.get_columns() if library == "polars" else X.columns)


def _is_numeric(column: Any) -> bool:
    if hasattr(column, "to_pylist"):
        return np.asarray(column[:0]).dtype.kind in "biufcmM" and not hasattr(
            column.type, "value_type"
        )
    if hasattr(column.dtype, "kind"):
        return column.dtype.kind in "biufcmM"
    return bool(column.dtype.is_numeric() or column.dtype.is_temporal())


def _values(column: Any) -> list[Any]:
    return list(
        column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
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
        isinstance(cell, str | bytes) or is_sequence(cell) for cell in cells.flat
    ):
        return True
    return cells.shape[1:] in [(), (1,)] and all(map(is_missing, cells.flat))
