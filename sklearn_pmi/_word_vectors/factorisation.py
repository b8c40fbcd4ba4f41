"""Counts to vectors: take the SVD of the weights, scale U, and add subwords."""

import numpy as np

from .._linalg.csr import CSRArrays
from .._linalg.dense import inner, leading_eigenpairs, product, unit_rows, whitening
from .._runtime.memory import trim_heap
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.vocabulary import WordCounts
from .islands import replace_unreached
from .pmi import WeightedTable, Weighting
from .subwords import Subwords
from .svd import right_vectors, truncated_svd

# The embedder's defaults.
_WEIGHTING = Weighting("soft", 1, 0.9, 5e-5, 0.25)
_SINGULAR_VALUE_POWER = 0.25
# The axes come from half of the rows, if a table has more entries than the first of
# these, and more rows for each component than the second.
_LARGE, _ENOUGH_ROWS = 2**24, 500
# The solver stops sooner on a sample, whose own error is larger than this residual.
_SAMPLE_TOLERANCE = 0.1


def factorise(
    table: WeightedTable,
    terms: WordCounts,
    k: int,
    workers: Workers,
    *,
    singular_value_power: float,
    subword_weight: float,
    rng: np.random.RandomState,
) -> tuple[Array, Array]:
    """Give the singular values, and a unit or a zero vector for each term.

    There are k components, or as many as the rank, which may be 0. Call with BLAS held
    to one thread.
    """
    n_rows, axes = table.counts.n_rows, None
    if table.counts.size > _LARGE and n_rows > max(_ENOUGH_ROWS * k, table.width):
        axes = _axes_of_sample(table, k, rng, workers)
    # Not earlier, because memory is at its peak while the sample exists.
    subwords = workers.start(lambda: Subwords(terms)) if subword_weight else None
    if axes is None:
        values, left = truncated_svd(table.whole(workers), table.width, k, rng, workers)
    else:
        values, left = projected_svd(table, axes, 0, workers)
    if not len(values):
        return values, left

    signs = np.where(left.max(axis=0) >= -left.min(axis=0), 1, -1)
    replace_unreached(left, table, rng, workers)
    left *= (signs * (values / values[0]) ** singular_value_power).astype(np.float32)
    vectors = unit_rows(left, out=left)
    if subwords:
        subwords().add_to(vectors, subword_weight, workers)
    return values, vectors


def factorise_within(
    table: CSRArrays, term_counts: Array, within: Array, workers: Workers
) -> Array:
    """Factorise at the embedder's defaults, on the span of some directions.

    `within` has a row for each context. The rows that result are not of unit length.
    """
    weighted = _WEIGHTING.of(table, term_counts, term_counts[: len(within)], workers)
    return projected_svd(weighted, within, _SINGULAR_VALUE_POWER, workers)[1]


def projected_svd(
    table: WeightedTable, within: Array, power: float, workers: Workers
) -> tuple[Array, Array]:
    """Give the SVD of a table on the span of some directions, in one product.

    That is the singular values, and U times a power of their shares of the largest.
    """
    if not within.any():
        return np.zeros(0), np.zeros((table.counts.n_rows, 0), np.float32)
    basis = product(within, whitening(inner(within, within, workers)), workers)
    images = table.times(basis, workers)
    squares, axes = leading_eigenpairs(inner(images, images, workers))
    values = np.sqrt(squares)
    scales = (values / values.max(initial=0)) ** power / values
    return values, product(images, (axes * scales).astype(np.float32), workers)


def _axes_of_sample(
    table: WeightedTable, k: int, rng: np.random.RandomState, workers: Workers
) -> Array:
    """Give the right singular vectors of one row in every two."""
    # Neighbouring terms are about equally frequent, so the sample has every frequency.
    n_pairs = table.counts.n_rows // 2
    rows = 2 * np.arange(n_pairs) + rng.randint(2, size=n_pairs)
    trim_heap()
    sample = table.take(rows, workers)
    return right_vectors(sample, table.width, k, rng, workers, _SAMPLE_TOLERANCE)[1]
