"""The estimator that tokenises and counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._corpus_counts import CorpusCounts
from ._counting.batches import Batches
from ._counting.document_counts import count_documents, count_terms
from ._counting.token_store import TokenStore
from ._counting.totals import combine
from ._counting.window import Window
from ._estimator.base import Transformer
from ._estimator.drop_counts import is_dropping
from ._estimator.outputs import TermCounts
from ._linalg.csr import CSRArrays, stack
from ._runtime.caching import cached_property
from ._runtime.checks import UnavailableError, check_workers
from ._runtime.threads import Workers
from ._runtime.types import Array
from ._text.containers import read_documents, row_labels_of
from ._text.tokenize import Tokenizer, merge_settings
from ._text.vocabulary import VocabularyOptions, look_up


@dataclass(frozen=True)
class _RunningTotal:
    """The batches so far, which are cut to the vocabulary when they are first used."""

    batches: Batches
    options: VocabularyOptions

    @cached_property
    def counts(self) -> CorpusCounts:
        return CorpusCounts(self.batches.totals(self.options, spaced=True))

    def __deepcopy__(self, memo: dict[int, Any]) -> "_RunningTotal | CorpusCounts":
        return self.counts.__deepcopy__(memo) if is_dropping(memo) else self


@dataclass(frozen=True)
class _Given:
    """Cut counts that came through `from_counts`, and so stay in a pickle."""

    counts: CorpusCounts


class CooccurrenceVectorizer(Transformer):
    """Count which words occur together, and turn documents into term counts.

    The output is an ordinary sparse document-term array. It also refers to the pair
    counts of the fitted corpus, which a :class:`PMISVDEmbedder` learns from when it
    directly follows this step.

    A document is a string, a list of tokens or item ids (taken as given), or a row of
    a 2-D numeric array of item ids. A missing value is an empty document.

    After :meth:`fit`, a pickle holds the terms and their frequencies, but no pairs and
    no documents. It transforms as before, and no new embedder can learn from it. After
    :meth:`from_counts` or :meth:`partial_fit`, a pickle holds all of `counts_`.

    Parameters
    ----------
    window : int or None, default=15
        Two tokens of one document are a pair if they are at most this far apart.
        With None, any two tokens of a document are a pair, of weight 1. A word that
        is dropped from the vocabulary keeps its position.
    window_weighting : {"harmonic", "linear", "uniform"}, default="harmonic"
        What a pair at distance d adds: 1/d, (window - d + 1)/window, or 1.
    min_count : int or "auto", default="auto"
        Drop words that occur fewer times. "auto" is 1, and then 2, 3, 4 and 5 from
        20,000, 500,000, 1.5 million and 3 million tokens.
    max_df : float or int, default=1.0
        Drop words that are in more than this share (float) or number (int) of the
        documents.
    max_features : int or None, default=None
        Keep at most this many terms, the most frequent.
    max_contexts : int or None, default=10_000
        Only this many terms, the most frequent, serve as contexts. It bounds the
        width of the pair table; every term still gets a vector.
    vocabulary : collection of str or None, default=None
        Use these terms, whatever `min_count`, `max_df` and `max_features` say. Their
        columns are in order of frequency, as always. So only the keys of a mapping
        count, whereas ``CountVectorizer`` takes its values as the columns.
    lowercase : bool, default=True
        Put texts in lower case. Token lists are never changed.
    preprocessor : callable or None, default=None
        A function from text to text, applied before lower-casing and tokenising. In
        ``CountVectorizer`` it takes the place of lower-casing; here both apply.
    token_pattern : str or None, default=None
        A regular expression for a token, with at most one capturing group. None is
        the built-in tokeniser, which is many times faster: runs of letters, digits,
        underscores and combining marks, with inner apostrophes, in Unicode form NFKC.
    tokenizer : callable, "cjk" or None, default=None
        A function from text to a list of tokens, which overrides `token_pattern`.
        "cjk" finds words as usual, and then splits Chinese, Japanese, Thai and the
        like into characters and overlapping pairs of them, with no dictionary.
    stop_words : "english", collection of str or None, default=None
        Words to drop, both as typed and as the tokeniser would spell them. List here
        the id that pads the rows of an array. They are dropped even if they are in
        `vocabulary`, where ``CountVectorizer`` would keep an empty column. "english"
        is scikit-learn's list, with contractions such as "it's".
    n_jobs : int or None, default=None
        The number of threads; -1 is one for each core. Unlike elsewhere in
        scikit-learn, None is as many as BLAS may use at that moment, which shrinks by
        itself inside a parallel grid search. Results are identical for every value.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    n_features_in_ : int
        The width of the input, if that was a table or an array of item ids.

    Examples
    --------
    >>> from sklearn_pmi import CooccurrenceVectorizer
    >>> vectorizer = CooccurrenceVectorizer(window=1)
    >>> vectorizer.fit_transform(["the cat the dog"]).toarray()
    array([[2., 1., 1.]], dtype=float32)
    >>> vectorizer.vocabulary_
    {'the': 0, 'cat': 1, 'dog': 2}
    >>> vectorizer.cooccurrence_.toarray()
    array([[0., 2., 1.],
           [2., 0., 0.],
           [1., 0., 0.]], dtype=float32)
    """

    _state: CorpusCounts | _Given | _RunningTotal

    def __init__(
        self,
        *,
        window: int | None = 15,
        window_weighting: str = "harmonic",
        min_count: int | str = "auto",
        max_df: float = 1.0,
        max_features: int | None = None,
        max_contexts: int | None = 10_000,
        vocabulary: Iterable[str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        token_pattern: str | None = None,
        tokenizer: Callable[[str], Iterable[str]] | str | None = None,
        stop_words: str | Iterable[Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.window = window
        self.window_weighting = window_weighting
        self.min_count = min_count
        self.max_df = max_df
        self.max_features = max_features
        self.max_contexts = max_contexts
        self.vocabulary = vocabulary
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.token_pattern = token_pattern
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def counts_(self) -> CorpusCounts:
        """All that was counted, for the terms and contexts that were kept."""
        check_is_fitted(self)
        if isinstance(self._state, CorpusCounts):
            return self._state
        try:
            return self._state.counts
        except ValueError as error:
            raise UnavailableError(
                f"{error} Or add text. New settings apply from the next partial_fit, "
                "which may be given an empty list."
            ) from None

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term, most frequent first, with ties by spelling."""
        return self.counts_._public_columns

    @property
    def cooccurrence_(self) -> sparse.csr_array:
        """The read-only pair counts, of shape (n_terms, n_contexts)."""
        return self.counts_.cooccurrence

    @property
    def min_count_(self) -> int:
        """The value of `min_count` that was applied."""
        return self.counts_._selection.min_count

    def fit(self, X: Any, y: Any = None) -> "CooccurrenceVectorizer":
        """Learn the vocabulary and count the pairs.

        The documents are read once, as a stream. Memory is set by the distinct words
        and the pair table, not by the number of tokens.

        Parameters
        ----------
        X : iterable of documents
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X, count_terms=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        return self._output(self._fit(X, count_terms=True), X)

    def partial_fit(self, X: Any, y: Any = None) -> "CooccurrenceVectorizer":
        """Add a batch of documents, as if one :meth:`fit` had seen all the batches.

        Every word and pair is kept, since a rare word may yet become frequent; the
        table is cut when it is next used. The columns move as frequencies change, so
        later steps must be fitted again. A batch that raises changes nothing.

        Parameters
        ----------
        X : iterable of documents
        y : ignored

        Returns
        -------
        self
        """
        first = not self.__sklearn_is_fitted__()
        with self._fitting(afresh=first):
            tokenizer, window, options, workers = self._options()
            batches = Batches(window, tokenizer.settings(), workers)
            if not first:
                batches = self._resume(batches)
            chunks = tokenizer.chunks(read_documents(self, X, reset=first), workers)
            if not (batches.counted or batches.waiting):
                start = list(islice(chunks, 1))
                with TokenStore(start) as store:
                    store.require_spaced()
                chunks = chain(start, chunks)
            self._state = _RunningTotal(batches.add(chunks), options)
        return self

    def transform(self, X: Any) -> sparse.csr_array:
        """Count the terms of each document. Unknown words are ignored.

        Parameters
        ----------
        X : iterable of documents

        Returns
        -------
        scipy.sparse.csr_array of shape (n_documents, n_terms)
        """
        vocabulary, workers = self.counts_._columns, check_workers(self.n_jobs)
        documents = read_documents(self, X, reset=False)
        chunks = Tokenizer.of(self).chunks(documents, workers)
        return self._output(count_terms(chunks, vocabulary, workers), X)

    @classmethod
    def from_counts(
        cls, counts: CorpusCounts, **params: Any
    ) -> "CooccurrenceVectorizer":
        """Make a fitted vectorizer from counts, without the text.

        If the counts are uncut, :meth:`partial_fit` can go on adding to them. A
        pickle of this vectorizer keeps the counts, so it can be frozen in a parallel
        search.

        Parameters
        ----------
        counts : CorpusCounts
        **params
            Parameters of the vectorizer. The window and the tokenising options are
            those that the counts were made with, and cannot change. Limits such as
            `min_count` are applied now. Counts cannot hold a function, so give a
            `preprocessor` or `tokenizer` of your own again.

        Returns
        -------
        CooccurrenceVectorizer
        """
        if not isinstance(counts, CorpusCounts):
            raise TypeError(
                f"counts must be a CorpusCounts, not {type(counts).__name__}; take a "
                "vectorizer's counts_, or use CorpusCounts.load(path)."
            )
        totals = counts._totals
        self = cls(window=totals.window.size, window_weighting=totals.window.weighting)
        names = ["lowercase", "token_pattern", "tokenizer"]
        self.set_params(
            **{n: totals.settings[n] for n in names if n in totals.settings}
        )
        self._rules = totals.settings["rules"]
        tokenizer, window, options, workers = self.set_params(**params)._options()
        _check_same_window(totals.window, window)
        for name in totals.settings.get("functions", []):
            if not callable(params.get(name)):
                raise ValueError(
                    f"These counts were made with a {name} function, which they cannot "
                    f"hold. Pass it again as {name}=."
                )
        settings = merge_settings(totals.settings, tokenizer.settings())
        total = _RunningTotal(Batches(window, settings, workers, (totals,)), options)
        cut = total.counts  # now, so that limits which leave no term raise here
        self._state = _Given(cut) if totals.selection.is_cut else total
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Give the terms in the order of the columns. `input_features` is ignored."""
        return np.array(self.counts_.terms, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _options(self) -> tuple[Tokenizer, Window, VocabularyOptions, Workers]:
        return (
            Tokenizer.of(self),
            Window.of(self.window, self.window_weighting),
            VocabularyOptions.of(self),
            check_workers(self.n_jobs, self.verbose),
        )

    def _fit(self, X: Any, *, count_terms: bool) -> CSRArrays:
        """Fit, and give the document-term counts of X, or none of its rows."""
        with self._fitting():
            tokenizer, _, _, workers = self._options()
            documents = read_documents(self, X, reset=True)
            with TokenStore(tokenizer.chunks(documents, workers)) as store:
                store.require_spaced()
                self._count(store)
                if not count_terms:
                    return CSRArrays.empty(0)
                numbers = look_up(store.word_counts.words, self.counts_._columns)
                blocks, width = store.blocks(numbers, workers), len(self.counts_.terms)
                parts = [count_documents(block, width, workers) for block in blocks]
                return stack(parts, workers)

    def _count(self, store: TokenStore) -> None:
        tokenizer, window, options, workers = self._options()
        totals = combine([], store, window, tokenizer.settings(), options, workers)
        self._state = CorpusCounts(totals)

    def _resume(self, fresh: Batches) -> Batches:
        """Give what was counted so far, under the current options."""
        state = self._state
        if isinstance(state, _RunningTotal):
            _check_same_window(state.batches.window, fresh.window)
            settings = merge_settings(state.batches.settings, fresh.settings)
            return replace(state.batches, settings=settings, workers=fresh.workers)
        totals = self.counts_._totals
        _check_same_window(totals.window, fresh.window)
        totals.require_counts()
        if totals.selection.is_cut:
            raise ValueError(
                "partial_fit cannot add to counts that fit has already cut (by "
                "min_count, max_contexts or another limit). Use partial_fit for every "
                "batch, the first one too."
            )
        settings = merge_settings(totals.settings, fresh.settings)
        return replace(fresh, settings=settings, counted=(totals,))

    def _store(self, state: dict[str, Any]) -> None:
        total = state.get("_state")
        if isinstance(total, CorpusCounts):
            # Pipeline(memory=) knows a frozen vectorizer by the hash of this state.
            state["_state"], state["_checksum"] = total._bare, total._checksum
        elif isinstance(total, _Given):
            state["_state"] = [total.counts]
        elif isinstance(total, _RunningTotal):
            # A pickle holds counts alone, never tokens that spell out the text.
            batches = total.batches.settled()
            state["_state"] = {
                "window": [batches.window.size, batches.window.weighting],
                "options": vars(total.options)
                | {"stop_words": sorted(total.options.stop_words)},
                "counted": [CorpusCounts(totals) for totals in batches.counted],
            }

    def _restore(self) -> None:
        state: Any = getattr(self, "_state", None)
        self.__dict__.pop("_checksum", None)
        if isinstance(state, CorpusCounts):
            self._state = state._fullest()
        elif isinstance(state, list):
            self._state = _Given(*state)
        elif isinstance(state, dict):
            counted = tuple(counts._totals for counts in state["counted"])
            stop_words = frozenset(state["options"]["stop_words"])
            batches = Batches(
                Window(*state["window"]),
                counted[0].settings if counted else Tokenizer.of(self).settings(),
                check_workers(self.n_jobs, self.verbose),
                counted,
            )
            options = VocabularyOptions(**state["options"] | {"stop_words": stop_words})
            self._state = _RunningTotal(batches, options)

    def _output(self, rows: CSRArrays, X: Any) -> TermCounts:
        output = TermCounts(rows.to_scipy(len(self.counts_.terms)))
        output.corpus_counts, output.row_labels = self.counts_, row_labels_of(X)
        output.fingerprint = self.counts_._fingerprint
        return output


def _check_same_window(made: Window, asked: Window) -> None:
    if made != asked:
        raise ValueError(
            f"The counts were made with {made}, and cannot be used with {asked}. Keep "
            "the window, or count the text again."
        )
