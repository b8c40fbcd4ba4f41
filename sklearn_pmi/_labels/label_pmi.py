"""Weight features by their PMI with the label, on each fold's training rows alone."""

from typing import Any

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._linalg.dense import median_nonzero
from .._linalg.product import multiply
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .design import Design

_PRIOR_ROWS = 2  # by which P(label | feature) is smoothed towards P(label)
_BINS = 5  # quantiles that stand in for classes, for a regression target
_TF_IDF = 0.6  # the weight of TF-IDF, beside PMI
_CLASSES_AT_ONCE = 256  # which bounds the memory


def weigh_features(
    design: Design, values: Any, texts: Array, weights: Array, workers: Workers
) -> tuple[Array, Array]:
    """Give each fold's squared weights of features, and squared lengths of texts.

    Row i has text texts[i], and the weight weights[i, fold] in a fold's training.
    """
    table, n_features, n_folds = design.table, len(design.keys), weights.shape[1]
    holds = table._replace(data=np.ones_like(table.data)).to_scipy(n_features + 1)

    def information(fold: int) -> Array:
        rows = np.flatnonzero(weights[:, fold])
        if not len(rows):
            return np.zeros(n_features + 1)
        members = _memberships(values[rows]).tocoo()
        shares = (members.data * weights[rows, fold][members.row]).astype(np.float32)
        places = members.col, texts[rows][members.row]
        by_class = sparse.csr_array((shares, places), (members.shape[1], table.n_rows))
        # With 32-bit indices like those of `holds`, SciPy need not copy that.
        return expected_pmi(CSRArrays.of(by_class).to_scipy(table.n_rows), holds)

    # A column for each fold's PMI block, then one for TF-IDF and one for the intercept.
    blocks = np.zeros((n_features + 1, n_folds + 2), np.float32)
    for fold, pmi in enumerate(workers.map(information, range(n_folds), "Label PMI")):
        blocks[:-1, fold] = design.by_label * pmi[:-1]
    blocks[:-1, -2], blocks[-1, -1] = design.by_tf_idf, 1
    squared = table._replace(data=np.square(table.data, out=holds.data))
    squares = multiply(squared, blocks, workers)

    # Each fold adds up its blocks, each scaled by the length of its typical row.
    mixer = np.ones((n_folds + 2, n_folds), np.float32)
    mixer[:-2] = np.diag([1 / median_nonzero(column) for column in squares.T[:-2]])
    mixer[-2] = _TF_IDF**2 / median_nonzero(squares[:, -2])
    return blocks @ mixer, squares @ mixer


def expected_pmi(by_class: sparse.csr_array, holds: sparse.csr_array) -> Array:
    """Give each feature's sum of P(class | feature) * PMI(feature, class).

    `by_class` has the weight of each class in each text, and `holds` a 1 for each
    feature of a text.
    """
    sizes = by_class.sum(axis=1)
    totals = by_class.sum(axis=0) @ holds + np.float32(_PRIOR_ROWS)
    # For a class that lacks the feature, P(class | feature) / P(class) is `floor`.
    floor = _PRIOR_ROWS / totals
    lacking = floor * np.log(floor)
    found = lacking.astype(float)
    for classes in spans(len(sizes), _CLASSES_AT_ONCE):
        counts = by_class[classes] @ holds
        priors = np.repeat(sizes[classes] / sizes.sum(), np.diff(counts.indptr))
        ratio = (counts.data / priors + _PRIOR_ROWS) / totals.take(counts.indices)
        extra = priors * (ratio * np.log(ratio) - lacking.take(counts.indices))
        found += np.bincount(counts.indices, extra, len(totals))
    return np.asarray(np.maximum(found, 0))


def _memberships(values: Any) -> sparse.csr_array:
    """Share each row out among classes: its labels, or its targets' quantiles."""
    if not sparse.issparse(values):
        edges = np.quantile(values, np.arange(1, _BINS) / _BINS, axis=0)
        bins = (values > edges[:, None]).sum(axis=0)
        bins += _BINS * np.arange(values.shape[1])
        indptr = np.arange(len(bins) + 1) * bins.shape[1]
        values = sparse.csr_array((np.ones(bins.size), bins.ravel(), indptr))
    n_labels = values.sum(axis=1)
    if (n_labels == 1).all():
        return values
    unlabelled = sparse.csr_array((n_labels == 0).astype(float)[:, None])
    shares = sparse.diags_array(1 / np.maximum(n_labels, 1)) @ values
    return sparse.hstack([shares, unlabelled], format="csr")
