"""Learn LabelScores: a linear model for each fold and score, on weighted features.

Whatever rests on labels is worked out from a fold's training rows alone, so that its
scores for the other rows leak nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays
from .._linalg.product import STRIP, aligned_zeros, multiply
from .._model.bags import Bags
from .._model.held_out import HeldOutScores
from .._model.model import Model
from .._model.scores import LabelScores
from .._runtime.memory import require_memory
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.tokenize import END
from .._text.vocabulary import VocabularyOptions
from .copies import find_originals
from .design import Design, make_design
from .folds import Folds, make_folds
from .label_pmi import weigh_features
from .solver import LinearProblem, fit_linear
from .targets import Target

_C = 0.7  # the weight of the loss, beside the length of the coefficients
_FEW_ROWS = 10  # a class with so many training rows has its scores halved
_EVEN_ROWS = 40  # rows a class, at which the first columns keep their length of 1
_LEAST_SCALE, _MOST_SCALE = 0.3, 4


class Layer(NamedTuple):
    """What the labels add to a table of terms."""

    scores: LabelScores
    held_out: HeldOutScores
    training_scores: Array  # a row for each row of X, of models that never saw it
    folds: Folds


def learn_scores(
    model: Model,
    documents: Bags,
    numbers: Array,
    target: Target,
    splitting: tuple[Any, Any, Any],
    options: VocabularyOptions,
    earlier: dict[str, Any],
    workers: Workers,
) -> Layer:
    """Learn from rows whose documents are `numbers`. Hold BLAS to one thread.

    `splitting` is the user's cv, groups and random_state. `earlier` is what the term
    vectors of `align_to` say of their model, whose units are kept.
    """
    (bags, texts), (cv, groups, seed) = _distinct_texts(documents, numbers), splitting
    originals = find_originals(bags, texts, target, groups)
    folds = make_folds(cv, target, originals, groups, seed)
    design = make_design(
        bags, texts, originals, model.table, options, target.n_scores, workers
    )
    weights, held_out = _cross_fit(design, target, texts, folds, workers)
    more_text = model.table.counts.sum() / _labelled_tokens(documents, numbers, target)
    scale = earlier.get("dense_scale", dense_scale(target, more_text))
    scores = _as_table(design, weights, target, scale)

    # A row of weight 0 taught the models nothing, so it is scored as new text is.
    if len(unused := np.flatnonzero(target.weights == 0)):
        held_out[unused] = multiply(design.table, weights, workers)[texts[unused]]
    kept = HeldOutScores.of(bags, scores, texts, originals, target.weights, held_out)
    return Layer(scores, kept, held_out, folds)


def dense_scale(target: Target, more_text: float) -> float:
    """Give the constant on the first columns.

    Few rows a class make poor scores, so those columns must then count for more. So
    must they if they were learned from `more_text` times the labelled text.
    """
    rows_per_class = np.count_nonzero(target.weights) / max(len(target.labels), 2)
    scale = _EVEN_ROWS * max(more_text, 1) / rows_per_class
    return float(np.clip(scale, _LEAST_SCALE, _MOST_SCALE))


def _labelled_tokens(bags: Bags, numbers: Array, target: Target) -> int:
    sizes = np.diff(np.flatnonzero(bags.ids == END), prepend=-1)
    return int(sizes[np.bincount(numbers, target.weights) > 0].sum())


def _require_room(n_features: int, target: Target) -> None:
    require_memory(
        4 * target.n_scores * (2 * n_features + 3 * len(target.weights)),
        f"{target.n_scores:,} scores for each of {n_features:,} features",
        "Learn fewer classes or targets at once, or set max_features.",
    )


def _distinct_texts(documents: Bags, numbers: Array) -> tuple[Bags, Array]:
    """Merge documents of equal tokens. Give them, and each row's text."""
    keys = KeyTable()
    texts = keys.add(documents.text_keys())
    is_first = np.diff(np.maximum.accumulate(texts), prepend=-1) > 0
    return documents.select(is_first), texts[numbers]


def _cross_fit(
    design: Design, target: Target, texts: Array, folds: Folds, workers: Workers
) -> tuple[Array, Array]:
    """Give the mean of the folds' coefficients, and the held-out scores of each row."""
    _require_room(len(design.keys), target)
    n_rows, n_folds = folds.is_training.shape
    row_weights = (folds.is_training * target.weights[:, None]).astype(np.float32)
    scales, squares = weigh_features(design, target.values, texts, row_weights, workers)
    hinge = target.kind != "continuous"
    values = target.values.astype(np.float32).tocsc() if hinge else target.values
    members = sparse.csr_array((np.ones(n_rows), (texts, np.arange(n_rows))))
    rows_of_texts, serial = CSRArrays.of(members), Workers(1)
    shares = folds.is_held_out / np.maximum(folds.is_held_out.sum(axis=1), 1)[:, None]
    shares = shares.astype(np.float32)

    def fit(lanes: slice) -> tuple[slice, Array, Array]:
        # Lane i is the model of score i // n_folds in fold i % n_folds.
        filled = np.resize(np.arange(lanes.start, lanes.stop), STRIP)
        column, fold = np.divmod(filled, n_folds)
        weights = row_weights.take(fold, axis=1)
        targets, gains = _targets(
            values[:, column + (target.kind == "binary")], weights
        )
        totals = multiply(rows_of_texts, weights, serial)
        sums = multiply(rows_of_texts, weights * targets, serial)
        total = np.maximum(totals.sum(axis=0, dtype=float), 1e-30)
        problem = LinearProblem(
            _C * totals,
            _C * sums,
            scales.take(fold, axis=1, out=aligned_zeros(len(scales)), mode="clip"),
            squares.take(fold, axis=1),
            sums.sum(axis=0, dtype=float) / total,
            hinge,
        )
        coefficients = fit_linear(design.table, problem)
        scores = multiply(design.table, coefficients, serial)
        # Centred, a score of 0 says nothing, which suits a row that no fold holds out.
        means = ((scores * totals).sum(axis=0, dtype=float) / total).astype(np.float32)
        coefficients[-1] -= means
        used = slice(column[0], column.max() + 1)
        mixer = (column[:, None] == np.arange(used.start, used.stop)) * gains[:, None]
        mixer[lanes.stop - lanes.start :] = 0
        mixer = mixer.astype(np.float32)
        held_out = (scores - means).take(texts, axis=0) * shares.take(fold, axis=1)
        return used, coefficients @ (mixer / n_folds), held_out @ mixer

    coefficients = np.zeros((len(scales), target.n_scores), np.float32)
    held_out = np.zeros((n_rows, target.n_scores), np.float32)
    strips = spans(target.n_scores * n_folds, STRIP)
    for used, some_coefficients, some_scores in workers.map(fit, strips, "Scoring"):
        coefficients[:, used] += some_coefficients
        held_out[:, used] += some_scores
    return coefficients, held_out


def _targets(values: Any, weights: Array) -> tuple[Array, Array]:
    """Give each lane's targets, and a factor that shrinks the scores of few rows."""
    total = weights.sum(axis=0, dtype=float)
    if sparse.issparse(values):
        ones = values.toarray(order="C")
        positive = (ones * weights).sum(axis=0, dtype=float)
        fewest = np.minimum(positive, total - positive)
        return 2 * ones - 1, fewest / (fewest + _FEW_ROWS)
    columns = [standardise(*pair) for pair in zip(values.T, weights.T, strict=True)]
    return np.stack(columns, axis=1), total / (total + _FEW_ROWS)


def standardise(amounts: Array, weights: Array) -> Array:
    """Give amounts a mean of 0 and a spread of 1, after bringing in the wild ones.

    Without its log2(n) highest and lowest, the rest have a range. No amount is then
    further than that from the range, whereas a long tail or a rare class mostly stays.
    """
    used = np.sort(amounts[weights > 0])
    if not len(used) or used[0] == used[-1]:
        return np.zeros(len(amounts), np.float32)
    few = min(int(np.log2(len(used))), len(used) // 10)
    low, high = used[few], used[-1 - few]
    low, high = (2 * low - high, 2 * high - low) if low < high else used[[0, -1]]
    amounts = (amounts.clip(low, high) - low) / (high - low)
    amounts -= np.average(amounts, weights=weights)
    spread = np.sqrt(np.average(amounts**2, weights=weights))
    return np.asarray(amounts / spread, np.float32)


def _as_table(
    design: Design, weights: Array, target: Target, dense_scale: float
) -> LabelScores:
    """Fold each word's pieces into its scores, and sort the features by key.

    In their order of appearance, the keys would tell which words follow each other.
    """
    order = np.argsort(design.keys)[np.count_nonzero(design.keys == 0) :]
    rows, n_words = weights.take(order, axis=0), design.spelling.n_rows
    places = np.flatnonzero(order < n_words)
    rows[places] = multiply(design.spelling, weights, Workers(1))[order[places]]
    return LabelScores(
        design.keys[order],
        rows,
        design.squares[np.append(order, -1)],
        weights[-1].copy(),
        dense_scale,
        target.kind,
        target.classes,
        target.labels,
        target.score_names(),
    )
