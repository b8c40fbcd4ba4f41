import string

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder
from sklearn_pmi._linalg.product import strip
from sklearn_pmi._linalg.ridge import Ridge
from sklearn_pmi._text.key_table import KeyTable
from sklearn_pmi._text.pieces import find_pieces
from sklearn_pmi._word_vectors.subwords import _features

RNG = np.random.default_rng(0)
STEMS = ["".join(RNG.choice(list(string.ascii_lowercase), 6)) for _ in range(300)]
WORDS = [stem + ending for stem in STEMS for ending in ("", "s", "ed", "ing")]


def vectors_of(names, **params):
    """Embed a corpus in which each group of 40 names is a topic."""
    rng = np.random.default_rng(0)
    odds = 1 / np.sqrt(rng.permutation(40) + 1)
    ids = rng.choice(40, (3000, 6), p=odds / odds.sum()) + 40 * rng.integers(
        30, size=(3000, 1)
    )
    if names is None:  # frequency ranks
        names = np.argsort(np.argsort(rng.random(1200) - np.bincount(ids.flat)))
    counts = CooccurrenceVectorizer().fit(np.array(names)[ids].tolist()).counts_
    return PMISVDEmbedder(50, **params).fit(counts).word_vectors_


def test_pieces_equal_naive_code():
    words = ["a", "ab", "abc", "abcd", "bcd", "aaaaa", "naïve", "𝐚bcd", "<ab"]
    holders = {}
    for i, word in enumerate(words):
        marked = f"\1{word}\2"
        for piece in [
            marked[j : j + n] for n in (3, 4) for j in range(len(marked) - n + 1)
        ]:
            holders.setdefault(piece, set()).add(i)
        for n in range(3, len(word) + 1):
            holders.setdefault(("prefix", word[:n]), set()).add(i)
    keys, by_word = find_pieces(words, prefixes=True)
    table = by_word.to_scipy(len(keys)).toarray()
    assert table.max() == 1
    found = [np.flatnonzero(column).tolist() for column in table.T]
    assert sorted(found) == sorted(map(sorted, holders.values()))


def test_korean_words_share_syllables():
    _, by_word = find_pieces(["영화가", "영화를", "abc"], syllables=True)
    held = by_word.to_scipy(30).toarray()
    # Two syllables, two pairs and one triple, counting the mark at the start.
    assert (held @ held.T).tolist() == [[10, 5, 0], [5, 10, 0], [0, 0, 5]]


def test_keys_are_numbered_as_a_dict_would():
    keys = np.random.default_rng(0).integers(0, 3000, 9000).astype(
        np.uint64
    ) << np.uint64(40)
    table, numbers = KeyTable(), {}
    expected = [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
    assert table.add(keys).tolist() == table.find(keys).tolist() == expected
    assert table.keys().tolist() == list(numbers)
    assert table.find(np.ones(1, np.uint64)).tolist() == [len(numbers)]


def test_the_regression_converges_to_the_weighted_ridge_solution():
    keys, by_word = find_pieces(WORDS[:80])
    rng = np.random.default_rng(0)
    targets, trust = rng.standard_normal((80, 16)), rng.uniform(0.5, 2, 80)
    X = by_word.to_scipy(len(keys)).toarray()
    expected = np.linalg.solve(
        X.T * trust @ X + 2 * np.eye(len(keys)), X.T * trust @ targets
    )
    found = Ridge(by_word, len(keys), trust, 2).fit(strip(targets), 60)
    assert_allclose(found, expected, atol=1e-3)


def test_merging_the_pieces_that_go_together_keeps_the_products_of_words():
    pieces = find_pieces(WORDS[:80], prefixes=True)
    plain = pieces.by_word.to_scipy(len(pieces.keys)).toarray()
    plain *= np.where(pieces.is_prefix, 2, 1) / np.sqrt(plain.sum(1, keepdims=True))
    features, width = _features(pieces)
    merged = features.to_scipy(width).toarray()
    assert width == np.unique(plain > 0, axis=1).shape[1] < len(pieces.keys) / 2
    assert_allclose(merged @ merged.T, plain @ plain.T, atol=1e-5)


def test_spelling_draws_the_forms_of_a_word_together():
    def closeness(vectors):
        return np.mean(
            [
                vectors.similarity(s, s + "ing")
                for s in STEMS
                if s + "ing" in vectors and s in vectors
            ]
        )

    assert (
        closeness(vectors_of(WORDS))
        > closeness(vectors_of(WORDS, subword_weight=0)) + 0.05
    )


@pytest.mark.parametrize(
    "names", [RNG.permutation(WORDS), RNG.permutation(1200) + 10_000, None]
)
def test_spelling_is_off_where_it_means_nothing(names):
    with_spelling, without = vectors_of(names), vectors_of(names, subword_weight=0)
    assert_allclose(with_spelling.vectors, without.vectors, atol=1e-6)
