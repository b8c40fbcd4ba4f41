"""Truncated SVD of a sparse table A, by block Lanczos on the Gram matrix A'A.

PMI matrices have flat spectra, on which randomised SVD is several percent off. The
basis is float32 and is reorthogonalised in full; the small projected problem is
float64. Call with BLAS held to one thread.
"""

from itertools import count

import numpy as np
from scipy import linalg

from .._linalg.csr import CSRArrays, transpose
from .._linalg.dense import descending_eigh, product
from .._linalg.product import STRIP, gram, multiply, strip
from .._runtime.memory import require_memory
from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array

# The iteration stops when each residual is this share of its eigenvalue. The error
# of a value goes with the square of its residual.
_TOLERANCE = 2e-2
# Eigenvalues below this share of the largest are float32 rounding, not rank.
_NOISE = 2e-7
_SMALL = 2**18  # entries
_CURE = "Set a smaller n_components, max_features or max_contexts."


def truncated_svd(
    table: CSRArrays, width: int, k: int, rng: np.random.RandomState, workers: Workers
) -> tuple[Array, Array]:
    """Give the k largest singular values, or as many as the rank, and their U."""
    if width > 2 * table.n_rows:  # the basis is shorter on the other side
        return right_vectors(transpose(table, width), table.n_rows, k, rng, workers)
    values, right = right_vectors(table, width, k, rng, workers)
    return values, multiply(table, right / values.astype(np.float32), workers)


def right_vectors(
    table: CSRArrays,
    width: int,
    k: int,
    rng: np.random.RandomState,
    workers: Workers,
    tolerance: float = _TOLERANCE,
) -> tuple[Array, Array]:
    """Give the k largest singular values, or as many as the rank, and their V."""
    require_memory(16 * k * (table.n_rows + width), f"{k:,} components", _CURE)
    k = min(k, table.n_rows, width)
    if width <= 3 * k + 10 * STRIP:  # the basis would grow to fill the whole space
        (squares, right), noise = _dense_eigenpairs(table, width), 1e-12
    else:
        search, noise = _Lanczos(table, width, rng, workers), _NOISE
        squares, right = search.run(k, STRIP, tolerance)
        if _may_hide_ties(squares):
            squares, right = search.run(k, -(-k // STRIP) * STRIP, tolerance)
    rank = np.count_nonzero(squares[:k] > max(noise * squares[0], 1e-10))
    return np.sqrt(squares[:rank]), np.ascontiguousarray(right[:, :rank], np.float32)


def _dense_eigenpairs(table: CSRArrays, size: int) -> tuple[Array, Array]:
    require_memory(32 * size**2, f"The SVD of {size:,} columns", _CURE)
    matrix, moments = table.to_scipy(size), np.zeros((size, size))
    for rows in spans(table.n_rows, 2048):
        dense = matrix[rows].toarray().astype(np.float64)
        moments += dense.T @ dense
    return descending_eigh(moments)


class _Lanczos:
    """An orthonormal basis (a row each) that grows by A'A times its latest block."""

    def __init__(
        self, table: CSRArrays, size: int, rng: np.random.RandomState, workers: Workers
    ) -> None:
        self.table, self.size, self.rng, self.workers = table, size, rng, workers
        # Long enough for BLAS to be efficient, and several for our threads.
        self.pieces = spans(size, 2500) if size > 5000 else [slice(None)]

    def run(self, k: int, block: int, tolerance: float) -> tuple[Array, Array]:
        """Give the k largest eigenvalues of A'A, and their eigenvectors."""
        size = self.size
        start = self.rng.standard_normal((size, block)).astype(np.float32)
        self._room = np.empty((min(size, 4 * k + 12 * block), size), np.float32)
        self.basis = self._room[:0]
        self._extend(start, 0.0)
        columns: list[Array] = []  # of basis A'A basis', down to its diagonal blocks
        # On a small table a look costs more than many steps, so the first one waits.
        enough = 3 * k + 4 * block if self.table.size < _SMALL else 2 * k
        next_check, scale, m = min(enough, size), 0.0, 0
        for _ in self.workers.track(count(), "Factorising"):
            m, done = len(self.basis), m
            remainder = self._apply(self.basis[done:].T)
            columns.append(np.zeros((m, m - done)))
            # Exact arithmetic would leave only the last two blocks to take out.
            recent = max(0, done - block)
            columns[-1][recent:] = self._take_out(remainder, recent)
            columns[-1] += self._take_out(remainder)
            scale = max(scale, columns[-1][done:].diagonal().max())
            if m >= next_check:
                padded = [np.pad(x, [(0, m - len(x)), (0, 0)]) for x in columns]
                values, rotation = descending_eigh(np.hstack(padded))
                last = rotation[done:, :k]
                squares = (last * (_inner(remainder) @ last)).sum(axis=0)
                allowed = tolerance * np.abs(values[:k]) + _NOISE * scale + 1e-30
                excess = (np.sqrt(np.abs(squares)) / allowed).max()
                if excess <= 1 or m == size:
                    break
                # Residuals fall slowly at first, so do not look again too soon.
                next_check = min(size, m + int(np.log(excess) * m / 12))
            self._extend(remainder[:, : size - m], _NOISE * scale)
        rotation = rotation[:, :k].astype(np.float32)
        return values[:k], product(self.basis.T, rotation, self.workers)

    def _apply(self, block: Array) -> Array:
        parts = (strip(block[:, columns]) for columns in spans(block.shape[1], STRIP))
        products = [gram(self.table, part, self.workers) for part in parts]
        return np.hstack(products)[:, : block.shape[1]]

    def _take_out(self, block: Array, start: int = 0) -> Array:
        """Subtract from the columns their parts along the basis; return those parts."""
        basis = self.basis[start:]
        workers = self.workers if basis.size > 2**20 else SERIAL
        shares = workers.map(lambda i: basis[:, i] @ block[i], self.pieces)
        parts: Array = np.sum(list(shares), axis=0)
        workers.run(
            lambda i: np.subtract(block[i], basis[:, i].T @ parts, out=block[i]),
            self.pieces,
        )
        return parts

    def _extend(self, block: Array, noise: float) -> None:
        """Append the span of columns that are already orthogonal to the basis."""
        squares, axes = linalg.eigh(_inner(block))
        if squares[0] > max(1e-3 * squares[-1], (1e3 * noise) ** 2):
            block = block @ (axes / np.sqrt(squares)).astype(np.float32)
        else:
            # Breakdown, or close to it. Directions that have run out start afresh,
            # and weak ones are cleaned of the rounding that scaling them magnifies.
            block = block @ axes.astype(np.float32)
            spent = squares <= max(noise**2, 1e-13 * squares[-1])
            block[:, spent] = self.rng.standard_normal((len(block), spent.sum()))
            for _ in range(2):
                self._take_out(block)
                block = linalg.qr(block, mode="economic")[0]
        start, stop = len(self.basis), len(self.basis) + block.shape[1]
        if stop > len(self._room):
            self._room = np.pad(self._room, [(0, stop // 2), (0, 0)])
        self._room[start:stop] = block.T
        self.basis = self._room[:stop]


def _inner(block: Array) -> Array:
    wide = block.astype(np.float64)
    return np.asarray(wide.T @ wide)


def _may_hide_ties(values: Array) -> bool:
    """Tell if a value fills a block, which finds no more copies than it is wide."""
    first, last = values[: 1 - STRIP], values[STRIP - 1 :]
    above_the_rest = last > 1.001 * values[-1] + _NOISE * values[0]
    return bool(np.any((first - last <= 1e-4 * first) & above_the_rest))
