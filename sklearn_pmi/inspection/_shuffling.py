"""Test many differences of means by shuffling, and hold the false discovery rate."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import false_discovery_control

from .._runtime.threads import Workers, spans
from .._runtime.types import Array

# Besag and Clifford (1991): a test is settled once so many shuffles match the data.
_MATCHES = 10
_FIRST_SHUFFLES = 100
_BATCH = 2**17  # entries of the table of shuffles that is held at a time

# Gives the rows of one test, and how many of them, from the top, are of the first side.
Sample = Callable[[int], tuple[Array, int]]


def squared_gaps(rows: Array, is_first: Array) -> Array:
    """Estimate the squared distance between the two sides' means, for each split.

    A row of `is_first` is a split, as ones and zeros. No row is multiplied with itself
    (Chen and Qin 2010), so noise adds nothing on average, however small a side is.
    """
    n = is_first[0].sum(dtype=float)
    m = len(rows) - n
    rows = rows - rows.mean(axis=0)  # so the two sides' sums are opposite
    squares = np.square(rows).sum(axis=1)
    sums = np.square(is_first @ rows).sum(axis=1, dtype=float)
    own = is_first @ squares
    within = (sums - own) / (n * (n - 1)) + (sums - squares.sum() + own) / (m * (m - 1))
    return np.asarray(within + 2 * sums / (n * m))


def discoveries(
    sample: Sample, n_tests: int, rate: float, seed: int, workers: Workers
) -> Array:
    """Give the numbers of the tests whose sides differ, by Benjamini and Hochberg.

    The fewer tests pass, the smaller a p-value must be. So the shuffles grow, for the
    tests that are not yet settled, until they can show a p-value that is small enough.
    """
    matches, shuffles = np.zeros(n_tests), np.zeros(n_tests)
    unsettled, done, more = np.arange(n_tests), 0, _FIRST_SHUFFLES
    while True:
        count = partial(_count_matches, sample, more, [seed, done])
        stage = f"Shuffling {more:,} times"
        matches[unsettled] += list(workers.map(count, unsettled.tolist(), stage))
        shuffles[unsettled] += more
        p_values = (matches + 1) / (shuffles + 1)
        found = np.flatnonzero(false_discovery_control(p_values) <= rate)
        unsettled = unsettled[matches[unsettled] < _MATCHES]
        threshold = rate * max(len(found), 1) / n_tests
        done, needed = done + more, math.ceil(2 / threshold)
        if not len(unsettled) or done >= needed:
            return found
        more = min(3 * done, needed - done)


def _count_matches(sample: Sample, n_shuffles: int, seeds: list[int], test: int) -> int:
    """Count the shuffled splits whose gap is as large as that of the true one."""
    rows, n_first = sample(test)
    is_first = (np.arange(len(rows)) < n_first).astype(np.float32)
    gap = squared_gaps(rows, is_first[None])[0]
    gap -= 1e-6 * np.square(rows).sum() / len(rows)  # a tie within rounding is a match
    rng, matches = np.random.default_rng([*seeds, test]), 0
    for batch in spans(n_shuffles, _BATCH // len(rows)):
        # The rows with the lowest keys go first, which is quicker than permuting.
        keys = rng.random((batch.stop - batch.start, len(rows)))
        splits = (keys < np.partition(keys, n_first)[:, [n_first]]).astype(np.float32)
        matches += int((squared_gaps(rows, splits) >= gap).sum())
    return matches
