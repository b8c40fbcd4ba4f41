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

    The logits are ``coverage * (first columns @ weights + slope * scores + bias) +
    offset``, so those of a text that the model does not know are all `offset`.
    """

    codes: Array  # first columns x scores, in float32, or int8 once it is compressed
    steps: Array  # what a code of 1 stands for, in each score's weights
    slope: float
    bias: Array
    offset: float
    accuracy: float  # on the training rows, each by the folds that held it out

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.codes * self.steps)

    def logits(self, rows: Array, coverage: Array, workers: Workers) -> Array:
        first, scores = np.split(rows, [len(self.codes)], axis=1)
        known = multiply_dense(first, self.weights, workers)
        known += self.slope * scores + self.bias
        return np.asarray(coverage[:, None] * known + self.offset)

    def quantised(self) -> "Head":
        """Give a head with one byte for each weight."""
        steps = np.abs(self.weights).max(axis=0) / 127
        codes = np.rint(self.weights / np.where(steps, steps, 1)).astype(np.int8)
        return replace(self, codes=codes, steps=steps)

    def check(self, width: int, n_scores: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        if self.codes.shape != (width, n_scores):
            raise ValueError("its head does not fit its columns")
        check_shapes(self, {"steps": (n_scores,), "bias": (n_scores,)})
        check_shapes(self, {"weights": (width, n_scores)})
        check_real("accuracy", self.accuracy, high=1)
        if not np.isfinite([self.slope, self.offset]).all():
            raise ValueError("its head is not finite")
