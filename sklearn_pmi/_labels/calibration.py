"""Turn held-out evidence into logits, by a few slopes that all the classes share."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .._runtime.types import Array
from .folds import Folds
from .targets import Target

_MOST_CELLS, _FEWEST_ROWS = 2**18, 1000  # a few slopes need no more rows than these
_SPREAD = 3  # of the normal prior on each slope


def probabilities(logits: Array, kind: str) -> Array:
    """Give the probability of each class or label that has a score."""
    is_exclusive = kind == "multiclass"
    return np.asarray(
        special.softmax(logits, axis=1) if is_exclusive else special.expit(logits)
    )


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
    if target.kind != "multilabel":
        is_taught = target.values.T @ folds.is_training > 0
        is_held_out = is_held_out & (target.values @ is_taught > 0)
    return np.asarray(is_held_out.any(axis=1))


def sample_rows(target: Target, folds: Folds) -> Array:
    """Give enough of the testable rows to fit slopes on."""
    rows = np.flatnonzero(is_testable(target, folds))
    most = max(_MOST_CELLS // target.n_scores, _FEWEST_ROWS)
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def fit_slopes(
    evidence: Sequence[Array], guesses: Sequence[float], target: Target, rows: Array
) -> Array:
    """Give the likeliest slopes, where the logits are ``sum(slope * evidence)``.

    Each piece of evidence broadcasts to `rows` x scores. With few rows the slopes stay
    near their `guesses`. The loss is convex, and Newton's method finds its minimum.
    """
    truth = target.scored[rows].toarray().astype(np.float32)
    weights = target.weights[rows, None].astype(np.float32)
    pieces = np.stack([np.broadcast_to(x, truth.shape) for x in evidence], dtype="f4")
    flat, is_exclusive = pieces.reshape(len(pieces), -1), target.kind == "multiclass"

    def evaluate(slopes: Array) -> tuple[float, Array]:
        logits = (slopes.astype(np.float32) @ flat).reshape(truth.shape)
        if is_exclusive:
            logs = special.log_softmax(logits, axis=1)
            losses = -truth * logs
        else:
            logs = -np.logaddexp(0, -logits)
            losses = (1 - truth) * logits - logs
        penalty = np.sum((slopes - guesses) ** 2) / (2 * _SPREAD**2)
        return np.sum(weights * losses, dtype=float) + penalty, np.exp(logs)

    def newton_step(slopes: Array, found: Array) -> tuple[Array, float]:
        gradient = flat @ (weights * (found - truth)).ravel()
        gradient = gradient + (slopes - guesses) / _SPREAD**2
        if is_exclusive:
            means = np.einsum("kij,ij->ki", pieces, found)[:, :, None]
            spread = (pieces - means) * np.sqrt(weights * found)
        else:
            spread = pieces * np.sqrt(weights * found * (1 - found))
        spread = spread.reshape(flat.shape)
        curvature = spread @ spread.T + np.eye(len(flat)) / _SPREAD**2
        step = np.linalg.solve(curvature, -gradient)
        return step, -gradient @ step

    slopes = np.array(guesses, float)
    loss, found = evaluate(slopes)
    step, gain = newton_step(slopes, found)
    while gain > 0.01:  # in nats, which is far within the slopes' own uncertainty
        new_loss, found = evaluate(slopes + step)
        if new_loss < loss:
            slopes, loss = slopes + step, new_loss
            step, gain = newton_step(slopes, found)
        else:
            step, gain = step / 2, gain / 2
    return slopes
