"""The estimator that turns strings into dense features, and uses their labels too."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from ._estimator.labelled import Labelled
from ._estimator.one_step import OneStep
from ._labels.targets import read_target
from ._runtime.types import Array, FilePath
from ._word_vectors.vectors import WordVectors


class TargetPMIVectorizer(OneStep, Labelled):
    """Turn strings into dense rows, followed by a score for each class or target.

    The first columns are those of :class:`PMIVectorizer`, times one constant, which is
    larger where there are few rows a class. The scores come from linear models on
    words, adjacent pairs of words, pieces of words and texts that recur, each weighted
    by its PMI with the labels. Where there are many small classes, the scores are
    lengthened to suit a linear model with a default penalty.

    As with scikit-learn's ``TargetEncoder``, `fit_transform` scores each row by a model
    that did not see that row's label, so that the next step learns how far the scores
    can be trusted. A ``Pipeline`` calls it on the training rows. After a plain `fit`,
    `transform` gives those same scores to a batch that holds the whole training set. In
    any other batch, and after `fit_transform`, a training text is scored by the whole
    model, which has seen its label, as a fitted classifier has.

    Parameters
    ----------
    n_components : int, default=256
        The number of columns before the scores.
    pretrained : FrozenEstimator, path or None, default=None
        A fitted :class:`PMIVectorizer` inside a ``FrozenEstimator``, or the path of a
        saved one. Its rows are the first columns and its settings apply, so only the
        scores are learned. Use it to learn from unlabelled text too.
    target_type : str, default="auto"
        One of "auto", "binary", "multiclass", "multilabel" and "continuous".
        "auto" takes strings, booleans and codes as classes, several columns of 0 and 1
        as labels, and fractions as continuous. Over 20 distinct whole numbers must run
        up from 0 or 1 as codes do, or there is an error. Two classes get one score.
    cv : int, splitter or iterable of splits, default=5
        The folds of the cross-fitting. A number gives shuffled folds that share out
        each class evenly. A row that no fold holds out, as the first rows of a
        ``TimeSeriesSplit``, gets scores of zero, which is the mean. Where the repeats
        show that rows were copied or augmented, none is scored by a model that saw its
        copy.
    random_state : int, RandomState instance or None, default=0
        Shuffles the rows when `cv` is a number.
    align_to : WordVectors, path or None, default=None
        As in :class:`PMIVectorizer`. The scales of the columns are kept, each old class
        keeps its column, and new classes follow.
    min_count : int or "auto", default="auto"
        As in :class:`PMIVectorizer`. With "auto", a word that only one row holds gets
        no score, and is not kept at all if it has a digit, as ids have.
    vectors, exact_weight, tokenizer, token_pattern, lowercase, preprocessor
        As in :class:`PMIVectorizer`.
    stop_words, window, max_df, max_features, n_jobs, verbose
        As in :class:`PMIVectorizer`.

    Attributes
    ----------
    n_features_in_ : int
        The width of the input, if that was a table or an array of item ids.

    See Also
    --------
    PMIVectorizer : The same without labels.
    PMIClassifier : The same with a head that gives classes and their probabilities.

    References
    ----------
    Weighting terms by their labels before a linear model is close to NB-SVM [WM12]_.
    The models are solved by the method of [H08]_.

    .. [WM12] S. Wang and C. D. Manning, "Baselines and bigrams: simple, good sentiment
       and topic classification", ACL, 2012.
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

    def __init__(
        self,
        n_components: int = 256,
        *,
        pretrained: Any = None,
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
        self.pretrained = pretrained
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

    @property
    def target_type_(self) -> str:
        """The kind of target that was found or given."""
        return self._scores.target_type

    @property
    def classes_(self) -> Array | None:
        """The classes in the order of their scores, or None for a continuous target.

        Of two classes, the second has the score.
        """
        return self._scores.classes

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> "TargetPMIVectorizer":
        """Learn the features and the scores.

        Parameters
        ----------
        X : iterable of documents
        y : array-like of shape (n_documents,) or (n_documents, n_targets)
        groups : array-like of shape (n_documents,) or None, default=None
            Rows of one group stay in one fold, if `cv` is a number or a splitter of
            groups. With metadata routing, they are requested by default.
        sample_weight : array-like of shape (n_documents,) or None, default=None
            How much each label counts; only the ratios matter. A row of weight 0 may
            lack a label: it still teaches the first columns, and is scored as new text
            would be. With metadata routing, the weights are requested by default.

        Returns
        -------
        self
        """
        self._fit(X, y, groups, sample_weight, transform=False)
        return self

    def fit_transform(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
    ) -> Any:
        """Do :meth:`fit`, and give each row the scores of a model that never saw it."""
        return self._fit(X, y, groups, sample_weight, transform=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _fit(
        self, X: Any, y: Any, groups: Any, sample_weight: Any, *, transform: bool
    ) -> Any:
        with self._drafting() as draft:
            target = read_target(y, self.target_type, sample_weight)
            model, layer, unit_rows = draft._learn(X, target, groups, scaled=True)
            held_out = None if transform else layer.keep(layer.training_scores)
            draft._fitted = replace(model, scores=layer.scores, held_out=held_out)
            if not transform:
                return None
            return draft._wrap(layer.scores.join(unit_rows(), layer.training_scores), X)
