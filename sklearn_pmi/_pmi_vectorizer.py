"""The estimator that turns any strings into dense features in one step."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ._corpus_counts import CorpusCounts
from ._counting.distinct_total import DistinctTotal
from ._counting.running_total import RunningTotal
from ._counting.token_store import TokenStore
from ._estimator.one_step import OneStep
from ._estimator.pending import Pending
from ._estimator.recipe import Recipe
from ._estimator.validation import read_embeddings
from ._features.distillation import distill
from ._model.model import Model
from ._runtime.checks import UnavailableError, check_workers
from ._runtime.types import FilePath
from ._text.vocabulary import WordCounts
from ._word_vectors.vectors import WordVectors, aligned, reference_vectors


class PMIVectorizer(OneStep):
    """Turn texts or short strings into dense rows, by their meaning and their spelling.

    It learns word vectors as :class:`CooccurrenceVectorizer` and
    :class:`PMISVDEmbedder` do, joins them with the character n-grams of the words, and
    keeps the directions in which the documents differ most. A word that it never saw,
    such as a misspelt one, gets its row from those n-grams, which are called its
    pieces.

    It takes whatever :class:`CooccurrenceVectorizer` does, and works on a repeated
    string once. Rows are float32 and of unit length. A missing or empty cell, or a text
    with no known piece, gives a row of zeros.

    Parameters
    ----------
    n_components : int, default=256
        The number of columns. About 30 suit short strings and tree models.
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
        The fit learns afresh, and then rotates its rows on to that model's axes, so
        that rows and classifiers that were made with that model stay valid.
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
    TargetPMIVectorizer : The same features, and scores that are learned from labels.
    PMISVDEmbedder : Word vectors, with every setting of the method.

    References
    ----------
    The axes are found by the subspace iteration of [HMT11]_.

    .. [HMT11] N. Halko, P. G. Martinsson and J. A. Tropp, "Finding structure with
       randomness", SIAM Review 53(2), 2011.

    Examples
    --------
    >>> from sklearn_pmi import PMIVectorizer
    >>> titles = ["police officer", "police sergeant", "bus driver", "truck driver"]
    >>> vectorizer = PMIVectorizer(8)
    >>> rows = vectorizer.fit_transform(titles)
    >>> rows.shape
    (4, 8)
    >>> titles[(rows @ vectorizer.transform(["Polise oficer"])[0]).argmax()]
    'police officer'
    """

    _kind = "PMIVectorizer"
    _fitted: Any  # a Model, which after partial_fit is Pending
    _batches: DistinctTotal | None = None  # what partial_fit can add to
    _stores_counts = False  # whether a pickle has that
    _recipe: tuple[Recipe, dict[str, Any]] | None = None  # with its parameters

    def __init__(
        self,
        n_components: int = 256,
        *,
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

    def fit(self, X: Any, y: Any = None) -> "PMIVectorizer":
        """Learn the rows of words and pieces, from one pass over the documents."""
        self._fit(X, transform=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        return self._fit(X, transform=True)

    def partial_fit(self, X: Any, y: Any = None) -> "PMIVectorizer":
        """Add a batch of documents, as if one :meth:`fit` had seen all the batches.

        The batch is only counted, and the model is learned when it is next needed. Its
        axes then change, unless `align_to` holds them. Every word and pair is kept,
        also in a pickle, until :func:`drop_counts` drops them. A batch that raises
        changes nothing.
        """
        with self._adding() as draft:
            recipe = draft._next_recipe()
            total = draft._total_so_far(recipe)
            distinct = draft._distinct(X, reset=total.pairs.is_empty)
            draft._run_on(total.add(distinct, recipe.tokenizer), recipe)
        return self

    def distill(self, X: Any, embeddings: Any) -> "PMIVectorizer":
        """Give a new model that has also learned from a teacher's row for each text.

        The teacher can be a sentence transformer or any other source of embeddings. The
        new model has the same terms, width, size and speed, and never needs the teacher
        again. Its axes are new, so fit the steps after it again. The teacher counts for
        as much as its rows can be predicted for held-out texts, so noise does no harm.

        Parameters
        ----------
        X : iterable of documents
            The fitted text, or a sample of it. The gain grows with their number.
        embeddings : array-like of shape (n_documents, n_dimensions)
            The teacher's row for each document, of any width.

        Returns
        -------
        PMIVectorizer
            A new fitted one. This one is left as it is.
        """
        twin, model = copy.copy(self), self._model
        table, workers = model.table, check_workers(self.n_jobs)
        if table.is_compressed or table.keys.dtype != np.uint64:
            raise ValueError(
                "A compressed model cannot be taught, because it has lost rows. Call "
                "distill on the original, and compress the result."
            )
        reference = reference_vectors(self.align_to, table.width)
        distinct = twin._distinct(X, reset=False)
        with TokenStore(model.tokenizer.chunks(distinct, workers)) as store:
            teacher = read_embeddings(embeddings, distinct.numbers())
            (chunk,), asked = model.ask([store.whole(workers)], self._function())
        with workers.serial_blas():
            bags = model.read(chunk)
            words = table.word_rows(bags, workers, asked)
            if not (words.numbers < table.n_terms).any():
                raise ValueError(
                    "This model has no term that is in X, so it cannot be taught. Give "
                    "texts that it was fitted on."
                )
            table = distill(table, bags.counts, words, teacher, workers)
            twin._keep(replace(model, table=aligned(table, reference, workers)))
        return twin

    @property
    def _model(self) -> Model:
        fitted: Any = super()._model
        model: Model = fitted.get() if type(fitted) is Pending else fitted
        return model

    def _fit(self, X: Any, *, transform: bool) -> Any:
        with self._drafting() as draft:
            recipe = Recipe.of(draft)
            distinct, workers = draft._distinct(X), recipe.workers
            with TokenStore(recipe.tokenizer.chunks(distinct, workers)) as store:
                counts, rule = recipe.count(store, distinct.numbers())
                model = recipe.learn(counts, rule, store.word_counts.words)
                draft._keep(model)
                if not counts.selection.is_cut:
                    seen = distinct.keys()
                    draft._batches = DistinctTotal.of(counts, seen, rule.tally)
                del counts
                if not transform:
                    return None
                with workers.serial_blas():
                    rows = model.transform(store.chunks(), None, workers)
            return draft._wrap(distinct.expand(rows), X)

    def _keep(self, model: Model) -> None:
        self._fitted, self._stores_counts = model, False
        self._batches = self._recipe = None

    def _drop_counts(self) -> None:
        if self.__sklearn_is_fitted__():
            self._keep(self._model)

    def _next_recipe(self) -> Recipe:
        """Check the parameters, and read their files, only if they have changed."""
        now = self.get_params(deep=False)
        if not self._recipe or any(now[x] is not self._recipe[1][x] for x in now):
            self._recipe = Recipe.of(self), now
        return self._recipe[0]

    def _total_so_far(self, recipe: Recipe) -> DistinctTotal:
        pairs = RunningTotal(recipe.window, recipe.tokenizer.settings(), recipe.workers)
        if not self.__sklearn_is_fitted__():
            return DistinctTotal(pairs)
        if self._batches is None:
            raise ValueError(
                "partial_fit has no whole counts to add to. fit cuts those of all but "
                "a small corpus, and its pickles, saved files, compress, distill and "
                "drop_counts leave them out. Give every batch to partial_fit, the "
                "first one too, and store that estimator with pickle; or fit again "
                "with align_to."
            )
        return replace(self._batches, pairs=pairs.resuming(self._batches.pairs))

    def _run_on(self, total: DistinctTotal, recipe: Recipe) -> None:
        self._batches, self._stores_counts = total, True
        self._fitted = Pending(lambda: recipe.learn_from_total(total))

    def _store(self, state: dict[str, Any]) -> None:
        state.pop("_recipe", None)
        total, state["_batches"] = self._batches, None
        if self._stores_counts and total and not total.pairs.is_empty:
            counts, seen, tally = total.settled()
            state["_batches"] = {
                "counts": CorpusCounts(counts),
                "seen": seen,
                "tally": list(tally),
            }
        try:
            super()._store(state)
        except (UnavailableError, MemoryError):  # the counts give no model yet, or here
            state["_fitted"] = None
            if state["_batches"] is None:
                del state["_fitted"]

    def _restore(self) -> None:
        super()._restore()
        if state := vars(self).get("_batches"):
            counts, tally = state["counts"]._totals, WordCounts(*state["tally"])
            total = DistinctTotal.of(counts, state["seen"], tally)
            self._batches, self._stores_counts = total, True
            if self._fitted is None:
                self._run_on(total, self._next_recipe())
