"""Count, weight, factorise and focus in one go, as the one-step estimators do."""

import numpy as np

from .._counting.token_store import TokenStore
from .._counting.totals import count_store
from .._counting.window import Window
from .._linalg.csr import CSRArrays
from .._linalg.dense import unit_rows
from .._linalg.product import STRIP
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.vocabulary import WordCounts, columns_of
from .document_axes import DocumentContext, focus
from .pmi import Weighting
from .pooling import sublinear, term_weights
from .sketch import random_rows
from .spelling import add_spelling
from .svd import truncated_svd

# These vectors are only one part of the features, and no user sees them. So fewer
# contexts and a rougher SVD than the embedder's do as well, at half of the cost.
_CONTEXTS = 4000
_FEWEST = 100  # components, however few the features have
_BREADTH = 2  # components to start from, for each that is kept
_WEIGHTING = Weighting("soft", 1, 0.9, 5e-5, 0.25)  # the embedder's defaults
_SINGULAR_VALUE_POWER = 0.25
# Features gain from what tells of a subject: distant words, and whole documents.
_WINDOW_WEIGHTING = "uniform"
_DOCUMENT_CONTEXT = DocumentContext(weight=2.5, prior=10)
_SUBWORD_WEIGHT = 1.5


def focused_vectors(
    store: TokenStore, terms: WordCounts, size: int | None, k: int, workers: Workers
) -> tuple[Array, CSRArrays]:
    """Give a vector for each term, and the sample of documents that they suit."""
    n_terms = len(terms.words)
    if not n_terms:
        return np.zeros((0, 1), np.float32), CSRArrays.empty(0)
    k, n_contexts = max(k, _FEWEST), min(n_terms, _CONTEXTS)
    window, columns = Window.of(size, _WINDOW_WEIGHTING), columns_of(terms.words)
    table, sample = count_store(store, columns, n_contexts, window, workers)
    table = _WEIGHTING.apply(table, terms.counts, terms.counts[:n_contexts], workers)
    rng, n_wide = np.random.RandomState(0), _BREADTH * k
    # A start that follows the words gives a similar corpus similar vectors.
    start = random_rows(hash_words(list(terms.words[:n_contexts])), STRIP)
    factors = truncated_svd(table, n_contexts, n_wide, rng, workers, rough_from=start)
    if not len(factors.values):  # no two terms ever meet
        return np.zeros((n_terms, 1), np.float32), sample.terms
    relative = factors.values / factors.values[0]
    wide = factors.left(relative**_SINGULAR_VALUE_POWER, workers)
    del table, factors
    leading = unit_rows(wide[:, :STRIP])  # by which the worth of spelling is judged
    documents = sublinear(sample.terms, term_weights(terms)["focused"])
    k, wide = min(k, wide.shape[1]), unit_rows(wide, out=wide)
    vectors = focus(wide, k, documents, workers, _DOCUMENT_CONTEXT)
    add_spelling(
        terms.words, terms.counts, leading, [vectors], _SUBWORD_WEIGHT, workers
    )
    return vectors, sample.terms
