"""Pseudo-random rows, which keep apart what the learned axes cannot.

Each key has a fixed row of unit length, and the rows of different keys are nearly
orthogonal. Stored models rest on these rows, so they must not change.
"""

import numpy as np

from .._runtime.types import Array
from . import sketch_kernel


def random_rows(keys: Array, width: int, weights: Array | None = None) -> Array:
    rows = np.zeros((len(keys), width), np.float32)
    add_random_rows(rows, keys, np.ones(len(keys)) if weights is None else weights)
    return rows


def add_random_rows(rows: Array, keys: Array, weights: Array) -> None:
    """Add to each row that of its key, times a weight."""
    sketch_kernel.add_rows(rows, keys, weights.astype(np.float32, copy=False))
