"""What a pair of positions adds to the counts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._runtime.checks import check_choice, check_integer
from .._runtime.types import Array

# From distances 1, 2, ... and the window's size to the weight of each distance.
WEIGHTINGS: dict[str, Callable[[Array, int], Array]] = {
    "harmonic": lambda distance, size: 1 / distance,
    "linear": lambda distance, size: (size - distance + 1) / size,
    "uniform": lambda distance, size: np.ones_like(distance),
}


class Window(NamedTuple):
    """A size of None is the whole document, where every pair adds 1."""

    size: int | None
    weighting: str
    both_sides: bool = True  # or only the tokens that follow

    @classmethod
    def of(cls, size: Any, weighting: Any) -> "Window":
        check_integer("window", size, 1, None)
        check_choice("window_weighting", weighting, WEIGHTINGS)
        return cls(None, "uniform") if size is None else cls(int(size), str(weighting))

    def weights(self, longest: int) -> Array:
        """Give the weight of each distance that a document of this length has."""
        assert self.size is not None
        distances = np.arange(1.0, min(self.size, longest) + 1)
        return WEIGHTINGS[self.weighting](distances, self.size)

    def __str__(self) -> str:
        return f"window={self.size}, window_weighting={self.weighting!r}"
