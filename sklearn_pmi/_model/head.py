"""The last step of a classifier: from a document's columns to its logits."""

from dataclasses import dataclass, replace

import numpy as np

from .._linalg.product import multiply_dense
from .._runtime.caching import cached_property
from .._runtime.checks import check_real
from .._runtime.threads import Workers
from .._runtime.types import Array
from .keyed_rows import check_shapes


@dataclass(frozen=True, eq=False)
class Head:
    """A logit for each score, from the output ``[first columns | scores]`` of a Model.

    The logits are ``coverage * (output @ weights + slope * scores + bias) + offset``,
    so those of a text that the model does not know are all `offset`. With very many
    classes, `weights` has rows for the first columns alone.
    """

    codes: Array  # of the weights: float32, or int8 once they are compressed
    steps: Array  # what a code of 1 stands for, in each score's weights
    slope: float
    bias: Array
    offset: float
    accuracy: float | None  # on the held-out rows, unless no class had two

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.codes * self.steps)

    def logits(self, rows: Array, coverage: Array, workers: Workers) -> Array:
        known = multiply_dense(rows[:, : len(self.codes)], self.weights, workers)
        known += self.slope * rows[:, -len(self.bias) :] + self.bias
        return np.asarray(coverage[:, None] * known + self.offset)

    def quantised(self) -> "Head":
        """Give a head with one byte for each weight."""
        steps = np.abs(self.weights).max(axis=0) / 127
        codes = np.rint(self.weights / np.where(steps, steps, 1)).astype(np.int8)
        return replace(self, codes=codes, steps=steps)

    def check(self, width: int, n_scores: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        if self.codes.shape not in [(width, n_scores), (width + n_scores, n_scores)]:
            raise ValueError("its head does not fit its columns")
        check_shapes(self, {"steps": (n_scores,), "bias": (n_scores,)})
        check_shapes(self, {"weights": self.codes.shape})
        check_real("accuracy", self.accuracy, None, high=1)
        if not np.isfinite([self.slope, self.offset]).all():
            raise ValueError("its head is not finite")
