"""Many strings in one vector of code points."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .builder import Tensor

_SEVERAL = 2**21  # above every code point
_LONGEST = 32  # more characters than any replacement has


class Strings(NamedTuple):
    """String i is ``codes[starts[i] : starts[i] + sizes[i]]``. They may overlap."""

    codes: Tensor
    starts: Tensor
    sizes: Tensor

    def select(self, numbers: Tensor) -> "Strings":
        return Strings(self.codes, self.starts[numbers], self.sizes[numbers])

    def unpack(self) -> tuple[Tensor, Tensor, Tensor]:
        """List the characters in order: each one's code, string, and place in it."""
        owners, places = spread(self.sizes)
        return self.codes[self.starts[owners] + places], owners, places


def spread(sizes: Tensor) -> tuple[Tensor, Tensor]:
    """For groups of these sizes, give each member's group and its place in it."""
    stops = sizes.cumsum()
    total = stops.like([0]).join(stops)[-1]
    groups = (sizes >= 0).totals(stops, total + 1)[:-1].cumsum()
    return groups, groups.positions() - (stops - sizes)[groups]


def translate(
    codes: Tensor, sizes: Tensor, table: Mapping[int, str], keys: Tensor | None = None
) -> Strings:
    """Do as ``str.translate`` does, to strings of these sizes that stand in a row.

    A character is looked up by its entry in `keys`, which by default is its code.
    """
    # An entry is the one new code, or else says where in the pool the new codes are.
    entries, pool = {}, [0]
    for key, new in table.items():
        if len(new) == 1:
            entries[key] = ord(new)
        else:
            entries[key] = _SEVERAL + len(pool) * _LONGEST + len(new)
            pool += map(ord, new)
    found = (codes if keys is None else keys).looked_up(entries)
    found = found.where(found > 0, codes)
    growth = (found & _LONGEST - 1).where(found >= _SEVERAL, 1)
    owners, places = spread(growth)
    found = found[owners]
    is_pooled = found >= _SEVERAL
    in_pool = ((found - _SEVERAL).at_least(0) // _LONGEST + places).where(is_pooled, 0)
    pooled = codes.graph.packed(pool)[in_pool].cast(np.int64)
    moved, stops = growth.like([0]).join(growth.cumsum()), sizes.cumsum()
    starts = moved[stops - sizes]
    return Strings(pooled.where(is_pooled, found), starts, moved[stops] - starts)
