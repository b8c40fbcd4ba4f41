"""Fit a model into so many bytes, by giving each row the bits that it is worth.

A row's worth is its squared length times how often documents use it. At one price for
a byte, each row takes the number of bits, or none, at which its error and its bytes
cost least. The price is raised until the whole fits. A word that loses its row still
has those of its pieces.
"""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._linalg.csr import offsets
from .._linalg.dense import norms
from .._runtime.threads import Workers
from .._runtime.types import Array, fields_of
from .._text.pieces import find_pieces
from .._text.tokenize import Chunk
from .keyed_rows import KeyedRows
from .model import Model
from .outside import KeyedVectors
from .quantised import ERRORS, Quantised, row_bytes
from .scores import LabelScores
from .table import Table

_FEWEST_ROWS = 1000  # of each table, below which it is no model
_SPELLINGS = 0.05  # the share of the bytes that may go on spelling out terms
_MOST_OUTSIDE = 2**16  # words of a table of outside vectors that may become terms


class _Candidates(NamedTuple):
    """The rows of one table, and what each choice of bits would cost."""

    keys: Array  # uint32
    rows: Array
    worth: Array  # 0 for a row that cannot stay, and infinite for one that must
    choices: Array  # numbers of bits, from 0
    sizes: Array  # the bytes of a row under each choice

    @classmethod
    def of(
        cls, table: KeyedRows, uses: Array, share: float, choices: list[int], extra: int
    ) -> "_Candidates":
        """The rows' worth adds up to `share`, and each needs `extra` more bytes."""
        rows = table.take_all()
        keys = (table.keys >> 8 * table.keys.itemsize - 32).astype(np.uint32)
        worth = uses * norms(rows).astype(float) ** 2
        worth *= share / (worth.sum() or 1)
        best = np.argsort(-worth, kind="stable")
        # A shortened key may equal a better row's, or the 0 of an ignored word.
        firsts = np.sort(np.unique(np.append(0, keys[best]), return_index=True)[1])[1:]
        distinct, usable = best[firsts - 1], np.zeros(len(keys))
        usable[distinct] = worth[distinct] + 1e-30
        sizes = row_bytes(np.array(choices), table.width) + 9 + extra
        return cls(keys, rows, usable, np.array([0, *choices]), np.append(0, sizes))

    def choose(self, price: float) -> Array:
        """Give each row's place among the choices."""
        errors = np.array([1, *(ERRORS[bits] for bits in self.choices[1:])])
        # A row takes the next choice once the error that it spares pays for the bytes.
        steps = price * np.maximum.accumulate(np.diff(self.sizes) / -np.diff(errors))
        chosen = np.searchsorted(steps, self.worth)
        if np.count_nonzero(chosen) < (n := min(_FEWEST_ROWS, len(chosen))):
            best = np.argpartition(-self.worth, n - 1)[:n]
            chosen[best] = np.maximum(chosen[best], self.worth[best] > 0)
        return chosen

    def quantise(self, price: float) -> tuple[Array, Quantised]:
        """Give the numbers of the rows that stay, and those rows."""
        bits = self.choices[self.choose(price)]
        kept = np.flatnonzero(bits)
        return kept, Quantised.of(self.rows[kept], bits[kept])


def compress(model: Model, megabytes: float, size_of: Callable[[Model], int]) -> Model:
    """Give a model whose `size_of` is at most so many million bytes."""
    model, budget = replace(model, held_out=None), int(megabytes * 1e6 + 1e-6)
    numbers = sum(getattr(x, "nbytes", 0) for x in model.fields().values())
    if numbers <= budget and size_of(model) <= budget:
        return model
    table, scores = _without_outside_words(model), model.scores
    head = model.head and model.head.quantised()
    uses = _uses_of_rows(model, table)
    share = scores.dense_scale**2 / 4 if scores else 1
    tables = [_Candidates.of(table, uses, share, list(ERRORS), 0)]
    if scores:  # a few large ones among many small, which fewer bits would drown
        tables += [_Candidates.of(scores, _uses_of_scores(model, scores), 1, [4, 8], 4)]

    def build(price: float, for_spellings: float) -> Model:
        small = _small_table(table, tables[0], price, for_spellings)
        small_scores = scores and _small_scores(scores, tables[1], price)
        return Model(model.tokenizer, small, small_scores, head=head)

    def size_of_rows(price: float) -> int:
        return sum(int(x.sizes[x.choose(price)].sum()) for x in tables)

    # 100 bytes allow for longer numbers in the header.
    least = size_of(build(math.inf, 0)) + 100
    if least > budget:
        raise ValueError(
            f"This model cannot be made as small as {megabytes} MB. The smallest is "
            f"megabytes={math.ceil(least / 1000) / 1000}; for less, fit it with fewer "
            "n_components."
        )
    for_spellings = _SPELLINGS * (budget - least)
    room = size_of_rows(math.inf) + budget - least - for_spellings
    low, high = -100.0, 0.0  # logarithms of prices
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if size_of_rows(2**middle) <= room else (middle, high)
    return build(2**high, for_spellings)


def _small_table(
    table: Table, candidates: _Candidates, price: float, for_spellings: float
) -> Table:
    kept, rows = candidates.quantise(price)
    spelt = kept[kept < len(table.words)]
    words = [table.words[i] for i in spelt.tolist()]
    sizes = offsets([len(json.dumps(word)) + 10 for word in words])
    n_spelt = int(np.searchsorted(sizes, for_spellings, side="right")) - 1
    return replace(
        table,
        keys=candidates.keys[kept],
        rows=rows,
        n_terms=int(np.searchsorted(kept, table.n_terms)),
        words=words[:n_spelt],
        counts=table.counts[spelt[:n_spelt]],
    )


def _small_scores(
    scores: LabelScores, candidates: _Candidates, price: float
) -> LabelScores:
    kept, rows = candidates.quantise(price)
    squares = scores.squares[np.append(kept, -1)]
    return replace(scores, keys=candidates.keys[kept], rows=rows, squares=squares)


def _without_outside_words(model: Model) -> Table:
    """Make terms of the first words of a table. A function can be asked again."""
    table, outside = model.table, model.table.outside
    if outside is None:
        return table
    if outside.words is None:
        nothing = KeyedVectors.of([], outside.vectors[:0])
        return replace(table, outside=replace(outside, **fields_of(nothing)))
    words = list(map(model.tokenizer.fold, outside.words[:_MOST_OUTSIDE]))
    bags = model.read(Chunk(np.zeros(0, np.int32), words))
    rows, numbers, is_found = table.word_rows(bags, Workers())
    is_new, every = is_found & (numbers == len(table.keys)), np.arange(len(table.keys))
    return replace(
        table,
        keys=np.insert(table.keys, table.n_terms, bags.keys[is_new]),
        rows=np.insert(table.take(every), table.n_terms, rows[is_new], axis=0),
        n_terms=table.n_terms + int(is_new.sum()),
        outside=None,
    )


def _uses_of_rows(model: Model, table: Table) -> Array:
    """Estimate how often new text, as much as the fit saw, would use each row."""
    uses = _uses_of_pieces(model, table)
    uses[len(table.words) : table.n_terms] = 1 / 2
    uses[: len(table.words)] = table.counts
    return uses


def _uses_of_scores(model: Model, scores: LabelScores) -> Array:
    """A word's or a pair's idf tells its frequency."""
    frequencies = np.exp(scores.squares[-1] - scores.squares[:-1].astype(float)) - 1
    return np.where(
        scores.squares[:-1] > 0, frequencies, _uses_of_pieces(model, scores)
    )


def _uses_of_pieces(model: Model, table: KeyedRows) -> Array:
    """Unseen words are spelt as the rare terms are."""
    spellings = model.tokenizer.unaccented(model.table.words)
    pieces = find_pieces(spellings, syllables=True)
    totals = pieces.totals(1 / np.maximum(model.table.counts, 1))
    uses = np.bincount(table.index.find(pieces.keys), totals, len(table.keys) + 1)
    return uses[:-1] + 1 / 2
