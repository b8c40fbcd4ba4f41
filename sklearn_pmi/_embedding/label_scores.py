"""Scores for the labels, as sums over a document's words, pairs of words and pieces."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._linalg.product import multiply, multiply_dense
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.pieces import known_pieces
from .label_design import WordsAndPairs
from .string_model import StringModel, check_shapes
from .term_table import Bags, Parts


@dataclass(frozen=True, eq=False)
class LabelScores(WordsAndPairs):
    """Builtins and arrays alone, under the names that pickles and files give them.

    With u a document's unit row, and n(d) the length of its words and pairs under
    their `squares`, the output is ``[dense_scale * u | sums / n(d) + u @ W + bias]``.
    """

    word_scores: Array  # with the scores of the word's pieces folded in
    pair_scores: Array
    piece_scores: Array
    dense_scores: Array  # W
    bias: Array
    dense_scale: float
    length_ratio: float  # a typical document's sum of rows, over its n(d)

    def of_words(self, bags: Bags, pieces: KeyTable, workers: Workers) -> Array:
        """Give the scores of each of the words that some documents hold."""
        scores = self.word_scores[bags.numbers]
        if not bags.unseen:
            return np.asarray(scores)
        spelt = multiply(known_pieces(bags.unseen, pieces), self.piece_scores, workers)
        return np.concatenate([scores, spelt])

    def transform(self, bags: Bags, pieces: KeyTable, workers: Workers) -> Array:
        rows = bags.pooling.pool(bags.counts, workers)
        words, pairs = self.count(bags)
        scores = multiply(words, self.of_words(bags, pieces, workers), workers)
        scores += multiply(pairs, self.pair_scores, workers)
        scores += multiply_dense(rows, self.dense_scores, workers) + self.bias
        return self.join(rows, scores)

    def parts(self, unlabelled: Parts, bags: Bags, model: StringModel) -> Parts:
        """Add the scores to the parts of the only document in `bags`."""
        names, rows, _ = unlabelled
        words, pairs = self.count(bags)
        own = words.data[:, None] * self.of_words(bags, model.pieces, Workers(1))
        scores = np.vstack(
            [
                own + rows @ self.dense_scores,
                pairs.data[:, None] * self.pair_scores[pairs.indices],
            ]
        )
        for key in self.pair_keys[pairs.indices].tolist():
            first, second = divmod(key, len(model.words) + 1)
            names = [*names, f"{model.words[first]} {model.words[second]}"]
        rows = np.pad(rows, [(0, len(pairs.indices)), (0, 0)])
        constant = np.pad(self.bias, (rows.shape[1], 0))
        return Parts(names, np.hstack([rows * self.dense_scale, scores]), constant)

    def term_rows(self, rows: Array) -> Array:
        """Give what each word adds to the output of a document of typical length."""
        return self.join(
            rows, rows @ self.dense_scores + self.word_scores * self.length_ratio
        )

    def join(self, rows: Array, scores: Array) -> Array:
        return np.hstack(
            [rows * np.float32(self.dense_scale), scores], dtype=np.float32
        )

    def check(self, model: StringModel) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        (n_words, width), n_pairs, n = (
            model.rows.shape,
            self.pairs.count,
            len(self.bias),
        )
        check_shapes(
            self,
            {
                "word_squares": (n_words + 1,),
                "bias": (n,),
                "pair_keys": (n_pairs,),
                "pair_squares": (n_pairs,),
                "word_scores": (n_words, n),
                "pair_scores": (n_pairs, n),
                "piece_scores": (len(model.piece_keys), n),
                "dense_scores": (width, n),
            },
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "LabelScores":
        return self  # it never changes
