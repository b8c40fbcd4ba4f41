"""Counts to vectors: weight the table, take its SVD, and scale the left vectors."""

import numpy as np
from sklearn.utils import check_random_state

from .._linalg.csr import CSRArrays
from .._runtime.threads import Workers
from .._runtime.types import Array
from .pmi import Weighting
from .projected_svd import projected_svd
from .svd import needs_only_products, truncated_svd

# The embedder's defaults.
_WEIGHTING = Weighting("soft", 1, 0.9, 5e-5, 0.25)
_SINGULAR_VALUE_POWER = 0.25
# Entries above which the weights are rounded to a byte. That moves a weight by about a
# hundredth, which is far less than the chance in its count.
_LARGE = 2**24


def factorise(
    table: CSRArrays,
    term_counts: Array,
    context_counts: Array,
    k: int,
    workers: Workers,
    *,
    weighting: Weighting = _WEIGHTING,
    singular_value_power: float = _SINGULAR_VALUE_POWER,
    random_state: int | np.random.RandomState | None = 0,
    spare: int = 0,
    within: Array | None = None,
) -> tuple[Array, Array]:
    """Give the singular values of a weighted table of counts, and a row for each term.

    The rows are those of U, times a power of the values as shares of the largest. There
    are k components and up to `spare` more, or as many as the rank, which may be 0. See
    `truncated_svd` for `spare`. `within` has k directions over the contexts, on whose
    span the table is then factorised. Call with BLAS held to one thread.
    """
    is_large = within is None and table.size > _LARGE
    is_large = is_large and needs_only_products(table.n_rows, len(context_counts), k)
    if not is_large:
        table = table._replace(data=table.data.astype(np.float32, copy=False))
    if within is not None:
        table = weighting.apply(table, term_counts, context_counts, workers)
        return projected_svd(table, within, singular_value_power, workers)
    weigh = weighting.apply_rounded if is_large else weighting.apply
    factors = truncated_svd(
        weigh(table, term_counts, context_counts, workers),
        len(context_counts),
        k,
        check_random_state(random_state),
        workers,
        spare,
    )
    relative = factors.values / factors.values.max(initial=0)
    return factors.values, factors.left(relative**singular_value_power, workers)
