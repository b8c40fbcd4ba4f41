"""A large table with a byte for each value, laid out for repeated products.

A value is its code, from -127 to 127, times the step of its row. Frequent terms meet
most of the frequent contexts, and there a dense product is quicker than a sparse one
and needs no indices. So each group of GROUP rows keeps its first columns as a dense
head, column by column, and only the rest as CSR. A head's width is a multiple of GROUP,
and a last group that is not full has none.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.threads import bands
from .._runtime.types import Array
from . import rounding_kernel
from .csr import CSRArrays, offsets
from .product_kernel import GROUP

# An entry of the rest takes the time and the room of about this many cells of a head.
_CELLS_PER_ENTRY = 3


class RoundedTable(NamedTuple):
    indptr: Array
    indices: Array
    codes: Array
    steps: Array
    head_starts: Array  # the running total of the heads' widths
    heads: Array

    @classmethod
    def like(cls, table: CSRArrays) -> "RoundedTable":
        """Make room for a table with the same entries, for `put` to fill."""
        widths, sizes = rounding_kernel.plan(*table[:2], GROUP, _CELLS_PER_ENTRY)
        return cls(
            offsets(sizes),
            np.empty(sizes.sum(), table.indices.dtype),
            np.empty(sizes.sum(), np.int8),
            np.empty(table.n_rows, np.float32),
            offsets(widths),
            np.zeros((widths.sum(), GROUP), np.int8),
        )

    @property
    def n_rows(self) -> int:
        return len(self.steps)

    @property
    def size(self) -> int:
        """The work of a product, in entries."""
        return int(self.indptr[-1]) + self.heads.size // _CELLS_PER_ENTRY

    def bands(self, size: float) -> list[slice]:
        """Cut the rows between groups, into slices of about `size` work."""
        starts = np.minimum(GROUP * np.arange(len(self.head_starts)), self.n_rows)
        work = self.indptr[starts] + GROUP * self.head_starts // _CELLS_PER_ENTRY
        return [slice(starts[x.start], starts[x.stop]) for x in bands(work, size)]

    def band(self, rows: slice) -> "RoundedTable":
        """Select one of the `bands` for a kernel; the entries stay where they are."""
        return self._replace(
            indptr=self.indptr[rows.start : rows.stop + 1],
            steps=self.steps[rows],
            head_starts=self.head_starts[rows.start // GROUP :],
        )

    def put(self, rows: slice, table: CSRArrays) -> None:
        """Round a float32 table into one of the `bands`."""
        rounding_kernel.round_rows(*table, *self.band(rows))
