"""How strongly two things go together, from the counts of their 2 x 2 table.

Each measure takes the count of both, the count of the first, that of the second and the
total. They are numbers or arrays that broadcast, and need not be whole.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import kl_div

from .._runtime.types import Array

Counts: TypeAlias = Array | float


def pmi(both: Counts, first: Counts, second: Counts, total: Counts) -> Array:
    """Give log(observed / expected), as Church and Hanks (1990) do but to base e."""
    return np.asarray(np.log(both / _expected(first, second, total)))


def log_likelihood(both: Counts, first: Counts, second: Counts, total: Counts) -> Array:
    """Give the G-squared of Dunning (1993), with the sign of the PMI.

    Without the sign, things that avoid each other would score as high as those that
    attract each other.
    """
    not_first, not_second = total - first, total - second
    cells = [
        (both, first, second),
        (first - both, first, not_second),
        (second - both, not_first, second),
        (not_first - second + both, not_first, not_second),
    ]
    half = np.zeros(())
    for observed, row, column in cells:
        expected = np.maximum(_expected(row, column, total), 0)
        # Rounding can leave a trace in a cell that is empty.
        half = half + kl_div(np.maximum(observed, 0) * (expected > 0), expected)
    return np.asarray(2 * half * np.sign(both - _expected(first, second, total)))


def log_dice(both: Counts, first: Counts, second: Counts, total: Counts) -> Array:
    """Give the logDice of Rychlý (2008), which is 14 for things that are never apart.

    It does not depend on the total, so it can be compared between corpora.
    """
    return np.asarray(14 + np.log2(2.0 * both / np.add(first, second, dtype=float)))


def _expected(first: Counts, second: Counts, total: Counts) -> Array:
    return np.asarray(np.multiply(first, second, dtype=float) / total)


MEASURES: dict[str, Callable[[Counts, Counts, Counts, Counts], Array]] = {
    "pmi": pmi,
    "log_likelihood": log_likelihood,
    "log_dice": log_dice,
}
