"""The columns on which labels are learned: words, pairs of words and pieces."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._counting.sum_kernel import count_repeats
from .._counting.token_store import TokenStore
from .._counting.totals import adjacent_pairs
from .._linalg.csr import CSRArrays, scale, squared_lengths, stack
from .._linalg.dense import norms, typical
from .._linalg.product import multiply
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.pieces import Pieces, known_pieces
from .._text.tokenize import END, Chunk
from .._text.vocabulary import WordCounts
from .pooling import inverse_frequency, sublinear
from .string_model import StringModel
from .term_table import Bags, TermTable

_MOST_PAIRS, _MOST_PAIR_SCORES = 2**19, 2**23  # which bound the size of the model
_PIECES_A_ROW = 450  # past this mean the commonest pieces, which say least, are dropped
# The squared weights of a pair and of a piece, beside a word, under the PMI weights.
_PAIR, _PIECE = 0.75, 0.25


@dataclass(frozen=True, eq=False)
class WordsAndPairs:
    """The pairs that count, and what each term adds to a document's length n(d)."""

    word_squares: Array  # with that of an unseen word at the end
    pair_keys: Array  # first * (n_words + 1) + second
    pair_squares: Array

    @cached_property
    def pairs(self) -> KeyTable:
        return KeyTable(self.pair_keys)

    def count(self, bags: Bags) -> tuple[CSRArrays, CSRArrays]:
        """Give each document's damped counts of words and of pairs, over its n(d)."""
        n_words = len(self.word_squares) - 1
        # Unseen words, words with no row and END, which is -1, are in no pair.
        numbers = np.full(len(bags.numbers) + len(bags.unseen) + 2, n_words, np.int64)
        numbers[: len(bags.numbers)] = bags.numbers
        firsts, seconds = np.array([numbers * (n_words + 1), numbers], np.uint64)
        pairs = np.full(len(bags.tokens), END, np.int32)
        for part in spans(len(pairs) - 1, 2**16):  # which stays in cache
            before, tokens = bags.tokens[:-1][part], bags.tokens[1:][part]
            found = self.pairs.find(firsts.take(before) + seconds.take(tokens))
            np.copyto(pairs[1:][part], found, where=tokens != END)
        words = sublinear(bags.counts)
        counts = sublinear(CSRArrays(*count_repeats(pairs, self.pairs.count)))
        squares = squared_lengths(words, self.word_squares[numbers])
        squares += squared_lengths(counts, self.pair_squares)
        factors = 1 / np.sqrt(squares + 1e-12)
        return scale(words, factors), scale(counts, factors)


class Design(NamedTuple):
    """A row for each distinct document: words, pairs, pieces, its unit row, and 1."""

    table: CSRArrays
    by_label: Array  # each term's squared weight under PMI, but for the PMI itself
    by_spelling: Array  # and under TF-IDF
    unit_rows: Array
    length_ratio: float  # a typical document's sum of rows, over its n(d)


def choose_pairs(
    store: TokenStore, terms: WordCounts, n_scores: int, workers: Workers
) -> WordsAndPairs:
    """Keep the commonest pairs of terms."""
    first, second, counts = adjacent_pairs(store, terms, 1, workers)
    most = min(_MOST_PAIRS, _MOST_PAIR_SCORES // n_scores)
    too_rare = np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0
    keep = counts > too_rare
    keys = first[keep].astype(np.int64) * (len(terms.words) + 1) + second[keep]
    idf = inverse_frequency(np.append(terms.document_counts, 0), terms.n_documents)
    pair_squares = _PAIR * inverse_frequency(counts[keep], terms.n_documents)
    return WordsAndPairs(
        idf.astype(np.float32), keys.astype(np.uint64), pair_squares.astype(np.float32)
    )


def make_design(
    store: TokenStore,
    terms: WordCounts,
    table: TermTable,
    model: StringModel,
    counter: WordsAndPairs,
    workers: Workers,
) -> Design:
    n_words, n_pairs = len(model.words), len(counter.pair_keys)
    pieces = Pieces(model.piece_keys, known_pieces(model.words, model.pieces))
    holders = pieces.totals(terms.document_counts)
    order, is_used = np.argsort(holders, kind="stable"), np.empty(len(holders))
    is_used[order] = np.cumsum(holders[order]) <= _PIECES_A_ROW * terms.n_documents

    def describe(chunk: Chunk) -> tuple[CSRArrays, Array, Array]:
        serial = Workers(1)
        bags = table.read(chunk, serial)
        words, pairs = counter.count(bags)
        local = bags.pooling.vectors
        # From the chunk's own words to the model's words, and to its pieces.
        own = np.arange(len(bags.numbers)), bags.numbers
        ones = np.ones(len(bags.numbers), np.float32)
        to_words = sparse.csr_array((ones, own), (len(local), n_words))
        spelt = scale(known_pieces(table.spell(bags), model.pieces), columns=is_used)
        to_pieces = spelt.to_scipy(len(holders))
        to_pieces.eliminate_zeros()

        counts = words.to_scipy(len(local))
        rows = bags.pooling.pool(bags.counts, serial)
        dense = sparse.csr_array(np.pad(rows, [(0, 0), (0, 1)], constant_values=1))
        blocks = [counts @ to_words, pairs.to_scipy(n_pairs), counts @ to_pieces, dense]
        ratios = norms(multiply(words.band(slice(0, 500)), local, serial))  # of a few
        return CSRArrays.of(sparse.hstack(blocks, format="csr")), rows, ratios

    described = workers.map(describe, store.chunks(), "Describing")
    parts, rows, ratios = map(list, zip(*described, strict=True))
    idf = counter.word_squares[:-1]
    piece_idf = inverse_frequency(holders, terms.n_documents)
    return Design(
        stack(parts, workers),
        np.concatenate([idf, counter.pair_squares, _PIECE * piece_idf]),
        np.concatenate([idf**2, np.zeros(n_pairs), piece_idf**2]),
        np.concatenate(rows),
        typical(np.concatenate(ratios)),
    )
