"""The estimator that pools word vectors, ours or from elsewhere."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base import Transformer
from ._carrier import is_text, read_counts
from ._corpus import Corpus
from ._count import count_terms
from ._dense import unit_rows
from ._documents import read_documents
from ._pool import POOLINGS, Lexicon
from ._sparse import Rows
from ._threads import Workers
from ._tokenize import Chunk, Tokenizer
from ._types import Array
from ._validation import check_choice, check_workers
from ._vocabulary import Tally, check_stop_words, look_up
from ._word_vectors import WordVectors


class DocumentAverager(Transformer):
    """Pool word vectors into one vector for each document.

    Without `vectors`, it follows ``PMISVDEmbedder(pooling=None)`` and pools the vectors
    that were learned there, so that a grid search over pooling need not factorise
    again. Dense rows are taken as already pooled, and pass through.

    With `vectors`, it takes documents, and learns the weights of their words.

    Parameters
    ----------
    pooling : {"auto", "idf", "mean", "sif", "max"}, default="auto"
        See :class:`PMISVDEmbedder`. With `vectors`, "auto" is "idf".
    norm : {"auto", "l2"} or None, default="auto"
        "l2" scales rows to unit length. So does "auto", unless they only pass through.
    vectors : WordVectors, mapping, path or None, default=None
        Word vectors from elsewhere. A file is read by :meth:`WordVectors.load`, once
        for each process until it changes; the fitted estimator holds the vectors.
    unknown : {"ignore", "infer"}, default="ignore"
        Whether a word that has no vector is left out, or gets one from its spelling
        by :meth:`WordVectors.infer`. Only used with `vectors`.
    lowercase, preprocessor, token_pattern, tokenizer, stop_words
        As in :class:`CooccurrenceVectorizer`. Only used with `vectors`.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`.

    Attributes
    ----------
    word_vectors_ : WordVectors
        Only set with `vectors`.
    n_features_in_ : int
        The width of the input. Not set after fitting on text.

    Examples
    --------
    >>> from sklearn_pmi import DocumentAverager
    >>> vectors = {"cat": [1, 0], "dog": [0, 1]}
    >>> averager = DocumentAverager(vectors=vectors, pooling="mean", norm=None)
    >>> averager.fit_transform(["Cat and dog", "dog"])
    array([[0.5, 0.5],
           [0. , 1. ]], dtype=float32)
    """

    _lexicon: Lexicon | None  # None where rows pass through

    def __init__(
        self,
        *,
        pooling: str = "auto",
        norm: str | None = "auto",
        vectors: WordVectors | Mapping[Any, Any] | str | os.PathLike[str] | None = None,
        unknown: str = "ignore",
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        token_pattern: str | None = None,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        stop_words: str | Iterable[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pooling = pooling
        self.norm = norm
        self.vectors = vectors
        self.unknown = unknown
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.token_pattern = token_pattern
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "DocumentAverager":
        """Take the vectors, and the weights for pooling them.

        Parameters
        ----------
        X : output of PMISVDEmbedder, or with `vectors` an iterable of documents
        y : ignored

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._fit(X if self.vectors is None else self._read(X, reset=True))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        if self.vectors is None:
            return self.fit(X).transform(X)
        with self._all_or_nothing():
            chunks = list(self._read(X, reset=True))
            self._fit(chunks)
            return self._wrap(self._pool_text(chunks), X)

    def transform(self, X: Any) -> Any:
        """Give each document's vector; zero if it has no known word.

        Parameters
        ----------
        X : as for :meth:`fit`

        Returns
        -------
        ndarray of shape (n_documents, n_components)
        """
        check_is_fitted(self)
        if hasattr(self, "word_vectors_"):
            rows = self._pool_text(self._read(X, reset=False))
        elif self._lexicon:
            rows = self._pool(self._lexicon, read_counts(self, X, reset=False))
        else:
            rows = self._pooled_rows(X, reset=False)
            rows = unit_rows(rows) if self.norm == "l2" else rows
        return self._wrap(rows, X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the components."""
        check_is_fitted(self)
        if not hasattr(self, "word_vectors_"):
            self._check_input_features(input_features)
        lexicon = self._lexicon
        return self._numbered_names(
            lexicon.vectors.shape[1] if lexicon else self.n_features_in_
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_lexicon")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = self.vectors is not None
        tags.transformer_tags.preserves_dtype = (
            ["float64", "float32"] if self.vectors is None else []
        )
        return tags

    def _options(self) -> Workers:
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("norm", self.norm, ["auto", "l2", None])
        check_choice("unknown", self.unknown, ["ignore", "infer"])
        return check_workers(self.n_jobs)

    def _read(self, X: Any, *, reset: bool) -> Iterable[Chunk]:
        documents = read_documents(self, X, reset=reset)
        return Tokenizer.of(self).chunks(documents, self._options())

    def _fit(self, X: Any) -> None:
        workers, _ = self._options(), Tokenizer.of(self)
        self._stop_words = check_stop_words(self)
        self.__dict__.pop("word_vectors_", None)
        if self.vectors is not None:
            self.word_vectors_ = _as_word_vectors(self.vectors)
            with Corpus(X) as corpus, workers.serial_blas():
                self._lexicon = self._learn(corpus, workers)
            return
        self._lexicon = getattr(X, "lexicon", None)
        if self._lexicon:
            read_counts(self, X, reset=True)
        else:
            self._pooled_rows(X, reset=True)

    def _learn(self, corpus: Corpus, workers: Workers) -> Lexicon:
        """Weight the words by the corpus. A spare term stands for unknown ones."""
        vectors, tally = self.word_vectors_, corpus.tally
        if not tally.n_documents:
            raise ValueError("X holds no documents; pass at least one.")
        corpus.warn_if_unspaced()
        numbers = self._numbers(tally.words)
        counts, document_counts = np.zeros((2, len(vectors) + 1), np.int64)
        counts[numbers], document_counts[numbers] = tally[1:3]
        wanted = np.array([word not in self._stop_words for word in tally.words], bool)
        _warn_if_few_known(counts[:-1].sum(), tally.counts[wanted].sum())
        counts[-1] = document_counts[-1] = 0
        terms = Tally(vectors.words, counts, document_counts, tally.n_documents)
        documents = corpus.sample(numbers, len(vectors), workers).terms
        return Lexicon.learn(vectors._array, terms, documents, workers)

    def _numbers(self, words: Any) -> Array:
        numbers = look_up(words, self.word_vectors_._rows)
        if self._stop_words:
            stopped = np.array([word in self._stop_words for word in words], bool)
            numbers[stopped] = len(self.word_vectors_)
        return numbers

    def _pool_text(self, chunks: Iterable[Chunk]) -> Array:
        rows = [self._pool_chunk(chunk) for chunk in chunks]
        return np.concatenate([self.word_vectors_.vectors[:0], *rows])

    def _pool_chunk(self, chunk: Chunk) -> Array:
        """Pool with a lexicon of the chunk's own words, known or inferred."""
        vectors, lexicon = self.word_vectors_, self._lexicon
        assert lexicon
        words = sorted(set(chunk.words()) - self._stop_words)
        if self.unknown == "ignore":
            words = [word for word in words if word in vectors._rows]
        numbers = look_up(words, vectors._rows)
        known = numbers < len(vectors)
        table = np.empty((len(words), vectors.vectors.shape[1]), np.float32)
        table[known] = vectors.vectors[numbers[known]]
        if not known.all():
            table[~known] = vectors._infer([words[i] for i in np.flatnonzero(~known)])
        usable = np.flatnonzero(known | table.any(axis=1))
        columns = {words[i]: column for column, i in enumerate(usable.tolist())}
        local = replace(
            lexicon,
            vectors=table[usable],
            weights={name: w[numbers[usable]] for name, w in lexicon.weights.items()},
        )
        return self._pool(local, count_terms([chunk], columns, self._options()))

    def _pool(self, lexicon: Lexicon, counts: Rows) -> Array:
        from_elsewhere = self.pooling == "auto" and hasattr(self, "word_vectors_")
        pooling = "idf" if from_elsewhere else self.pooling
        return lexicon.pool(counts, pooling, self.norm and "l2", self._options())

    def _pooled_rows(self, X: Any, *, reset: bool) -> Array:
        if sparse.issparse(X) or is_text(X):
            raise ValueError(
                f"X is {'a sparse matrix' if sparse.issparse(X) else 'text'} with no "
                "word vectors to pool. Put DocumentAverager directly after "
                "PMISVDEmbedder(pooling=None), or give it `vectors` and documents."
            )
        if self.pooling != "auto":
            raise ValueError(
                f"pooling={self.pooling!r} cannot apply, because the rows of X are "
                "already pooled. Use PMISVDEmbedder(pooling=None) before this step."
            )
        rows: Array = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32]
        )
        return rows


def _warn_if_few_known(known: int, total: int) -> None:
    if known < total / 2:
        warnings.warn(
            f"Few tokens are known: only {known / total:.0%} have a vector. Check that "
            "`vectors` is for this language, and that lowercase and the other "
            "tokenising options match how it was made.",
            stacklevel=5,
        )


def _as_word_vectors(vectors: Any) -> WordVectors:
    if isinstance(vectors, str | os.PathLike):
        file = os.stat(vectors)
        version = (file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns)
        vectors = _load(os.path.abspath(vectors), version)
    elif isinstance(vectors, Mapping) and vectors:
        try:
            vectors = WordVectors(vectors.keys(), list(vectors.values()))
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"vectors must map words to vectors of one length ({error})"
            ) from error
    if not isinstance(vectors, WordVectors) or not len(vectors):
        raise TypeError(
            "vectors must be a non-empty WordVectors or mapping, or a path; got "
            f"{repr(vectors)[:60]}. Build one with WordVectors(words, array)."
        )
    return vectors


@functools.lru_cache(maxsize=4)
def _load(path: str, version: tuple[int, ...]) -> WordVectors:
    """Read a file once for each version of it, however many fits a search makes."""
    return WordVectors.load(path)
