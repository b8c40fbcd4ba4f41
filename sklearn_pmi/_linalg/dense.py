"""Lengths, products and eigenvectors of dense arrays, safe for zero rows."""

from collections.abc import Iterable

import numpy as np
from scipy import linalg

from .._runtime.threads import Workers, spans
from .._runtime.types import Array

_CONDITION = 1e-5  # a hundred times float32's rounding
_NOISE = 1e-6  # an eigenvalue below this share of the largest is that rounding


def lengths(rows: Array) -> Array:
    """Give each row's length, or 1 for a zero row, so that it can divide."""
    found = norms(rows)
    found[found == 0] = 1
    return found


def unit_rows(rows: Array, out: Array | None = None) -> Array:
    """Scale rows to unit length. Zero rows stay zero."""
    return np.asarray(np.divide(rows, lengths(rows)[:, None], out=out))


def product(rows: Array, matrix: Array, workers: Workers) -> Array:
    """Multiply in fixed pieces on our threads, where BLAS is held to one."""
    out = np.empty((len(rows), matrix.shape[1]), np.float32)
    workers.run(lambda i: np.matmul(rows[i], matrix, out=out[i]), _pieces(len(rows)))
    return out


def descending_eigh(symmetric: Array) -> tuple[Array, Array]:
    """Decompose a symmetric matrix from its upper half, largest eigenvalue first."""
    # Single precision is twice as fast, and enough if no eigenvalue is near its noise.
    # The diagonal shows most of the matrices on which it would be wasted.
    diagonal = symmetric.diagonal()
    if len(symmetric) > 128 and diagonal.min() > _CONDITION * diagonal.max():
        single = symmetric.astype(np.float32)
        values, vectors = linalg.eigh(single, lower=False, driver="evd")
        if values[0] > _CONDITION * values[-1]:
            return values[::-1].astype(float), vectors[:, ::-1].astype(float)
    values, vectors = np.linalg.eigh(symmetric.astype(float, copy=False), "U")
    return values[::-1], vectors[:, ::-1]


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
    """Give those above the rounding, largest first, each with a settled sign."""
    if not moments.any():
        return np.zeros(0), np.zeros((len(moments), 0))
    values, axes = descending_eigh(moments)
    rank = np.count_nonzero(values > _NOISE * values[0])
    axes = axes[:, :rank]
    return values[:rank], axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(rank)])


def join_rows(parts: Iterable[Array], width: int) -> Array:
    """Stack float32 rows as they arrive, without ever holding them twice."""
    joined, n_rows = bytearray(), 0  # which grows in place
    for part in parts:
        joined += np.ascontiguousarray(part, np.float32).data
        n_rows += len(part)
    return np.ndarray((n_rows, width), np.float32, joined)


def inner(left: Array, right: Array, workers: Workers) -> Array:
    """Return ``left.T @ right``, summed over fixed pieces on our threads."""
    parts = workers.map(lambda i: left[i].T @ right[i], _pieces(len(left)))
    return sum(parts, np.zeros((left.shape[1], right.shape[1]), left.dtype))


def _pieces(n_rows: int) -> list[slice]:
    """Cut rows into an even number of equal pieces, for threads to share evenly."""
    return spans(n_rows, max(-(-n_rows // (2 * (n_rows // 4096 + 1))), 256))


def median_nonzero(sizes: Array) -> float:
    """Give the median of the sizes that are above zero, or 1 if none is."""
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0


def norms(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))
