"""What the estimators that go from strings to a Model share: reading text by it."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._model.model import Function, Model
from .._runtime.checks import check_workers
from .._runtime.types import Array
from .._text.containers import column_name, read_documents
from .._text.distinct import Distinct
from .._text.tokenize import Tokenizer
from .._word_vectors.vectors import WordVectors
from .base import Estimator
from .outside_vectors import share_files

Self = TypeVar("Self", bound="TextModel")


class TextModel(Estimator):
    """An estimator that takes strings, and keeps all that it learns in one Model."""

    _fitted: Model

    @property
    def term_vectors_(self) -> WordVectors:
        """The weighted row that each known word adds to a document.

        A document of distinct known words is the sum of their rows, scaled. With
        ``min_count="auto"``, the words that only one row held are not listed. Keep them
        to pass as `align_to` when you retrain.
        """
        return WordVectors._of(self._model.term_vectors())

    def coverage(self, X: Any) -> Array:
        """Give an array of how much of each document the model knows, from 0 to 1.

        It is a mean over the words. A known word counts in full, and another by the
        square of the share of its pieces that are known, so that a typo counts in part
        and a random string hardly at all. Stop words are left out, as is punctuation
        where there are words. A missing or empty document gives 0.
        """
        model, workers = self._model, check_workers(self.n_jobs)
        distinct = self._distinct(X, reset=False)
        parts = workers.map(model.coverage, model.tokenizer.chunks(distinct, workers))
        return distinct.expand(np.concatenate([np.zeros(0), *parts]))

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_clone__(self: Self) -> Self:
        twin: Self = super().__sklearn_clone__()
        return share_files(self, twin)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():  # the full check takes longer than a text
            check_is_fitted(self)
        return self._fitted

    @property
    def _source(self) -> "TextModel":
        """The estimator whose parameters say how the table was made."""
        return self

    def _tokenizer(self) -> Tokenizer:
        return replace(Tokenizer.of(self), symbols=True)

    def _function(self) -> Function:
        vectors = self._source.vectors
        return vectors if callable(vectors) else None

    def _distinct(self, X: Any, *, reset: bool = True) -> Distinct:
        documents = read_documents(self, X, reset=reset)
        if reset:
            self._column_name = column_name(X)
        return Distinct(documents)
