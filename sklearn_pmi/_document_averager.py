"""The estimator that pools word vectors, ours or from elsewhere."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._counting.token_store import TokenStore
from ._estimator.outside_vectors import as_word_vectors, share_files, warn_if_few_known
from ._estimator.pooling_step import PoolingStep
from ._estimator.validation import is_text, read_counts
from ._features.pooling import POOLINGS, Pooling, PoolingModel
from ._linalg.dense import unit_rows
from ._model.term_table import TermTable
from ._runtime.checks import UnavailableError, check_choice, check_workers
from ._runtime.threads import Workers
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
        y : ignored

        Returns
        -------
        self
        """
        with self._fitting():
            if self.vectors is None:
                self._fit_after_embedder(X)
            else:
                reference = self._take_vectors()
                self._fit_text(self._read(X, reset=True), reference)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        if self.vectors is None:
            return self.fit(X).transform(X)
        with self._fitting():
            reference = self._take_vectors()
            chunks = list(self._read(X, reset=True))
            self._fit_text(chunks, reference)
            return self._wrap(self._term_table().embed(chunks, self._options()), X)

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
        workers = self._options()
        if self._takes_text:
            rows = self._term_table().embed(self._read(X, reset=False), workers)
        elif self._pooling_model:
            counts = read_counts(self, X, reset=False)
            self._check_same_vectors(getattr(X, "pooling_model", None))
            rows = self._pooling().pool(counts, workers)
        else:
            rows = self._pooled_rows(X, reset=False)
            rows = unit_rows(rows) if self.norm == "l2" else rows
        return self._wrap(rows, X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the components."""
        check_is_fitted(self)
        if not self._takes_text:
            self._check_input_features(input_features)
        pooling_model = self._pooling_model
        return self._numbered_names(
            pooling_model.vectors.shape[1] if pooling_model else self.n_features_in_
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_pooling_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = self.vectors is not None
        tags.transformer_tags.preserves_dtype = (
            ["float64", "float32"] if self.vectors is None else []
        )
        return tags

    def __sklearn_clone__(self) -> "DocumentAverager":
        return share_files(self, super().__sklearn_clone__())

    @property
    def _takes_text(self) -> bool:
        return hasattr(self, "word_vectors_")

    def _options(self) -> Workers:
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("norm", self.norm, ["auto", "l2", None])
        check_choice("unknown", self.unknown, ["ignore", "infer"])
        return check_workers(self.n_jobs)

    def _read(self, X: Any, *, reset: bool) -> Iterable[Chunk]:
        documents = read_documents(self, X, reset=reset)
        return Tokenizer.of(self).chunks(documents, self._options())

    def _fit_after_embedder(self, X: Any) -> None:
        self._options()
        Tokenizer.of(self)
        self._stop_words = check_stop_words(self)
        self.__dict__.pop("word_vectors_", None)
        self._pooling_model = getattr(X, "pooling_model", None)
        if self._pooling_model:
            read_counts(self, X, reset=True)
        else:
            self._pooled_rows(X, reset=True)
        if self.unknown == "infer":
            raise ValueError(
                "unknown='infer' needs `vectors`, because term counts have no column "
                "for an unseen word. Use PMIVectorizer, or give this step "
                "vectors=embedder.word_vectors_ and the text itself."
            )
        inherited = X.align_to if self._pooling_model else None
        align_to = inherited if self.align_to is None else self.align_to
        if align_to is not None:
            self._rotation = None
            align_to = self._reference(align_to, self._pooling().vectors.shape[1])
        self._align(align_to)

    def _take_vectors(self) -> WordVectors | None:
        """Set `word_vectors_`, and give the vectors of `align_to`."""
        self._options()
        self.word_vectors_ = as_word_vectors(self)
        return self._reference(self.align_to, self.word_vectors_.vectors.shape[1])

    def _fit_text(self, chunks: Iterable[Chunk], reference: WordVectors | None) -> None:
        workers = self._options()
        self._stop_words = check_stop_words(self)
        self._columns = self._spellings()
        with TokenStore(chunks) as store, workers.serial_blas():
            self._pooling_model = self._learn(store, workers)
        self._rotation = None
        self._pooling()  # which refuses "focused"
        self._align(reference)

    def _spellings(self) -> Mapping[str, int]:
        return Tokenizer.of(self).with_normal_forms(self.word_vectors_._rows)

    def _learn(self, store: TokenStore, workers: Workers) -> PoolingModel:
        """Weight the words by the corpus. A spare term stands for unknown ones."""
        vectors, seen = self.word_vectors_, store.word_counts
        if not seen.n_documents:
            raise ValueError("X holds no documents; pass at least one.")
        store.require_spaced()
        spare = len(vectors)
        wanted = np.array([word not in self._stop_words for word in seen.words], bool)
        numbers = np.where(wanted, look_up(seen.words, self._columns, spare), spare)
        counts, document_counts = np.zeros((2, spare + 1), np.int64)
        np.add.at(counts, numbers, seen.counts)
        np.maximum.at(document_counts, numbers, seen.document_counts)
        if wanted.any() and not counts[:-1].any():
            self._require_inferred(list(compress(seen.words, wanted)))
        warn_if_few_known(counts[:-1].sum(), seen.counts[wanted].sum())
        counts[-1] = document_counts[-1] = 0
        terms = WordCounts(vectors.words, counts, document_counts, seen.n_documents)
        documents = store.sample(numbers.astype(np.int32), spare, workers).terms
        table = vectors._array
        return PoolingModel.learn(table, table, terms, documents, workers)

    def _require_inferred(self, words: list[str]) -> None:
        """Refuse a text of only unknown words, unless their spelling gives vectors."""
        if self.unknown != "infer" or not self.word_vectors_._infer(words).any():
            raise ValueError(
                f"`vectors` knows no word of X: it has words such as "
                f"{self.word_vectors_.words[0]!r}, and X has {words[0]!r}. Check that "
                "it is for this language, and that lowercase and the other tokenising "
                "options match how it was made."
            )

    def _pooling(self) -> Pooling:
        name = self.pooling
        if self._pooling_model is None:
            raise UnavailableError(
                "This DocumentAverager only passes rows on, so it has no term_vectors_ "
                "and takes no align_to. Use those of the embedder before it."
            )
        if self._takes_text and name == "focused":
            raise UnavailableError(
                "pooling='focused' needs the vectors that PMISVDEmbedder learns. With "
                "`vectors`, use 'idf', or give them to PMIVectorizer."
            )
        name = "idf" if self._takes_text and name == "auto" else name
        return self._pooling_model.pooling(name, self.norm, self._rotation)

    def _term_table(self) -> TermTable:
        vectors, model = self.word_vectors_, self._pooling_model
        return TermTable(
            Tokenizer.of(self),
            vectors.words,
            self._columns,
            self._pooling(),
            model.counts if model else None,
            self._stop_words,
            vectors._infer if self.unknown == "infer" else None,
        )

    def _check_same_vectors(self, given: PoolingModel | None) -> None:
        own = self._pooling_model
        if given and own and given is not own and given.checksum != own.checksum:
            raise ValueError(
                "The embedder before this DocumentAverager has other vectors than when "
                "the averager was fitted. Fit this step again, and the steps after it."
            )

    def _store(self, state: dict[str, Any]) -> None:
        super()._store(state)
        state.pop("_columns", None)
        if "_stop_words" in state:
            state["_stop_words"] = sorted(state["_stop_words"])

    def _restore(self) -> None:
        super()._restore()
        if self.__sklearn_is_fitted__():
            self._stop_words = frozenset(self._stop_words)
        if self._takes_text:
            self._columns = self._spellings()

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
