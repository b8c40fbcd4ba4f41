"""Turn held-out evidence into logits, by a few slopes that all the classes share."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from .._runtime.types import Array
from .folds import Folds
from .targets import Target

_MOST_CELLS, _FEWEST_ROWS = 2**17, 500  # a few slopes need no more rows than these
_GUESS, _SPREAD = 2, 3  # the normal prior of a slope, which decides where rows are few


def probabilities(logits: Array, kind: str) -> Array:
    """Give the probability of each class or label that has a score."""
    if kind == "multiclass":
        return np.asarray(special.softmax(logits, axis=1))
    return np.asarray(special.expit(logits))


def log_loss(
    logits: Array, truth: Array, weights: Array, kind: str
) -> tuple[float, Array]:
    """Give the weighted sum of the rows' losses, and its gradient in the logits."""
    if kind == "multiclass":
        logs = special.log_softmax(logits, axis=1)
        losses = -np.einsum("ij,ij->i", truth, logs)
    else:
        logs = np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))
        losses = ((1 - truth) * logits - logs).sum(axis=1)
    return losses.astype(float) @ weights, weights[:, None] * (np.exp(logs) - truth)


def prior_logits(target: Target) -> Array:
    """Give the logits that the sizes of the classes alone would earn."""
    sizes = target.weights @ target.scored
    others = target.weights.sum() - (0 if target.kind == "multiclass" else sizes)
    return np.asarray(np.log((sizes + 0.5) / (others + 0.5)), np.float32)


def is_testable(target: Target, folds: Folds) -> Array:
    """Mark the rows that were held out from a fold which had other rows of their class.

    The only row of a class says nothing of how well scores find that class.
    """
    is_held_out = folds.is_held_out
    if target.is_exclusive:
        is_taught = target.values.T @ folds.is_training > 0
        is_held_out = is_held_out & (target.values @ is_taught > 0)
    return np.asarray(is_held_out.any(axis=1))


def held_out_accuracy(logits: Array, target: Target, folds: Folds) -> float:
    """Give the weighted share of the held-out rows whose labels are all found."""
    if target.kind == "multiclass":
        is_right = target.values[np.arange(len(logits)), logits.argmax(axis=1)] > 0
    else:
        is_right = ((logits > 0) == target.scored.toarray()).all(axis=1)
    weights = target.weights * folds.is_held_out.any(axis=1)
    right = weights[is_right & is_testable(target, folds)].sum()
    return min(float(right / (weights.sum() or 1)), 1.0)


def sample_rows(target: Target, folds: Folds) -> Array:
    """Give enough of the testable rows to fit slopes on."""
    rows = np.flatnonzero(is_testable(target, folds))
    most = max(_MOST_CELLS // target.n_scores, _FEWEST_ROWS)
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def fit_slopes(
    evidence: Sequence[Array], prior: Array, target: Target, rows: Array
) -> Array:
    """Give the likeliest slopes of the pieces of evidence, of `prior` and of 1.

    Each piece has `rows` x scores.
    """
    truth = target.scored[rows].astype(np.float32).toarray()
    weights = target.weights[rows].astype(np.float32)
    pieces = np.stack(np.broadcast_arrays(*evidence, prior, 1), dtype=np.float32)
    guesses = np.array([_GUESS] * len(evidence) + [1, 0], float)

    def evaluate(slopes: Array) -> tuple[float, Array]:
        logits = np.tensordot(slopes.astype(np.float32), pieces, 1)
        loss, errors = log_loss(logits, truth, weights, target.kind)
        pull = (slopes - guesses) / _SPREAD**2
        return loss + pull @ (slopes - guesses) / 2, np.tensordot(pieces, errors) + pull

    found = optimize.minimize(evaluate, guesses, jac=True, method="L-BFGS-B", tol=1e-5)
    return np.asarray(found.x)
