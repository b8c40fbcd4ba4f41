"""The two factors of TF-IDF."""

import numpy as np

from .._linalg.csr import CSRArrays
from .._runtime.types import Array


def inverse_frequency(document_counts: Array, n_documents: int) -> Array:
    """Give scikit-learn's smoothed idf."""
    ratio = (1 + n_documents) / (1 + np.minimum(document_counts, n_documents))
    return np.asarray(1 + np.log(ratio))


def sublinear(counts: CSRArrays) -> CSRArrays:
    """Replace each count tf by 1 + log tf; a tf below 1 stays."""
    damped = np.log(np.maximum(counts.data, 1))
    damped += np.minimum(counts.data, 1)
    return counts._replace(data=damped)
