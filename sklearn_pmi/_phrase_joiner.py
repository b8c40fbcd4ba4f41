"""The estimator that joins collocations into single tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, filterfalse
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._counting.token_store import TokenStore
from ._counting.totals import adjacent_pairs
from ._estimator.base import Transformer
from ._estimator.outputs import TokenLists
from ._runtime.checks import check_integer, check_real, check_workers
from ._runtime.threads import Workers
from ._runtime.types import Array
from ._text.containers import read_documents, row_labels_of
from ._text.mistakes import text_options_of
from ._text.rules import UNSPACED, rules_of
from ._text.token_runs import BREAK, is_symbol
from ._text.tokenize import END, Chunk, Tokenizer, token_lists
from ._text.vocabulary import VocabularyOptions, check_stop_words, columns_of, look_up


class PhraseJoiner(Transformer):
    """Join adjacent words that belong together, such as ``new_york``.

    A pair is scored by normalised PMI [B09]_, log(P(ab) / (P(a) P(b))) / -log P(ab),
    which is 0 for independent words and 1 for words that only occur together. Pairs are
    joined from left to right, and never across punctuation other than a hyphen or an
    apostrophe that links them. The output is a list of tokens for each document, which
    a :class:`CooccurrenceVectorizer` takes as given; so does a second joiner, which
    then finds phrases of up to four words.

    Parameters
    ----------
    min_count : int, default=5
        A phrase must occur at least this often.
    threshold : float, default=0.5
        A phrase must score at least this, from -1 to 1.
    delimiter : str, default="_"
        What stands between the words of a phrase.
    lowercase, preprocessor, token_pattern, tokenizer
        As in :class:`CooccurrenceVectorizer`. This step tokenises, so set them here.
        The characters and pairs of ``tokenizer="cjk"`` overlap, so they are never
        joined.
    stop_words : "english", collection of str or None, default=None
        Words that are never part of a phrase. They stay in the output.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    phrases_ : dict of str to float
        Each phrase and its score, highest first.

    References
    ----------
    .. [B09] G. Bouma, "Normalized (pointwise) mutual information in collocation
       extraction", Proceedings of GSCL, 2009.

    Examples
    --------
    >>> from sklearn_pmi import PhraseJoiner
    >>> joiner = PhraseJoiner(min_count=2).fit(["New York is big", "I like New York"])
    >>> joiner.phrases_
    {'new_york': 1.0}
    >>> joiner.transform(["New York is new"])
    [['new_york', 'is', 'new']]
    """

    def __init__(
        self,
        *,
        min_count: int = 5,
        threshold: float = 0.5,
        delimiter: str = "_",
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        token_pattern: str | None = None,
        tokenizer: Callable[[str], Iterable[str]] | str | None = None,
        stop_words: str | Iterable[str] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.min_count = min_count
        self.threshold = threshold
        self.delimiter = delimiter
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.token_pattern = token_pattern
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "PhraseJoiner":
        """Find the phrases in an iterable of documents. `y` is ignored."""
        with self._fitting(), TokenStore(self._read(X, fitting=True)) as store:
            self._learn(store)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> list[list[str]]:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        return self._output(self._fit_stream(X), X)

    def transform(self, X: Any) -> list[list[str]]:
        """Give a list of tokens for each document, with the phrases joined."""
        check_is_fitted(self)
        return self._output(self._join_all(self._read(X, fitting=False)), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the one column of token lists. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(["tokens"], dtype=object)

    def _output(self, documents: Iterable[list[str]], X: Any) -> TokenLists:
        output = TokenLists(documents)
        output.row_labels = row_labels_of(X)
        output.text_options = getattr(X, "text_options", text_options_of(self))
        return output

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _read(self, X: Any, *, fitting: bool) -> Iterable[Chunk]:
        check_integer("min_count", self.min_count, 1)
        check_real("threshold", self.threshold, low=-1, high=1)
        if not isinstance(self.delimiter, str):
            raise TypeError(f"delimiter must be a string; got {self.delimiter!r}.")
        workers = check_workers(self.n_jobs, self.verbose)
        breaks = rules_of(self._rules).phrases_end_at_symbols
        if breaks and isinstance(X, list):
            X = [x.with_breaks() if isinstance(x, _Clauses) else x for x in X]
        documents = read_documents(self, X, reset=fitting)
        return replace(Tokenizer.of(self), breaks=breaks, stop_words=()).chunks(
            documents, workers if fitting else Workers(workers.n_jobs)
        )

    def _fit_stream(self, X: Any) -> Iterator[list[str]]:
        """Fit, and then yield the joined documents without holding them all."""
        with self._fitting(), TokenStore(self._read(X, fitting=True)) as store:
            self._learn(store)
            yield from self._join_all(store.chunks())

    def _learn(self, store: TokenStore) -> None:
        store.word_counts.require_documents()
        store.require_spaced()
        apart = self._never_joined(store.word_counts.words)
        options = VocabularyOptions(self.min_count, stop_words=apart)
        workers = check_workers(self.n_jobs, self.verbose)
        words, pairs, scores = _score_pairs(store, options, workers)
        keep = scores >= self.threshold
        used, pairs = np.unique(pairs[keep], return_inverse=True)
        pairs, scores = pairs.reshape(-1, 2).astype(np.int64), scores[keep]
        words = [words[i] for i in used]
        self._numbers = columns_of(words)
        self._keys = pairs[:, 0] * (len(words) + 1) + pairs[:, 1]  # ascending
        self._joined = [words[a] + self.delimiter + words[b] for a, b in pairs.tolist()]
        self.phrases_: dict[str, float] = {}
        for i in np.argsort(-scores, kind="stable").tolist():
            self.phrases_.setdefault(self._joined[i], float(scores[i]))

    def _never_joined(self, words: Sequence[str]) -> frozenset[str]:
        roles, split = rules_of(self._rules).roles, Tokenizer.of(self).stop_runs()
        in_runs = [token for runs in split.values() for run in runs for token in run]
        odd = filterfalse(str.isalnum, words)
        symbols = [word for word in odd if all(is_symbol(x, roles) for x in word)]
        unspaced = compress(words, self._overlap(words))
        return check_stop_words(self).union([BREAK], in_runs, symbols, unspaced)

    def _overlap(self, words: Sequence[str]) -> Array:
        """Tell which words are the characters and pairs of an unspaced script."""
        if self.tokenizer != "cjk":
            return np.zeros(len(words), bool)
        return np.array([bool(UNSPACED.match(word)) for word in words], bool)

    def _join_all(self, chunks: Iterable[Chunk]) -> Iterator[list[str]]:
        for chunk in chunks:
            yield from self._clauses(self._join(chunk) if self._joined else chunk)

    def _clauses(self, chunk: Chunk) -> Iterator[list[str]]:
        """List each document's tokens without its breaks, and note where they were."""
        words = chunk.words()
        is_break = np.array([word == BREAK for word in words] + [False])[chunk.ids]
        overlaps = np.append(self._overlap(words), False)[chunk.ids]
        is_apart = (np.roll(is_break | overlaps, 1) | overlaps)[~is_break]
        ids = chunk.ids[~is_break]
        parts = np.split(is_apart, np.flatnonzero(ids == END) + 1)
        for tokens, part in zip(token_lists(Chunk(ids, words)), parts, strict=False):
            clauses = _Clauses(tokens)
            clauses.is_apart = part.tobytes()
            yield clauses

    def _join(self, chunk: Chunk) -> Chunk:
        other, words = len(self._numbers), chunk.words()
        numbers = np.append(look_up(words, self._numbers).astype(np.int64), other)
        tokens = numbers[chunk.ids]
        keys = tokens[:-1] * (other + 1) + tokens[1:]
        found = np.searchsorted(self._keys[:-1], keys)
        starts = _without_overlaps(np.flatnonzero(self._keys[found] == keys))
        phrases, local = np.unique(found[starts], return_inverse=True)
        ids = chunk.ids.copy()
        ids[starts] = len(words) + local
        joined = [self._joined[i] for i in phrases.tolist()]
        return Chunk(np.delete(ids, starts + 1), words + joined)


class _Clauses(list[str]):
    """A document's tokens, which tell a second joiner where no phrase may form."""

    __slots__ = ("is_apart",)
    is_apart: bytes  # from the token before, for each token and the END

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def with_breaks(self) -> list[str]:
        if len(self.is_apart) != len(self) + 1:  # it was edited since
            return self
        pairs = zip(self, self.is_apart, strict=False)
        return [x for token, apart in pairs for x in [BREAK] * apart + [token]]


def _score_pairs(
    store: TokenStore, options: VocabularyOptions, workers: Workers
) -> tuple[list[str], Array, Array]:
    """Give the terms, the frequent adjacent pairs in order, and their scores."""
    terms = options.select(store.word_counts).terms
    first, second, together = adjacent_pairs(store, terms, options.min_count, workers)
    # With P = count / n, PMI + log P(ab) = log(count(ab)^2 / (count(a) count(b))).
    overlap = np.log(together**2 / terms.counts[first] / terms.counts[second])
    words, counts = store.word_counts[:2]
    n_tokens = counts.sum() - (counts[words.index(BREAK)] if BREAK in words else 0)
    scores = 1 + overlap / np.log(n_tokens / together)
    return list(terms.words), np.column_stack([first, second]), scores


def _without_overlaps(starts: Array) -> Array:
    """Of each run of consecutive positions, keep the first, the third and so on."""
    opens_run = np.diff(starts, prepend=-2) > 1
    run_start = np.maximum.accumulate(np.where(opens_run, starts, 0))
    return np.asarray(starts[(starts - run_start) % 2 == 0])
