"""The model underneath every feature maker: a tokeniser and a table of terms.

A document's row is the weighted sum of its terms' rows, scaled. Whatever transforms
text, explains a row or exports a model does so through this one class.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._counting.document_counts import count_documents
from .._features.pooling import Pooling
from .._linalg.csr import CSRArrays
from .._linalg.dense import join_rows, lengths
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.tokenize import Chunk, Tokenizer
from .._text.vocabulary import columns_of, look_up


class Bags(NamedTuple):
    """A chunk of documents, over just those of its words that have a row.

    Known terms come first, in the table's order, and then unseen words in order of
    spelling. So a document is summed in the same order in any batch.
    """

    numbers: Array  # of each known word, in the table
    unseen: list[str]
    tokens: Array  # for the kernels; a word with no row is one past the last
    counts: CSRArrays
    pooling: Pooling  # over these words


@dataclass(frozen=True, eq=False)
class TermTable:
    """Turns documents into rows."""

    tokenizer: Tokenizer
    words: Sequence[str]
    columns: Mapping[str, int]  # the row of each spelling
    pooling: Pooling  # one weight more than it has rows is that of an unseen word
    counts: Array | None = None  # of each word, in the fitted text
    ignored: frozenset[str] = frozenset()
    infer: Callable[[list[str]], Array] | None = None  # rows for unseen words

    def embed(self, chunks: Iterable[Chunk], workers: Workers) -> Array:
        """Give a row for each document."""

        def pool(chunk: Chunk) -> Array:
            bags = self.read(chunk, workers)
            return bags.pooling.pool(bags.counts, workers)

        return join_rows(workers.map(pool, chunks), self.pooling.vectors.shape[1])

    def read(self, chunk: Chunk, workers: Workers) -> Bags:
        """Count the words of each document, and fetch or infer their rows."""
        words, vectors = chunk.words(), self.pooling.vectors
        numbers = look_up(words, self.columns, len(vectors))
        if self.ignored:
            numbers[[word in self.ignored for word in words]] = -1
        is_known = (numbers >= 0) & (numbers < len(vectors))
        known, places = np.unique(numbers[is_known], return_inverse=True)
        positions = np.flatnonzero(numbers == len(vectors))
        others = [words[i] for i in positions.tolist()] if self.infer else []
        unseen, rows = self._fetch(known, sorted(set(others)), workers)

        width = len(known) + len(unseen)
        local = np.full(len(words), width, np.int32)
        local[is_known] = places
        local[positions[: len(others)]] = len(known) + look_up(
            others, columns_of(unseen)
        )
        tokens = chunk.tokens(local)

        weights = self.pooling.weights
        if weights is not None:
            weights = np.append(weights[known], np.full(len(unseen), weights[-1]))
        pooling = replace(self.pooling, vectors=rows, weights=weights)
        return Bags(
            known, unseen, tokens, count_documents(tokens, width, workers), pooling
        )

    def parts(self, bags: Bags) -> "Parts":
        """Give what each word adds to the row of the only document in `bags`."""
        pooling, workers = bags.pooling, Workers(1)
        pooling.require_sum()
        multiples = pooling.coefficients(bags.counts).data[:, None]
        rows = pooling.finish(pooling.vectors * multiples, workers).astype(float)
        rows /= lengths(rows.sum(axis=0, keepdims=True)) if pooling.unit else 1
        return Parts(self.spell(bags), rows, np.zeros(rows.shape[1]))

    def spell(self, bags: Bags) -> list[str]:
        """List the words that the columns of some bags stand for."""
        return [self.words[i] for i in bags.numbers.tolist()] + bags.unseen

    def _fetch(
        self, known: Array, others: list[str], workers: Workers
    ) -> tuple[list[str], Array]:
        """Give the other words that get a row; and the known rows, then theirs."""
        vectors = self.pooling.vectors
        rows = np.empty((len(known) + len(others), vectors.shape[1]), np.float32)
        # "clip" only spares NumPy a copy: every number is within the table.
        vectors.take(known, axis=0, out=rows[: len(known)], mode="clip")
        unseen: list[str] = []
        if self.infer:
            parts = [others[part] for part in spans(len(others), 1024)]
            for words, found in zip(parts, workers.map(self.infer, parts), strict=True):
                usable, start = np.asarray(found.any(axis=1)), len(known) + len(unseen)
                unseen += compress(words, usable)
                rows[start : len(known) + len(unseen)] = found[usable]
        return unseen, rows[: len(known) + len(unseen)]


class Parts(NamedTuple):
    """A document's row, taken apart: it is ``rows.sum(axis=0) + constant``."""

    names: list[str]  # of words, and of pairs with a space between their words
    rows: Array
    constant: Array
