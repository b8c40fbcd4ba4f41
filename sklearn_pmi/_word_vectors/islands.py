"""Groups of terms that share no context with the rest.

Each exact singular vector lies within one such island. An island that has no component
of its own holds only the solver's error, or a mixture of tied components, and scaling
that to unit length can give unrelated terms the same vector.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from .._linalg.csr import CSRArrays, offsets
from .._linalg.dense import norms
from .._linalg.product import multiply
from .._runtime.memory import release
from .._runtime.threads import Workers
from .._runtime.types import Array
from .pmi import WeightedTable

_LINKS = 4  # contexts of each term that are followed, the most frequent first
_WHOLE = 0.9  # of a component, for the solver's error leaves a little of it elsewhere


def replace_unreached(
    left: Array, table: WeightedTable, rng: np.random.RandomState, workers: Workers
) -> None:
    """Replace the rows of U for the islands that have no component of their own.

    Strays beside a corpus get zeros. Where no island has most of the terms, there is no
    such corpus, and they get a random projection of their weights, which keeps the
    terms of an island close and the islands apart.
    """
    islands = _find_islands(table.counts, table.width)
    # The squares of a column of U add up to 1, so this counts an island's components.
    unreached = np.bincount(islands, norms(left) ** 2)[islands] < _WHOLE
    left[unreached] = 0
    has_contexts = np.diff(table.counts.indptr) > 0
    if np.bincount(islands, has_contexts).max() <= has_contexts.sum() / 2:
        rows = np.flatnonzero(unreached & has_contexts)
        weights = table.take(rows, workers)
        contexts, columns = np.unique(weights.indices, return_inverse=True)
        directions = rng.standard_normal((left.shape[1], len(contexts))).T
        weights = weights._replace(indices=columns.astype(np.int32))
        left[rows] = multiply(weights, directions, workers)


def _find_islands(table: CSRArrays, width: int) -> Array:
    """Label each term. A few links of each are enough to join most of real text."""
    sizes = np.diff(table.indptr)
    labels = _components(table, width, np.minimum(sizes, _LINKS))
    outside = labels != np.bincount(labels).argmax()
    if sizes[outside].any():
        labels = _components(
            table, width, np.where(outside, sizes, np.minimum(sizes, _LINKS))
        )
    return labels


def _components(table: CSRArrays, width: int, sizes: Array) -> Array:
    """Join each term to its first so many contexts."""
    indptr, n_nodes = offsets(sizes), table.n_rows + width
    entries = np.arange(indptr[-1]) + np.repeat(table.indptr[:-1] - indptr[:-1], sizes)
    contexts = np.empty(len(entries), np.int32)
    for rows in table.bands(2**22):  # so that a table in a file is never all in memory
        part = slice(indptr[rows.start], indptr[rows.stop])
        contexts[part] = table.indices[entries[part]]
        release(*table)
    links = CSRArrays(
        np.pad(indptr, (0, width), "edge"),
        contexts + table.n_rows,
        np.ones(len(entries)),
    )
    labels = connected_components(links.to_scipy(n_nodes), directed=False)[1]
    return np.asarray(labels[: table.n_rows])
