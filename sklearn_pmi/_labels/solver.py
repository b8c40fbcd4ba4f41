"""Sixteen linear models at once, by dual coordinate descent (Hsieh et al., 2008).

This is liblinear's method for the squared hinge loss, and the same steps solve ridge
regression. The models share one pass over the rows, and differ in their targets, the
weights of their examples and the weights of their features.
"""

from typing import NamedTuple

import numpy as np

from .._linalg import product
from .._linalg.csr import CSRArrays
from .._linalg.product import STRIP, aligned_zeros
from .._runtime.threads import spans
from .._runtime.types import Array
from .solver_kernel import descend

_TOLERANCE = 0.1  # the change of the scores in a last pass, beside their spread
_MOST_PASSES = 1000


class LinearProblem(NamedTuple):
    """Minimise |w|^2 / 2 + sum(weight * loss), for each of STRIP columns.

    Equal rows are one example. Its loss depends only on their total weight and on their
    weighted sum of targets, which for the hinge are -1 and 1.
    """

    totals: Array  # examples x STRIP
    sums: Array  # examples x STRIP
    scales: Array  # features x STRIP, from `strip`: the square of each feature's weight
    squares: Array  # examples x STRIP: the squared length of the weighted row
    offsets: Array  # what each model predicts where w is zero
    hinge: bool


def fit_linear(table: CSRArrays, problem: LinearProblem) -> Array:
    """Give the coefficients of the unweighted features.

    Each model stops by its own test, since a shared one would let the labels of one
    fold reach the model of another.
    """
    columns = [2 * problem.totals, 2 * problem.sums, problem.squares]
    examples = np.stack(columns, axis=1, dtype=np.float32)
    offsets, margin = problem.offsets.astype(np.float32), 1 if problem.hinge else np.inf
    total = examples[:, 0].sum(axis=0, dtype=float)
    is_used = np.asarray(problem.totals.any(axis=1))  # a fold holds some rows out
    running = (total > 0).astype(np.float32)
    duals, weights = aligned_zeros(table.n_rows), aligned_zeros(len(problem.scales))
    rng = np.random.default_rng(0)
    for _ in range(_MOST_PASSES):
        shuffled = rng.permutation(table.n_rows).astype(np.int64, copy=False)
        order = shuffled[is_used[shuffled]]
        sums = np.zeros((3, STRIP))
        for part in spans(len(order), 2**14):  # so that Ctrl-C is heard
            descend(
                *table, order[part], examples, problem.scales, offsets, running, margin,
                duals, weights, sums, product.VARIANT,
            )  # fmt: skip
        change, mean, square = sums / np.maximum(total, 1e-30)
        running *= change > _TOLERANCE**2 * (square - mean**2) + 1e-12
        if not running.any():
            break
    return weights
