import string

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder
from sklearn_pmi._embedding import spelling
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.product import strip
from sklearn_pmi._text.pieces import find_pieces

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
    found = [
        np.flatnonzero(row).tolist() for row in find_pieces(words).holders.toarray()
    ]
    assert sorted(found) == sorted(map(sorted, holders.values()))


def test_the_regression_converges_to_the_weighted_ridge_solution(monkeypatch):
    monkeypatch.setattr(spelling, "_STEPS", 60)
    holders, is_prefix = spelling._shared_pieces(WORDS[:80])
    rng = np.random.default_rng(0)
    targets, trust = rng.standard_normal((80, 16)), rng.uniform(0.5, 2, 80)
    trust /= trust.mean()
    held = holders.T.toarray()
    X = held * np.where(is_prefix, 2, 1) / np.sqrt(held.sum(axis=1, keepdims=True))
    centred = targets - np.average(targets, axis=0, weights=trust)
    normal = X.T * trust @ X + spelling._RIDGE * np.eye(X.shape[1])
    ridge = spelling._Ridge(
        CSRArrays.of(holders.T.tocsr()), is_prefix, trust.astype(np.float32)
    )
    expected = X @ np.linalg.solve(normal, X.T * trust @ centred)
    assert_allclose(ridge.fit_predict(strip(targets)), expected, atol=1e-3)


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


def test_more_words_than_a_key_can_number_are_refused():
    with pytest.raises(ValueError, match=r"at most 67,108,864 words.*subword_weight=0"):
        find_pieces(range(2**26 + 1))
