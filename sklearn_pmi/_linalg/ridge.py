"""Ridge regression on a sparse design, by preconditioned conjugate gradients."""

import numpy as np

from .._runtime.threads import Workers
from .._runtime.types import Array
from .csr import CSRArrays, scale, transpose
from .product import STRIP, gram, multiply, strip

_SERIAL = Workers(1)


class Ridge:
    """Minimises sum(trust * |targets - features @ B|^2) + penalty * |B|^2.

    The trust is folded into the design's rows, and the preconditioner into its columns.
    One strip of targets is fitted at a time, so strips can share out among threads.
    """

    def __init__(
        self, features: CSRArrays, width: int, trust: Array, penalty: float
    ) -> None:
        self.root_trust = np.sqrt(trust).astype(np.float32)
        weighted = scale(features, self.root_trust)
        diagonal = penalty + np.bincount(features.indices, weighted.data**2, width)
        self.scales = (diagonal**-0.5).astype(np.float32)
        self.design = scale(weighted, columns=self.scales)
        self.transposed = transpose(self.design, width)
        self.penalty = np.repeat((penalty / diagonal).astype(np.float32), STRIP)

    def fit(self, targets: Array, n_steps: int) -> Array:
        """Give the solution for one strip of targets, which is overwritten."""
        targets *= self.root_trust[:, None]
        residual = multiply(self.transposed, targets, _SERIAL)
        direction, scratch = strip(residual), np.empty_like(residual)
        solution, size = np.zeros_like(residual), np.vdot(residual, residual)
        for _ in range(n_steps):
            if size < 1e-20:
                break
            change = gram(self.design, direction, _SERIAL)[1]
            np.multiply(self.penalty, direction.ravel(), out=scratch.ravel())
            change += scratch
            step = size / np.vdot(direction, change)
            solution += np.multiply(direction, step, out=scratch)
            residual -= np.multiply(change, step, out=scratch)
            size, previous = np.vdot(residual, residual), size
            direction *= size / previous
            direction += residual
        solution *= self.scales[:, None]
        return solution
