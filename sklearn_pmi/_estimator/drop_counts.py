"""Copies of fitted estimators that leave the pair counts behind."""

from typing import TypeVar

from .base import Estimator, copy_with_parts

Fitted = TypeVar("Fitted")


def drop_counts(estimator: Fitted) -> Fitted:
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

    Examples
    --------
    >>> from sklearn_pmi import CooccurrenceVectorizer, drop_counts
    >>> vectorizer = CooccurrenceVectorizer().fit(["the cat the dog"])
    >>> drop_counts(vectorizer).transform(["the cat"]).toarray()
    array([[1., 1., 0.]], dtype=float32)
    """
    twin, parts = copy_with_parts(estimator, Estimator)
    for part in parts:
        part._drop_counts()
    return twin
