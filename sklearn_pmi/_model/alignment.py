"""Rotate a table on to the axes of an earlier model, whose terms it knows by hash."""

import numpy as np

from .._linalg.rotation import find_rotation
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .table import Table


def rotated_on_to(table: Table, keys: Array, vectors: Array, workers: Workers) -> Table:
    """Bring each term as near as one rotation can to the vector that has its key."""
    own = table.keys[: table.n_terms]
    size = min(keys.itemsize, own.itemsize)  # a compressed model has shorter keys
    keys, firsts = np.unique(shortened(keys, size).astype(np.uint64), return_index=True)
    found = KeyTable(keys).find(shortened(own, size).astype(np.uint64))
    places = np.concatenate([firsts, [len(vectors)]])[found]
    rows = table.take(np.arange(len(own)))
    if (places < len(vectors)).all() and np.array_equal(vectors[places], rows):
        return table  # it is that model
    counts = np.pad(table.counts, (0, len(own) - len(table.counts)), constant_values=1)
    rotation = find_rotation(rows, vectors, places, counts, "align_to")
    rotated = table.mapped(rotation, workers)
    return rotated if isinstance(table.rows, np.ndarray) else rotated.in_bytes(workers)


def shortened(keys: Array, size: int) -> Array:
    """Keep the upper `size` bytes of each key."""
    return np.asarray(keys >> keys.dtype.type(8 * (keys.itemsize - size)), f"u{size}")
