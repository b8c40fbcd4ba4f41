"""Copies of fitted estimators that leave the pair counts behind."""

import copy
from typing import Any, TypeVar

Estimator = TypeVar("Estimator")

# A key of deepcopy's memo, which is otherwise keyed by object ids. The holders of
# counts look for it, so they are reached wherever in a composite they are.
_DROP = -1


def drop_counts(estimator: Estimator) -> Estimator:
    """Copy a fitted estimator without its pair counts, often most of its size.

    A pickle leaves them out by itself, unless the vectorizer was made by
    ``from_counts`` or ``partial_fit``. This drops them there too, and frees memory.

    The copy transforms and predicts as the original does. It has no
    ``cooccurrence_``, so it cannot go on with ``partial_fit``, and a new embedder
    cannot be fitted on it without fitting the vectorizer again.

    Parameters
    ----------
    estimator : estimator
        A fitted vectorizer, or anything that holds one at any depth: a ``Pipeline``,
        a ``ColumnTransformer``, a ``GridSearchCV``. It is left as it is.

    Returns
    -------
    estimator
        The copy.

    Examples
    --------
    >>> from sklearn_pmi import CooccurrenceVectorizer, drop_counts
    >>> vectorizer = CooccurrenceVectorizer().fit(["the cat the dog"])
    >>> drop_counts(vectorizer).transform(["the cat"]).toarray()
    array([[1., 1., 0.]], dtype=float32)
    """
    return copy.deepcopy(estimator, {_DROP: True})


def is_dropping(memo: dict[int, Any]) -> bool:
    return _DROP in memo
