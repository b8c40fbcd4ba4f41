"""The estimator that tokenises and counts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._corpus_counts import CorpusCounts
from ._counting.document_counts import count_documents, count_terms
from ._counting.running_total import RunningTotal
from ._counting.token_store import TokenStore
from ._counting.totals import combine
from ._counting.window import Window
from ._estimator.base import Transformer
from ._estimator.outputs import TermCounts
from ._estimator.pending import Pending
from ._linalg.csr import CSRArrays, stack
from ._runtime.checks import check_workers
from ._runtime.threads import Workers
from ._runtime.types import Array
from ._text.containers import read_documents, row_labels_of
from ._text.tokenize import Tokenizer
from ._text.vocabulary import VocabularyOptions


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

    _state: CorpusCounts | Pending[CorpusCounts]
    _running: tuple[RunningTotal, VocabularyOptions] | None = None  # behind a Pending
    _stores_counts = False  # whether a pickle has the pairs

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
        state = self._state
        return state.get() if isinstance(state, Pending) else state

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
        """
        with self._counting(X):
            return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        with self._counting(X) as (store, workers):
            numbers = store.numbers_in(self.counts_.terms)
            blocks, width = store.blocks(numbers, workers), len(self.counts_.terms)
            parts = [count_documents(block, width, workers) for block in blocks]
            return _output(stack(parts, workers), self.counts_, X)

    def partial_fit(self, X: Any, y: Any = None) -> "CooccurrenceVectorizer":
        """Add a batch of documents, as if one :meth:`fit` had seen all the batches.

        Every word and pair is kept, since a rare word may yet become frequent; the
        table is cut when it is next used. The columns move as frequencies change, so
        later steps must be fitted again. A batch that raises changes nothing.
        """
        with self._adding() as draft:
            tokenizer, _, options, workers = draft._options()
            total = draft._total_so_far()
            documents = read_documents(draft, X, reset=total.is_empty)
            chunks = tokenizer.chunks(documents, workers)
            if total.is_empty:
                start = list(islice(chunks, 1))
                with TokenStore(start) as store:
                    store.require_spaced()
                chunks = chain(start, chunks)
            draft._run_on(total.add(chunks), options)
        return self

    def transform(self, X: Any) -> sparse.csr_array:
        """Count the terms of each document, a row each. Unknown words are ignored."""
        counts, workers = self.counts_, check_workers(self.n_jobs)
        documents = read_documents(self, X, reset=False)
        chunks = Tokenizer.of(self).chunks(documents, workers)
        return _output(count_terms(chunks, counts._columns, workers), counts, X)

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
        """
        if not isinstance(counts, CorpusCounts):
            raise TypeError(
                f"counts must be a CorpusCounts, not {type(counts).__name__}; take a "
                "vectorizer's counts_, or use CorpusCounts.load(path)."
            )
        totals, names = counts._totals, ["lowercase", "token_pattern", "tokenizer"]
        self = cls(window=totals.window.size, window_weighting=totals.window.weighting)
        self.set_params(**{n: x for n, x in totals.settings.items() if n in names})
        self._rules = totals.settings["rules"]
        tokenizer, window, options, workers = self.set_params(**params)._options()
        for name in totals.settings.get("functions", []):
            if not callable(params.get(name)):
                raise ValueError(
                    f"These counts were made with a {name} function, which they cannot "
                    f"hold. Pass it again as {name}=."
                )
        total = RunningTotal(window, tokenizer.settings(), workers).resuming(totals)
        self._run_on(total, options)
        cut = self.counts_  # now, so that limits which leave no term raise here
        if totals.selection.is_cut:
            self._keep(cut, stores_counts=True)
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

    @contextmanager
    def _counting(self, X: Any) -> Iterator[tuple[TokenStore, Workers]]:
        """Fit, and hold on to the tokens of X until the block ends."""
        with self._fitting():
            tokenizer, window, options, workers = self._options()
            documents = read_documents(self, X, reset=True)
            with TokenStore(tokenizer.chunks(documents, workers)) as store:
                store.require_spaced()
                settings = tokenizer.settings()
                totals = combine([], store, window, settings, options, workers)
                self._keep(CorpusCounts(totals))
                yield store, workers

    def _keep(self, counts: CorpusCounts, *, stores_counts: bool = False) -> None:
        self._state, self._running, self._stores_counts = counts, None, stores_counts

    def _run_on(self, total: RunningTotal, options: VocabularyOptions) -> None:
        """Keep a running total, to be cut to the vocabulary when it is first used."""
        self._state = Pending(lambda: CorpusCounts(total.totals(options, spaced=True)))
        self._running, self._stores_counts = (total, options), True

    def _total_so_far(self) -> RunningTotal:
        """Give what ``partial_fit`` adds to, under the current options."""
        tokenizer, window, _, workers = self._options()
        total = RunningTotal(window, tokenizer.settings(), workers)
        if not self.__sklearn_is_fitted__():
            return total
        if self._running:
            return total.resuming(self._running[0])
        counts = self.counts_._totals
        total = total.resuming(counts)
        counts.require_counts()
        if counts.selection.is_cut:
            raise ValueError(
                "partial_fit cannot add to counts that fit has already cut (by "
                "min_count, max_contexts or another limit). Use partial_fit for every "
                "batch, the first one too."
            )
        return total

    def _drop_counts(self) -> None:
        if self.__sklearn_is_fitted__():
            self._keep(self.counts_._bare)

    def _store(self, state: dict[str, Any]) -> None:
        if running := state.pop("_running", None):
            # A pickle holds counts alone, never tokens that spell out the text.
            total, options = running[0].settled(), running[1]
            state["_state"] = {
                "window": [total.window.size, total.window.weighting],
                "options": vars(options) | {"stop_words": sorted(options.stop_words)},
                "counted": [CorpusCounts(counts) for counts in total.counted],
            }
        elif "_state" in state and not self._stores_counts:
            # Pipeline(memory=) knows a frozen vectorizer by the hash of this state.
            counts = self.counts_
            state["_state"], state["_checksum"] = counts._bare, counts._checksum

    def _restore(self) -> None:
        self.__dict__.pop("_checksum", None)
        if isinstance(state := vars(self).get("_state"), dict):
            counted = tuple(counts._totals for counts in state["counted"])
            total = RunningTotal(
                Window(*state["window"]),
                counted[0].settings if counted else Tokenizer.of(self).settings(),
                check_workers(self.n_jobs, self.verbose),
                counted,
            )
            stop_words = {"stop_words": frozenset(state["options"]["stop_words"])}
            self._run_on(total, VocabularyOptions(**state["options"] | stop_words))


def _output(rows: CSRArrays, counts: CorpusCounts, X: Any) -> TermCounts:
    output = TermCounts(rows.to_scipy(len(counts.terms)))
    output.corpus_counts, output.fingerprint = counts, counts._fingerprint
    output.row_labels = row_labels_of(X)
    return output
