"""Groups of terms that share no context with the rest.

Each exact singular vector lies within one such island. An island that has no component
of its own holds only the solver's error, or a mixture of tied components, and scaling
that to unit length can give unrelated terms the same vector.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._linalg.csr import CSRArrays, offsets, stack
from .._linalg.dense import norms
from .._linalg.product import multiply
from .._runtime.memory import release
from .._runtime.threads import SERIAL, Workers
from .._runtime.types import Array
from .pmi import WeightedTable, margins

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
    islands = _find_islands(table.counts, table.width, workers)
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


def _find_islands(table: CSRArrays, width: int, workers: Workers) -> Array:
    """Label each term that has a context."""
    # A few links of each term are enough to join most of real text.
    labels = _components(_first_links(table), width)
    is_inside = labels == np.bincount(labels).argmax()
    outside = np.flatnonzero(~is_inside & (np.diff(table.indptr) > 0))
    if len(outside):  # so follow every link, with all that is joined as one row
        sums = margins(table, is_inside.astype(float), np.ones(width), workers)[1]
        inside = CSRArrays.of(sparse.csr_array(sums[None]))
        found = _components(stack([inside, table.take(outside)], workers), width)
        labels[:], labels[outside] = found[0], found[1:]
    return labels


def _first_links(table: CSRArrays) -> CSRArrays:
    parts = []
    for rows in table.bands(2**22):  # so that a table in a file is never all in memory
        indptr, indices, _ = table.view_of(rows)
        entries = indptr[:-1, None] + np.arange(_LINKS)
        exists = entries < indptr[1:, None]
        first = entries[exists]
        parts.append(
            CSRArrays(offsets(exists.sum(axis=1)), indices[first], np.ones(len(first)))
        )
        release(*table)
    return stack(parts, SERIAL)


def _components(table: CSRArrays, width: int) -> Array:
    """Label the rows in the graph that joins each to its columns."""
    indptr, indices, data = table
    links = CSRArrays(
        np.pad(indptr, (0, width), "edge"),
        indices.astype(np.int32) + table.n_rows,
        data,
    )
    graph = links.to_scipy(table.n_rows + width)
    return np.asarray(connected_components(graph, directed=False)[1][: table.n_rows])
