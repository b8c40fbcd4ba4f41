"""Make every feature maker within a pipeline small, under one budget."""

import copy
import io
import os
import pickle
from typing import Any, TypeVar

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._model import compression
from .._model.model import Model
from .._runtime.checks import check_real
from .base import Estimator, copy_with_parts
from .find_model import flatten, steps_that_pool
from .pooling_step import PoolingStep
from .saved_model import SOURCES, SavedModel

Fitted = TypeVar("Fitted")

_ARRAY_HEADER = 256  # bytes that joblib or an archive may add to each array


def compress(model: Fitted, megabytes: float = 4) -> Fitted:
    """Give a smaller copy of a fitted model, whose rows are close to its own.

    The feature makers within it share the budget, and the rows that documents use most
    get the most bits. The columns stay the same, so the steps after them still serve.

    The copy is for predicting. It has no pair counts, no held-out scores and no
    `word_vectors_`, and it lets go of the tables that were given as `vectors`,
    `align_to` or `pretrained`.

    Parameters
    ----------
    model : estimator
        One of our estimators, or anything that holds some at any depth: a ``Pipeline``,
        a ``FeatureUnion``, a ``ColumnTransformer``, a search. It is left as it is.
    megabytes : float, default=4
        The most that its pickle may take, in millions of bytes. Steps from other
        libraries are not changed, and count for at most half of this.

    Examples
    --------
    >>> from sklearn.pipeline import make_union
    >>> from sklearn_pmi import PMIVectorizer, compress
    >>> titles = ["police officer", "bus driver"]
    >>> union = make_union(PMIVectorizer(8), PMIVectorizer(4, window=1)).fit(titles)
    >>> compress(union, megabytes=0.1).transform(titles).shape
    (2, 12)
    """
    if isinstance(model, SavedModel):
        return model.compress(megabytes)
    check_real("megabytes", megabytes, high=1e6, open_low=True)
    bare = _for_predicting(model)
    models = [step._model for step in _makers(copy_with_parts(bare, Estimator)[1])]
    if not models:
        raise ValueError(
            f"This {type(model).__name__} holds nothing to compress. Fit it first. It "
            "needs a one-step estimator, or the parts up to the step that pools."
        )

    def build(small: list[Model]) -> Fitted:
        twin, parts = copy_with_parts(bare, (Estimator, Pipeline))
        for step, its_model in zip(_makers(parts), small, strict=True):
            step._shrink(its_model)
        for pipeline in (part for part in parts if isinstance(part, Pipeline)):
            _cut_vocabulary(pipeline)
        return twin

    def size_of(small: list[Model]) -> int:
        return _pickled_size(build(small)) - others

    others = _pickled_size(bare, leave_out=Estimator)
    return build(compression.compress(models, float(megabytes), size_of, others))


def _makers(parts: list[Any]) -> list[SavedModel | PoolingStep]:
    """Pick the steps that hold a table."""
    kinds = SavedModel | PoolingStep
    return [x for x in parts if isinstance(x, kinds) and vars(x).get("_fitted")]


def _for_predicting(model: Fitted) -> Fitted:
    """Copy a model without what only a fit needs, in its unfitted estimators too."""
    twin, parts = copy_with_parts(model, Estimator)
    for part in parts:
        part._drop_counts()
        for name in set(SOURCES) & set(vars(part)):
            value = getattr(part, name)
            if not (callable(value) or isinstance(value, str | os.PathLike)):
                setattr(part, name, None)
        if isinstance(part, PoolingStep) and hasattr(part, "word_vectors_"):
            del part.word_vectors_
            part._embedding = None
    return twin


def _cut_vocabulary(pipeline: Pipeline) -> None:
    """Take from a vectorizer the terms that the step which pools has no rows for."""
    steps = [_fitted_step(step) for _, step in pipeline.steps]
    for start, first in enumerate(steps):
        n_steps = steps_that_pool(steps[start + 1 :])
        if not (n_steps and isinstance(first, CooccurrenceVectorizer)):
            continue
        # They are copied, since another branch may share them.
        vectorizer, *rest = chain = list(map(copy.copy, steps[start:][: n_steps + 1]))
        vectorizer._keep(vectorizer.counts_._only(rest[-1]._columns))
        for step in rest:
            step.n_features_in_ = len(vectorizer.counts_.terms)
            step._fingerprint, step._columns = vectorizer.counts_._fingerprint, None
        for place, step in enumerate(chain, start):
            name, old = pipeline.steps[place]
            is_frozen = isinstance(old, FrozenEstimator)
            pipeline.steps[place] = name, FrozenEstimator(step) if is_frozen else step


def _fitted_step(step: Any) -> Any:
    """Give one of the parts, even a frozen one, if it is fitted and is no chain."""
    first, *rest = flatten(step) or [None]
    is_part = isinstance(first, CooccurrenceVectorizer | PoolingStep) and not rest
    return first if is_part and first.__sklearn_is_fitted__() else None


def _pickled_size(model: Any, leave_out: type | tuple[()] = ()) -> int:
    """Count the bytes of a pickle, even if there is a lambda within."""
    file, arrays = io.BytesIO(), set()

    class Scales(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, np.ndarray):
                arrays.add(id(value))
            is_local = "<" in str(getattr(value, "__qualname__", ""))
            return 0 if is_local or isinstance(value, leave_out) else None

    Scales(file).dump(model)
    return file.tell() + _ARRAY_HEADER * len(arrays)
