"""Add to each word's vector what its subwords predict.

The vectors are fitted to the pieces of the words by ridge regression. Adding the
prediction makes words that share a stem or an ending share part of their vectors.
"""

import numpy as np
from scipy import sparse

from .._linalg.csr import CSRArrays, row_sums, scale, select_columns, transpose
from .._linalg.dense import norms, unit_rows
from .._linalg.product import STRIP, multiply, strip
from .._linalg.ridge import Ridge
from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array
from .._text.pieces import Pieces, find_pieces
from .._text.vocabulary import WordCounts

_RIDGE = 2.0
_STEPS = 5  # of conjugate gradients; stopping early is part of the regularisation
_ENOUGH = 3000  # occurrences, past which a word gets no more weight
# Agreement between words and their pieces' other words: at most 0.02 for ids, and
# above 0.1 for natural languages. Between these values the weight rises to full.
_MEANINGLESS, _MEANINGFUL = 0.03, 0.10


class Subwords:
    """The pieces of some terms, as the design of a regression."""

    def __init__(self, terms: WordCounts) -> None:
        words = terms.words
        # In alphabetical order, neighbouring rows share pieces, which stay in cache.
        self.order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
        self.counts = terms.counts[self.order]
        pieces = find_pieces([words[i] for i in self.order.tolist()], prefixes=True)
        # A prefix that two words hold says something; an n-gram needs three.
        self.pieces = pieces.select(pieces.totals() >= np.where(pieces.is_prefix, 2, 3))
        self.features, self.width = _features(self.pieces)

    def add_to(self, vectors: Array, weight: float, workers: Workers) -> None:
        """Add `weight` times its centred prediction to each unit vector, in place.

        Zero vectors stay zero, and the others end at unit length.
        """
        order, has_vector = self.order, norms(vectors) > 0
        sample_weight = _sample_weight(self.counts * has_vector[order])
        prepared = workers.start(
            lambda: Ridge(self.features, self.width, sample_weight, _RIDGE)
        )
        weight *= self._gate(vectors, sample_weight, workers)
        if not weight:
            return
        ridge, back = prepared(), np.argsort(order)

        def add(part: Array) -> None:
            targets = strip(part).take(order, axis=0)
            targets -= sample_weight @ targets / len(targets)
            solution = ridge.fit(targets, _STEPS)
            solution *= weight
            predicted = multiply(self.features, solution, SERIAL).take(back, axis=0)
            part += predicted[:, : part.shape[1]]

        strips = [vectors[:, columns] for columns in spans(vectors.shape[1], STRIP)]
        ridge.suit(workers).run(add, strips, "Subwords")
        vectors[~has_vector] = 0
        unit_rows(vectors, out=vectors)

    def _gate(self, vectors: Array, sample_weight: Array, workers: Workers) -> float:
        """Say from 0 to 1 how far the pieces predict the vectors at all."""
        # A spread of the components is enough to judge by.
        some = vectors[:, :: -(-vectors.shape[1] // (2 * STRIP))][self.order]
        cosines = _agreement(self.pieces, self.counts, some, workers)
        agreement = sample_weight @ cosines / len(cosines)
        return float(np.interp(agreement, [_MEANINGLESS, _MEANINGFUL], [0, 1]))


def _features(pieces: Pieces) -> tuple[CSRArrays, int]:
    """Give the design of the regression, and its width.

    Pieces that the same words hold, as along a shared stem, get one column of their
    joint length. The best fit is the same, and the solver comes near it in fewer steps.
    """
    by_word = pieces.by_word
    marks = pieces.totals(np.random.default_rng(0).random(by_word.n_rows))
    _, firsts, groups = np.unique(marks, return_index=True, return_inverse=True)
    lengths = np.zeros(len(marks))
    lengths[firsts] = np.sqrt(np.bincount(groups, np.where(pieces.is_prefix, 4, 1)))
    sizes, keep = np.maximum(np.diff(by_word.indptr), 1), lengths > 0
    return scale(select_columns(by_word, keep), sizes**-0.5, lengths[keep]), len(firsts)


def _sample_weight(counts: Array) -> Array:
    """Give each word's weight in the regression, of mean 1."""
    weights = np.sqrt(np.minimum(counts, _ENOUGH))
    return np.asarray(weights / (weights.mean() if weights.any() else 1), np.float32)


def _agreement(pieces: Pieces, counts: Array, x: Array, workers: Workers) -> Array:
    """Give the cosine of each word with the other words that share its pieces."""
    # Ids that were given out by rank tell a word's frequency, and nothing more.
    band = np.unique((2 * np.log2(counts + 0.5)).round(), return_inverse=True)[1]
    sizes = np.bincount(band)
    averager = sparse.coo_array((1 / sizes[band], (band, np.arange(len(band)))))
    x = x - multiply(CSRArrays.of(averager.tocsr()), x, workers)[band]
    by_word, shares = pieces.by_word, (1 / (pieces.totals() - 1)).astype(np.float32)
    means = multiply(transpose(by_word, len(shares)), x, workers)
    means *= shares[:, None]
    others = multiply(by_word, means, workers)
    others -= x * row_sums(by_word, shares[by_word.indices]).astype(np.float32)[:, None]
    return np.asarray(np.einsum("ij,ij->i", unit_rows(x), unit_rows(others)))
