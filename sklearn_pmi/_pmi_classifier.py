"""The estimator that goes from strings to classes and their probabilities."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ._estimator.labelled import Labelled
from ._labels.calibration import probabilities
from ._labels.classes import accuracy, read_classes
from ._labels.head import learn_head
from ._model.head import Head
from ._runtime.checks import check_workers
from ._runtime.types import Array


class PMIClassifier(ClassifierMixin, Labelled):  # type: ignore[misc]
    """Classify strings, with probabilities that say how often they are right.

    This is the model of :class:`TargetPMIVectorizer` with a linear head, which is
    calibrated on rows that were held out. The logits are multiplied by the text's
    :meth:`coverage`, so text that the model does not know gets flat probabilities, and
    one threshold turns away junk and many of the questions that are out of scope.

    Parameters
    ----------
    n_components : int, default=256
        The width of the vectors of words and documents.
    pretrained : FrozenEstimator, path or None, default=None
        A fitted :class:`PMIVectorizer` inside a ``FrozenEstimator``, or the path of a
        saved one. Its vectors and its settings apply, so only the labels are learned.
    class_weight : dict, "balanced" or None, default=None
        A factor on the weights of each class's rows. "balanced" gives every class the
        same total. The probabilities are then those of classes of such sizes. With
        several labels, the keys are columns, and the factor is on that label's odds.
    cv : int, splitter or iterable of splits, default=5
        The folds whose held-out rows calibrate the probabilities. A number gives
        shuffled folds that share out each class evenly.
    random_state : int, RandomState instance or None, default=0
        Shuffles the rows when `cv` is a number.
    vectors, exact_weight, tokenizer, token_pattern, lowercase, preprocessor
        As in :class:`TargetPMIVectorizer`.
    stop_words, window, min_count, max_df, max_features, n_jobs, verbose
        As in :class:`TargetPMIVectorizer`.

    Attributes
    ----------
    n_features_in_ : int
        The width of the input, if that was a table or an array of item ids.

    See Also
    --------
    TargetPMIVectorizer : The same columns, for any model or beside other columns.

    Examples
    --------
    >>> from sklearn_pmi import PMIClassifier
    >>> reviews = ["great film", "a great cast", "dull film", "a dull plot"] * 5
    >>> classifier = PMIClassifier().fit(reviews, ["good", "good", "bad", "bad"] * 5)
    >>> classifier.predict(["great plot", "dull cast"]).tolist()
    ['good', 'bad']
    >>> classifier.predict_proba(["qwzx"]).tolist()
    [[0.5, 0.5]]
    """

    _kind = "PMIClassifier"
    align_to = None  # no later step depends on its axes

    def __init__(
        self,
        n_components: int = 256,
        *,
        pretrained: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        cv: Any = 5,
        random_state: int | np.random.RandomState | None = 0,
        vectors: Any = None,
        exact_weight: float = 0,
        tokenizer: Callable[[str], Iterable[str]] | str | None = "cjk",
        token_pattern: str | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        stop_words: str | Iterable[Any] | None = None,
        window: int | None = 15,
        min_count: int | str = "auto",
        max_df: float = 1.0,
        max_features: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.pretrained = pretrained
        self.vectors = vectors
        self.exact_weight = exact_weight
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.stop_words = stop_words
        self.window = window
        self.min_count = min_count
        self.max_df = max_df
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.class_weight = class_weight
        self.cv = cv
        self.random_state = random_state

    @property
    def classes_(self) -> Array:
        """The sorted classes; with several labels, the numbers of their columns."""
        return np.asarray(self._scores.classes)

    @property
    def held_out_accuracy_(self) -> float:
        """The weighted accuracy on the training rows, each by folds that lacked it.

        New text of the same kind tends to do a little better, since a fold lacks some
        rows, and the head's last correction is left out. The only row of a class counts
        as wrong, and if no class has two the result is NaN. With several labels, a row
        is right if all of them are.
        """
        return np.nan if self._head.accuracy is None else self._head.accuracy

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> "PMIClassifier":
        """Learn the words, the classes and how far to trust them.

        Parameters
        ----------
        X : iterable of documents
        y : array-like of shape (n_documents,) or (n_documents, n_labels)
            Classes, or columns of 0 and 1 for several labels. A row whose label is
            missing (None, NaN or blank) teaches the words alone.
        sample_weight : array-like of shape (n_documents,) or None, default=None
            How much each label counts; only the ratios matter, and 0 is as if it were
            missing. With metadata routing, the weights are requested by default.
        groups : array-like of shape (n_documents,) or None, default=None
            Rows of one group stay in one fold, so the probabilities suit new groups.
            With metadata routing, they are requested by default.

        Returns
        -------
        self
        """
        with self._drafting() as draft:
            target, shift = read_classes(y, sample_weight, self.class_weight)
            model, layer, unit_rows = draft._learn(X, target, groups, scaled=False)
            rows, workers = unit_rows(), check_workers(self.n_jobs)
            with workers.serial_blas():
                head = learn_head(layer, rows, shift, workers)
            draft._fitted = replace(model, scores=layer.scores, head=head)
        return self

    def decision_function(self, X: Any) -> Array:
        """Give the logits, of which :meth:`predict_proba` is the softmax or sigmoid.

        Of two classes only the second has a logit, so the result has one dimension.
        """
        logits, kind, _ = self._decide(X)
        return logits[:, 0] if kind == "binary" else logits

    def predict_proba(self, X: Any) -> Array:
        """Give each document's probability of each class, or of each label."""
        logits, kind, _ = self._decide(X)
        found = probabilities(logits, kind)
        return np.hstack([1 - found, found]) if kind == "binary" else found

    def predict(self, X: Any) -> Array:
        """Give the likeliest class, or a 1 for each label likelier than not."""
        logits, kind, classes = self._decide(X)
        if kind == "multiclass":
            return np.asarray(classes[logits.argmax(axis=1)])
        chosen = (logits > 0).astype(int)
        return classes[chosen[:, 0]] if kind == "binary" else chosen

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the weighted accuracy on the rows whose label is not missing."""
        return accuracy(y, self.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _head(self) -> Head:
        head = self._model.head
        assert head is not None
        return head

    def _decide(self, X: Any) -> tuple[Array, str, Array]:
        """Give the logits, with the kind of target and the classes that they are of."""
        self = copy.copy(self)  # which a fit in another thread does not change
        model, workers = self._model, check_workers(self.n_jobs)
        distinct = self._distinct(X, reset=False)
        chunks = list(model.tokenizer.chunks(distinct, workers))
        rows = model.transform(chunks, self._function(), workers)
        coverage = np.concatenate([np.zeros(0), *workers.map(model.coverage, chunks)])
        logits = distinct.expand(self._head.logits(rows, coverage, workers))
        return logits, self._scores.target_type, self.classes_

    @classmethod
    def _from_file(
        cls, fields: dict[str, Any], functions: dict[str, Any]
    ) -> "PMIClassifier":
        self = super()._from_file(fields, functions)
        if self._model.head is None or len(self.classes_) != len(self._scores.labels):
            raise ValueError("it has no head, or its classes do not fit its scores")
        if isinstance(self.class_weight, list):
            self.class_weight = dict(self.class_weight)
        return self
