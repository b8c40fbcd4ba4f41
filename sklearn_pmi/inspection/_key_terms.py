"""Find the terms that set each group of documents apart."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._counting.association import log_likelihood
from .._runtime.checks import check_integer
from .._runtime.types import Array
from .._text.documents import Document
from ._reading import counter_like, list_documents, number_groups


def key_terms(
    documents: Any, groups: Any, *, topn: int = 10, vectorizer: Any = None
) -> dict[Hashable, list[tuple[str, float]]]:
    """List the terms that mark each group of documents out from the others.

    A term is key for a group if its PMI with the group is positive, so it always occurs
    in that group. Terms are ranked by Dunning's log-likelihood, which grows both with
    the strength of the link and with the evidence for it. It counts documents, so one
    text that repeats a word cannot make it key.

    Parameters
    ----------
    documents : iterable of documents
    groups : array-like of shape (n_documents,)
        The cluster, class or corpus of each document. There must be at least two.
    topn : int, default=10
        How many terms to give for each group, at most.
    vectorizer : estimator or None, default=None
        What finds the terms, such as ``CooccurrenceVectorizer(stop_words="english")``
        or scikit-learn's ``CountVectorizer(ngram_range=(1, 2))``. One that is fitted
        keeps its vocabulary. Of a :class:`~sklearn_pmi.PMIVectorizer`, the text
        settings are used. None takes every word.

    Returns
    -------
    dict
        For each group, a list of ``(term, score)``, highest first. It is empty if the
        group has no key term. For a single term, a score above 10.8 arises by chance
        about once in a thousand times.

    See Also
    --------
    top_terms : The words that lie along a direction, whether or not they occur.

    Examples
    --------
    >>> from sklearn_pmi.inspection import key_terms
    >>> texts = ["the otter swims", "the otter dives", "the tram stops", "the tram"]
    >>> key_terms(texts, ["river", "river", "town", "town"], topn=1)
    {'river': [('otter', 5.54...)], 'town': [('tram', 5.54...)]}
    """
    check_integer("topn", topn, 0)
    documents = list_documents(documents)
    names, numbers = number_groups(groups, len(documents))
    if len(names) < 2:
        raise ValueError(
            "Key terms set a group apart from the others, so there must be at least "
            f"two groups; got {names}. Add other documents to compare with."
        )
    terms, holds = _terms_held(documents, vectorizer)
    n = len(documents)
    members = sparse.csr_array((np.ones(n), (numbers, np.arange(n))))
    together, term_totals = sparse.csr_array(members @ holds), holds.sum(axis=0)
    together.sort_indices()
    found, sizes = {}, np.bincount(numbers)
    for number, name in enumerate(names):
        row = slice(*together.indptr[number : number + 2])
        held = together.indices[row]
        scores = log_likelihood(together.data[row], term_totals[held], sizes[number], n)
        best = highest_positive(scores, topn)
        found[name] = [(str(terms[held[i]]), float(scores[i])) for i in best]
    return found


def highest_positive(scores: Array, n: int) -> Array:
    """Give the positions of at most `n` scores above zero, highest first."""
    return np.argsort(-scores, kind="stable")[: min(n, (scores > 0).sum())]


def _terms_held(documents: list[Document], vectorizer: Any) -> tuple[Array, Any]:
    """Give the terms, and a sparse table of which documents hold each."""
    if not (isinstance(vectorizer, CooccurrenceVectorizer) and _is_fitted(vectorizer)):
        # No pairs are needed, so count as few as can be.
        every = {"min_count": 1} if vectorizer is None else {}
        counter = counter_like(vectorizer, window=1, max_contexts=1, **every)
        vectorizer = counter or vectorizer
    if hasattr(vectorizer, "get_feature_names_out"):
        if _is_fitted(vectorizer):
            counts = vectorizer.transform(documents)
        else:
            vectorizer = clone(vectorizer)
            counts = vectorizer.fit_transform(documents)
        if sparse.issparse(counts):
            return vectorizer.get_feature_names_out(), sparse.csr_array(counts) > 0
    raise TypeError(
        "vectorizer must give a sparse column for each term and name those columns, as "
        f"CooccurrenceVectorizer does; got {type(vectorizer).__name__}."
    )


def _is_fitted(vectorizer: Any) -> bool:
    try:
        check_is_fitted(vectorizer)
    except NotFittedError:
        return False
    return True
