"""The sample of documents that a fit learns from, and how much each term counts."""

import string
from typing import NamedTuple

import numpy as np

from .._counting.weights import inverse_frequency
from .._linalg.csr import CSRArrays, scale, squared_lengths, transpose
from .._linalg.dense import median_nonzero, norms
from .._linalg.product import multiply
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.vocabulary import WordCounts

_PUNCTUATION = 0.5  # the weight of an ASCII mark, beside a word
BAND = 1024  # rows that stay in cache through several steps
_SOME = 2048  # documents that are enough for a median, or to put axes in order


class TermWeights(NamedTuple):
    idf: Array  # less for punctuation
    burstiness: Array  # a word that comes back within a document is what it is about


class Documents(NamedTuple):
    """Damped counts, over each document's length, in an order that is as if random."""

    by_document: CSRArrays
    by_term: CSRArrays

    @classmethod
    def of(cls, counts: CSRArrays, term_squares: Array) -> "Documents":
        """Scale the documents, whose terms have these squared lengths, to length 1."""
        squares = squared_lengths(counts, term_squares)
        scaled = scale(counts, 1 / np.sqrt(squares + 1e-12))
        return cls(scaled, transpose(scaled, len(term_squares)))

    def spread(
        self, rows: Array, workers: Workers, n_terms: int | None = None
    ) -> Array:
        """Pool the terms' rows, and give each of the first terms its documents' sum."""
        first = slice(0, self.by_term.n_rows if n_terms is None else n_terms)
        pooled = multiply(self.by_document, rows, workers)
        return multiply(self.by_term.band(first), pooled, workers)

    def pool_some(self, rows: Array, workers: Workers, least: int = 0) -> Array:
        """Add up the rows of the terms of each of the first documents."""
        return multiply(self._some(least), rows, workers)

    def weigh(
        self, rows: Array, weights: Array, length: float, workers: Workers
    ) -> float:
        """Weight the terms' rows in place, so that a typical document has this length.

        Returns the factor that all of them share.
        """
        weighted = self._replace(by_document=scale(self._some(), columns=weights))
        factor = length / median_nonzero(norms(weighted.pool_some(rows, workers)))
        rows *= (factor * weights).astype(np.float32)[:, None]
        return factor

    def _some(self, least: int = 0) -> CSRArrays:
        n_rows = min(max(_SOME, least), self.by_document.n_rows)
        indptr, indices, data = self.by_document.band(slice(0, n_rows))
        return CSRArrays(indptr, indices[: indptr[-1]], data[: indptr[-1]])


def weigh_terms(terms: WordCounts, counts: CSRArrays) -> TermWeights:
    """Weight the terms, given the sample's damped counts, which no one row can sway."""
    n_terms = len(terms.words)
    marks = np.array([not word.strip(string.punctuation) for word in terms.words], bool)
    idf = inverse_frequency(terms.document_counts, terms.n_documents)
    totals = np.bincount(counts.indices, counts.data, n_terms)
    burstiness = (totals + 1) / (np.bincount(counts.indices, minlength=n_terms) + 1)
    return TermWeights(np.where(marks, _PUNCTUATION, 1) * idf, burstiness)
