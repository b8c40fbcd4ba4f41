"""Find keys in a table, and fetch their rows. Both stay as small as they are stored."""

import numpy as np

from ..._linalg.csr import offsets
from ..._model.quantised import Quantised, centre, row_bytes
from ..._runtime.types import Array
from .builder import Graph, Tensor


class KeyIndex:
    """Keys in order of their buckets. A missing key has the number `count`."""

    def __init__(self, graph: Graph, keys: Array) -> None:
        self.graph, self.count = graph, len(keys)
        self._is_short, self._n_buckets = keys.itemsize == 4, len(keys) // 2 + 1
        upper = keys if self._is_short else keys >> np.uint64(32)
        buckets = upper.astype(np.int64) % self._n_buckets
        sizes = np.bincount(buckets, minlength=self._n_buckets)
        self.order = np.argsort(buckets, kind="stable")
        self._window = np.arange(max(sizes.max(), 1))
        signed = keys[self.order].view(f"i{keys.itemsize}")
        self._keys = graph.constant(np.pad(signed, (0, len(self._window))))
        stored = graph.constant(sizes, np.uint8 if sizes.max() < 256 else np.int32)
        self._starts = stored.cast(np.int64).cumsum(exclusive=True)

    def find(self, keys: Tensor) -> Tensor:
        upper = keys >> 32
        tried = self._starts[upper % self._n_buckets].column() + self._window
        wanted = upper.cast(np.int32) if self._is_short else keys
        found = tried.where(self._keys[tried].equals(wanted.column()), self.count)
        return found.reduce("Min").at_most(self.count)

    def values(self, values: Array, missing: float = 0) -> Tensor:
        """Store an entry or a row for each key, and then one for a missing key."""
        last = np.full((1, *values.shape[1:]), missing, values.dtype)
        return self.graph.constant(np.concatenate([values[self.order], last]))


def take_rows(index: KeyIndex, rows: Array | Quantised, numbers: Tensor) -> Tensor:
    """Store the rows of an index's keys, and fetch some. A missing key has zeros."""
    if not isinstance(rows, Quantised):
        return index.values(rows)[numbers]
    if (rows.bits == 8).all():
        codes = index.values(rows.codes.reshape(rows.shape))[numbers]
        levels = codes.cast("f4") - centre(8)
    else:
        levels = _unpack(index, rows, numbers)
    return levels * index.values(rows.scales)[numbers].column() * rows.column_scales


def _unpack(index: KeyIndex, rows: Quantised, numbers: Tensor) -> Tensor:
    """Fetch the codes of rows that differ in their bits, as distances from zero."""
    graph, width = index.graph, rows.shape[1]
    sizes = row_bytes(rows.bits, width)[index.order]
    moves = np.repeat(rows.starts[index.order] - offsets(sizes)[:-1], sizes)
    codes = graph.constant(np.pad(rows.codes[moves + np.arange(len(moves))], (0, 1)))
    all_bits = index.values(rows.bits).cast(np.int32)
    starts = ((all_bits * width + 7) // 8).cumsum(exclusive=True)

    # Small tables with an entry for each number of bits. A missing row has 0 bits.
    each = np.arange(9)
    first_bits = graph.constant(each[:, None], "i4") * np.arange(width)
    bits = all_bits[numbers]
    packed = codes[starts[numbers].column() + (first_bits // 8)[bits]]
    shifted = packed >> (first_bits % 8).cast(np.uint8)[bits]
    levels = (shifted & packed.like(2**each - 1)[bits].column()).cast("f4")
    return levels - levels.like([n and centre(n) for n in each.tolist()])[bits].column()
