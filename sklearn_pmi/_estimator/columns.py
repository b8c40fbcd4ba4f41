"""Follow the columns of a table through a ColumnTransformer or a TableVectorizer."""

import importlib
import sys
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing  # in scikit-learn's public API reference

from .._runtime.types import Array


class Branch(NamedTuple):
    """One of the transformers that work side by side on a table."""

    step: Any
    X: Any  # what it is given
    columns: list[Hashable]
    outputs: slice | list[int]
    factor: float = 1


def as_dense(values: Any) -> Array:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, float)


def takes_table(step: Any) -> bool:
    skrub = sys.modules.get("skrub")
    return isinstance(step, ColumnTransformer) or bool(
        skrub and isinstance(step, skrub.TableVectorizer)
    )


def branches(step: Any, table: Any) -> Iterator[Branch]:
    """Yield the transformers within a step that `takes_table`."""
    if isinstance(step, ColumnTransformer):
        return _of_column_transformer(step, table)
    return _of_table_vectorizer(step, table)


def _of_column_transformer(transformer: Any, table: Any) -> Iterator[Branch]:
    table = table if hasattr(table, "shape") else np.asarray(table, object)
    given = list(getattr(table, "columns", range(table.shape[1])))
    fitted = np.array(getattr(transformer, "feature_names_in_", given), object)
    for name, step, selection in transformer.transformers_:
        outputs = transformer.output_indices_[name]
        if outputs.start == outputs.stop:
            continue
        columns = _selected_columns(fitted, selection)
        places = [given.index(column) for column in columns]
        taken = places[0] if np.isscalar(selection) else places
        X = _safe_indexing(table, taken, axis=1)
        factor = (transformer.transformer_weights or {}).get(name, 1)
        yield Branch(step, X, columns, outputs, factor)


def _of_table_vectorizer(vectorizer: Any, table: Any) -> Iterator[Branch]:
    if not hasattr(table, "columns"):  # skrub does the same with an array
        table = importlib.import_module("pandas").DataFrame(table)
    places = {name: i for i, name in enumerate(vectorizer.all_outputs_)}
    for place, name in enumerate(vectorizer.feature_names_in_):
        outputs = [places[x] for x in vectorizer.input_to_outputs_[name] if x in places]
        if not outputs:
            continue
        encoder = vectorizer.transformers_[name]
        steps = vectorizer.all_processing_steps_[name]
        column = _safe_indexing(table, place, axis=1).rename(name)
        for cleaner in steps[: steps.index(encoder)]:  # "N/A" becomes missing, say
            column = cleaner.transform(column)
        yield Branch(encoder, column.to_frame(), [name], outputs)


def _selected_columns(names: Array, selection: Any) -> list[Any]:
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
    if len(columns) == 1:
        return [whole] * n_outputs
    try:
        names = step.get_feature_names_out(columns)
    except (AttributeError, ValueError):  # it does not name its outputs
        return [whole] * n_outputs

    def owner_of(name: str) -> str:
        found = [c for c in columns if f"{name}_".startswith(f"{c}_")]
        found += [c for c in columns if name.endswith(f"_{c}")]
        return max(found, key=len, default=whole)

    return list(map(owner_of, names))
