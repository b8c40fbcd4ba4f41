"""Find the known words that share most pieces with an unseen word."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from .._runtime.threads import spans
from .._runtime.types import Array
from .key_table import KeyTable
from .pieces import find_pieces

_INDEXED = 300_000  # the most frequent words, which alone are searched by their pieces
_COMMON = 3000  # pieces that more words hold say little, and would be most of the work
# So many words get a weight, which is their likeness to the power _SHARPNESS.
_CLOSEST = 20
_SHARPNESS = 4
_TYPO = 0.8  # the least likeness of a word that is one edit away
_ALPHABET = 36  # the commonest characters, which a typo may put in: letters and digits
# Likeness falls slowly with a word's rank, and hardly at all within the first ranks.
_FREQUENCY_POWER, _EQUALLY_FREQUENT = 0.08, 1000.0


class PieceIndex:
    """Likeness is the cosine between two sets of pieces, weighted by their rarity."""

    def __init__(self, words: Sequence[str], rows: Mapping[str, int]) -> None:
        self._rows = rows
        self._letters = [
            x for x, _ in Counter("".join(words[:5000])).most_common(_ALPHABET)
        ]
        keys, by_piece = _words_by_piece(words[:_INDEXED])
        self._keys = KeyTable(keys)
        n_words = np.diff(by_piece.indptr)
        self._weights = np.log1p(len(words) / n_words) * (n_words <= _COMMON)
        norms = np.sqrt(by_piece.T @ self._weights + 1e-9)
        self._by_piece = (by_piece / norms).tocsr()

    def closest(self, words: Sequence[str]) -> sparse.csr_array:
        """Give each word a row of weights on its closest words, which sum to 1 or 0."""
        weights = sparse.lil_array((len(words), len(self._rows)), dtype=np.float32)
        for row, (columns, likeness) in enumerate(self._likeness(words)):
            typos = {self._rows.get(x, -1) for x in self._typos(words[row])} - {-1}
            columns = np.append(columns, np.array(sorted(typos), columns.dtype))
            likeness = np.append(likeness, np.full(len(typos), _TYPO))
            # Of two equally close words, the more frequent is the likelier meaning.
            likeness *= (columns + _EQUALLY_FREQUENT) ** -_FREQUENCY_POWER
            best = np.lexsort([columns, -likeness])[:_CLOSEST]
            columns, first = np.unique(columns[best], return_index=True)
            shares = likeness[best[first]] ** _SHARPNESS
            if shares.any():
                weights[row, columns] = shares / shares.sum()
        return weights.tocsr()

    def _likeness(self, words: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        """Yield for each word the known ones that share a piece, and their cosines."""
        for batch in spans(len(words), 512):
            keys, by_piece = _words_by_piece(words[batch])
            places = self._keys.find(keys)
            known = np.flatnonzero(places < self._keys.count)
            places = places[known]
            weights = np.full(len(keys), np.log1p(len(self._rows)))
            weights[known] = self._weights[places]
            norms = np.sqrt(by_piece.T @ weights + 1e-9)
            weighted = (by_piece[known].T * weights[known]).tocsr()
            scores = weighted @ self._by_piece[places]
            for i, norm in enumerate(norms):
                entries = slice(scores.indptr[i], scores.indptr[i + 1])
                yield scores.indices[entries], scores.data[entries] / norm

    def _typos(self, word: str) -> Iterator[str]:
        """Yield the word in lower case, and each string that is one edit away."""
        yield word.lower()
        for i in range(len(word) + 1 if 3 <= len(word) <= 40 else 0):
            head, here, tail = word[:i], word[i : i + 1], word[i + 1 :]
            yield from (head + tail, head + tail[:1] + here + tail[1:])
            for rest in (here + tail, tail):
                yield from [head + letter + rest for letter in self._letters]


def _words_by_piece(words: Sequence[str]) -> tuple[Array, sparse.csr_array]:
    """Give the pieces in order of key, whatever the batch, and the words of each."""
    keys, by_word = find_pieces(words, prefixes=True)
    order = np.argsort(keys)
    return keys[order], by_word.to_scipy(len(keys)).T.tocsr()[order]
