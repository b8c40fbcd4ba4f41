"""The estimator that pools word vectors, ours or from elsewhere."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._counting.token_store import TokenStore
from ._estimator.outside_vectors import as_word_vectors, share_files, warn_if_few_known
from ._estimator.pooling_step import PoolingStep
from ._estimator.validation import is_text, read_counts, sample_rows
from ._features.poolings import POOLINGS, learn_pooling, weigh_vectors
from ._linalg.dense import unit_rows
from ._model.model import Function
from ._model.outside import aliases_of
from ._model.table import Table
from ._runtime.checks import check_choice, check_workers
from ._runtime.threads import Workers, spans
from ._runtime.types import Array, FilePath
from ._text.containers import read_documents
from ._text.tokenize import Chunk, Tokenizer
from ._text.vocabulary import WordCounts, check_stop_words, look_up
from ._word_vectors.vectors import WordVectors


class DocumentAverager(PoolingStep):
    """Pool word vectors into one vector for each document.

    Without `vectors`, it follows ``PMISVDEmbedder(pooling=None)`` and pools the vectors
    that were learned there, so that a grid search over pooling need not factorise
    again. Dense rows are taken as already pooled, and pass through.

    With `vectors`, it takes documents, and learns the weights of their words.

    Parameters
    ----------
    pooling : {"auto", "focused", "idf", "mean", "sif", "max"}, default="auto"
        See :class:`PMISVDEmbedder`. With `vectors`, "auto" is "idf", and there are no
        "focused" vectors.
    norm : {"auto", "l2"} or None, default="auto"
        "l2" scales rows to unit length. So does "auto", unless they only pass through.
    vectors : WordVectors, mapping, path or None, default=None
        Word vectors from elsewhere. A file is read by :meth:`WordVectors.load`, once
        for an estimator and its clones; the fitted estimator holds the vectors. A
        token with no vector of its own takes that of another spelling of it, as
        "lisbon" does of "Lisbon".
    unknown : {"ignore", "infer"}, default="ignore"
        Whether a word that has no vector is left out, or gets one from its spelling
        by :meth:`WordVectors.infer`. It needs `vectors`.
    align_to : WordVectors, path or None, default=None
        As in :class:`PMISVDEmbedder`, whose setting applies if this is None.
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

    pooling: str

    def __init__(
        self,
        *,
        pooling: str = "auto",
        norm: str | None = "auto",
        vectors: WordVectors | Mapping[Any, Any] | str | os.PathLike[str] | None = None,
        unknown: str = "ignore",
        align_to: WordVectors | FilePath | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        token_pattern: str | None = None,
        tokenizer: Callable[[str], Iterable[str]] | str | None = None,
        stop_words: str | Iterable[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pooling = pooling
        self.norm = norm
        self.vectors = vectors
        self.unknown = unknown
        self.align_to = align_to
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
        """
        with self._fitting():
            if self.vectors is None:
                self._fit_after_embedder(X)
            else:
                self._fit_text(X, transform=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        if self.vectors is None:
            return self.fit(X).transform(X)
        with self._fitting():
            return self._wrap(self._fit_text(X, transform=True), X)

    def transform(self, X: Any) -> Any:
        """Give each document's vector as a row; zero if it has no known word."""
        check_is_fitted(self)
        workers = self._options()
        if self._takes_text:
            rows = self._embed(self._read(X, reset=False))
        elif self._fitted:
            counts = read_counts(self, X, reset=False)
            self._check_same_vectors(X)
            rows = self._pool(counts, workers)
        else:
            rows = self._pooled_rows(X, reset=False)
            rows = unit_rows(rows) if self.norm == "l2" else rows
        return self._wrap(rows, X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the components."""
        check_is_fitted(self)
        if not self._takes_text:
            self._check_input_features(input_features)
        table = self._fitted
        return self._numbered_names(table.width if table else self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = self.vectors is not None
        tags.transformer_tags.preserves_dtype = (
            ["float64", "float32"] if self.vectors is None else []
        )
        return tags

    def __sklearn_clone__(self) -> "DocumentAverager":
        return share_files(self, super().__sklearn_clone__())

    def _pooling_name(self) -> str | None:
        if self._takes_text and self.pooling == "auto":
            return "idf"
        return super()._pooling_name()

    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.of(self)

    def _function(self) -> Function:
        if self.unknown == "infer" and self._fitted and self._fitted.is_compressed:
            raise ValueError(
                "unknown='infer' needs all of the word vectors, so it cannot be "
                "compressed. Set unknown='ignore', or use PMIVectorizer."
            )
        return self._infer if self.unknown == "infer" else None

    def _infer(self, words: list[str]) -> Array:
        parts = [words[part] for part in spans(len(words), 1024)]
        infer = self.word_vectors_._infer
        return np.concatenate(list(self._options().map(infer, parts)))

    def _options(self) -> Workers:
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("norm", self.norm, ["auto", "l2", None])
        check_choice("unknown", self.unknown, ["ignore", "infer"])
        return check_workers(self.n_jobs)

    def _read(self, X: Any, *, reset: bool) -> Iterable[Chunk]:
        documents = read_documents(self, X, reset=reset)
        return Tokenizer.of(self).chunks(documents, self._options())

    def _embed(self, chunks: Iterable[Chunk]) -> Array:
        return self._model.transform(chunks, self._function(), self._options())

    def _fit_after_embedder(self, X: Any) -> None:
        workers, embedding = self._options(), getattr(X, "embedding", None)
        check_stop_words(self)
        self._tokenizer()
        self.__dict__.pop("word_vectors_", None)
        self._takes_text = False
        if self.unknown == "infer":
            raise ValueError(
                "unknown='infer' needs `vectors`, because term counts have no column "
                "for an unseen word. Use PMIVectorizer, or give this step "
                "vectors=embedder.word_vectors_ and the text itself."
            )
        if embedding is None:
            self._pooled_rows(X, reset=True)
            self._keep(None, None, workers)
            if self.align_to is not None:
                _ = self._model  # which says why there is nothing to align
            return
        counts = read_counts(self, X, reset=True)
        align_to = X.align_to if self.align_to is None else self.align_to
        reference = self._reference(align_to, embedding.vectors.shape[1])
        # Where the corpus is at hand, it teaches as it would in the embedder.
        sample = X.corpus_counts and X.corpus_counts._totals.sample
        documents = sample.terms if sample else sample_rows(counts, X.shape[1])
        with workers.serial_blas():
            name = str(self._pooling_name())
            table = learn_pooling(name, embedding, documents, workers)
            self._keep(table, reference, workers)
        self._checksum = embedding.checksum()

    def _fit_text(self, X: Any, *, transform: bool) -> Any:
        workers = self._options()
        if self.pooling == "focused":
            raise ValueError(
                "pooling='focused' needs the vectors that PMISVDEmbedder learns. With "
                "`vectors`, use 'idf', or give them to PMIVectorizer."
            )
        self.word_vectors_, self._takes_text = as_word_vectors(self), True
        reference = self._reference(self.align_to, self.word_vectors_.vectors.shape[1])
        with TokenStore(self._read(X, reset=True)) as store, workers.serial_blas():
            self._keep(self._learn(store, workers), reference, workers)
            return self._embed(store.chunks()) if transform else None

    def _learn(self, store: TokenStore, workers: Workers) -> Table:
        """Weight the words by the corpus. A spare term stands for unknown ones."""
        vectors, seen = self.word_vectors_, store.word_counts
        seen.require_documents()
        store.require_spaced()
        stop_words, spare = check_stop_words(self), len(vectors)
        aliases = aliases_of(vectors._rows, self._tokenizer(), stop_words)
        wanted = np.array([word not in stop_words for word in seen.words], bool)
        words = [aliases.get(word, word) for word in seen.words]
        numbers = np.where(wanted, look_up(words, vectors._rows), spare)
        counts, document_counts = np.zeros((2, spare + 1), np.int64)
        np.add.at(counts, numbers, seen.counts)
        np.maximum.at(document_counts, numbers, seen.document_counts)
        if wanted.any() and not counts[:-1].any():
            self._require_inferred(list(compress(seen.words, wanted)))
        warn_if_few_known(counts[:-1].sum(), seen.counts[wanted].sum())
        counts[-1] = document_counts[-1] = 0
        terms = WordCounts(vectors.words, counts, document_counts, seen.n_documents)
        sample = store.sample(numbers.astype(np.int32), spare, workers).terms
        name = str(self._pooling_name())
        table = weigh_vectors(name, terms, vectors._array, sample, workers)
        return replace(table, ignored=sorted(stop_words), aliases=aliases)

    def _require_inferred(self, words: list[str]) -> None:
        """Refuse a text of only unknown words, unless their spelling gives vectors."""
        if self.unknown != "infer" or not self.word_vectors_._infer(words).any():
            raise ValueError(
                f"`vectors` knows no word of X: it has words such as "
                f"{self.word_vectors_.words[0]!r}, and X has {words[0]!r}. Check that "
                "it is for this language, and that lowercase and the other tokenising "
                "options match how it was made."
            )

    def _check_same_vectors(self, X: Any) -> None:
        embedding = getattr(X, "embedding", None)
        if embedding and embedding.checksum() != self._checksum:
            raise ValueError(
                "The embedder before this DocumentAverager has other vectors than when "
                "the averager was fitted. Fit this step again, and the steps after it."
            )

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
