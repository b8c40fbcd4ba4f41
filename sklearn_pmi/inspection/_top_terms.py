"""Name a direction by the words that lie along it."""

import string
import unicodedata
from typing import Any

import numpy as np

from .._estimator.columns import as_dense
from .._estimator.find_model import require_features
from .._runtime.checks import check_integer
from ._linear_form import class_weights

# A word with this share of the tokens, and this count, is as well known as any.
_COMMON, _OFTEN = 1e-3, 100


def top_terms(
    features: Any, directions: Any = None, topn: int = 10
) -> list[list[tuple[str, float]]]:
    """Name directions in the space of the rows by the words that lie along them.

    A word's score is how far its row goes in the direction, times the root of its
    count, so that the list holds words that a reader knows and not misspellings. The
    commonest words gain nothing more from their counts, and punctuation is left out.

    Parameters
    ----------
    features : estimator or Pipeline
        Fitted features without a final model, or a :class:`~sklearn_pmi.PMIClassifier`.
    directions : array-like of shape (n_directions, n_features) or None, default=None
        A linear model's ``coef_``, or cluster centres. None takes each feature in turn,
        or each of a classifier's ``classes_``.
    topn : int, default=10

    Returns
    -------
    list of lists of (str, float)
        For each direction, words and their scores, highest first.

    Examples
    --------
    >>> from sklearn_pmi import PMIVectorizer
    >>> from sklearn_pmi.inspection import top_terms
    >>> features = PMIVectorizer().fit(["an otter swims", "a tram stops", "otter"])
    >>> top_terms(features, features.transform(["otters"]), topn=1)
    [[('otter', ...)]]
    """
    check_integer("topn", topn, 0)
    model = require_features(features).model
    words, rows, counts = model.table.words, model.term_rows(), model.table.counts
    if directions is None and model.head is not None:
        directions = class_weights(model)
        if len(directions) < len(features.classes_):
            directions = np.vstack([-directions, directions])
    elif directions is None:
        directions = np.eye(rows.shape[1])
    directions = np.atleast_2d(as_dense(directions))
    if directions.ndim != 2 or directions.shape[1] != rows.shape[1]:
        raise ValueError(
            f"directions must have a column for each of the {rows.shape[1]} features; "
            f"got shape {directions.shape}. After a ColumnTransformer, take this "
            "step's columns by its output_indices_."
        )
    is_word = np.array(list(map(_is_word, words)), bool)
    known = np.flatnonzero(is_word & (counts > 0))
    capped = np.minimum(counts[known, None], max(_COMMON * counts.sum(), _OFTEN))
    rows = rows[known] * np.sqrt(capped).astype(np.float32)
    lists = []
    for direction in directions.astype(np.float32):
        scores = rows @ direction
        best = np.argsort(-scores, kind="stable")[:topn]
        lists.append([(words[known[i]], float(scores[i])) for i in best])
    return lists


def _is_word(term: str) -> bool:
    marks = (unicodedata.category(c)[0] == "P" or c in string.punctuation for c in term)
    return not all(marks)
