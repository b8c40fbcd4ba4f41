"""Weight terms by their PMI with the label, on each fold's training rows alone."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._linalg.dense import typical
from .._linalg.product import multiply
from .._runtime.threads import Workers
from .._runtime.types import Array
from .label_design import Design

_PRIOR_DOCUMENTS = 2  # by which P(label | term) is smoothed towards P(label)
_BINS = 5  # quantiles that stand in for classes, to weight terms by a number
_SPELLING, _DENSE = 0.6, 0.3  # the weights of TF-IDF and the unit rows, beside PMI


class Labels(NamedTuple):
    values: Any  # rows x classes, sparse; or rows x numbers, dense
    kind: str
    documents: Array  # the distinct document of each row
    folds: list[tuple[Array, Array]]  # training rows and held-out rows


def weigh_features(
    design: Design, labels: Labels, workers: Workers
) -> tuple[Array, Array]:
    """Give each fold's squared weights of features, and squared lengths of rows."""
    table, n_terms, n_folds = design.table, len(design.by_label), len(labels.folds)
    width = n_terms + design.unit_rows.shape[1] + 1
    holds = table._replace(data=np.ones_like(table.data)).to_scipy(width)

    def information(train: Array) -> Array:
        members = _memberships(labels.values[train]).tocoo()
        places = members.col, labels.documents[train][members.row]
        shape = members.shape[1], table.n_rows
        shares = sparse.csr_array((members.data.astype(np.float32), places), shape)
        # With 32-bit indices like those of `holds`, SciPy need not copy that.
        by_class = CSRArrays.of(shares).to_scipy(table.n_rows)
        return expected_pmi(by_class @ holds, by_class.sum(axis=1))[:n_terms]

    # A column for each fold's PMI block, then one for TF-IDF and one for the rest.
    blocks = np.zeros((width, n_folds + 2), np.float32)
    training = [train for train, _ in labels.folds]
    for fold, pmi in enumerate(workers.map(information, training, "Label PMI")):
        blocks[:n_terms, fold] = design.by_label * pmi
    blocks[:n_terms, -2] = design.by_spelling
    blocks[n_terms:, -1], blocks[-1, -1] = _DENSE**2, 1
    squared = table._replace(data=np.square(table.data, out=holds.data))
    squares = multiply(squared, blocks, workers)

    # Each fold adds up its three blocks, scaled by the length of their typical row.
    mixer = np.ones((n_folds + 2, n_folds), np.float32)
    mixer[:-2] = np.diag([1 / typical(column) for column in squares.T[:-2]])
    mixer[-2] = _SPELLING**2 / typical(squares[:, -2])
    return blocks @ mixer, squares @ mixer


def expected_pmi(counts: sparse.csr_array, sizes: Array) -> Array:
    """Give each term's sum of P(class | term) * PMI(term, class) over the classes.

    `counts` has the documents of each class that hold each term.
    """
    priors = np.repeat(sizes / sizes.sum(), np.diff(counts.indptr))
    totals = (
        np.bincount(counts.indices, counts.data, counts.shape[1]) + _PRIOR_DOCUMENTS
    )
    # For a class that lacks the term, P(class | term) / P(class) is `floor`.
    floor = _PRIOR_DOCUMENTS / totals
    lacking = floor * np.log(floor)
    ratio = (counts.data / priors + _PRIOR_DOCUMENTS) / totals[counts.indices]
    extra = priors * (ratio * np.log(ratio) - lacking[counts.indices])
    return np.asarray(
        np.maximum(lacking + np.bincount(counts.indices, extra, len(totals)), 0)
    )


def _memberships(values: Any) -> sparse.csr_array:
    """Share each row out among classes: its labels, or the quantiles of its numbers."""
    if not sparse.issparse(values):
        edges = np.quantile(values, np.arange(1, _BINS) / _BINS, axis=0)
        bins = (values > edges[:, None]).sum(axis=0) + _BINS * np.arange(
            values.shape[1]
        )
        indptr = np.arange(len(bins) + 1) * bins.shape[1]
        values = sparse.csr_array((np.ones(bins.size), bins.ravel(), indptr))
    n_labels = values.sum(axis=1)
    unlabelled = sparse.csr_array((n_labels == 0).astype(float)[:, None])
    shares = sparse.diags_array(1 / np.maximum(n_labels, 1)) @ values
    return sparse.hstack([shares, unlabelled], format="csr")
