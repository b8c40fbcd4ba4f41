"""Fit some models into so many bytes, by giving each row the bits that it is worth.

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
from .alignment import shortened
from .keyed_rows import KeyedRows
from .model import Model
from .outside import KeyedVectors
from .quantised import ERRORS, Quantised, row_bytes
from .scores import LabelScores
from .table import Table

_FEWEST_ROWS = 1000  # of each table, below which it is no model
_NAMES = 0.05  # the share of the bytes that may go on the names of terms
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
        keys = shortened(table.keys, 4)
        worth = uses * norms(rows).astype(float) ** 2
        worth *= np.linspace(1.1, 1, len(worth))  # or equal rows would all go at once
        worth *= share / (worth.sum() or 1)
        best = np.argsort(-worth, kind="stable")
        # A shortened key may equal a better row's, or the 0 of an ignored word.
        firsts = np.unique(np.pad(keys[best], (1, 0)), return_index=True)[1]
        distinct, usable = best[firsts[1:] - 1], np.zeros(len(keys))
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


class _Choices(NamedTuple):
    """One model, ready to be built at any price."""

    model: Model
    tables: list[_Candidates]  # of its terms, and of any scores

    @classmethod
    def of(cls, model: Model) -> "_Choices":
        table, scores = _without_outside_words(model), model.scores
        share = scores.dense_scale**2 / 4 if scores else 1
        uses = _uses_of_rows(model, table)
        tables = [_Candidates.of(table, uses, share, list(ERRORS), 0)]
        if scores:  # a few large ones among many small, which fewer bits would drown
            uses = _uses_of_scores(model, scores)
            tables += [_Candidates.of(scores, uses, 1, [4, 8], 4)]
        head = model.head and model.head.quantised()
        return cls(replace(model, table=table, head=head), tables)

    def size_of_rows(self, price: float) -> int:
        return sum(int(x.sizes[x.choose(price)].sum()) for x in self.tables)

    def build(self, price: float, for_names: float) -> Model:
        table = _small_table(self.model.table, self.tables[0], price, for_names)
        scores = self.model.scores
        scores = scores and _small_scores(scores, self.tables[1], price)
        return replace(self.model, table=table, scores=scores)


def compress(
    models: list[Model],
    megabytes: float,
    size_of: Callable[[list[Model]], int],
    others: int = 0,
) -> list[Model]:
    """Give models whose `size_of` is at most so many million bytes.

    They leave room for so many bytes of `others`, up to half of the whole.
    """
    whole = int(megabytes * 1e6 + 1e-6)
    budget = whole - min(others, whole // 2)
    models = [
        replace(x, table=replace(x.table, is_compressed=True), held_out=None)
        for x in models
    ]
    arrays = [x for model in models for x in model.fields().values()]
    if sum(getattr(x, "nbytes", 0) for x in arrays) <= budget >= size_of(models):
        return models
    choices = list(map(_Choices.of, models))
    smallest = [x.build(math.inf, 0) for x in choices]
    least = size_of(smallest)
    if least > budget:
        needed = math.ceil((least + min(others, least)) / 1000) / 1000
        raise ValueError(
            f"This model cannot be made as small as {megabytes} MB. The smallest is "
            f"megabytes={needed}; for less, fit it with fewer n_components."
        )
    # What else grows with the rows, such as a vocabulary, shows only in the real size.
    room = float(budget - least)
    while room > 100:
        price = _price_for(choices, (1 - _NAMES) * room)
        small = [x.build(price, _NAMES * room / len(choices)) for x in choices]
        if (size := size_of(small)) <= budget:
            return small
        room *= 0.99 * (budget - least) / (size - least)
    return smallest


def _price_for(choices: list[_Choices], room: float) -> float:
    """Find the lowest price at which the rows take so many bytes above their least."""
    room += sum(x.size_of_rows(math.inf) for x in choices)
    low, high = -100.0, 0.0  # logarithms of prices
    for _ in range(20):
        middle = (low + high) / 2
        fits = sum(x.size_of_rows(2**middle) for x in choices) <= room
        low, high = (low, middle) if fits else (middle, high)
    return float(2**high)


def _small_table(
    table: Table, candidates: _Candidates, price: float, for_names: float
) -> Table:
    kept, rows = candidates.quantise(price)
    named = kept[kept < len(table.words)]
    words = [table.words[i] for i in named.tolist()]
    sizes = offsets([len(json.dumps(word)) + 10 for word in words])
    n_named = int(np.searchsorted(sizes, for_names, side="right")) - 1
    return replace(
        table,
        keys=candidates.keys[kept],
        rows=rows,
        n_terms=int(np.searchsorted(kept, table.n_terms)),
        words=words[:n_named],
        counts=table.counts[named[:n_named]],
    )


def _small_scores(
    scores: LabelScores, candidates: _Candidates, price: float
) -> LabelScores:
    kept, rows = candidates.quantise(price)
    squares = scores.squares[np.append(kept, -1)]
    return replace(scores, keys=candidates.keys[kept], rows=rows, squares=squares)


def _without_outside_words(model: Model) -> Table:
    """Make terms of the first words of a table. A function can be asked again."""
    table, outside = model.table.flattened(), model.table.outside
    if outside is None:
        return table
    if outside.words is None:
        nothing = KeyedVectors.of([], outside.vectors[:0])
        return replace(table, outside=replace(outside, **fields_of(nothing)))
    words = list(map(model.tokenizer.fold, outside.words[:_MOST_OUTSIDE]))
    bags = model.read(Chunk(np.zeros(0, np.int32), words))
    rows, numbers, is_found = table.word_rows(bags, Workers())
    is_new = is_found & (numbers == len(table.keys))
    return replace(
        table,
        keys=np.insert(table.keys, table.n_terms, bags.keys[is_new]),
        rows=np.insert(table.take_all(), table.n_terms, rows[is_new], axis=0),
        n_terms=table.n_terms + int(is_new.sum()),
        outside=None,
    )


def _uses_of_rows(model: Model, table: Table) -> Array:
    """Estimate how often new text, as much as the fit saw, would use each row."""
    uses = _uses_of_pieces(model, table)
    uses[len(table.words) : table.n_terms] = 1 / 2
    # Outside vectors that the text never used come in order of frequency.
    ranks = np.arange(1, len(table.words) + 1)
    uses[: len(table.words)] = np.maximum(table.counts, 1 / ranks)
    return uses


def _uses_of_scores(model: Model, scores: LabelScores) -> Array:
    """A word's or a pair's idf tells its frequency."""
    frequencies = np.exp(scores.squares[-1] - scores.squares[:-1].astype(float)) - 1
    is_piece = scores.squares[:-1] == 0
    return np.where(is_piece, _uses_of_pieces(model, scores), frequencies)


def _uses_of_pieces(model: Model, table: KeyedRows) -> Array:
    """Unseen words are spelt as the rare terms are."""
    forms = model.tokenizer.unaccented(model.table.words)
    pieces = find_pieces(forms, syllables=True)
    totals = pieces.totals(1 / np.maximum(model.table.counts, 1))
    uses = np.bincount(table.index.find(pieces.keys), totals, len(table.keys) + 1)
    return uses[:-1] + 1 / 2
