"""Find the terms that two corpora use in different company."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._counting.association import log_likelihood
from .._pmi_svd_embedder import PMISVDEmbedder
from .._runtime.checks import check_integer, check_real, check_seed, check_workers
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.distinct import Distinct
from .._text.documents import Document
from .._text.tokenize import END, Tokenizer
from .._text.vocabulary import look_up
from ._key_terms import highest_positive
from ._reading import counter_like, list_documents
from ._shuffling import discoveries, squared_gaps

_WINDOW = 5  # words on each side of a term
_OFFSETS = np.array([*range(-_WINDOW, 0), *range(1, _WINDOW + 1)])
_MOST_DOCUMENTS = 500  # for one term in one corpus, which bounds the time
# A word such as "the" has no company of its own, so its average context is near zero,
# and a cosine would magnify any drift in it. This variance is added on each axis.
_FLOOR = 0.2
_SHOWN = 5  # neighbours for each corpus


class ChangedTerm(NamedTuple):
    """One entry in the result of :func:`changed_terms`."""

    term: str
    """The term."""
    change: float
    """How far apart its average contexts are: 0 if they agree, near 1 if unrelated."""
    before: list[str]
    """The neighbours that most set its use in the first corpus apart."""
    after: list[str]
    """The same for the second corpus."""


def changed_terms(
    before: Any,
    after: Any,
    *,
    min_count: int = 10,
    false_discovery_rate: float = 0.05,
    vectorizer: Any = None,
    random_state: int | np.random.RandomState | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[ChangedTerm]:
    """List the terms whose use differs between two corpora by more than chance.

    Word vectors are learned from both corpora together. A term's use in a corpus is the
    average vector of the words around it. To see how far two such averages differ by
    chance, the documents that hold the term are shuffled between the corpora, and the
    averages are found again. Each corpus keeps its number of them, so a term is not
    listed for being rare, or for having become more common.

    Parameters
    ----------
    before, after : iterable of documents
        Documents are taken to be independent, and copies within a corpus count once.
        Split a few long texts, such as books, into paragraphs.
    min_count : int, default=10
        Test the terms that are in at least this many documents of each corpus.
    false_discovery_rate : float, default=0.05
        The share of the listed terms that may be there by chance, on average.
    vectorizer : estimator or None, default=None
        One of this package's vectorizers, whose text settings are used.
    random_state : int, RandomState instance or None, default=0
        Seeds the shuffles.
    n_jobs : int or None, default=None
        The number of threads. Results are identical for every value.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    list of ChangedTerm
        Named tuples of ``(term, change, before, after)``, the largest change first.

    See Also
    --------
    key_terms : The terms that are more common in one corpus than in another.

    Examples
    --------
    >>> from sklearn_pmi.inspection import changed_terms
    >>> before = [f"day {i} and the mouse eats cheese" for i in range(20)]
    >>> after = [f"day {i} and the mouse clicks icons" for i in range(20)]
    >>> changed_terms(before, after)[0]
    ChangedTerm(term='mouse', change=..., before=['cheese', 'eats'],
                after=['clicks', 'icons'])
    """
    check_integer("min_count", min_count, 2)
    check_real("false_discovery_rate", false_discovery_rate, low=0.001, high=1)
    check_seed(random_state)
    workers = check_workers(n_jobs, verbose)
    counter = counter_like(vectorizer, window=_WINDOW, n_jobs=n_jobs, verbose=verbose)
    if counter is None:
        raise TypeError(
            "vectorizer must be a CooccurrenceVectorizer or a PMIVectorizer; got "
            f"{type(vectorizer).__name__}."
        )
    first, second = _distinct(before, "before"), _distinct(after, "after")
    seed = int(check_random_state(random_state).randint(2**31 - 1))

    documents, n_before = first + second, len(first)
    holds = sparse.csr_array(counter.fit_transform(documents)) > 0
    fewest = np.minimum(holds[:n_before].sum(axis=0), holds[n_before:].sum(axis=0))
    tested = np.flatnonzero(fewest >= min_count)
    if not len(tested):
        raise ValueError(
            f"No term is in min_count={min_count} distinct documents of each corpus; "
            f"the most is {fewest.max()}. Only terms that the corpora share can be "
            "compared. Split long texts into paragraphs, or use key_terms to see which "
            "terms each corpus favours."
        )
    with workers.serial_blas():
        uses = _Uses(counter, documents, n_before, seed, workers)
        found = discoveries(
            lambda i: uses.rows(tested[i]),
            len(tested),
            false_discovery_rate,
            seed,
            workers,
        )
        changes = list(workers.map(uses.describe, tested[found].tolist(), "Describing"))
    return sorted(changes, key=lambda entry: -entry.change)


class _Uses:
    """Where each term occurs in two corpora, one after the other."""

    def __init__(
        self,
        counter: CooccurrenceVectorizer,
        documents: list[Document],
        n_before: int,
        seed: int,
        workers: Workers,
    ) -> None:
        self.terms = list(counter.counts_.terms)
        self.n_before, self.seed = n_before, seed
        embedder = PMISVDEmbedder(
            subword_weight=0, n_jobs=workers.n_jobs, verbose=workers.verbose
        )
        with warnings.catch_warnings():  # a small corpus needs fewer components
            warnings.simplefilter("ignore", UserWarning)
            vectors = embedder.fit(counter.counts_).word_vectors_.vectors
        self.vectors = _whiten(vectors, counter.counts_.term_counts)
        # Each token's term, or END. A word that is no term gets the next number.
        chunks = Tokenizer.of(counter).chunks(documents, workers)
        parts = [x.tokens(look_up(x.words(), counter.vocabulary_))[1:] for x in chunks]
        self.tokens = tokens = np.concatenate(parts)
        self.documents = np.cumsum(tokens == END, dtype=np.int32)  # of each token
        # A row for each term, with the positions of its tokens as the columns.
        known = np.flatnonzero((tokens != END) & (tokens < len(self.terms)))
        ones = np.ones(len(known), bool)
        self.places = sparse.csr_array((ones, (tokens[known], known)))

    def neighbours(self, term: int) -> tuple[Any, int]:
        """Give each document's weighted neighbours, and how many are from before."""
        places = self.places.indices[slice(*self.places.indptr[term : term + 2])]
        documents = np.unique(self.documents[places])
        first, second = np.split(documents, [np.searchsorted(documents, self.n_before)])
        if max(len(first), len(second)) > _MOST_DOCUMENTS:
            rng = np.random.default_rng([self.seed, term])
            first, second = (
                np.sort(rng.permutation(x)[:_MOST_DOCUMENTS]) for x in (first, second)
            )
            documents = np.concatenate([first, second])
            places = places[np.isin(self.documents[places], documents)]
        rows = np.searchsorted(documents, self.documents[places])

        around = (places[:, None] + _OFFSETS).clip(-1, len(self.tokens) - 1)
        words = self.tokens[around]  # both ends of the clipping read the last END
        inside = self.documents[around] == self.documents[places, None]
        uses, slots = np.nonzero(inside & (words != END) & (words < len(self.terms)))
        weights = 1 / (np.abs(_OFFSETS[slots]) * np.bincount(rows)[rows[uses]])
        table = sparse.csr_array(
            (weights.astype(np.float32), (rows[uses], words[uses, slots])),
            shape=(len(documents), len(self.terms)),
        )
        return table, len(first)

    def rows(self, term: int) -> tuple[Array, int]:
        table, n_before = self.neighbours(term)
        return table @ self.vectors, n_before

    def describe(self, term: int) -> ChangedTerm:
        table, n = self.neighbours(term)
        rows = table @ self.vectors
        gap = squared_gaps(rows, (np.arange(len(rows)) < n)[None].astype(np.float32))[0]
        scale = sum(np.square(side.mean(axis=0)).sum() for side in (rows[:n], rows[n:]))
        scale += _FLOOR * rows.shape[1]
        words, totals = np.unique(table.indices, return_counts=True)
        earlier = np.bincount(table[:n].indices, minlength=len(self.terms))[words]
        scores = log_likelihood(earlier, totals, n, len(rows))
        before = [self.terms[i] for i in words[highest_positive(scores, _SHOWN)]]
        after = [self.terms[i] for i in words[highest_positive(-scores, _SHOWN)]]
        return ChangedTerm(self.terms[term], float(gap / scale), before, after)


def _whiten(vectors: Array, counts: Array) -> Array:
    """Give the tokens' vectors a mean of zero and the same variance on every axis.

    Otherwise the few axes of the commonest words would drown all the others.
    """
    shares = counts / counts.sum()
    centred = vectors - shares @ vectors
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    kept = variances > 1e-6 * variances[-1]  # the rest is rounding
    return np.asarray(centred @ axes[:, kept] / np.sqrt(variances[kept]), np.float32)


def _distinct(documents: Any, name: str) -> list[Document]:
    distinct = list(Distinct(filter(None, list_documents(documents))))
    if not distinct:
        raise ValueError(f"{name} has no text; give two collections of documents.")
    return distinct
