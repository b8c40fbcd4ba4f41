"""Operations on the rows of dense arrays, safe for zero rows."""

import numpy as np

from ._threads import Workers, spans
from ._types import Array


def lengths(rows: Array) -> Array:
    """Give each row's length, or 1 for a zero row, so that it can divide."""
    found: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    found[found == 0] = 1
    return found


def unit_rows(rows: Array, out: Array | None = None) -> Array:
    """Scale rows to unit length. Zero rows stay zero."""
    return np.asarray(np.divide(rows, lengths(rows)[:, None], out=out))


def product(rows: Array, matrix: Array, workers: Workers) -> Array:
    """Multiply in fixed pieces on our threads, where BLAS is held to one."""
    out = np.empty((len(rows), matrix.shape[1]), np.float32)
    workers.run(
        lambda i: np.matmul(rows[i], matrix, out=out[i]), spans(len(rows), 4096)
    )
    return out
