"""Sixteen linear models at once, by dual coordinate descent (Hsieh et al., 2008).

This is liblinear's method for the squared hinge loss, and the same steps solve ridge
regression. The models share one pass over the rows, and differ in their targets, their
training examples and the weights of their features.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.threads import spans
from .._runtime.types import Array
from . import product, product_kernel
from .csr import CSRArrays
from .product import aligned_zeros, strip


class LinearProblem(NamedTuple):
    """Minimise |w|^2 / 2 + C * sum(loss), for each column of the arrays."""

    targets: Array  # examples x STRIP: -1 and 1 for the hinge
    is_training: Array  # examples x STRIP
    scales: Array  # features x STRIP: the square of each feature's weight
    squares: Array  # examples x STRIP: the squared length of the weighted row
    C: float
    hinge: bool


def fit_linear(
    table: CSRArrays, rows: Array, problem: LinearProblem, n_passes: int
) -> Array:
    """Give the coefficients of the unweighted features. Example i is table[rows[i]].

    The number of passes is fixed: a shared test of convergence would let one model's
    labels reach another. Each pass shrinks the error by a factor that C alone bounds.
    """
    diagonal = 1 / (2 * problem.C)
    targets, rates = (
        np.ascontiguousarray(x, np.float32)
        for x in (problem.targets, problem.is_training / (problem.squares + diagonal))
    )
    scales = strip(problem.scales)
    duals, weights = np.zeros_like(targets), aligned_zeros(len(scales))
    rng = np.random.default_rng(0)
    for _ in range(n_passes):
        order = rng.permutation(len(rows)).astype(np.int64, copy=False)
        for part in spans(len(order), 2**15):  # so that Ctrl-C is heard
            product_kernel.descend(
                *table, order[part], rows, targets, rates, scales, duals, weights,
                diagonal, problem.hinge, product.VARIANT,
            )  # fmt: skip
    return weights
