"""Checks of the matrices that an estimator is given."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_non_negative, validate_data

from .._counting.sample import choose
from .._linalg.csr import CSRArrays, canonical, check_structure, row_sums
from .._runtime.types import Array
from .outputs import TermCounts


def read_counts(estimator: Any, X: Any, *, reset: bool) -> CSRArrays:
    """Validate document-term counts, and record or check what their columns are."""
    name, fingerprint = type(estimator).__name__, getattr(X, "fingerprint", None)
    if not isinstance(X, TermCounts):
        fingerprint = None
        if hasattr(X, "top_pairs") or is_text(X):
            raise ValueError(
                f"{name} needs the term counts of each document here, not "
                f"{'text' if is_text(X) else 'a CorpusCounts'}. Pass the output of a "
                "CooccurrenceVectorizer, as make_pipeline does."
            )
    if reset:
        estimator._fingerprint = fingerprint
    elif fingerprint and estimator._fingerprint not in (None, fingerprint):
        raise ValueError(
            f"The terms of X are not those that {name} was fitted on: the vectorizer "
            "is another, or its vocabulary has changed since, as after partial_fit. "
            "Fit this step again, and the steps after it."
        )
    check_structure(X, "X")
    X = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=np.float32,
        ensure_min_samples=int(reset),
    )
    counts = canonical(X)
    if counts.nnz:
        check_non_negative(counts, name)
    return CSRArrays.of(counts)


def read_embeddings(embeddings: Any, numbers: Array) -> Array:
    """Give a teacher's mean row for each document. Row i is of document numbers[i]."""
    try:
        if np.ndim(embeddings) == 1:  # a column with an array in each cell
            embeddings = list(np.asarray(embeddings))
        rows = check_array(embeddings, accept_sparse=True, dtype=[np.float32, float])
    except (TypeError, ValueError) as error:
        raise ValueError(
            "embeddings must be a table of finite numbers, with the teacher's row for "
            f"each document of X. {str(error).splitlines()[0]}"
        ) from error
    rows = rows.toarray() if sparse.issparse(rows) else rows
    if len(rows) != len(numbers):
        raise ValueError(
            f"X has {len(numbers)} documents and embeddings has {len(rows)} rows. Give "
            "one row for each document, in the same order."
        )
    shares = (1 / np.bincount(numbers)[numbers]).astype(rows.dtype)
    # With the first row taken off, equal rows give exact zeros.
    means = sparse.csr_array((shares, (numbers, range(len(rows))))) @ (rows - rows[0])
    if not np.ptp(means, axis=0).any():
        raise ValueError(
            "The rows of embeddings are all equal, so they teach nothing. Give the "
            "teacher's own row for each of several different documents."
        )
    return np.asarray(means / np.abs(means).max(), np.float32)


def sample_rows(counts: CSRArrays, n_terms: int) -> CSRArrays:
    """Take as many documents as the sample of a corpus has."""
    # Multiples of the golden ratio spread the sample evenly over the rows.
    keys = np.arange(counts.n_rows) * 0.6180339887498949 % 1
    chosen = choose(keys, row_sums(counts, counts.data))
    return CSRArrays.of(counts.to_scipy(n_terms)[chosen])


def is_text(X: Any) -> bool:
    """Tell from the first cells if X is documents, where numbers were expected."""
    if hasattr(X, "__array__") and not sparse.issparse(X):
        # Only a corner, since a sparse pandas table would be made dense.
        corner = X.iloc[(slice(100),) * X.ndim] if hasattr(X, "iloc") else X
        corner = corner.head(100) if hasattr(corner, "head") else corner
        X = np.asarray(corner).flat[:100].tolist()
    return isinstance(X, str | list | tuple) and any(
        isinstance(cell, str) for cell in X[:100]
    )
