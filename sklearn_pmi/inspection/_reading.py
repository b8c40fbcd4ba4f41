"""Read a user's documents, their groups, and the text settings of a vectorizer."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._estimator.saved_model import SavedModel
from .._runtime.types import Array
from .._text.containers import read_documents
from .._text.documents import Document, is_missing, is_sequence

_SETTINGS = """tokenizer token_pattern lowercase preprocessor stop_words min_count
max_df max_features vocabulary n_jobs"""


def list_documents(documents: Any) -> list[Document]:
    return list(read_documents(CooccurrenceVectorizer(), documents, reset=True))


def counter_like(vectorizer: Any, **settings: Any) -> CooccurrenceVectorizer | None:
    """Make a counter that finds the terms as one of our vectorizers does, if it is."""
    if isinstance(vectorizer, FrozenEstimator):
        vectorizer = vectorizer.estimator
    if vectorizer is None:
        return CooccurrenceVectorizer(tokenizer="cjk", **settings)
    if not isinstance(vectorizer, CooccurrenceVectorizer | SavedModel):
        return None
    given = vectorizer.get_params(deep=False)
    shared = {name: given[name] for name in _SETTINGS.split() if name in given}
    return CooccurrenceVectorizer(**shared | settings)


def number_groups(groups: Any, n_documents: int) -> tuple[list[Hashable], Array]:
    """Give the distinct groups, sorted if they can be, and each document's number."""
    if not is_sequence(groups) or len(getattr(groups, "shape", [0])) != 1:
        raise ValueError(
            "groups must be a list or a column with one group for each document; got "
            f"{type(groups).__name__} of shape {np.shape(groups)}."
        )
    given = groups.to_pylist() if hasattr(groups, "to_pylist") else groups
    values = [
        x.item() if isinstance(x, np.number | np.bool_ | np.str_) else x for x in given
    ]
    if len(values) != n_documents:
        raise ValueError(
            f"groups has {len(values):,} entries for {n_documents:,} documents."
        )
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError:
        raise ValueError(
            "Each document must be in one group, but groups holds lists. Repeat a "
            "document for each of its groups."
        ) from None
    if any(map(is_missing, distinct)):
        raise ValueError(
            "groups has missing values. Leave those documents out, or give them a "
            "group of their own."
        )
    with suppress(TypeError):
        distinct = sorted(distinct)
    numbers = {group: number for number, group in enumerate(distinct)}
    return distinct, np.array([numbers[value] for value in values], np.intp)
