"""The SVD of a weighted table on the span of some given directions, in one product."""

import numpy as np
from scipy import linalg

from .._linalg.dense import descending_eigh, inner, product
from .._runtime.threads import Workers
from .._runtime.types import Array
from .pmi import WeightedTable

_NOISE = 1e-6  # an eigenvalue below this share of the largest is float32's rounding


def projected_svd(
    table: WeightedTable, within: Array, power: float, workers: Workers
) -> tuple[Array, Array]:
    """Give the singular values, and U times a power of their shares of the largest."""
    if not within.any():
        return np.zeros(0), np.zeros((table.counts.n_rows, 0), np.float32)
    basis = product(within, whitening(inner(within, within, workers)), workers)
    images = table.times(basis, workers)
    squares, axes = leading_eigenpairs(inner(images, images, workers))
    values = np.sqrt(squares)
    scales = (values / values.max(initial=0)) ** power / values
    return values, product(images, (axes * scales).astype(np.float32), workers)


def whitening(moments: Array) -> Array:
    """Give the map that makes columns orthonormal, from their inner products.

    A direction in which they hold nothing but rounding stays close to zero.
    """
    if not moments.any():
        return np.zeros(moments.shape, np.float32)
    identity = np.eye(len(moments))
    damped = moments + _NOISE * moments.trace(dtype=float) * identity
    inverse = linalg.solve_triangular(linalg.cholesky(damped), identity)
    return np.ascontiguousarray(inverse, np.float32)


def leading_eigenpairs(moments: Array) -> tuple[Array, Array]:
    """Give those that are not rounding, largest first, each with a settled sign."""
    if not moments.any():
        return np.zeros(0), np.zeros((len(moments), 0))
    values, axes = descending_eigh(moments)
    rank = np.count_nonzero(values > _NOISE * values[0])
    axes = axes[:, :rank]
    return values[:rank], axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(rank)])
