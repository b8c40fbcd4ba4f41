"""Ridge regression on a sparse design, by preconditioned conjugate gradients."""

from dataclasses import replace

import numpy as np

from .._runtime.threads import SERIAL, Workers
from .._runtime.types import Array
from . import product, product_kernel
from .csr import CSRArrays, scale, transpose
from .product import aligned_zeros, multiply, strip

_SMALL = 2**15  # entries, below which threads only wait for each other


class Ridge:
    """Minimises sum(sample_weight * |targets - features @ B|^2) + penalty * |B|^2.

    The weights are folded into the design's rows, and the preconditioner into its
    columns. One strip of targets is fitted at a time, so threads can share the strips.
    """

    def __init__(
        self, features: CSRArrays, width: int, sample_weight: Array, penalty: float
    ) -> None:
        self.root_weight = np.sqrt(sample_weight).astype(np.float32)
        weighted = scale(features, self.root_weight)
        diagonal = penalty + np.bincount(features.indices, weighted.data**2, width)
        self.scales = (diagonal**-0.5).astype(np.float32)
        self.design = scale(weighted, columns=self.scales)
        self.transposed = transpose(self.design, width)
        self.penalty = (penalty / diagonal).astype(np.float32)

    def suit(self, workers: Workers) -> Workers:
        """Give the workers among which the strips are worth sharing."""
        return workers if len(self.design.data) > _SMALL else replace(workers, n_jobs=1)

    def fit(self, targets: Array, n_steps: int) -> Array:
        """Give the solution for one strip of targets, which is overwritten."""
        targets *= self.root_weight[:, None]
        residual = multiply(self.transposed, targets, SERIAL)
        direction, solution = strip(residual), np.zeros_like(residual)
        change, size = aligned_zeros(len(residual)), np.vdot(residual, residual)
        for _ in range(n_steps):
            if size < 1e-20:
                break
            # change = (X'X + penalty) direction. The used-up targets hold the image.
            np.einsum("ij,i->ij", direction, self.penalty, out=change)
            product_kernel.gram(
                *self.design, direction, targets, change, product.VARIANT
            )
            step = size / np.vdot(direction, change)
            residual -= np.multiply(change, step, out=change)
            solution += np.multiply(direction, step, out=change)
            size, previous = np.vdot(residual, residual), size
            direction *= size / previous
            direction += residual
        solution *= self.scales[:, None]
        return solution
