"""The subwords of each term, as TF-IDF features: its pieces, and one of its own."""

from typing import NamedTuple

import numpy as np

from .._counting.weights import inverse_frequency
from .._linalg.csr import CSRArrays, row_sums, scale, select_columns, transpose
from .._linalg.product import multiply
from .._runtime.threads import SERIAL, Workers, spans
from .._runtime.types import Array
from .._text.pieces import find_pieces
from .._text.vocabulary import WordCounts
from .documents import BAND

_IDF_POWER = 1.3  # most words and pieces of a text say little
_MOST_PIECES = 2**15  # the commonest, which bounds the size of the model


class Subwords(NamedTuple):
    """Pieces are in order of key, since another order would tell which make a word."""

    keys: Array
    idf: Array  # the weight of each piece, and then that of an unknown piece or word
    by_term: CSRArrays  # terms x pieces
    by_piece: CSRArrays
    emphasis: Array  # each term's factor on its pieces
    own: Array  # the value of each term's own feature
    squares: Array  # each term's squared length

    def likeness(self, columns: Array, workers: Workers) -> Array:
        """Multiply by the inner products of the terms' features.

        A piece that one term holds acts as its own feature does, at no cost.
        """
        is_shared = np.diff(self.by_piece.indptr) > 1
        shared = select_columns(self.by_term, is_shared)
        alone = (self.squares - row_sums(shared, shared.data**2)).astype(np.float32)
        pieces = multiply(transpose(shared, int(is_shared.sum())), columns, workers)
        out = np.empty_like(columns)

        def fill(terms: slice) -> None:
            np.multiply(columns[terms], alone[terms, None], out=out[terms])
            out[terms] += multiply(shared.band(terms), pieces, SERIAL)

        workers.run(fill, spans(len(out), BAND))
        return out


def find_subwords(
    forms: list[str], terms: WordCounts, term_idf: Array, burstiness: Array
) -> Subwords:
    """Describe the terms, whose pieces are those of their unaccented `forms`."""
    pieces = find_pieces(forms, syllables=True)
    frequencies = pieces.totals(terms.document_counts)  # a few documents count twice
    chosen, by_term = np.argsort(pieces.keys), pieces.by_word
    if len(chosen) > _MOST_PIECES:
        commonest = np.argsort(-frequencies[chosen], kind="stable")[:_MOST_PIECES]
        chosen = chosen[np.sort(commonest)]
        is_chosen = np.bincount(chosen, minlength=len(frequencies)) > 0
        by_term = select_columns(by_term, is_chosen)
    places = np.argsort(chosen).astype(np.int32)
    by_term = by_term._replace(indices=places[by_term.indices])
    idf = inverse_frequency(np.append(frequencies[chosen], 0), terms.n_documents)
    idf, own = ((x**_IDF_POWER).astype(np.float32) for x in (idf, term_idf))
    emphasis = np.sqrt(burstiness)
    by_term = scale(by_term, emphasis, idf)
    squares = row_sums(by_term, by_term.data**2) + own**2
    by_piece = transpose(by_term, len(chosen))
    return Subwords(pieces.keys[chosen], idf, by_term, by_piece, emphasis, own, squares)
