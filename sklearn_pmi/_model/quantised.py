"""Rows in a few bits a column, which are decoded only as they are used."""

from dataclasses import dataclass

import numpy as np

from .._linalg.csr import CSRArrays, offsets
from .._linalg.dense import unit_rows
from .._runtime.caching import cached_property
from .._runtime.threads import Workers, bands, spans
from .._runtime.types import Array
from . import quantised_kernel

# For each number of bits, the squared error of a bell-shaped row beside its own length.
ERRORS = {2: 0.135, 4: 0.015, 8: 0.0}
_BAND = 2**13  # rows that one thread adds up at a time


@dataclass(frozen=True, eq=False)
class Quantised:
    """Row i is ``scales[i] * column_scales * (its codes - centre(bits[i]))``.

    A row's codes start at a new byte, and fill each byte from its lowest bit.
    """

    codes: Array  # uint8
    bits: Array  # uint8: 2, 4 or 8
    scales: Array
    column_scales: Array

    @classmethod
    def of(cls, rows: Array, bits: Array) -> "Quantised":
        width = rows.shape[1]
        columns = _column_scales(rows)
        starts = offsets(row_bytes(bits, width))
        codes, scales = np.empty(starts[-1], np.uint8), np.empty(len(rows), np.float32)
        for n_bits in ERRORS:
            chosen = np.flatnonzero(bits == n_bits)
            for numbers in (chosen[part] for part in spans(len(chosen), 1024)):
                packed, scales[numbers] = _encode(rows[numbers] / columns, n_bits)
                codes[starts[numbers, None] + np.arange(packed.shape[1])] = packed
        return cls(codes, bits.astype(np.uint8), scales, columns)

    @classmethod
    def in_bytes(cls, rows: Array, workers: Workers) -> "Quantised":
        """Give every row 8 bits, in few enough passes to be part of every fit."""
        columns = _column_scales(rows)
        codes, scales = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)

        def encode(band: slice) -> None:
            quantised_kernel.to_bytes(rows[band], columns, codes[band], scales[band])

        workers.run(encode, spans(len(rows), 4096))
        return cls(codes.ravel(), np.full(len(rows), 8, np.uint8), scales, columns)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bits), len(self.column_scales)

    @cached_property
    def starts(self) -> Array:
        """Where each row's codes start, and then their end."""
        return offsets(row_bytes(self.bits, self.shape[1]))

    def add_up(self, selection: CSRArrays, workers: Workers) -> Array:
        """Return ``selection @ rows``."""
        out = np.empty((selection.n_rows, self.shape[1]), np.float32)
        table = self.codes, self.starts, self.bits, self.scales, self.column_scales

        def fill(rows: slice) -> None:
            quantised_kernel.add_up(*selection.band(rows), *table, _LEVELS, out[rows])

        if selection.size <= _BAND:  # one text must not wait for a pool
            quantised_kernel.add_up(*selection, *table, _LEVELS, out)
        else:
            workers.run(fill, bands(selection.indptr, _BAND))
        return out

    def check(self, n_rows: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        floats = [self.scales, self.column_scales]
        if not (
            self.codes.dtype == self.bits.dtype == np.uint8
            and all(x.dtype == np.float32 and np.isfinite(x).all() for x in floats)
            and self.bits.shape == self.scales.shape == (n_rows,)
            and self.column_scales.ndim == 1
            and np.isin(self.bits, list(ERRORS)).all()
            and self.codes.shape == (self.starts[-1],)
        ):
            raise ValueError("its codes do not fit the other arrays")


def centre(n_bits: int) -> float:
    """Give the code of zero. With 2 bits it lies between two, to waste none."""
    return (1 << n_bits - 1) - (0.5 if n_bits == 2 else 0)


def row_bytes(bits: Array, width: int) -> Array:
    return (bits.astype(np.int64) * width + 7) // 8


def _column_scales(rows: Array) -> Array:
    """Give the size of a typical value in each column, beside the others."""
    some = unit_rows(rows[:: len(rows) // 1024 + 1])
    squares = np.einsum("ij,ij->j", some, some) / max(len(some), 1)
    return np.asarray(np.sqrt(squares + 1e-12), np.float32)


def _encode(rows: Array, n_bits: int) -> tuple[Array, Array]:
    """Give packed codes, and the scales under which each row keeps its own length."""
    squares, zero = np.einsum("ij,ij->i", rows, rows), np.float32(centre(n_bits))
    if n_bits == 2:  # the best even step for a bell-shaped row is near its spread
        steps = np.sqrt(squares / rows.shape[1])
    else:
        steps = np.abs(rows).max(axis=1) / (zero - 1)
    codes = np.rint(rows / (steps[:, None] + 1e-30) + zero).clip(0, 2**n_bits - 1)
    scales = squares / (np.einsum("ij,ij->i", rows, codes - zero) + 1e-30)
    per_byte = 8 // n_bits
    codes = np.pad(codes.astype(np.uint8), [(0, 0), (0, -rows.shape[1] % per_byte)])
    packed = codes[:, ::per_byte].copy()
    for place in range(1, per_byte):
        packed |= codes[:, place::per_byte] << place * n_bits
    return packed, scales


def _levels() -> Array:
    """Give for each number of bits, and each byte, the values of the codes in it."""
    levels = np.zeros((9, 256, 4), np.float32)
    for n_bits in ERRORS:
        codes = np.arange(256)[:, None] >> np.arange(0, 8, n_bits) & 2**n_bits - 1
        levels[n_bits, :, : 8 // n_bits] = codes - centre(n_bits)
    return levels


_LEVELS = _levels()
