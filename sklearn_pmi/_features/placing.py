"""Put terms and pieces on the joint axes, as the rows of a table."""

import numpy as np

from .._linalg.csr import CSRArrays, row_sums, scale
from .._linalg.dense import inner, median_nonzero, product
from .._linalg.product import multiply
from .._linalg.sketch import add_random_rows, random_rows
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .documents import BAND
from .subwords import Spelling

# An unseen word has lost some of its pieces, or never had them, so the rest count more.
_UNSEEN = 1.5
_RARE = 0.5  # how much more a term of one document leans on its pieces
_SERIAL = Workers(1)


def predictors(spelling: Spelling, factors: Array, counts: Array) -> CSRArrays:
    """Give each piece its share of the mean over its terms, each times its factor.

    Frequent terms are trusted more, and one average term of no meaning joins them.
    """
    indptr, terms, _ = spelling.by_piece
    trust = np.sqrt(counts) * len(counts) / max(np.sqrt(counts).sum(), 1)
    holders = CSRArrays(indptr, terms, trust.astype(np.float32)[terms])
    share = 1 / median_nonzero(np.diff(spelling.by_term.indptr))
    return scale(holders, share / (row_sums(holders, holders.data) + 1), factors)


def place_pieces(
    spelling: Spelling,
    columns: Array,
    predicted: CSRArrays,
    meaning: Array,
    pieces: Array,
    workers: Workers,
) -> None:
    """Write each piece's place on the axes B' columns, and the meaning it predicts."""
    spelt = scale(spelling.by_piece, _UNSEEN * spelling.idf[:-1])

    def place(band: slice) -> None:
        own = multiply(spelt.band(band), columns, _SERIAL)
        np.add(own, multiply(predicted.band(band), meaning, _SERIAL), out=pieces[band])

    workers.run(place, spans(len(pieces), BAND))


def place_terms(
    spelling: Spelling,
    columns: Array,
    meaning: Array,
    document_counts: Array,
    rows: Array,
    workers: Workers,
) -> None:
    """Write each term's meaning, own feature and pieces, whose rows follow in `rows`.

    The fewer documents hold a term, the more it is like a word that was never seen.
    """
    terms, pieces = rows[: len(columns)], np.ascontiguousarray(rows[len(columns) :])
    shares = _RARE / document_counts + spelling.emphasis / _UNSEEN
    indptr, indices, _ = spelling.by_term
    holds = CSRArrays(indptr, indices, np.repeat(shares.astype("f4"), np.diff(indptr)))
    own = spelling.own[:, None] ** 2

    def place(band: slice) -> None:
        found = multiply(holds.band(band), pieces, _SERIAL)
        found += own[band] * columns[band]
        np.add(found, meaning[band], out=terms[band])

    workers.run(place, spans(len(terms), BAND))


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
