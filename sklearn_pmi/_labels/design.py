"""The features on which labels are learned: words, pairs, whole texts and pieces."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._counting.weights import inverse_frequency
from .._linalg.csr import CSRArrays, scale, select_columns, stack
from .._model.bag_kernel import count_bags
from .._model.bags import Bags
from .._model.scores import inverse_lengths
from .._model.table import Table
from .._runtime.threads import Workers, bands
from .._runtime.types import Array
from .._text.ids import have_digits, mask_digits
from .._text.key_table import KeyTable
from .._text.numbering_kernel import hash_pairs
from .._text.pieces import Pieces, find_pieces
from .._text.tokenize import END
from .._text.vocabulary import VocabularyOptions

_MOST_PAIR_SCORES = 2**23  # which bounds the size of the model
_PIECES_A_ROW = 450  # past this mean the commonest pieces, which say least, are dropped
_PAIR, _PIECE = 0.75, 0.25  # their squared weights beside a word, under PMI


class Design(NamedTuple):
    """A row for each distinct text. The columns are the features, and then a 1."""

    table: CSRArrays
    keys: Array  # of each feature; 0 for one whose scores are not stored
    squares: Array  # what each adds to a text's squared length; then an unknown word
    by_label: Array  # each feature's squared weight under PMI, but for the PMI itself
    by_tf_idf: Array  # and under TF-IDF
    subwords: CSRArrays  # words x features: each word with a feature, and its pieces


def make_design(
    texts: Bags,
    text_of_row: Array,
    originals: Array,
    terms: Table,
    options: VocabularyOptions,
    n_scores: int,
    workers: Workers,
) -> Design:
    """Describe some distinct texts. Rows that share their `originals` count once.

    A word, a pair, a piece or a whole text gets a score if two rows hold it, so that
    none tells of a single row.
    """
    firsts = np.unique(originals, return_index=True)[1]
    n_rows = np.bincount(text_of_row[firsts], minlength=texts.counts.n_rows)
    n_texts, n_words = len(n_rows), len(texts.words)
    word_rows = _rows_that_hold(texts.counts, np.bincount(text_of_row), n_words)
    is_scored = _scored_words(texts.keys, word_rows, terms, options)
    # The word of one row has a feature too, which takes up that row's noise.
    has_feature = is_scored | ((word_rows == 1) & (texts.keys > 0))
    frequencies = np.bincount(texts.counts.indices, minlength=n_words)
    # A word with no score of its own weighs as an unknown one will.
    idf = inverse_frequency(frequencies * is_scored, n_texts) * (texts.keys > 0)
    idf = idf.astype(np.float32)
    hashes = hash_pairs(texts.ids, texts.keys)
    pairs, pair_keys = _common_pairs(texts, hashes, n_rows, is_scored, n_scores)
    pair_frequencies = np.bincount(pairs.indices, minlength=len(pair_keys))
    pair_squares = _PAIR * inverse_frequency(pair_frequencies, n_texts).astype("f4")
    pieces, piece_idf = _common_pieces(texts, n_rows, frequencies, is_scored)
    factors = inverse_lengths(texts.counts, idf, pairs, pair_squares)
    # The key of a whole text would tell of any word in it that has no score.
    lacking = texts.counts.to_scipy(n_words) @ (~is_scored & (texts.keys > 0))
    recurring = np.flatnonzero((n_rows > 1) & (lacking == 0))

    # A word stands for its own feature, if it has one, and for those of its pieces.
    own = sparse.eye_array(n_words, dtype=np.float32, format="csr")[:, has_feature]
    subwords = sparse.hstack([own, pieces.by_word.to_scipy(len(piece_idf))], "csr")
    whole = sparse.eye_array(n_texts, dtype=np.float32, format="csr")[:, recurring]
    words = scale(texts.counts, factors).to_scipy(n_words)
    others = [
        scale(pairs, factors).to_scipy(len(pair_keys)),
        scale(CSRArrays.of(whole), factors).to_scipy(len(recurring)),
        sparse.csr_array(np.ones((n_texts, 1), np.float32)),
    ]

    def describe(rows: slice) -> CSRArrays:
        blocks = [words[rows] @ subwords, *(block[rows] for block in others)]
        return CSRArrays.of(sparse.hstack(blocks, "csr"))

    parts = bands(texts.counts.indptr, min(2**17, len(texts.counts.data) / 2 + 2**12))
    table = stack(list(workers.map(describe, parts, "Describing")), workers)
    scored_idf, unknown = idf[has_feature], inverse_frequency(np.zeros(1), n_texts)
    text_squares = factors[recurring] ** -2  # as much as all its words and pairs
    word_keys = (texts.keys * is_scored)[has_feature]
    text_keys = hashes[texts.ids == END][recurring]
    return Design(
        table,
        np.concatenate([word_keys, pieces.keys, pair_keys, text_keys]),
        np.concatenate(
            [scored_idf, 0 * piece_idf, pair_squares, 0 * text_squares, unknown]
        ).astype(np.float32),
        np.concatenate([scored_idf, _PIECE * piece_idf, pair_squares, text_squares]),
        np.concatenate(
            [scored_idf**2, piece_idf**2, 0 * pair_squares, 0 * text_squares]
        ),
        CSRArrays.of(subwords[np.flatnonzero(has_feature)]),
    )


def _scored_words(
    keys: Array, rows: Array, terms: Table, options: VocabularyOptions
) -> Array:
    """Mark the words that get a score of their own, be they terms or not."""
    is_term = terms.index.find(keys) < terms.n_terms
    if options.min_count == "auto":
        is_scored = rows > 1
    else:
        is_scored = is_term | (rows >= int(options.min_count))
    return np.asarray(is_scored & (keys > 0) & (is_term | (not options.max_features)))


def _common_pairs(
    texts: Bags, hashes: Array, n_rows: Array, is_scored: Array, n_scores: int
) -> tuple[CSRArrays, Array]:
    """Give the texts' damped counts of the commonest adjacent pairs, and their keys."""
    is_word = np.append(is_scored, False)[texts.ids]
    ends_pair = np.flatnonzero(is_word & np.roll(is_word, 1))
    numbers, columns = KeyTable(), np.full(len(hashes), -1, np.int32)
    columns[ends_pair] = numbers.add(hashes[ends_pair])
    counts = CSRArrays(*count_bags(texts.ids, columns, numbers.count))
    rows = _rows_that_hold(counts, n_rows, numbers.count)
    most, too_rare = _MOST_PAIR_SCORES // n_scores, 1
    if np.count_nonzero(rows > too_rare) > most:
        too_rare = np.partition(rows, -most - 1)[-most - 1]
    return select_columns(counts, rows > too_rare), numbers.keys()[rows > too_rare]


def _common_pieces(
    texts: Bags, n_rows: Array, frequencies: Array, is_scored: Array
) -> tuple[Pieces, Array]:
    """Give the pieces of the words that count, and their idf."""
    forms = np.where(texts.keys > 0, np.array(texts.unaccented, object), "")
    pieces = find_pieces(forms.tolist(), syllables=True)
    rows = _rows_that_hold(texts.counts, n_rows, len(forms))
    # The digits of a word with no score do not count, or pieces would add up to ids.
    is_id = ~is_scored
    is_id[is_id] = have_digits(forms[is_id])
    masked = find_pieces(mask_digits(forms[is_id]), syllables=True)
    places = KeyTable(pieces.keys).find(masked.keys)
    of_ids = np.bincount(places, masked.totals(rows[is_id]), len(pieces.keys) + 1)
    rows = pieces.totals(rows * ~is_id) + of_ids[:-1]
    frequencies = pieces.totals(frequencies)  # a few texts count twice
    order, keep = np.argsort(frequencies, kind="stable"), rows > 1
    keep[order] &= np.cumsum(frequencies[order]) <= _PIECES_A_ROW * len(n_rows)
    return pieces.select(keep), inverse_frequency(frequencies[keep], len(n_rows))


def _rows_that_hold(counts: CSRArrays, n_rows: Array, width: int) -> Array:
    return np.bincount(counts.indices, np.repeat(n_rows, np.diff(counts.indptr)), width)
