"""The estimator that weights, factorises and pools."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ._corpus_counts import CorpusCounts
from ._estimator.outputs import TermCounts
from ._estimator.pooling_step import PoolingStep
from ._estimator.validation import read_counts, sample_rows
from ._features.poolings import POOLINGS, Embedding, learn_pooling
from ._linalg.csr import CSRArrays, transpose
from ._runtime.checks import (
    check_choice,
    check_integer,
    check_real,
    check_seed,
    check_workers,
)
from ._runtime.threads import Workers
from ._runtime.types import Array, FilePath
from ._text.containers import forget_columns, row_labels_of
from ._text.vocabulary import WordCounts
from ._word_vectors.factorisation import factorise
from ._word_vectors.pmi import Weighting, plain_margins
from ._word_vectors.vectors import WordVectors

_FOLLOW = (
    "The embedder must directly follow a CooccurrenceVectorizer, or `window` has no "
    "effect. Pass the vectorizer's output as it is, or its counts_; or set "
    "context='row' to take the rows of X as the contexts."
)


class _Corpus(NamedTuple):
    """What the embedder learns from, wherever it came from."""

    terms: WordCounts
    table: CSRArrays  # terms x contexts
    context_counts: Array
    documents: CSRArrays  # a sample, as document-term counts
    is_named: bool  # whether the terms are real words, and not numbers of columns


class PMISVDEmbedder(PoolingStep):
    """Learn word vectors by SVD of a PMI table, and pool them into document vectors.

    It learns from the corpus that the :class:`CooccurrenceVectorizer` before it was
    fitted on, the weights for pooling included, and not from the rows given to
    :meth:`fit`. So a vectorizer that was fitted on much unlabelled text passes all of
    that on.

    A term that shares no context with the terms that the components describe, such as
    a one-word category, has a zero word vector. In a document it counts as a fixed
    pseudo-random row, so that different terms still give different features. If the
    terms fall into many groups that never meet, each group that has no component gets
    a random projection of its weights.

    Parameters
    ----------
    n_components : int, default=100
        The length of a vector. Beyond the rank of the table, components are zero and
        there is a warning.
    pmi : {"soft", "positive", "raw"}, default="soft"
        The weight of an observed pair, with ratio = P(context | term) / P(context):
        log(1 + ratio/shift), max(0, log(ratio/shift)), or log(ratio/shift).
    shift : float, default=1
        Larger values give weak associations less weight.
    context_smoothing : float, default=0.9
        P(context) is proportional to its count to this power, from 0 to 1. Below 1,
        rare contexts count for less.
    frequency_threshold : float or None, default=5e-5
        The pairs of a word whose share f of the tokens is above this are damped by
        sqrt(frequency_threshold / f).
    frequency_power : float, default=0.25
        Rows are scaled by the term's damped count to this power, and columns to half
        of it, so that the components go to well-observed words. From 0 to 1.
    singular_value_power : float, default=0.25
        Word vectors are the rows of U times the singular values to this power, scaled
        to unit length. From 0 to 2.
    subword_weight : float, default=1.5
        How much of what a word's spelling predicts is added to its vector. It falls to
        0 by itself where spelling says nothing of meaning, as with ids. At 0, spelling
        has no part in "focused" features either.
    pooling : str or None, default="auto"
        How a document's words make its vector.

        - "auto" is "focused".
        - "focused" is the method of :class:`PMIVectorizer`, on these word vectors. It
          gives the best features, on other axes than those of `word_vectors_`.
        - "idf" sums the word vectors, weighted by (1 + log tf) * idf.
        - "mean" and "max" take the mean and the maximum of the word vectors.
        - "sif" weights the mean by 0.001 / (0.001 + f), and removes the direction that
          the documents have in common.
        - None passes the counts on, for a :class:`DocumentAverager` to pool. It is the
          quickest way to word vectors alone.
    norm : "l2" or None, default="l2"
        Whether document vectors are scaled to unit length.
    context : {"auto", "window", "row"}, default="auto"
        "window" learns from the vectorizer's pair counts. "row" factorises X itself, a
        non-negative matrix whose columns are the words and whose rows are the contexts.
        "auto" is "window", or "row" with a warning if X is a plain matrix.
    align_to : WordVectors, path or None, default=None
        As in :class:`PMIVectorizer`. The rows that :meth:`transform` gives are rotated,
        and `word_vectors_` is not.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`.
    random_state : int, RandomState instance or None, default=0
        Seeds the solver's starting vectors, and the sample of a large table. Another
        seed gives nearly the same neighbours and scores, but on other axes, so do not
        mix rows from two fits unless one was aligned to the other.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    word_vectors_ : WordVectors
        The terms and their vectors.
    components_ : ndarray of shape (n_components, n_terms)
        The same vectors, a column each. They are not the table that :meth:`transform`
        sums, which is `term_vectors_`, unless ``pooling="mean"`` with no `align_to`.
    singular_values_ : ndarray of shape (n_components,)
        Of the weighted table, largest first.
    n_features_in_ : int
        The number of terms.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Only set after fitting on a table with named columns.

    See Also
    --------
    PMIVectorizer : Counting and embedding in one step, for any strings.
    pmi_matrix : The weighted table alone.

    Notes
    -----
    PMI between words is from [CH90]_. Shifting it, smoothing the contexts' distribution
    and taking a power of the singular values follow [LGD15]_, and "sif" pooling follows
    [ALM17]_. The solver is block Lanczos [GU77]_.

    A table with more than 16 million entries, and more terms than contexts and than
    500 times `n_components`, is not factorised exactly. Its axes come from half of the
    terms, and all the terms are projected on to them.

    References
    ----------
    .. [CH90] K. W. Church and P. Hanks, "Word association norms, mutual information,
       and lexicography", Computational Linguistics 16(1), 1990.
    .. [LGD15] O. Levy, Y. Goldberg and I. Dagan, "Improving distributional similarity
       with lessons learned from word embeddings", TACL 3, 2015.
    .. [ALM17] S. Arora, Y. Liang and T. Ma, "A simple but tough-to-beat baseline for
       sentence embeddings", ICLR, 2017.
    .. [GU77] G. H. Golub and R. Underwood, "The block Lanczos method for computing
       eigenvalues", Mathematical Software III, 1977.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder
    >>> texts = ["the cat eats", "the dog eats", "a car drives", "a bus drives"]
    >>> model = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(n_components=4))
    >>> model.fit_transform(texts).shape
    (4, 4)
    >>> model[-1].word_vectors_.most_similar("cat")[0][0]
    'dog'
    """

    _embedding: Embedding | None  # None once it is compressed

    def __init__(
        self,
        n_components: int = 100,
        *,
        pmi: str = "soft",
        shift: float = 1,
        context_smoothing: float = 0.9,
        frequency_threshold: float | None = 5e-5,
        frequency_power: float = 0.25,
        singular_value_power: float = 0.25,
        subword_weight: float = 1.5,
        pooling: str | None = "auto",
        norm: str | None = "l2",
        context: str = "auto",
        align_to: WordVectors | FilePath | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.pmi = pmi
        self.shift = shift
        self.context_smoothing = context_smoothing
        self.frequency_threshold = frequency_threshold
        self.frequency_power = frequency_power
        self.singular_value_power = singular_value_power
        self.subword_weight = subword_weight
        self.pooling = pooling
        self.norm = norm
        self.context = context
        self.align_to = align_to
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "PMISVDEmbedder":
        """Learn the vectors.

        Parameters
        ----------
        X : output of CooccurrenceVectorizer, CorpusCounts, or matrix
            A plain matrix of shape (n_contexts, n_terms) is for ``context="row"``.
        """
        weighting, workers = self._options()
        reference = self._reference(self.align_to, self.n_components)
        with self._fitting(), workers.serial_blas():
            corpus = self._gather(X, workers)
            terms, k = corpus.terms, int(self.n_components)
            values, vectors = self._learn(corpus, weighting, workers)
            self.singular_values_ = np.pad(values, (0, k - len(values)))
            self.word_vectors_ = WordVectors(terms.words, vectors, counts=terms.counts)
            has_subwords = corpus.is_named and bool(self.subword_weight)
            self._embedding = embedding = Embedding(
                list(terms.words), *terms[1:], self.word_vectors_._array, has_subwords
            )
            table = None
            if name := self._pooling_name():
                table = learn_pooling(name, embedding, corpus.documents, workers)
            self._keep(table, reference, workers)
        return self

    def transform(self, X: Any) -> Any:
        """Pool the vectors of each document's terms.

        Parameters
        ----------
        X : {sparse matrix, array-like} of shape (n_documents, n_terms)
            Term counts: the vectorizer's output, or some of its rows.

        Returns
        -------
        ndarray of shape (n_documents, n_components)
            In float32, with a zero row for a document that has no known term. With
            ``pooling=None``, the sparse counts instead.
        """
        check_is_fitted(self)
        self._check_pooling()
        counts = read_counts(self, X, reset=False)
        if self.pooling is not None:
            return self._wrap(self._pool(counts, check_workers(self.n_jobs)), X)
        output = TermCounts(counts.to_scipy(self.n_features_in_))
        output.embedding, output.align_to = self._embedding, self.align_to
        output.fingerprint, output.row_labels = self._fingerprint, row_labels_of(X)
        if self.context != "row":
            output.corpus_counts = getattr(X, "corpus_counts", None)
        return output

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the components, or with ``pooling=None`` the terms."""
        check_is_fitted(self)
        self._check_input_features(input_features)
        if self.pooling is not None:
            return self._numbered_names(len(self.singular_values_))
        if self._embedding is None:
            return self._numbered_names(self.n_features_in_)
        return np.array(self._embedding.words, dtype=object)

    @property
    def components_(self) -> Array:
        check_is_fitted(self)
        return self.word_vectors_.vectors.T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _store(self, state: dict[str, Any]) -> None:
        super()._store(state)
        if embedding := state.get("_embedding"):
            state["_embedding"] = list(embedding)

    def _restore(self) -> None:
        super()._restore()
        if fields := vars(self).get("_embedding"):
            self._embedding = Embedding(*fields)

    def _check_pooling(self) -> None:
        check_choice("pooling", self.pooling, [*POOLINGS, None])
        check_choice("norm", self.norm, ["l2", None])

    def _options(self) -> tuple[Weighting, Workers]:
        check_integer("n_components", self.n_components, 1)
        check_real("singular_value_power", self.singular_value_power, high=2)
        check_real("subword_weight", self.subword_weight)
        check_choice("context", self.context, ["auto", "window", "row"])
        check_seed(self.random_state)
        self._check_pooling()
        weighting = Weighting(
            self.pmi,
            self.shift,
            self.context_smoothing,
            self.frequency_threshold,
            self.frequency_power,
        )
        return weighting, check_workers(self.n_jobs, self.verbose)

    def _gather(self, X: Any, workers: Workers) -> _Corpus:
        counts = X if isinstance(X, CorpusCounts) else getattr(X, "corpus_counts", None)
        if counts is not None and self.context != "row":
            forget_columns(self)
            self.n_features_in_ = len(counts.terms)
            self._fingerprint = counts._fingerprint
            terms, sample = counts._word_counts, counts._documents.terms
            contexts = terms.counts[: counts._selection.n_contexts]
            return _Corpus(terms, counts._pairs, contexts, sample, is_named=True)
        if self.context == "window" or (
            self.context == "auto" and isinstance(X, TermCounts)
        ):
            raise ValueError(
                f"X carries no pair counts; slicing or copying strips them. {_FOLLOW}"
            )
        rows = read_counts(self, X, reset=True)
        if self.context == "auto":
            warnings.warn(
                f"X is a plain matrix, so its rows are the contexts. {_FOLLOW}",
                stacklevel=3,
            )
        names = counts.terms if counts else getattr(self, "feature_names_in_", None)
        return _from_rows(rows, self.n_features_in_, names, workers)

    def _learn(
        self, corpus: _Corpus, weighting: Weighting, workers: Workers
    ) -> tuple[Array, Array]:
        """Give the singular values and the word vectors."""
        k, terms = int(self.n_components), corpus.terms
        values, vectors = factorise(
            weighting.of(corpus.table, terms.counts, corpus.context_counts, workers),
            terms,
            k,
            workers,
            singular_value_power=self.singular_value_power,
            subword_weight=float(self.subword_weight) if corpus.is_named else 0,
            rng=check_random_state(self.random_state),
        )
        if (rank := len(values)) < k:
            warnings.warn(_short_rank(k, rank, corpus), stacklevel=3)
            vectors = np.pad(vectors, [(0, 0), (0, k - rank)])
        return values, vectors


def _from_rows(rows: CSRArrays, n_terms: int, names: Any, workers: Workers) -> _Corpus:
    """Take each row of a matrix as a context, and as a document."""
    table = transpose(rows, n_terms)
    counts, sizes = plain_margins(table, rows.n_rows, workers)
    words = [f"x{i}" for i in range(n_terms)] if names is None else list(names)
    terms = WordCounts(words, counts, np.diff(table.indptr), rows.n_rows)
    return _Corpus(terms, table, sizes, sample_rows(rows, n_terms), names is not None)


def _short_rank(k: int, rank: int, corpus: _Corpus) -> str:
    if not rank:
        return (
            "The PMI matrix is all zero, so every word vector is zero, and features "
            "only tell the terms apart. No two terms occur together (as in one-word "
            "documents), or none more than `shift` allows."
        )
    return (
        f"n_components={k} is above the rank of the PMI matrix, {rank} (it has "
        f"{corpus.table.n_rows} terms and {len(corpus.context_counts)} contexts), "
        "so word vectors are padded with zeros. Use more text or fewer components."
    )
