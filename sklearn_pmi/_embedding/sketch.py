"""Pseudo-random rows, which keep apart what the learned axes cannot.

Each key has a fixed row of about unit length, and the rows of different keys are nearly
orthogonal. Stored models rest on these rows, so they must not change.
"""

import numpy as np

from .._linalg.dense import unit_rows
from .._runtime.types import Array

_STEP, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def random_rows(keys: Array, width: int) -> Array:
    codes = keys[:, None] + _STEP * np.arange(1, width // 8 + 2, dtype=np.uint64)
    for shift in (30, 27, 31):
        codes = (codes ^ codes >> np.uint64(shift)) * _MIX
    codes ^= codes >> np.uint64(32)
    rows = codes.astype("<u8", copy=False).view(np.uint8)[:, :width].astype(np.float32)
    rows -= 127.5
    return unit_rows(rows, out=rows)
