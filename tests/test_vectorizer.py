import math

import numpy as np
import pytest
import reference
from checks import assert_same_counts, uncut
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import CooccurrenceVectorizer, pmi_matrix
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._text.vocabulary import auto_min_count

WINDOWS = [None, 1, 2, 5, 50]
WEIGHTINGS = ["harmonic", "linear", "uniform"]
CORPORA = st.lists(
    st.lists(st.sampled_from("abcdef"), min_size=1), min_size=1, max_size=6
)


def test_the_cat_the_dog_by_hand():
    vectorizer = CooccurrenceVectorizer(window=1).fit(["the cat the dog"])
    assert vectorizer.vocabulary_ == {"the": 0, "cat": 1, "dog": 2}
    assert_array_equal(
        vectorizer.cooccurrence_.toarray(), [[0, 2, 1], [2, 0, 0], [1, 0, 0]]
    )
    assert pmi_matrix(vectorizer.cooccurrence_)[0, 1] == pytest.approx(math.log(2))
    counts = vectorizer.transform(
        ["the cat the dog", "the the the cat cat cat dog dog dog"]
    )
    assert_array_equal(counts.toarray(), [[2, 1, 1], [3, 3, 3]])


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize(
    ("n_words", "min_count", "width"), [(25, 1, None), (25, 6, 7), (2000, 1, None)]
)
def test_counts_equal_naive_code(
    window, weighting, n_words, min_count, width, small_pieces
):
    documents = reference.random_corpus(window or 0, n_words=n_words)
    terms = reference.terms_of(documents, min_count)
    vectorizer = CooccurrenceVectorizer(
        window=window,
        window_weighting=weighting,
        min_count=min_count,
        max_contexts=width,
    )
    output = vectorizer.fit_transform(map(" ".join, documents))
    expected = reference.term_counts(documents, terms)
    assert list(vectorizer.get_feature_names_out()) == terms
    assert_array_equal(output.toarray(), expected)
    assert_array_equal(vectorizer.transform(documents).toarray(), expected)
    assert_array_equal(vectorizer.counts_.term_counts, expected.sum(axis=0))
    assert_array_equal(
        vectorizer.counts_.document_frequencies, (expected > 0).sum(axis=0)
    )
    pairs = reference.pair_counts(documents, terms, window, weighting)
    assert_allclose(vectorizer.cooccurrence_.toarray(), pairs[:, :width], rtol=1e-6)


@given(CORPORA, CORPORA, st.sampled_from(WINDOWS), st.sampled_from(WEIGHTINGS))
def test_counts_are_symmetric_and_additive(first, second, window, weighting):
    a, b, both = (
        uncut(x, window=window, window_weighting=weighting)
        for x in (first, second, first + second)
    )
    assert_allclose(
        both.cooccurrence.toarray(), both.cooccurrence.toarray().T, rtol=1e-6
    )
    assert_same_counts(a + b, both)


@pytest.mark.parametrize(
    ("limit", "terms"),
    [
        ({"min_count": 2}, ["the", "cat"]),
        ({"max_df": 0.7}, ["cat", "dog", "sat"]),
        ({"max_df": 1}, ["dog", "sat"]),
        ({"max_features": 3}, ["the", "cat", "dog"]),
        ({"stop_words": "english"}, ["cat", "dog", "sat"]),
        ({"stop_words": ["The", "SAT"]}, ["cat", "dog"]),
        ({"vocabulary": ["yak", "dog", "cat"], "min_count": 9}, ["cat", "dog", "yak"]),
    ],
)
def test_limits_choose_the_terms(limit, terms):
    vectorizer = CooccurrenceVectorizer(**limit).fit(
        ["the cat sat", "the cat", "the dog"]
    )
    assert list(vectorizer.vocabulary_) == terms


def test_a_dropped_word_keeps_its_position():
    vectorizer = CooccurrenceVectorizer(stop_words=["and"]).fit(["cat and dog"])
    assert_array_equal(vectorizer.cooccurrence_.toarray(), [[0, 0.5], [0.5, 0]])


@pytest.mark.parametrize(
    "limit",
    [
        {"min_count": 3},
        {"max_df": 0.5},
        {"stop_words": ["a", "b"]},
        {"vocabulary": ["c"]},
    ],
)
def test_an_empty_vocabulary_names_the_setting(limit):
    with pytest.raises(ValueError, match=f"vocabulary is empty: .*{next(iter(limit))}"):
        CooccurrenceVectorizer(**limit).fit(["a b", "a b"])


def test_auto_min_count_follows_the_documented_rule():
    sizes = [19_999, 20_000, 500_000, 1_500_000, 3_000_000, 10**10]
    assert list(map(auto_min_count, sizes)) == [1, 2, 3, 4, 5, 5]
    assert CooccurrenceVectorizer().fit(["a b " * 10_000 + "c"]).min_count_ == 2


def test_a_document_of_two_million_tokens_is_counted_to_its_end():
    counts = uncut(["a b " * 10**6 + "end"], window=1)
    assert counts.term_counts.tolist() == [10**6, 10**6, 1]
    assert counts.cooccurrence[2, 1] == 1


def test_a_count_grows_past_two_to_the_24():
    counts = uncut(["a " * 6000], window=5999, window_weighting="uniform")
    assert counts.cooccurrence[0, 0] == 6000 * 5999 > 2**25


@pytest.mark.parametrize("n_terms", [2**16, 2**16 + 1])
def test_a_wide_table_does_not_overflow(n_terms):
    table = uncut([[f"{i:05}" for i in range(n_terms)]], window=1).cooccurrence
    assert table.shape == (n_terms, n_terms)
    assert table.nnz == table.diagonal(1).sum() * 2 == 2 * (n_terms - 1)


def test_offsets_past_two_to_the_31_stay_wide(monkeypatch):
    monkeypatch.setattr("scipy.sparse.csr_array", lambda arrays, shape: arrays)
    rows = CSRArrays(np.array([0, 2**31 + 5]), np.zeros(1, np.uint16), np.zeros(1))
    _, indices, indptr = rows.to_scipy(3)
    assert (indices.dtype, indptr[-1]) == (np.int64, 2**31 + 5)


def test_a_table_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._runtime.memory.memory_budget", lambda: 8e9)
    with pytest.raises(MemoryError, match=r"about 120\.0 GB .* max_contexts"):
        uncut([range(100_000)], window=None)


def test_a_failed_fit_leaves_the_earlier_one():
    vectorizer = CooccurrenceVectorizer().fit(["a b"])
    with pytest.raises(TypeError):
        vectorizer.fit(["c d", b"bytes"])
    assert list(vectorizer.vocabulary_) == ["a", "b"]


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._counting.token_store._LONGEST", 10)
    with pytest.raises(ValueError, match=r"more than 10 tokens\. Split it"):
        CooccurrenceVectorizer().fit(["a b " * 6])


def test_editing_what_a_vectorizer_shows_changes_nothing():
    vectorizer = CooccurrenceVectorizer(window=1).fit(["the cat the dog"])
    vectorizer.vocabulary_["pad"] = 3
    assert vectorizer.transform(["pad cat"]).toarray().tolist() == [[0, 1, 0]]
    table = vectorizer.cooccurrence_
    table.data = table.data * 0
    assert vectorizer.cooccurrence_.sum() == 6


def test_pmi_matrix_takes_corpus_counts():
    counts = CooccurrenceVectorizer(window=1).fit(["the cat the dog"]).counts_
    assert pmi_matrix(counts)[0, 1] == pytest.approx(math.log(2))
