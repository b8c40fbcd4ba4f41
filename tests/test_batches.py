import pickle

import numpy as np
import pytest
import reference
from checks import assert_same_counts
from numpy.testing import assert_allclose

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder


@pytest.mark.parametrize("window", [None, 3])
@pytest.mark.parametrize("n_batches", [1, 7, 200])
def test_any_split_into_batches_equals_one_fit(window, n_batches, small_pieces):
    documents = list(map(" ".join, reference.random_corpus(1, 150, 80)))
    params = {"window": window, "min_count": 5, "max_contexts": 20, "max_df": 0.5}
    vectorizer = CooccurrenceVectorizer(**params)
    for i, batch in enumerate(np.array_split(np.array(documents, object), n_batches)):
        vectorizer.partial_fit(list(batch))
        if i % 50 == 3:
            vectorizer = pickle.loads(pickle.dumps(vectorizer))
    whole = CooccurrenceVectorizer(**params).fit(documents)
    assert_same_counts(vectorizer.counts_, whole.counts_)
    a, b = (PMISVDEmbedder(4).fit(v.counts_).components_ for v in (vectorizer, whole))
    assert_allclose(a, b, atol=1e-3)


def test_a_word_that_reaches_min_count_later_has_all_its_pairs():
    vectorizer = CooccurrenceVectorizer(min_count=2).partial_fit(["cat dog"])
    with pytest.raises(ValueError, match="min_count=2"):
        vectorizer.transform(["cat"])
    assert vectorizer.partial_fit(["dog cat"]).cooccurrence_[0, 1] == 2


def test_small_batches_still_add_to_a_large_count(small_pieces):
    vectorizer = CooccurrenceVectorizer(window=None).partial_fit(["a b " * 4096])
    for _ in range(10):
        vectorizer = pickle.loads(pickle.dumps(vectorizer.partial_fit(["a b"])))
    assert vectorizer.cooccurrence_[0, 1] == 2**24 + 10


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_batch_that_fails_half_way_changes_nothing(texts, small_pieces, error):
    def broken():
        yield from texts
        raise error

    vectorizer = CooccurrenceVectorizer().partial_fit(texts[:50])
    with pytest.raises(error):
        vectorizer.partial_fit(broken())
    assert_same_counts(
        vectorizer.counts_, CooccurrenceVectorizer().fit(texts[:50]).counts_
    )


def test_partial_fit_follows_fit_only_if_nothing_was_cut():
    whole = CooccurrenceVectorizer().fit(["a b"]).partial_fit(["a c"])
    assert whole.counts_.term_counts.tolist() == [2, 1, 1]
    with pytest.raises(ValueError, match="already cut"):
        CooccurrenceVectorizer(max_contexts=1).fit(["a b"]).partial_fit(["a c"])


def test_the_window_cannot_change_between_batches():
    vectorizer = CooccurrenceVectorizer().partial_fit(["a b"])
    with pytest.raises(ValueError, match="made with window=15"):
        vectorizer.set_params(window=2).partial_fit(["a b"])


def test_moved_columns_are_refused_though_the_width_is_the_same():
    vectorizer = CooccurrenceVectorizer().partial_fit(["a a b"])
    embedder = PMISVDEmbedder(1).fit(vectorizer.transform(["a"]))
    with pytest.raises(ValueError, match="partial_fit"):
        embedder.transform(vectorizer.partial_fit(["b b b"]).transform(["a"]))


def test_a_vocabulary_that_is_still_empty_can_be_shown_and_cured():
    vectorizer = CooccurrenceVectorizer(min_count=5).partial_fit(["the cat"])
    assert "min_count" in vectorizer._repr_html_()
    with pytest.raises(ValueError, match=r"min_count=5.*empty list"):
        vectorizer.transform(["the cat"])
    vectorizer.set_params(min_count=1).partial_fit([])
    assert list(vectorizer.vocabulary_) == ["cat", "the"]


def test_unspaced_text_is_refused_after_an_empty_batch():
    vectorizer = CooccurrenceVectorizer().partial_fit([])
    with pytest.raises(ValueError, match="without spaces"):
        vectorizer.partial_fit(["今天天气很好我们去公园"])


@pytest.mark.parametrize("stop_words", [None, ["new york"]])
def test_unspaced_text_in_a_later_batch_is_refused_as_one_fit_would(stop_words):
    vectorizer = CooccurrenceVectorizer(stop_words=stop_words)
    vectorizer.partial_fit(["the cat", "the dog"])
    vectorizer.partial_fit(["今天天气很好我们去公园", "明天下雨我们在家里看书"])
    with pytest.raises(ValueError, match="cjk"):
        vectorizer.transform(["the cat"])


def test_limits_that_drop_every_context_raise():
    counts = CooccurrenceVectorizer(max_contexts=1).fit(["the cat the dog"]).counts_
    with pytest.raises(ValueError, match="drop every context"):
        CooccurrenceVectorizer.from_counts(counts, stop_words=["the"])


def test_a_batch_shares_those_before_it_and_copies_none():
    vectorizer = CooccurrenceVectorizer().partial_fit(["a b"])
    before = vectorizer._running[0].waiting
    assert vectorizer.partial_fit(["b c"])._running[0].waiting.earlier is before
