"""Truncated SVD of a sparse table A, by block Lanczos on the Gram matrix A'A.

PMI matrices have flat spectra, on which randomised SVD is several percent off. The
basis is float32 and is reorthogonalised in full; the small projected problem is
float64. Call with BLAS held to one thread.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._linalg.csr import CSRArrays, transpose
from .._linalg.dense import descending_eigh
from .._linalg.product import STRIP, gram, multiply, strip
from .._linalg.rounded import RoundedTable
from .._runtime.memory import require_memory
from .._runtime.threads import Workers, spans
from .._runtime.types import Array

# The iteration stops when each residual is this share of its eigenvalue. The error
# of a value goes with the square of its residual.
_TOLERANCE = 2e-2
# Eigenvalues below this share of the largest are float32 rounding, not rank.
_NOISE = 2e-7
# A row of which the components hold less than this share has only the solver's error.
_UNREACHED = 1e-3
_SMALL = 2**18  # entries
_CURE = "Set a smaller n_components, max_features or max_contexts."


class Factors(NamedTuple):
    """Singular values, with U as ``hstack(blocks) @ rotation`` until it is needed."""

    values: Array
    blocks: list[Array]
    rotation: Array
    k: int  # how many have converged
    floors: Array  # for each row of U times the values, the length of mere error

    def left(self, scales: Array, workers: Workers) -> Array:
        """Give U with scaled columns, the largest entry of each being positive."""
        rotation = (self.rotation * scales).astype(np.float32)
        unscale = ((self.values / scales)[: self.k] ** 2).astype(np.float32)
        out = np.empty((len(self.blocks[0]), len(self.values)), np.float32)

        def fill(rows: slice) -> tuple[Array, Array]:
            joined = np.hstack([block[rows] for block in self.blocks])
            part = np.matmul(joined, rotation, out=out[rows])
            part[part[:, : self.k] ** 2 @ unscale < self.floors[rows] ** 2] = 0
            return part.min(axis=0), part.max(axis=0)

        pieces = spans(len(out), 2048)
        low, high = zip(*workers.map(fill, pieces), strict=True)
        positive = np.max(high, axis=0) >= -np.min(low, axis=0)
        signs = np.where(positive, 1, -1).astype(np.float32)
        workers.run(lambda rows: np.multiply(out[rows], signs, out=out[rows]), pieces)
        return out


def truncated_svd(
    table: CSRArrays | RoundedTable,
    width: int,
    k: int,
    rng: np.random.RandomState,
    workers: Workers,
    spare: int = 0,
) -> Factors:
    """Find the k largest singular values, or as many as the rank, in descending order.

    Up to `spare` more follow, as far as the solver has estimates of them at no cost.
    Those are rough, but are still orthogonal directions of decreasing weight.
    """
    n_rows, floors = table.n_rows, _floors(table)
    flipped = _is_wide(n_rows, width)  # the basis is shorter on the other side
    require_memory(
        16 * k * (2 * n_rows + min(width, 2 * n_rows)), f"{k:,} components", _CURE
    )
    size, k = n_rows if flipped else width, min(k, n_rows, width)
    if flipped:
        assert isinstance(table, CSRArrays)
        table = transpose(table, width)

    if _fills_the_space(size, k):
        assert isinstance(table, CSRArrays)
        values, vectors = _dense_eigenpairs(table, size, k + spare)
        basis = np.ascontiguousarray(vectors, np.float32)
        images = [] if flipped else [multiply(table, basis, workers)]
        rotation, noise = np.eye(len(values)), 1e-12
    else:
        search = _Lanczos(table, size, rng, workers, keep_images=not flipped)
        values, rotation = search.run(k, STRIP)
        if _may_hide_ties(values[:k]):
            values, rotation = search.run(k, -(-k // STRIP) * STRIP)
        basis, images, noise = search.basis.T, search.images, _NOISE

    rank = np.count_nonzero(values[: k + spare] > max(noise * values[0], 1e-10))
    singular, rotation = np.sqrt(values[:rank]), rotation[:, :rank]
    if flipped:
        return Factors(singular, [basis], rotation, k, floors)
    return Factors(singular, images, rotation / singular, k, floors)


def needs_only_products(n_rows: int, width: int, k: int) -> bool:
    """Tell if `truncated_svd` can take a RoundedTable of this shape."""
    return not (_is_wide(n_rows, width) or _fills_the_space(width, min(k, n_rows)))


def _is_wide(n_rows: int, width: int) -> bool:
    return width > 2 * n_rows


def _fills_the_space(size: int, k: int) -> bool:
    """Tell if the basis would grow to all the dimensions that there are."""
    return size <= 3 * k + 10 * STRIP


def _floors(table: CSRArrays | RoundedTable) -> Array:
    """Judge each row by one of its entries: a free lower bound of its length."""
    if isinstance(table, RoundedTable):
        return np.where(table.steps > 0, _UNREACHED * 127 * table.steps, np.inf)
    floors, filled = np.full(table.n_rows, np.inf), np.diff(table.indptr) > 0
    floors[filled] = _UNREACHED * np.abs(table.data[table.indptr[:-1][filled]])
    return floors


def _dense_eigenpairs(table: CSRArrays, size: int, k: int) -> tuple[Array, Array]:
    require_memory(32 * size**2, f"The SVD of {size:,} columns", _CURE)
    matrix, product = table.to_scipy(size), np.zeros((size, size))
    for rows in spans(table.n_rows, 2048):
        dense = matrix[rows].toarray().astype(np.float64)
        product += dense.T @ dense
    values, vectors = descending_eigh(product)
    return values[:k], vectors[:, :k]


class _Lanczos:
    """An orthonormal basis (a row each) that grows by A'A times its latest block."""

    def __init__(
        self,
        table: CSRArrays | RoundedTable,
        size: int,
        rng: np.random.RandomState,
        workers: Workers,
        keep_images: bool,
    ) -> None:
        self.table, self.size, self.rng, self.workers = table, size, rng, workers
        self.keep_images = keep_images
        # Long enough for BLAS to be efficient, and several for our threads.
        self.pieces = spans(size, 2500) if size > 5000 else [slice(None)]

    def run(self, k: int, block: int) -> tuple[Array, Array]:
        """Give eigenvalues, and eigenvectors in terms of the basis; k are converged."""
        size = self.size
        start = self.rng.standard_normal((size, block)).astype(np.float32)
        self._room = np.empty((min(size, 4 * k + 12 * block), size), np.float32)
        self.basis = self._room[:0]
        self.images: list[Array] = []  # A times the basis, from which U is made
        self._extend(start, 0.0)
        columns: list[Array] = []  # of basis A'A basis', down to its diagonal blocks
        # On a small table a look costs more than many steps, so the first one waits.
        enough = (3 if self.table.size < _SMALL else 2) * k + 4 * block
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
                allowed = _TOLERANCE * np.abs(values[:k]) + _NOISE * scale + 1e-30
                excess = (np.sqrt(np.abs(squares)) / allowed).max()
                if excess <= 1 or m == size:
                    break
                # Residuals fall slowly at first, so do not look again too soon.
                next_check = min(size, m + int(np.log(excess) * m / 12))
            self._extend(remainder[:, : size - m], _NOISE * scale)
        return values, rotation

    def _apply(self, block: Array) -> Array:
        products = []
        for columns in spans(block.shape[1], STRIP):
            part = block[:, columns]
            image, product = gram(self.table, strip(part), self.workers)
            products.append(product[:, : part.shape[1]])
            if self.keep_images:
                self.images.append(image[:, : part.shape[1]])
        return np.hstack(products)

    def _take_out(self, block: Array, start: int = 0) -> Array:
        """Subtract from the columns their parts along the basis; return those parts."""
        basis = self.basis[start:]
        workers = self.workers if basis.size > 2**20 else Workers(1)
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
