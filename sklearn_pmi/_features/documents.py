"""The sample of documents that a fit learns from."""

from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, scale, squared_lengths, transpose
from .._linalg.dense import median_nonzero, norms
from .._linalg.product import multiply
from .._runtime.threads import Workers
from .._runtime.types import Array

BAND = 1024  # rows that stay in cache through several steps
_SOME = 2048  # documents that are enough for a median, or to put axes in order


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
        return self.by_document.view_of(slice(0, n_rows))
