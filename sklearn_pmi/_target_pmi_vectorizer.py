"""The estimator that turns strings into dense features, and uses their labels too."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from ._counting.token_store import TokenStore
from ._estimator.one_step import OneStep
from ._estimator.pretrained import read_pretrained, settings_of
from ._estimator.recipe import Recipe, aligned
from ._estimator.text_model import TextModel
from ._labels.fit import dense_scale, learn_scores
from ._labels.targets import Target, read_target
from ._model.bags import Bags
from ._model.model import Model
from ._model.scores import LabelScores
from ._pmi_vectorizer import PMIVectorizer
from ._runtime.checks import check_seed, check_workers
from ._runtime.threads import Workers
from ._runtime.types import Array, FilePath
from ._text.tokenize import END, Chunk
from ._word_vectors.vectors import WordVectors, reference_vectors


class TargetPMIVectorizer(OneStep):
    """Turn strings into dense rows, followed by a score for each class or target.

    The first columns are those of :class:`PMIVectorizer`, times one constant, which is
    larger where there are few rows a class. The scores come from linear models on
    words, adjacent pairs of words, pieces of words and texts that recur, each weighted
    by its PMI with the labels.

    As with scikit-learn's ``TargetEncoder``, `fit_transform` scores each row by a model
    that did not see that row's label, so that the next step learns how far the scores
    can be trusted. A ``Pipeline`` calls it on the training rows. After a plain `fit`,
    `transform` gives those same scores for each text that one training row held. After
    `fit_transform` it does not: it has seen their labels, as a fitted classifier has.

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
        ``TimeSeriesSplit``, gets scores of zero, which is the mean. In free text, a
        sentence is never scored by a model that saw a copy of it.
    random_state : int, RandomState instance or None, default=0
        Shuffles the rows when `cv` is a number.
    vectors : WordVectors, mapping, path, callable or None, default=None
        Word vectors from elsewhere, which help most when there is little text. A
        callable takes a list of words and returns an array with a row for each, as the
        ``encode`` of a model2vec or sentence-transformers model does. It is asked once
        in each call of `fit` or `transform`, for the words that the fit has not seen.
    exact_weight : float, default=0
        Above 0, three quarters of the components describe the exact spelling, at this
        weight. Use 1 to match records, where a model number matters more than meaning.
    align_to : WordVectors, path or None, default=None
        The `term_vectors_` of an earlier model, or the path of them or of that model.
        The fit learns afresh, and then turns its rows on to that model's axes, so that
        rows and classifiers that were made with that model stay valid. The constant is
        kept, each old class keeps its column, and new classes follow.
    tokenizer : "cjk", callable or None, default="cjk"
        As in :class:`CooccurrenceVectorizer`. With "cjk" or None, and no
        `token_pattern`, each symbol, punctuation mark and emoji is a token too.
    token_pattern, lowercase, preprocessor, stop_words, window
        As in :class:`CooccurrenceVectorizer`.
    min_count, max_df, max_features
        As in :class:`CooccurrenceVectorizer`. A word that is too rare to be a term
        still gets a row from its pieces, whereas a stop word or a word above `max_df`
        counts for nothing. "auto" is 1, and then 2, 3, 4 and 5 from 200,000, 5, 15 and
        30 million tokens; but it is 1 where most tokens are rare, as in a column of
        ids. With "auto", a word that only one row holds is kept by its hash and not by
        its spelling, and there are at most 65,536 of those.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`. Results are
        identical for every value.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    n_features_in_ : int
        The width of the input, if that was a table or an array of item ids.

    See Also
    --------
    PMIVectorizer : The same without labels.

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
    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "groups": True,
        "sample_weight": True,
    }
    _pretrained: PMIVectorizer | None = None  # unfitted, with the settings that apply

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

    @property
    def _scores(self) -> LabelScores:
        scores = self._model.scores
        assert scores is not None
        return scores

    @property
    def _source(self) -> TextModel:
        return self._pretrained or self

    def _fit(
        self, X: Any, y: Any, groups: Any, sample_weight: Any, *, transform: bool
    ) -> Any:
        check_seed(self.random_state)
        workers = check_workers(self.n_jobs, self.verbose)
        with self._drafting() as draft:
            base, reference = draft._base()
            origin = {} if reference is None else reference._origin
            target = read_target(y, self.target_type, sample_weight)
            if "labels" in origin:
                target = target.in_order_of(origin["target_type"], origin["labels"])
            distinct = draft._distinct(X)
            with TokenStore(base.tokenizer.chunks(distinct, workers)) as store:
                numbers = distinct.numbers()
                _check_lengths(len(numbers), target)
                model, limited = _unlabelled(base, store, numbers, reference, workers)
                chunk = _whole(store, workers)
            with workers.serial_blas():
                bags = model.read(chunk)
                splitting = self.cv, groups, self.random_state
                scores, held_out, training_scores = learn_scores(
                    model, bags, numbers, target, splitting, limited, workers
                )
            more_text = model.table.counts.sum() / _labelled_tokens(
                bags, numbers, target
            )
            scale = origin.get("dense_scale", dense_scale(target, more_text))
            scores = replace(scores, dense_scale=scale)
            draft._fitted = replace(
                model, scores=scores, held_out=None if transform else held_out
            )
            if not transform:
                return None
            rows = distinct.expand(model.transform([chunk], draft._function(), workers))
            return draft._wrap(scores.join(rows, training_scores), X)

    def _base(self) -> tuple[Recipe | Model, WordVectors | None]:
        """Give the unlabelled model or the way to it, and the vectors of `align_to`."""
        self._pretrained = None
        if self.pretrained is None:
            recipe = Recipe.of(self)
            return recipe, recipe.reference
        features = read_pretrained(self)
        self._pretrained, self._rules = settings_of(features), features._rules
        model = features._model
        return model, reference_vectors(self.align_to, model.table.width)

    def _file_fields(self) -> dict[str, Any]:
        settings = self._pretrained and self._pretrained._plain_parameters()
        return super()._file_fields() | {"pretrained": settings}

    @classmethod
    def _from_file(
        cls, fields: dict[str, Any], functions: dict[str, Any]
    ) -> "TargetPMIVectorizer":
        if fields["pretrained"] is None:
            self = super()._from_file(fields, functions)
        else:
            unlabelled = {"parameters": fields["pretrained"], "output": None}
            unlabelled |= {"scores": None, "held_out": None}
            features = PMIVectorizer._from_file(fields | unlabelled, functions)
            self = super()._from_file(fields, {})
            self.set_params(vectors=None, pretrained=FrozenEstimator(features))
            self._pretrained = settings_of(features)
            self._fitted = replace(self._fitted, tokenizer=features._model.tokenizer)
        if self._fitted.scores is None:
            raise ValueError("it has no scores")
        return self


def _check_lengths(n_documents: int, target: Target) -> None:
    if n_documents != len(target.weights):
        raise ValueError(
            f"X has {n_documents} documents and y has {len(target.weights)} labels. "
            "Give one label for each document."
        )


def _labelled_tokens(bags: Bags, numbers: Array, target: Target) -> int:
    sizes = np.diff(np.flatnonzero(bags.ids == END), prepend=-1)
    return int(sizes[np.bincount(numbers, target.weights) > 0].sum())


def _unlabelled(
    base: Recipe | Model,
    store: TokenStore,
    numbers: Array,
    reference: WordVectors | None,
    workers: Workers,
) -> tuple[Model, bool]:
    """Give the model under the scores, and tell if the user limited its terms."""
    if isinstance(base, Model):
        return replace(base, table=aligned(base.table, reference, workers)), False
    with workers.serial_blas():
        counts, rule = base.count(store, numbers)
    return base.learn(counts, rule, store.word_counts.words), not rule.is_automatic


def _whole(store: TokenStore, workers: Workers) -> Chunk:
    """Give all the documents of a store as one chunk."""
    words = list(store.word_counts.words)
    blocks = store.blocks(np.arange(len(words), dtype=np.int32), workers)
    return Chunk(np.concatenate([block[1:] for block in blocks]), words)
