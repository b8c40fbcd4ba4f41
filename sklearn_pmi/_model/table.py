"""What every feature maker keeps: rows for its terms, and for any other word."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from .._linalg.csr import CSRArrays, scale, select_columns
from .._linalg.dense import unit_rows
from .._linalg.product import multiply
from .._linalg.rotation import rotate
from .._linalg.sketch import add_random_rows, random_rows
from .._runtime.caching import cached_property
from .._runtime.checks import check_choice, check_integer, check_real
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.pieces import find_pieces
from .bags import Bags
from .keyed_rows import KeyedRows, WordRows, check_shapes
from .outside import KeyedVectors, Outside
from .pooling import POOLINGS, pool
from .quantised import Quantised


@dataclass(frozen=True, eq=False)
class Table(KeyedRows):
    """The rows of the terms, the named ones first, and then those of the pieces.

    An unseen word that has a known piece or an outside vector also gets a *sketch*: its
    own pseudo-random row times `signature` and, in the last `exact_width` columns, its
    own times `exact_word` and those of its unknown pieces times `exact_piece`.
    """

    n_terms: int
    words: list[str]  # the named terms; the others are known by their keys alone
    counts: Array  # of those
    ignored: list[str]  # stop words, and words in too many documents
    signature: float = 0
    exact_width: int = 0
    exact_word: float = 0
    exact_piece: float = 0
    rotation: Array | None = None  # the map that the rows have had; a sketch needs it
    outside: Outside | None = None
    pooling: str = "sublinear"
    unit: bool = True  # whether a document's row is scaled to length 1
    is_compressed: bool = False
    # With these two, the rows can be a user's large table of vectors, and not a copy.
    weights: Array | None = None  # a factor on each row
    aliases: dict[str, str] | None = None  # the term that another token stands for

    @cached_property
    def ignored_set(self) -> frozenset[str]:
        return frozenset(self.ignored)

    def add_up(self, selection: CSRArrays, workers: Workers) -> Array:
        if self.weights is not None:
            selection = scale(selection, columns=self.weights)
        return super().add_up(selection, workers)

    def pool(self, counts: CSRArrays, workers: Workers) -> Array:
        """Give a row for each row of counts, whose columns are the terms."""
        return self._scaled(pool(counts, self, self.pooling, workers))

    def embed(
        self, bags: Bags, workers: Workers, asked: KeyedVectors | None = None
    ) -> tuple[Array, WordRows]:
        """Give each document's row, and the rows of the words."""
        words = self.word_rows(bags, workers, asked)
        if self.pooling == "sublinear":  # as the bags have counted
            return self._scaled(multiply(bags.counts, words.rows, workers)), words
        counts = select_columns(bags.plain_counts(), words.is_found)
        found = KeyedRows(bags.keys[words.is_found], words.rows[words.is_found])
        return self._scaled(pool(counts, found, self.pooling, workers)), words

    def word_rows(
        self, bags: Bags, workers: Workers, asked: KeyedVectors | None = None
    ) -> WordRows:
        """Give what each word adds. `asked` has more vectors from outside."""
        words = rows, numbers, is_found = self.look_up(bags, workers)
        is_unseen = numbers == len(self.keys)
        if self.outside is not None:
            places = np.flatnonzero(is_unseen)
            vectors = self.outside.find(bags.keys[places])
            vectors += 0 if asked is None else asked.find(bags.keys[places])
            vectors[bags.keys[places] == 0] = 0
            rows[places] += self.outside.rows_of(vectors, workers)
            is_found[places] |= vectors.any(axis=1)
        is_unseen &= is_found
        if self.rotation is None and not self.exact_width:  # the same, with no copy
            add_random_rows(rows, bags.keys, is_unseen * np.float32(self.signature))
        elif is_unseen.any():
            forms = list(compress(bags.unaccented, is_unseen))
            rows[is_unseen] += self._sketch(bags.keys[is_unseen], forms, workers)
        return words

    def mapped(self, matrix: Array, workers: Workers) -> "Table":
        """Multiply the row of every word by a square matrix, in float32."""
        outside = self.outside and replace(
            self.outside, axes=rotate(self.outside.axes, matrix, workers)
        )
        both = matrix if self.rotation is None else self.rotation @ matrix
        rows = rotate(self.take_all(), matrix, workers)
        return replace(self, rows=rows, weights=None, rotation=both, outside=outside)

    def in_bytes(self, workers: Workers) -> "Table":
        """Keep a byte for each value, which moves a row by about a hundredth."""
        assert isinstance(self.rows, np.ndarray)
        return replace(self, rows=Quantised.in_bytes(self.rows, workers))

    def flattened(self) -> "Table":
        """Give the same table with its weights in its rows and aliases as terms."""
        if self.weights is None and not self.aliases:
            return self
        aliases = self.aliases or {}
        keys = np.concatenate([self.keys, hash_words(list(aliases))])
        numbers = self.index.find(hash_words([*self.words, *aliases.values()]))
        return replace(
            self,
            keys=keys,
            rows=self.take(numbers),
            n_terms=len(keys),
            words=[*self.words, *aliases],
            counts=self.counts[numbers],
            weights=None,
            aliases=None,
        )

    def check(self) -> None:
        super().check()
        check_integer("n_terms", self.n_terms, len(self.words))
        check_integer("exact_width", self.exact_width, 0)
        check_choice("pooling", self.pooling, POOLINGS)
        for name in ("signature", "exact_word", "exact_piece"):
            check_real(name, getattr(self, name))
        if not (
            self.n_terms <= len(self.keys)
            and self.exact_width <= self.width
            and self.weights is None  # which only the pickles of the parts have
            and self.aliases is None
            and self.counts.shape == (len(set(self.words)),) == (len(self.words),)
            and {type(word) for word in [*self.words, *self.ignored]} <= {str}
        ):
            raise ValueError("its terms do not fit its rows")
        if self.rotation is not None:
            check_shapes(self, {"rotation": (self.width, self.width)})
        if self.outside is not None:
            self.outside.check(self.width)

    def _scaled(self, rows: Array) -> Array:
        return unit_rows(rows, out=rows) if self.unit else rows

    def _sketch(self, keys: Array, forms: list[str], workers: Workers) -> Array:
        rows = random_rows(keys, self.width) * np.float32(self.signature)
        if width := self.exact_width:
            pieces = find_pieces(forms, syllables=True)
            is_new = self.index.find(pieces.keys) == len(self.keys)
            by_word = select_columns(pieces.by_word, is_new)
            sums = multiply(by_word, random_rows(pieces.keys[is_new], width), workers)
            rows[:, -width:] += np.float32(self.exact_piece) * sums
            rows[:, -width:] += np.float32(self.exact_word) * random_rows(keys, width)
        return rotate(rows, self.rotation, workers)
