"""Sparse times dense products in float32, on the fastest kernel for this processor."""

import numpy as np

from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array
from . import product_kernel
from .csr import CSRArrays

STRIP: int = product_kernel.STRIP
VARIANT = len(product_kernel.VARIANTS) - 1
_CACHE_LINE = 64


def multiply(table: CSRArrays, x: Array, workers: Workers) -> Array:
    """Return ``table @ x``."""
    width = x.shape[1]
    if 2 < width < STRIP and table.indptr[-1] > len(x):  # padding x then pays
        return multiply(table, strip(x), workers)[:, :width].copy()
    x = np.ascontiguousarray(x, np.float32)
    out = np.empty((table.n_rows, width), np.float32)
    size = 2**21 / max(width, STRIP)
    if table.indptr[-1] - table.indptr[0] <= size:  # one text must not wait for a pool
        product_kernel.multiply(*table, x, out, VARIANT)
        return out
    workers.run(
        lambda rows: product_kernel.multiply(*table.band(rows), x, out[rows], VARIANT),
        table.bands(size),
    )
    return out


def gram(table: CSRArrays, x: Array, workers: Workers) -> Array:
    """Return ``table.T @ table @ x``, for up to STRIP columns from `strip`."""

    def product(rows: slice) -> Array:
        image, out = aligned_zeros(rows.stop - rows.start), aligned_zeros(len(x))
        product_kernel.gram(*table.band(rows), x, image, out, VARIANT)
        return out

    # Each band has a sum of its own, so it must be long enough to pay for that.
    n_bands = 2 * round(table.size / max(2**17, 400 * len(x)) / 2) or 1
    parts = workers.map(product, table.bands(table.size / n_bands + 1))
    total = next(parts)
    for part in parts:
        total += part
    return total


def strip(x: Array) -> Array:
    """Copy x, with columns of zeros added so that each row fills whole cache lines."""
    out = aligned_zeros(len(x), -(-x.shape[1] // STRIP) * STRIP)
    out[:, : x.shape[1]] = x
    return out


def aligned_zeros(n_rows: int, width: int = STRIP) -> Array:
    size = n_rows * width * 4
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(n_rows, width)


def multiply_dense(rows: Array, x: Array, workers: Workers) -> Array:
    """Return ``rows @ x``. Unlike BLAS, it rounds a row alike in any batch."""
    n_rows, width = rows.shape
    out = np.empty((n_rows, x.shape[1]), np.float32)
    columns = np.tile(np.arange(width, dtype=np.int32), min(n_rows, 512))

    def fill(band: slice) -> None:
        values = np.ascontiguousarray(rows[band], np.float32).ravel()
        indptr = np.arange(0, len(values) + 1, width, dtype=np.int64)
        out[band] = multiply(CSRArrays(indptr, columns, values), x, SERIAL)

    workers.run(fill, spans(n_rows, 512))
    return out
