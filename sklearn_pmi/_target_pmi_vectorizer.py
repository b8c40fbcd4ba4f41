"""The estimator that turns strings into dense features, and uses their labels too."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from ._embedding.label_fit import learn_scores
from ._embedding.label_pmi import Labels
from ._embedding.label_scores import LabelScores
from ._embedding.term_table import TermTable
from ._estimator.one_step import OneStep
from ._estimator.targets import make_folds, read_target
from ._linalg.dense import join_rows
from ._runtime.checks import check_seed
from ._runtime.threads import Workers
from ._runtime.types import Array, FilePath, fields_of, from_fields
from ._text.tokenize import Chunk
from ._word_vectors import WordVectors


class TargetPMIVectorizer(OneStep):
    """Turn strings into dense rows, followed by a score for each class or target.

    The first columns are those of :class:`PMIVectorizer`, times one constant, which
    is 0.3 from 100 rows a class and larger below that. The
    scores come from linear models on words, adjacent pairs of words and pieces of
    words, each weighted by its PMI with the labels.

    ``fit_transform(X, y)`` differs from ``fit(X, y).transform(X)``, as it does for
    scikit-learn's ``TargetEncoder``. It scores each row by a model that did not see
    that row's label, so that the next step learns how far the scores can be trusted.
    Use `fit_transform` on training rows, as a ``Pipeline`` does.

    Parameters
    ----------
    n_components : int, default=256
        The number of columns before the scores.
    target_type : str, default="auto"
        One of "auto", "binary", "multiclass", "multilabel" and "continuous".
        "auto" takes strings, booleans and whole numbers as classes, several columns of
        0 and 1 as labels, and other numbers as continuous. Two classes get one score.
    cv : int, splitter or iterable of splits, default=5
        The folds of the cross-fitting. A number gives shuffled folds that share out
        each class evenly. A row that no fold holds out, as the first rows of a
        ``TimeSeriesSplit``, gets scores of zero, which is the mean.
    random_state : int, RandomState instance or None, default=0
        Shuffles the rows when `cv` is a number.
    vectors : WordVectors, mapping, path, callable or None, default=None
        Word vectors from elsewhere, which help most when there is little text. A
        callable takes a list of words and returns an array with a row for each, as the
        ``encode`` of a model2vec or sentence-transformers model does. It is asked once
        in each call of `fit` or `transform`, for the words that the fit has not seen.
    exact_weight : float, default=0
        Above 0, half of the components describe the exact spelling, at this weight. Use
        1 to match records, where a model number matters more than meaning.
    align_to : WordVectors, path or None, default=None
        The `term_vectors_` of an earlier model, or the path of them or of that model.
        The fit learns afresh, and then turns
        its rows on to that model's axes, so that rows and classifiers that were made
        with that model stay valid.
    tokenizer : "cjk", callable or None, default="cjk"
        As in :class:`CooccurrenceVectorizer`. With "cjk" or None, and no
        `token_pattern`, each symbol, punctuation mark and emoji is a token too.
    token_pattern, lowercase, preprocessor, stop_words, window
        As in :class:`CooccurrenceVectorizer`.
    min_count, max_df, max_features
        As in :class:`CooccurrenceVectorizer`. A word that is too rare to be a term
        still gets a row from its pieces, whereas a stop word or a word above `max_df`
        counts for nothing. "auto" is 1 up to 400,000 tokens and 2 up to four million,
        and then rises by one with each million, to 5. It is also 1 where most tokens
        are rare, as in a column of ids. Where it is 1, it keeps at most 65,536 terms.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`. Results are
        identical for every value.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    target_type_ : str
        The kind of target that was found or given.
    classes_ : ndarray or None
        The classes in the order of their scores. Of two, the second has the score.
        None for a continuous target.
    n_features_in_ : int
        The width of the input. Only set after fitting on an array of item ids.

    See Also
    --------
    PMIVectorizer : The same without labels.

    References
    ----------
    The linear models are solved by the method of [H08]_.

    .. [H08] C.-J. Hsieh, K.-W. Chang, C.-J. Lin, S. S. Keerthi and S. Sundararajan, "A
       dual coordinate descent method for large-scale linear SVM", ICML, 2008.

    Examples
    --------
    >>> from sklearn_pmi import TargetPMIVectorizer
    >>> reviews = ["great film", "a great cast", "dull film", "a dull plot"] * 5
    >>> vectorizer = TargetPMIVectorizer(2)
    >>> vectorizer.fit_transform(reviews, ["good", "good", "bad", "bad"] * 5).shape
    (20, 3)
    >>> vectorizer.get_feature_names_out(["review"]).tolist()
    ['review_0', 'review_1', 'review_score_good']
    >>> (vectorizer.transform(["great plot", "dull cast"])[:, -1] > 0).tolist()
    [True, False]
    """

    _kind = "TargetPMIVectorizer"
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _scores: LabelScores

    def __init__(
        self,
        n_components: int = 256,
        *,
        target_type: str = "auto",
        cv: Any = 5,
        random_state: int | np.random.RandomState | None = 0,
        vectors: Any = None,
        exact_weight: float = 0,
        align_to: WordVectors | FilePath | None = None,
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
        self.vectors = vectors
        self.exact_weight = exact_weight
        self.align_to = align_to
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
        self.target_type = target_type
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> "TargetPMIVectorizer":
        """Learn the features and the scores.

        Parameters
        ----------
        X : iterable of documents
        y : array-like of shape (n_documents,) or (n_documents, n_targets)
        groups : array-like of shape (n_documents,) or None, default=None
            Rows of one group stay in one fold, if `cv` is a number or a splitter of
            groups. With metadata routing, they are requested by default.

        Returns
        -------
        self
        """
        self._fit(X, y, groups)
        return self

    def fit_transform(self, X: Any, y: Any, groups: Any = None) -> Any:
        """Do :meth:`fit`, and give each row the scores of a model that never saw it."""
        return self._wrap(self._fit(X, y, groups), X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _fit(self, X: Any, y: Any, groups: Any) -> Array:
        check_seed(self.random_state)
        with self._reading(X) as (store, distinct, workers):
            kind, self.classes_, self._names, values = read_target(y, self.target_type)
            if values.shape[0] != len(distinct.numbers):
                raise ValueError(
                    f"X has {len(distinct.numbers)} documents and y has "
                    f"{values.shape[0]} labels. Give one label for each document."
                )
            by_class = kind in ("binary", "multiclass")
            strata = values.indices if by_class else np.zeros(values.shape[0])
            folds = make_folds(
                self.cv, strata if by_class else y, strata, groups, self.random_state
            )
            terms = self._learn(store, distinct, workers)
            labels = Labels(values, kind, distinct.numbers, folds)
            with workers.serial_blas():
                self._scores, rows = learn_scores(
                    store, terms, self._term_table(), self._model, labels, workers
                )
            self.target_type_ = kind
            return rows

    def _embed(
        self, table: TermTable, chunks: Iterable[Chunk], workers: Workers
    ) -> Array:
        scores, pieces = self._scores, self._model.pieces
        rows = workers.map(
            lambda x: scores.transform(table.read(x, workers), pieces, workers), chunks
        )
        return join_rows(rows, sum(scores.dense_scores.shape))

    def _score_names(self) -> list[str]:
        return [
            f"score_{name}" if name or self.classes_ is not None else "score"
            for name in self._names
        ]

    def _fields(self) -> dict[str, Any]:
        labels = {"target_type": self.target_type_, "score_names": self._names}
        classes = self.classes_
        if (
            classes is not None and classes.dtype.kind in "OT"
        ):  # which would need pickle
            classes = np.array(list(map(str, classes)))
        return (
            super()._fields() | fields_of(self._scores) | labels | {"classes": classes}
        )

    def _set_fields(self, fields: dict[str, Any]) -> None:
        super()._set_fields(fields)
        self._scores = from_fields(LabelScores, fields)
        self._scores.check(self._model)
        self.target_type_, self.classes_ = fields["target_type"], fields["classes"]
        self._names = fields["score_names"]

    def _store(self, state: dict[str, Any]) -> None:
        super()._store(state)
        if "_scores" in state:
            state["_scores"] = fields_of(self._scores)

    def _restore(self) -> None:
        super()._restore()
        if fields := self.__dict__.get("_scores"):
            self._scores = LabelScores(**fields)
