"""Learn LabelScores, and for each training row scores that do not leak its label."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._linalg.product import multiply
from .._model.bags import Bags
from .._model.held_out import HeldOutScores
from .._model.model import Model
from .._model.scores import LabelScores
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.distinct import are_new
from .._text.key_table import KeyTable
from .._text.tokenize import END
from .._text.vocabulary import VocabularyOptions
from .copies import find_originals
from .cross_fit import cross_fit
from .design import Design, make_design
from .folds import Folds, make_folds
from .targets import Target


class Layer(NamedTuple):
    """What the labels add to a table of terms."""

    scores: LabelScores
    training_scores: Array  # a row for each row of X, of models that never saw it
    keep: Callable[[Array], HeldOutScores]  # which stores those for `transform`
    target: Target
    folds: Folds
    more_text: float  # the table was learned from so many times the labelled text


def learn_scores(
    model: Model,
    documents: Bags,
    numbers: Array,
    target: Target,
    splitting: tuple[Any, Any, Any],
    options: VocabularyOptions,
    workers: Workers,
) -> Layer:
    """Learn from rows whose documents are `numbers`. Hold BLAS to one thread.

    `splitting` is the user's cv, groups and random_state.
    """
    (bags, texts), (cv, groups, seed) = _distinct_texts(documents, numbers), splitting
    originals = find_originals(bags, texts, target, groups)
    folds = make_folds(cv, target, originals, groups, seed)
    design = make_design(
        bags, texts, originals, model.table, options, target.n_scores, workers
    )
    weights, held_out = cross_fit(design, target, texts, folds, workers)
    scores = _as_table(design, weights, target)

    # A row of weight 0 taught the models nothing, so it is scored as new text is.
    if len(unused := np.flatnonzero(target.weights == 0)):
        held_out[unused] = multiply(design.table, weights, workers)[texts[unused]]
    keep = partial(HeldOutScores.of, bags, scores, texts, originals, target.weights)
    more_text = model.table.counts.sum() / _labelled_tokens(documents, numbers, target)
    return Layer(scores, held_out, keep, target, folds, more_text)


def _labelled_tokens(bags: Bags, numbers: Array, target: Target) -> int:
    sizes = np.diff(np.flatnonzero(bags.ids == END), prepend=-1) - 1
    return max(int(sizes[np.bincount(numbers, target.weights) > 0].sum()), 1)


def _distinct_texts(documents: Bags, numbers: Array) -> tuple[Bags, Array]:
    """Merge documents of equal tokens. Give them, and each row's text."""
    texts = KeyTable().add(documents.text_keys())
    return documents.select(are_new(texts)), texts[numbers]


def _as_table(design: Design, weights: Array, target: Target) -> LabelScores:
    """Fold each word's pieces into its scores, and sort the features by key.

    In their order of appearance, the keys would tell which words follow each other.
    """
    order = np.argsort(design.keys)[np.count_nonzero(design.keys == 0) :]
    rows, n_words = weights.take(order, axis=0), design.subwords.n_rows
    places = np.flatnonzero(order < n_words)
    rows[places] = multiply(design.subwords, weights, Workers(1))[order[places]]
    return LabelScores(
        design.keys[order],
        rows,
        design.squares[np.append(order, -1)],
        weights[-1].copy(),
        1.0,
        target.kind,
        target.classes,
        target.labels,
        target.score_names(),
    )
