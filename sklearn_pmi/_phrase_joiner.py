"""The estimator that joins collocations into single tokens."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._counting.token_store import TokenStore
from ._counting.totals import adjacent_pairs
from ._estimator.base import Transformer
from ._estimator.outputs import TokenLists, row_labels_of
from ._runtime.checks import check_integer, check_real, check_workers
from ._runtime.threads import Workers
from ._runtime.types import Array
from ._text.containers import read_documents
from ._text.tokenize import Chunk, Tokenizer, token_lists
from ._text.vocabulary import VocabularyOptions, check_stop_words, columns_of, look_up


class PhraseJoiner(Transformer):
    """Join adjacent words that belong together, such as ``new_york``.

    A pair is scored by normalised PMI [B09]_,
    log(P(ab) / (P(a) P(b))) / -log P(ab), which
    is 0 for independent words and 1 for words that only occur together. Pairs are
    joined from left to right. The output is a list of tokens for each document, which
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
        """Find the phrases.

        Parameters
        ----------
        X : iterable of documents
        y : ignored

        Returns
        -------
        self
        """
        with self._fitting(), TokenStore(self._read(X, fitting=True)) as store:
            self._learn(store)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> list[list[str]]:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        output = TokenLists(self._fit_stream(X))
        output.row_labels = row_labels_of(X)
        return output

    def transform(self, X: Any) -> list[list[str]]:
        """Give the tokens of each document, with the phrases joined.

        Parameters
        ----------
        X : iterable of documents

        Returns
        -------
        list of lists of str
        """
        check_is_fitted(self)
        output = TokenLists(self._join_all(self._read(X, fitting=False)))
        output.row_labels = row_labels_of(X)
        return output

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the one column of token lists. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(["tokens"], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _read(self, X: Any, *, fitting: bool) -> Iterable[Chunk]:
        check_integer("min_count", self.min_count, 1)
        check_real("threshold", self.threshold, low=-1, high=1)
        if not isinstance(self.delimiter, str):
            raise TypeError(f"delimiter must be a string; got {self.delimiter!r}.")
        workers = check_workers(self.n_jobs, self.verbose)
        documents = read_documents(self, X, reset=fitting)
        return Tokenizer.of(self).chunks(
            documents, workers if fitting else Workers(workers.n_jobs)
        )

    def _fit_stream(self, X: Any) -> Iterator[list[str]]:
        """Fit, and then yield the joined documents without holding them all."""
        with self._fitting(), TokenStore(self._read(X, fitting=True)) as store:
            self._learn(store)
            yield from self._join_all(store.chunks())

    def _learn(self, store: TokenStore) -> None:
        if not store.word_counts.n_documents:
            raise ValueError("X holds no documents; pass at least one.")
        store.warn_if_unspaced()
        options = VocabularyOptions(self.min_count, stop_words=check_stop_words(self))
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

    def _join_all(self, chunks: Iterable[Chunk]) -> Iterator[list[str]]:
        for chunk in chunks:
            yield from token_lists(self._join(chunk) if self._joined else chunk)

    def _join(self, chunk: Chunk) -> Chunk:
        other, words = len(self._numbers), chunk.words()
        numbers = np.append(look_up(words, self._numbers), other).astype(np.int64)
        tokens = numbers[chunk.ids]
        keys = tokens[:-1] * (other + 1) + tokens[1:]
        found = np.searchsorted(self._keys[:-1], keys)
        starts = _without_overlaps(np.flatnonzero(self._keys[found] == keys))
        phrases, local = np.unique(found[starts], return_inverse=True)
        ids = chunk.ids.copy()
        ids[starts] = len(words) + local
        joined = [self._joined[i] for i in phrases.tolist()]
        return Chunk(np.delete(ids, starts + 1), words + joined)


def _score_pairs(
    store: TokenStore, options: VocabularyOptions, workers: Workers
) -> tuple[list[str], Array, Array]:
    """Give the terms, the frequent adjacent pairs in order, and their scores."""
    terms = options.select(store.word_counts).terms
    first, second, together = adjacent_pairs(store, terms, options.min_count, workers)
    # With P = count / n, PMI + log P(ab) = log(count(ab)^2 / (count(a) count(b))).
    overlap = np.log(together**2 / terms.counts[first] / terms.counts[second])
    scores = 1 + overlap / np.log(store.word_counts.counts.sum() / together)
    return list(terms.words), np.column_stack([first, second]), scores


def _without_overlaps(starts: Array) -> Array:
    """Of each run of consecutive positions, keep the first, the third and so on."""
    opens_run = np.diff(starts, prepend=-2) > 1
    run_start = np.maximum.accumulate(np.where(opens_run, starts, 0))
    return np.asarray(starts[(starts - run_start) % 2 == 0])
