"""Whatever container a user brings, as a stream of texts and token lists."""

import os
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, cast

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies
from scipy import sparse
from sklearn.utils.validation import validate_data

from .._runtime.types import Array
from . import mistakes
from .documents import (
    FRACTIONS,
    Document,
    as_document,
    check_size,
    is_missing,
    is_sequence,
)
from .numbering_kernel import longest_text

_FIRST = 100  # documents, which show what a stream holds


def read_documents(estimator: Any, X: Any, *, reset: bool) -> Iterable[Document]:
    """Check the container now, and give its documents, which may be read lazily.

    If `reset`, this records on the estimator a table's width and column names, and
    as `_input_kind` whether the documents are "texts" or "tokens", unless they are a
    mixture. Otherwise it heeds what was recorded.
    """
    if reset:
        forget_columns(estimator)
        if isinstance(X, list) and hasattr(X, "text_options"):
            mistakes.refuse_late_options(estimator, X.text_options)
    if type(X) is list and (longest := longest_text(X)) >= 0:
        check_size(longest)
        if reset:
            estimator._input_kind = "texts"
        return X
    documents = map(as_document, _cells(estimator, _unwrapped(X), reset=reset))
    if not reset:
        if not _was_fitted_on_texts(estimator):
            return documents
        pattern, tokenizer = estimator.token_pattern, estimator.tokenizer
        spaces_split = not (pattern or callable(tokenizer))
        return (_as_text_if_meant(document, spaces_split) for document in documents)
    first = list(islice(documents, _FIRST))
    if lists := [document for document in first if isinstance(document, list)]:
        mistakes.refuse_indicator_lists(lists)
        if not any(document and isinstance(document, str) for document in first):
            estimator._input_kind = "tokens"
    elif any(first):
        estimator._input_kind = "texts"
        return chain(first, documents)
    return mistakes.refusing_sentences(chain(first, documents))


def column_name(X: Any) -> str | None:
    """Give the name of a named column, or of a table's only column."""
    columns = _columns_of(_unwrapped(X))
    name = columns[0].name if len(columns) == 1 else None
    return str(name) if isinstance(name, str) and name else None


def row_labels_of(X: Any) -> Any:
    """Give the pandas index that X has or carries, or None."""
    X = _unwrapped(X)
    return X.index if hasattr(X, "iloc") else getattr(X, "row_labels", None)


def forget_columns(estimator: Any) -> None:
    """Remove what an earlier fit recorded of its input."""
    for name in ("n_features_in_", "feature_names_in_", "_input_kind"):
        vars(estimator).pop(name, None)


def _unwrapped(X: Any) -> Any:
    return X.to_native() if hasattr(type(X), "to_native") else X


def _was_fitted_on_texts(estimator: Any) -> bool:
    return getattr(estimator, "_input_kind", None) == "texts"


def _as_text_if_meant(document: Document, spaces_split: bool) -> Document:
    """Take for text a row of one cell, or a list of what cannot be single tokens."""
    if isinstance(document, list) and (
        len(document) == 1 or (spaces_split and " " in "".join(document))
    ):
        return " ".join(document)
    return document


def _cells(estimator: Any, X: Any, *, reset: bool) -> Iterable[Any]:
    _refuse_non_corpus(X)
    if not hasattr(X, "__array__"):
        return cast(Iterable[Any], X)
    # Codes that were strings at fit come as numbers in a batch that has only digits.
    as_texts = _was_fitted_on_texts(estimator)
    columns = _columns_of(X)
    if len(columns) == 1 and (as_texts or not _is_numeric(columns[0])):
        if len(getattr(X, "shape", ())) == 2:
            _check_column(estimator, columns[0].name, reset=reset)
        # Not through NumPy, which pads texts, rounds ids and fills nulls.
        return columns[0].to_list()
    cells = np.asarray(X)
    if as_texts and cells.ndim and cells.shape[1:] in [(), (1,)]:
        return cells.reshape(-1)
    if cells.ndim != 2 or _holds_documents(cells):
        return _column(cells)
    _check_ids(estimator, X, reset=reset)
    if columns:  # whose types may differ, with no exact one in common
        return zip(*(column.to_list() for column in columns), strict=True)
    return (row.tolist() for row in cells)


def _refuse_non_corpus(X: Any) -> None:
    if isinstance(X, str | bytes | os.PathLike):
        kind = "a path" if isinstance(X, os.PathLike) else "one string"
        raise ValueError(
            f"X is {kind}; pass a list of documents, such as [text]. To read a "
            "file with a document on each line, pass open(path, encoding='utf-8')."
        )
    if sparse.issparse(X):
        raise TypeError(
            "X is a sparse matrix; pass a list of documents. To embed counts that you "
            "already have, use PMISVDEmbedder(context='row')."
        )
    if hasattr(X, "collect") and hasattr(X, "select"):
        raise TypeError(f"X is a {type(X).__name__}; collect() its text column first.")
    if isinstance(X, Mapping):
        raise TypeError(
            f"X is a {type(X).__name__}; pass a list of documents. That is X['text'] "
            "or the like if it holds columns, and list(X.values()) if it holds texts."
        )
    is_iterable = isinstance(X, Iterable) or hasattr(X, "__array__")
    if isinstance(X, set | frozenset) or not is_iterable:
        raise TypeError(f"X is a {type(X).__name__}; pass a list of documents.")


def _check_column(estimator: Any, name: Any, *, reset: bool) -> None:
    """Record or check the name of a table's one column. Plain texts need no name."""
    if not isinstance(name, str):
        return
    if reset:
        estimator.n_features_in_ = 1
        estimator.feature_names_in_ = np.array([name], dtype=object)
    elif (names := list(getattr(estimator, "feature_names_in_", [name]))) != [name]:
        raise ValueError(
            "The feature names should match those that were passed during fit: X has "
            f"the column {name!r}, and not {names}. Rename it, or pass X[{name!r}]."
        )


def _check_ids(estimator: Any, X: Any, *, reset: bool) -> None:
    if hasattr(X, "select_dtypes"):
        dates = X.select_dtypes(["datetime", "datetimetz", "timedelta"])
        X = X.astype(dict.fromkeys(dates, "int64"))
    # Only for the checks: as floats, large ids would merge.
    ids = validate_data(estimator, X, reset=reset, ensure_all_finite="allow-nan")
    if ids.shape[1] > 1 and np.isnan(ids).any():
        raise ValueError(
            "X is a table of item ids, and contains NaN. Pass rows of unequal length "
            "as lists, or fill the gaps with an id that is in stop_words."
        )
    if (ids % 1 > 0).any():
        raise ValueError(FRACTIONS)
    if reset:
        mistakes.check_table(ids, list(getattr(estimator, "feature_names_in_", [])))


def _columns_of(X: Any) -> list[nw.Series[Any]]:
    """List the columns of a data frame or a series; none of another container."""
    arrow = dependencies.get_pyarrow()
    if arrow and isinstance(X, arrow.Array | arrow.RecordBatch):
        X = arrow.chunked_array([X]) if isinstance(X, arrow.Array) else arrow.table(X)
    elif dependencies.is_pandas_index(X):
        X = X.to_series()
    X = nw.from_native(X, pass_through=True, eager_only=True, allow_series=True)
    if isinstance(X, nw.DataFrame):
        return [X.get_column(name) for name in X.columns]
    return [X] if isinstance(X, nw.Series) else []


def _is_numeric(column: nw.Series[Any]) -> bool:
    kind = column.dtype
    return kind.is_numeric() or kind.is_temporal() or kind == nw.Boolean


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
