"""Scores for the labels, as sums over a document's words, pairs of words and pieces."""

from dataclasses import dataclass

import numpy as np

from .._labels.target_types import TARGET_TYPES
from .._linalg.csr import CSRArrays
from .._linalg.dense import median_nonzero, norms
from .._linalg.product import multiply, multiply_dense
from .._runtime.checks import check_choice, check_real
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.numbering_kernel import hash_pairs
from .bag_kernel import add_squares, count_bags
from .bags import Bags
from .keyed_rows import KeyedRows, Parts, check_shapes


@dataclass(frozen=True, eq=False)
class LabelScores(KeyedRows):
    """The scores of words (with those of their pieces added), pieces, pairs and texts.

    With u a document's unit row, and n(d) the length of its words and pairs under
    their `squares`, the output is ``[dense_scale * u | sum of scores / n(d) + bias]``.
    """

    squares: Array  # for each key, and then for an unknown word
    bias: Array
    dense_scale: float
    target_type: str
    classes: Array | None
    labels: list[str]  # the names of the classes, or of the columns of y
    names: list[str]  # of the scores
    dense_scores: Array | None = None  # W, in models of release 0.2, which add u @ W
    score_scale: float = 1.0  # which is in the rows already, and which align_to keeps

    def of_documents(
        self, bags: Bags, unit_rows: Array, has_row: Array, workers: Workers
    ) -> Array:
        """Give the scores. `has_row` marks the words that are in the unit rows."""
        words, pairs, _, factors = self._read(bags, has_row, workers)
        scores = multiply(bags.counts, words, workers)
        scores += self.add_up(pairs, workers)
        scores *= factors[:, None]
        scores += self.bias
        if self.dense_scores is not None:
            scores += multiply_dense(unit_rows, self.dense_scores, workers)
        return scores

    def join(self, unit_rows: Array, scores: Array) -> Array:
        width = unit_rows.shape[1]
        out = np.empty((len(scores), width + self.width), np.float32)
        np.multiply(unit_rows, np.float32(self.dense_scale), out=out[:, :width])
        out[:, width:] = scores
        return out

    def parts(self, bags: Bags, rows: Array, has_row: Array) -> Parts:
        """Take apart the only document in `bags`, whose words add `rows` to u."""
        words, pairs, numbers, (factor,) = self._read(bags, has_row, Workers(1))
        own = factor * bags.counts.data[:, None] * words
        own = own if self.dense_scores is None else own + rows @ self.dense_scores
        is_used = np.asarray(own.any(axis=1) | has_row)
        names = [bags.words[i] for i in np.flatnonzero(is_used).tolist()]
        tokens = [bags.words[i] for i in bags.ids[:-1].tolist()]
        places = dict(zip(numbers.tolist(), range(len(numbers)), strict=True))
        for place in map(places.__getitem__, pairs.indices.tolist()):
            is_whole = place == len(tokens)
            names.append(
                " ".join(tokens if is_whole else tokens[place - 1 : place + 1])
            )
        scores = factor * pairs.data[:, None] * self.take(pairs.indices)
        rows = np.pad(rows[is_used], [(0, len(scores)), (0, 0)]) * self.dense_scale
        constant = np.pad(self.bias, (rows.shape[1], 0))
        scores = np.vstack([own[is_used], scores])
        return Parts(names, np.hstack([rows, scores]), constant)

    def term_rows(self, terms: Bags, rows: Array) -> Array:
        """Add their scores to the rows of some terms, on the same scale."""
        words = self.look_up(terms, Workers(1))
        ratio = median_nonzero(norms(rows) / np.sqrt(self.squares[words.numbers]))
        dense = 0 if self.dense_scores is None else rows @ self.dense_scores
        return self.join(rows, words.rows * ratio + dense)

    def check(self) -> None:
        super().check()
        check_shapes(self, {"squares": (len(self.keys) + 1,), "bias": (self.width,)})
        check_real("dense_scale", self.dense_scale)
        check_real("score_scale", self.score_scale)
        check_choice("target_type", self.target_type, TARGET_TYPES[1:])
        n_labels = self.width + (self.target_type == "binary")
        sizes = len(self.names), len(self.labels)
        if sizes != (self.width, n_labels) or self.squares.min() < 0:
            raise ValueError("its scores do not fit their names")

    def _read(
        self, bags: Bags, has_row: Array, workers: Workers
    ) -> tuple[Array, CSRArrays, Array, Array]:
        """Give the words' scores, the pairs' counts and numbers, and each 1 / n(d)."""
        words = self.look_up(bags, workers)
        numbers = self.index.find(hash_pairs(bags.ids, bags.keys))
        pairs = CSRArrays(*count_bags(bags.ids, numbers, len(self.keys)))
        squares = self.squares.take(words.numbers) * (has_row | words.is_found)
        factors = inverse_lengths(bags.counts, squares, pairs, self.squares)
        return words.rows, pairs, numbers, factors


def inverse_lengths(
    words: CSRArrays, word_squares: Array, pairs: CSRArrays, pair_squares: Array
) -> Array:
    """Give 1 / n(d) for each document; 1 for an empty one, as no other is shorter."""
    squares = np.zeros(words.n_rows)
    add_squares(*words, word_squares, squares)
    add_squares(*pairs, pair_squares, squares)
    return np.asarray(np.maximum(squares, 1) ** -0.5, np.float32)
