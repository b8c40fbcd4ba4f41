"""Find the table of terms within a fitted estimator or pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._document_averager import DocumentAverager
from .._features.pooling import Pooling
from .._model.model import Model
from .._model.term_table import Parts, TermTable
from .._phrase_joiner import PhraseJoiner
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.documents import Document
from .._text.tokenize import Tokenizer
from .._text.vocabulary import columns_of
from .base import Transformer
from .one_step import OneStep
from .pooling_step import PoolingStep


class Features(NamedTuple):
    """Any of our ways from text to rows, as one table."""

    table: TermTable | Model  # of the parts, or of a one-step estimator
    joiners: list[Any]  # PhraseJoiners, which come before the table
    owner: Any  # the step that pools


def flatten(estimator: Any) -> list[Any]:
    """List the steps, looking inside pipelines, frozen estimators and searches."""
    if isinstance(estimator, FrozenEstimator):
        return flatten(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [inner for _, step in estimator.steps for inner in flatten(step)]
    if hasattr(estimator, "best_estimator_"):
        return flatten(estimator.best_estimator_)
    return [] if estimator in (None, "passthrough") else [estimator]


def find_features(steps: list[Any]) -> tuple[Features | None, list[Any]]:
    """Give the features that some steps start with, and the steps after them."""
    steps, joiners = list(steps), []
    while steps and isinstance(steps[0], PhraseJoiner):
        joiners.append(steps.pop(0))
    if not steps or not isinstance(steps[0], Transformer):
        return None, steps
    owner = first = steps.pop(0)
    check_is_fitted(first)
    if isinstance(first, OneStep):
        while (
            steps and isinstance(steps[0], DocumentAverager) and steps[0].norm != "l2"
        ):
            steps.pop(0)  # which passes rows on
        return Features(first._model, joiners, owner), steps
    if getattr(first, "_takes_text", False):
        table = first._term_table()
    elif (
        isinstance(first, CooccurrenceVectorizer)
        and steps
        and isinstance(steps[0], PoolingStep)
    ):
        owner = steps.pop(0)
        if owner.pooling is None and steps and isinstance(steps[0], PoolingStep):
            owner = steps.pop(0)
        check_is_fitted(owner)
        counts, tokenizer = first.counts_, Tokenizer.of(first)
        if owner._fingerprint not in (None, counts._fingerprint):
            raise ValueError(
                "The vectorizer's terms have changed since the steps after it were "
                "fitted. Fit those again."
            )
        table = TermTable(
            tokenizer,
            counts.terms,
            counts._columns,
            owner._pooling(),
            counts.term_counts,
        )
    else:
        return None, [first, *steps]
    table.pooling.require_sum()
    while steps and isinstance(steps[0], DocumentAverager):  # which passes rows on
        unit = steps.pop(0).norm == "l2" or table.pooling.unit
        table = replace(table, pooling=replace(table.pooling, unit=unit))
    return Features(table, joiners, owner), steps


def require_features(estimator: Any) -> Features:
    features, rest = find_features(flatten(estimator))
    if features is None or rest:
        found = type(rest[0] if rest else estimator).__name__
        raise TypeError(
            "features must be a fitted PMIVectorizer or TargetPMIVectorizer, or a "
            f"pipeline of the parts that ends with the step that pools; found {found}. "
            "Leave out a final model with pipeline[:-1]."
        )
    return features


def take_apart(features: Features, document: Document) -> Parts:
    """Give what each word and pair of a document adds to its row."""
    table, joiners, owner = features
    for joiner in joiners:
        (document,) = joiner.transform([document])
    chunk = next(table.tokenizer.chunks([document], Workers(1)))
    if isinstance(table, Model):
        return table.parts(chunk, owner._function())
    return table.parts(table.read(chunk, Workers(1)))


def term_rows(features: Features) -> tuple[Sequence[str], Array, Array | None]:
    """Give the terms, what each adds to the output, and their counts if known."""
    table = features.table
    if isinstance(table, Model):
        return table.table.words, table.term_rows(), table.table.counts
    return table.words, table.pooling.term_rows(), table.counts


def spelt_terms(features: Features) -> TermTable:
    """Give the table of the words whose spellings are known, without any scores."""
    if not isinstance(model := features.table, Model):
        return model
    table = model.table
    pooling = Pooling("focused", table.take(np.arange(len(table.words))))
    words, counts = table.words, table.counts
    columns = columns_of(words)
    return TermTable(
        model.tokenizer, words, columns, pooling, counts, table.ignored_set
    )
