"""Which words of a string column become terms of a one-step estimator."""

from dataclasses import replace

import numpy as np

from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.pieces import find_pieces, known_pieces
from .._text.rules import UNSPACED
from .._text.vocabulary import (
    VocabularyOptions,
    WordCounts,
    columns_of,
    look_up,
)
from .token_store import TokenStore, with_repeats

# Tokens, at each of which min_count="auto" rises by one. A rare word's vector is poor,
# but it ties together the few documents that hold it, so it goes only to save time.
_SIZES = (400_000, 4_000_000, 5_000_000, 6_000_000)
_LEAST_COVERED = 0.7  # of the tokens; below it the column is mostly ids or names
_MOST_RARE = 2**12  # words that become terms only because no piece describes them
_MOST_TERMS = 2**16  # where words that occur once are kept


def choose_terms(
    store: TokenStore, numbers: Array, given: VocabularyOptions, workers: Workers
) -> tuple[WordCounts, set[str]]:
    """Give the terms, and the words that must not get a row from their pieces."""
    options, once = given, store.word_counts
    counts = with_repeats(store, numbers, workers)
    common = counts.document_counts > options.most_documents(counts.n_documents)
    ignored = {*options.stop_words, *counts.take(np.flatnonzero(common)).words}
    if options.min_count == "auto":
        least = 1 + sum(int(once.counts.sum()) >= size for size in _SIZES)
        options = replace(options, min_count=least)
        covered = once.counts[counts.counts >= least].sum()
        if least == 1 or covered < _LEAST_COVERED * once.counts.sum():
            most = options.max_features or _MOST_TERMS
            options = replace(options, min_count=1, max_features=most)
    # A column with no text at all gives zero rows, as each empty cell does.
    selection = options.require(counts) if once.words else options.select(counts)
    words = list(selection.terms.words)
    if given.min_count == "auto" and given.max_features is None:
        taken = ignored.union(words)
        words += _without_pieces(words, [w for w in once.words if w not in taken])
    return once.take(look_up(words, columns_of(once.words))), ignored


def _without_pieces(terms: list[str], rare: list[str]) -> list[str]:
    """List the rare words that share no piece with a term, such as emoji and codes."""
    pieces = KeyTable(find_pieces(terms, syllables=True).keys)
    lacking = np.flatnonzero(np.diff(known_pieces(rare, pieces).indptr) == 0)
    words = [rare[i] for i in lacking.tolist()]
    # A pair of unspaced characters is described by the two of them.
    words = sorted(word for word in words if len(word) == 1 or not UNSPACED.match(word))
    return sorted(words, key=len)[:_MOST_RARE]
