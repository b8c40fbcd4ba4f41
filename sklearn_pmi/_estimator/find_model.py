"""Find the model within a fitted estimator or pipeline."""

from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._document_averager import DocumentAverager
from .._model.model import Model
from .._phrase_joiner import PhraseJoiner
from .._text.numbering_kernel import hash_words
from .._text.tokenize import Tokenizer
from .base import Transformer
from .pooling_step import PoolingStep, require_sum
from .saved_model import SavedModel


class Features(NamedTuple):
    """Any of our ways from text to rows, as one model."""

    model: Model
    joiners: list[Any]  # PhraseJoiners, which come before the model
    owner: Any  # the step that holds the table


def flatten(estimator: Any) -> list[Any]:
    """List the steps, looking inside pipelines, frozen estimators and searches."""
    if isinstance(estimator, FrozenEstimator):
        return flatten(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [inner for _, step in estimator.steps for inner in flatten(step)]
    if hasattr(estimator, "best_estimator_"):
        return flatten(estimator.best_estimator_)
    if type(estimator) is FunctionTransformer and estimator.func is None:
        return []  # which is what "passthrough" becomes in a fit
    return [] if estimator in (None, "passthrough") else [estimator]


def transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def members(union: Any) -> list[tuple[str, Any, float]]:
    """List the transformers of a FeatureUnion, each between its name and its weight."""
    weights = union.transformer_weights or {}
    return [(k, x, weights.get(k, 1)) for k, x in union.transformer_list if x != "drop"]


def wrapped(estimator: Any) -> list[Any]:
    """List the models within a calibrator, a threshold or an ensemble."""
    if hasattr(estimator, "calibrated_classifiers_"):
        return [member.estimator for member in estimator.calibrated_classifiers_]
    inner = getattr(estimator, "estimator_", getattr(estimator, "estimator", None))
    return list(getattr(estimator, "estimators_", [] if inner is None else [inner]))


def find_features(steps: list[Any]) -> tuple[Features | None, list[Any]]:
    """Give the features that some steps start with, and the steps after them."""
    steps, joiners = list(steps), []
    while steps and isinstance(steps[0], PhraseJoiner):
        joiners.append(steps.pop(0))
    if not steps or not isinstance(steps[0], Transformer | SavedModel):
        return None, steps
    owner = first = steps.pop(0)
    check_is_fitted(first)
    if isinstance(first, CooccurrenceVectorizer):
        if not (n_steps := steps_that_pool(steps)):
            return None, [first, *steps]
        owner, steps = steps[n_steps - 1], steps[n_steps:]
        model = _model_of_parts(first, owner)
    elif not isinstance(first, PoolingStep) or first._takes_text:
        model = first._model
    else:
        return None, [first, *steps]
    require_sum(model.table.pooling)
    while steps and isinstance(steps[0], DocumentAverager):  # which passes rows on
        if steps[0].norm == "l2" and model.scores:
            break
        unit = steps.pop(0).norm == "l2" or model.table.unit
        model = replace(model, table=replace(model.table, unit=unit))
    return Features(model, joiners, owner), steps


def steps_that_pool(steps: list[Any]) -> int:
    """Count the first steps up to one that pools a vectorizer's counts: 0, 1 or 2."""
    for i, step in enumerate(steps[:2]):
        if not isinstance(step, PoolingStep):
            break
        check_is_fitted(step)
        if step._fitted is not None:
            return i + 1
    return 0


def require_features(estimator: Any) -> Features:
    features, rest = find_features(flatten(estimator))
    if features is None or rest:
        found = type(rest[0] if rest else estimator).__name__
        raise TypeError(
            "features must be a fitted one-step estimator, such as PMIVectorizer, or a "
            f"pipeline of the parts that ends with the step that pools; found {found}. "
            "Leave out a final model with pipeline[:-1]."
        )
    return features


def _model_of_parts(vectorizer: CooccurrenceVectorizer, owner: PoolingStep) -> Model:
    """Join the vectorizer's tokeniser and terms with the pooling step's rows."""
    terms = vectorizer.counts_._word_counts
    if owner._fingerprint not in (None, vectorizer.counts_._fingerprint):
        raise ValueError(
            "The vectorizer's terms have changed since the steps after it were "
            "fitted. Fit those again."
        )
    terms = terms if owner._columns is None else terms.take(owner._columns)
    table, words = owner._model.table, list(terms.words)
    if table.words != words:  # it was compressed, or fitted on unnamed columns
        table = replace(table, keys=hash_words(words), words=words, counts=terms.counts)
    return Model(Tokenizer.of(vectorizer), table)
