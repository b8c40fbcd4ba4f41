"""Fit a linear model for each fold and score, on features weighted by their PMI.

Whatever rests on labels is worked out from a fold's training rows alone. The solver
fits a strip of 16 models at once, each in a *lane*.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._linalg.product import STRIP, aligned_zeros, multiply
from .._runtime.memory import require_memory
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .design import Design
from .folds import Folds
from .label_pmi import weigh_features
from .solver import LinearProblem, fit_linear
from .targets import Target

_C = 0.7  # the weight of the loss, beside the length of the coefficients


def cross_fit(
    design: Design, target: Target, texts: Array, folds: Folds, workers: Workers
) -> tuple[Array, Array]:
    """Give the mean of the folds' coefficients, and the held-out scores of each row.

    Row i has text texts[i].
    """
    _require_room(len(design.keys), target)
    (n_rows, n_folds), n_scores = folds.is_training.shape, target.n_scores
    models = _FoldModels(design, target, texts, folds, workers)
    coefficients = np.zeros((len(design.keys) + 1, n_scores), np.float32)
    held_out = np.zeros((n_rows, n_scores), np.float32)
    strips = spans(n_folds * n_scores, STRIP)
    results = workers.map(models.fit, strips, "Scoring")
    for strip, (found, scores) in zip(strips, results, strict=True):
        for fold, columns, lanes in _by_fold(strip, n_scores):
            rows = np.flatnonzero(folds.is_held_out[:, fold])
            coefficients[:, columns] += found[:, lanes]
            held_out[rows, columns] += scores[texts[rows], lanes]
    coefficients /= n_folds
    held_out /= np.maximum(folds.is_held_out.sum(axis=1, keepdims=True), 1)
    return coefficients, held_out


class _FoldModels:
    """Model i is that of score ``i % n_scores`` in fold ``i // n_scores``."""

    def __init__(
        self,
        design: Design,
        target: Target,
        texts: Array,
        folds: Folds,
        workers: Workers,
    ) -> None:
        self.table, self.hinge = design.table, target.kind != "continuous"
        self.values = (
            target.scored.astype("f4").tocsc() if self.hinge else target.values
        )
        self.weights = (folds.is_training * target.weights[:, None]).astype(np.float32)
        self.scales, self.squares = weigh_features(
            design, target.values, texts, self.weights, workers
        )
        members = np.ones(len(texts)), (texts, np.arange(len(texts)))
        self.rows_of_texts = CSRArrays.of(sparse.csr_array(members))

    def fit(self, strip: slice) -> tuple[Array, Array]:
        """Give the coefficients of some models, and their scores for every text."""
        problem = self._problem(np.resize(np.arange(strip.start, strip.stop), STRIP))
        coefficients = fit_linear(self.table, problem)
        scores = multiply(self.table, coefficients, Workers(1))
        # Centred, a score of 0 says nothing, which suits a row that no fold holds out.
        means = _weighted_means(scores * problem.totals, problem.totals)
        coefficients[-1] -= means
        return coefficients, scores - means

    def _problem(self, models: Array) -> LinearProblem:
        """Merge the rows of each text into one example."""
        fold, column = np.divmod(models, self.values.shape[1])
        weights = self.weights.take(fold, axis=1)
        targets = _targets(self.values[:, column], weights)
        totals = multiply(self.rows_of_texts, _C * weights, Workers(1))
        sums = multiply(self.rows_of_texts, _C * weights * targets, Workers(1))
        scales = aligned_zeros(len(self.scales))
        self.scales.take(fold, axis=1, out=scales, mode="clip")
        squares, offsets = (
            self.squares.take(fold, axis=1),
            _weighted_means(sums, totals),
        )
        return LinearProblem(totals, sums, scales, squares, offsets, self.hinge)


def _by_fold(strip: slice, n_scores: int) -> list[tuple[int, slice, slice]]:
    """Give each fold of a strip of models, with its scores and their lanes."""
    parts = []
    for fold in range(strip.start // n_scores, (strip.stop - 1) // n_scores + 1):
        first = fold * n_scores
        start, stop = max(strip.start, first), min(strip.stop, first + n_scores)
        lanes = slice(start - strip.start, stop - strip.start)
        parts.append((fold, slice(start - first, stop - first), lanes))
    return parts


def _weighted_means(sums: Array, totals: Array) -> Array:
    ones = np.ones(len(sums), np.float32)  # far quicker than a sum down the columns
    return np.asarray(ones @ sums / np.maximum(ones @ totals, 1e-30))


def _targets(values: Any, weights: Array) -> Array:
    """Give each lane's targets: -1 and 1, or a standardised regression target."""
    if sparse.issparse(values):
        return np.asarray(2 * values.toarray(order="C") - 1)
    columns = [standardise(*pair) for pair in zip(values.T, weights.T, strict=True)]
    return np.stack(columns, axis=1)


def standardise(values: Array, weights: Array) -> Array:
    """Give values a mean of 0 and a spread of 1, after bringing in the wild ones.

    Without its log2(n) highest and lowest, the rest have a range. No value is then
    further than that from the range, whereas a long tail or a rare class mostly stays.
    """
    used = np.sort(values[weights > 0])
    if not len(used) or used[0] == used[-1]:
        return np.zeros(len(values), np.float32)
    few = min(int(np.log2(len(used))), len(used) // 10)
    low, high = used[few], used[-1 - few]
    low, high = (2 * low - high, 2 * high - low) if low < high else used[[0, -1]]
    values = (values.clip(low, high) - low) / (high - low)
    values -= np.average(values, weights=weights)
    spread = np.sqrt(np.average(values**2, weights=weights))
    return np.asarray(values / spread, np.float32)


def _require_room(n_features: int, target: Target) -> None:
    require_memory(
        4 * target.n_scores * (2 * n_features + 3 * len(target.weights)),
        f"{target.n_scores:,} scores for each of {n_features:,} features",
        "Learn fewer classes or targets at once, or set max_features.",
    )
