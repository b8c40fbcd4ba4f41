"""Groups of terms that share no context with the rest.

Each exact singular vector lies within one such island. An island that has no component
of its own holds only the solver's error, or a mixture of tied components, and scaling
that to unit length can give unrelated terms the same vector.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from .._linalg.csr import CSRArrays, offsets
from .._linalg.dense import unit_rows
from .._runtime.types import Array

_LINKS = 4  # contexts of each term that are followed, the most frequent first
_ALIKE = 0.995  # a cosine at which two terms look the same
_MOST_COMPARED = 4096  # terms whose cosines with each other are taken at once


def lookalikes(islands: Array, tables: list[Array]) -> Array:
    """Mark the small islands in which a term looks like a term of another one."""
    alike = np.any([_alike(islands, vectors) for vectors in tables], axis=0)
    return np.asarray(np.isin(islands, islands[alike]))


def _alike(islands: Array, vectors: Array) -> Array:
    alike = np.zeros(len(vectors), bool)
    sizes = np.bincount(islands)
    # The largest island is the corpus proper, unless it is just one among equals.
    small = (sizes[islands] <= len(vectors) / 2) & vectors.any(axis=1)
    rows = np.flatnonzero(small)
    unit = unit_rows(vectors[rows])
    # Vectors that look alike are close in any one direction, so neighbours suffice.
    order = np.argsort(unit.sum(axis=1), kind="stable")
    for start in range(0, len(rows), _MOST_COMPARED // 2):
        part = order[start : start + _MOST_COMPARED]
        apart = islands[rows[part]][:, None] != islands[rows[part]]
        alike[rows[part]] |= ((unit[part] @ unit[part].T > _ALIKE) & apart).any(axis=1)
    return alike


def find_islands(table: CSRArrays, width: int) -> Array:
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
    links = CSRArrays(
        np.pad(indptr, (0, width), "edge"),
        table.indices[entries].astype(np.int32) + table.n_rows,
        np.ones(len(entries)),
    )
    labels = connected_components(links.to_scipy(n_nodes), directed=False)[1]
    return np.asarray(labels[: table.n_rows])
