"""The argument `embeddings` of ``distill``: a teacher's row for each document."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._runtime.types import Array


def read_embeddings(embeddings: Any, numbers: Array) -> Array:
    """Give the mean row of each distinct document. Row i is of document numbers[i]."""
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
