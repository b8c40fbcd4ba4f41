"""Put terms and pieces on the joint axes, as the rows of a table."""

import numpy as np

from .._embedding.sketch import add_random_rows, random_rows
from .._linalg.csr import CSRArrays, row_sums, scale
from .._linalg.dense import inner, median_nonzero, product
from .._linalg.product import multiply
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .documents import BAND
from .spelling import Spelling

# An unseen word has lost some of its pieces, or never had them, so the rest count more.
_UNSEEN = 1.5
_PREDICTED = 2  # a mean over a piece's terms is short, as they partly cancel
_SERIAL = Workers(1)


def place_spelling(
    spelling: Spelling, columns: Array, rows: Array, workers: Workers
) -> None:
    """Write the spelling of the terms, then of the pieces, on the axes B' columns."""
    terms, pieces = np.split(rows, [len(columns)])
    on_axes = multiply(spelling.by_piece, columns, workers)
    own, idf = spelling.own[:, None] ** 2, spelling.idf[:, None] * np.float32(_UNSEEN)

    def place_terms(band: slice) -> None:
        np.multiply(own[band], columns[band], out=terms[band])
        terms[band] += multiply(spelling.by_term.band(band), on_axes, _SERIAL)

    def place_pieces(band: slice) -> None:
        np.multiply(on_axes[band], idf[band], out=pieces[band])

    workers.run(place_terms, spans(len(terms), BAND))
    workers.run(place_pieces, spans(len(pieces), 4 * BAND))


def predict_meaning(
    spelling: Spelling,
    meaning: Array,
    factors: Array,
    counts: Array,
    pieces: Array,
    workers: Workers,
) -> None:
    """Add to each piece its share of the mean of ``factors * meaning`` over its terms.

    Frequent terms are trusted more, and one average term of no meaning joins them.
    """
    indptr, terms, _ = spelling.by_piece
    trust = np.sqrt(counts) * len(counts) / max(np.sqrt(counts).sum(), 1)
    holders = CSRArrays(indptr, terms, trust.astype(np.float32)[terms])
    share = _PREDICTED / median_nonzero(np.diff(spelling.by_term.indptr))
    holders = scale(holders, share / (row_sums(holders, holders.data) + 1), factors)

    def add(band: slice) -> None:
        pieces[band] += multiply(holders.band(band), meaning, _SERIAL)

    workers.run(add, spans(len(pieces), BAND))


def sketch_the_rest(
    spelling: Spelling,
    keys: Array,
    columns: Array,
    on_axes: Array,
    width: int,
    workers: Workers,
) -> Array:
    """Project at random what the axes leave out of the terms' and pieces' spelling.

    The axes keep their part of an inner product exactly, so only the rest has the error
    of a random projection.
    """
    pieces = random_rows(spelling.keys, width)
    terms = multiply(spelling.by_term, pieces, workers)
    add_random_rows(terms, keys, spelling.own)
    sketch = np.concatenate([terms, pieces * (_UNSEEN * spelling.idf[:-1, None])])
    sketch -= product(on_axes, inner(columns, terms, workers), workers)
    return sketch
