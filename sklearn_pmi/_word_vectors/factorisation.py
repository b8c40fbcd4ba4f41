"""Counts to vectors: weight the table, take its SVD, and scale the left vectors."""

import numpy as np

from .._linalg.csr import CSRArrays
from .._linalg.dense import unit_rows
from .._runtime.threads import Workers
from .._runtime.types import Array
from .islands import replace_unreached
from .pmi import WeightedTable, Weighting
from .projected_svd import projected_svd
from .svd import right_vectors, truncated_svd

# The embedder's defaults.
_WEIGHTING = Weighting("soft", 1, 0.9, 5e-5, 0.25)
_SINGULAR_VALUE_POWER = 0.25
# The axes come from half of the rows, if a table has more entries than the first of
# these, and more rows for each component than the second.
_LARGE, _ENOUGH_ROWS = 2**24, 300
# The solver stops sooner on a sample, whose own error is larger than this residual.
_SAMPLE_TOLERANCE = 0.1


def factorise(
    table: WeightedTable,
    k: int,
    singular_value_power: float,
    rng: np.random.RandomState,
    workers: Workers,
) -> tuple[Array, Array]:
    """Give the singular values, and a unit or a zero row for each term.

    The rows are those of U, times a power of the values. There are k components, or as
    many as the rank, which may be 0. Call with BLAS held to one thread.
    """
    n_rows = table.counts.n_rows
    if table.counts.size > _LARGE and n_rows > max(_ENOUGH_ROWS * k, table.width):
        values, vectors = _sampled_svd(table, k, rng, workers)
    else:
        weights = table.whole(workers)
        values, vectors = truncated_svd(weights, table.width, k, rng, workers)
    if not len(values):
        return values, vectors
    signs = np.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1, -1)
    replace_unreached(vectors, table, rng, workers)
    vectors *= (signs * (values / values[0]) ** singular_value_power).astype(np.float32)
    return values, unit_rows(vectors, out=vectors)


def factorise_within(
    table: CSRArrays, term_counts: Array, within: Array, workers: Workers
) -> Array:
    """Factorise at the embedder's defaults, on the span of some directions.

    `within` has a row for each context. The rows that result are not of unit length.
    """
    weighted = _WEIGHTING.of(table, term_counts, term_counts[: len(within)], workers)
    return projected_svd(weighted, within, _SINGULAR_VALUE_POWER, workers)[1]


def _sampled_svd(
    table: WeightedTable, k: int, rng: np.random.RandomState, workers: Workers
) -> tuple[Array, Array]:
    """Find the axes from one row of every two, and then project all the rows."""
    # Neighbouring terms are about equally frequent, so the sample has every frequency.
    n_pairs = table.counts.n_rows // 2
    rows = 2 * np.arange(n_pairs) + rng.randint(2, size=n_pairs)
    sample = table.take(rows, workers)
    axes = right_vectors(sample, table.width, k, rng, workers, _SAMPLE_TOLERANCE)[1]
    del sample
    return projected_svd(table, axes, 0, workers)
