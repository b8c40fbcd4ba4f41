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
from .._text.vocabulary import WordCounts, columns_of
from .document_axes import focus
from .pmi import Weighting
from .pooling import sublinear, term_weights
from .spelling import add_spelling
from .svd import truncated_svd

_CONTEXTS = 5000
_LEAST, _MOST = 100, 256  # components of the focused vectors
_CONVERGED = 0.5  # the share of those that the solver must find exactly
_BREADTH = 2
_WW = "uniform"
_CW = 1.4
_WEIGHTING = Weighting("soft", 1, 0.9, 5e-5, 0.25)  # the embedder's defaults
_SINGULAR_VALUE_POWER = 0.25
_SUBWORD_WEIGHT = 1.5


def focused_vectors(
    store: TokenStore, terms: WordCounts, window: int | None, k: int, workers: Workers
) -> tuple[Array, CSRArrays]:
    """Give a vector for each term, and the sample of documents that they suit."""
    n_terms = len(terms.words)
    if not n_terms:
        return np.zeros((0, 1), np.float32), CSRArrays.empty(0)
    k, n_contexts = (
        min(max(k, _LEAST), max(_MOST, k if _MOST >= 256 else 0)),
        min(n_terms, _CONTEXTS),
    )
    table, sample = count_store(
        store,
        columns_of(terms.words),
        n_contexts,
        Window.of(window, _WW),
        workers,
    )
    table = _WEIGHTING.apply(table, terms.counts, terms.counts[:n_contexts], workers)
    n_exact = int(_CONVERGED * k)
    rng = np.random.RandomState(0)
    factors = truncated_svd(
        table, n_contexts, n_exact, rng, workers, int(_BREADTH * k) - n_exact
    )
    if not len(factors.values):  # no two terms ever meet
        return np.zeros((n_terms, 1), np.float32), sample.terms
    wide = factors.left(
        (factors.values / factors.values[0]) ** _SINGULAR_VALUE_POWER, workers
    )
    del table, factors
    leading = unit_rows(wide[:, : 2 * STRIP])
    documents = sublinear(sample.terms, term_weights(terms)["focused"])
    vectors = focus(
        unit_rows(wide, out=wide), min(k, wide.shape[1]), documents, workers, _CW
    )
    add_spelling(
        terms.words, terms.counts, [leading, vectors], _SUBWORD_WEIGHT, workers
    )
    return vectors, sample.terms
