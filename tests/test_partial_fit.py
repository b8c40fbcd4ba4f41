"""PMIVectorizer in batches gives the model of one fit."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from checks import our_names
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer, drop_counts
from sklearn_pmi._counting.distinct_total import DistinctTotal
from sklearn_pmi._estimator.recipe import Recipe


@pytest.fixture
def rows(texts):
    """Texts that repeat within and across batches, and words that only repeats keep."""
    return [*texts[:100], "lone once", "thrice", *texts[50:], "thrice", None, "thrice"]


def assert_same_model(a, b, rows):
    assert a.term_vectors_.words == b.term_vectors_.words
    probe = [*rows, "t0w1x onc"]
    assert_allclose(a.transform(probe), b.transform(probe), atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_count": 3, "max_df": 0.1, "exact_weight": 1},
        {"window": None, "max_features": 50, "stop_words": ["any1"]},
    ],
)
@pytest.mark.parametrize("between", [None, "use", "pickle"])
def test_batches_give_the_model_of_one_fit(rows, settings, between, small_pieces):
    model = PMIVectorizer(8, **settings)
    for start in range(0, len(rows), 100):
        model.partial_fit(iter(rows[start : start + 100])).partial_fit([])
        if between == "use":
            model.transform(rows[:1])
        elif between == "pickle":
            model = pickle.loads(pickle.dumps(model))
    assert_same_model(model, clone(model).fit(rows), rows)


def test_the_model_is_learned_once_when_it_is_needed(rows, monkeypatch):
    from sklearn_pmi._estimator import recipe

    calls, learn = [], recipe.learn_table
    monkeypatch.setattr(recipe, "learn_table", lambda *x: calls.append(1) or learn(*x))
    model = PMIVectorizer(4)
    for row in rows[:20]:
        model.partial_fit([row])
    assert not calls
    assert_array_equal(model.transform(rows), model.transform(rows))
    assert len(calls) == 1


def test_batches_can_follow_a_fit_that_cut_nothing(rows):
    model = PMIVectorizer(8).fit(rows[:110]).partial_fit(rows[110:])
    assert_same_model(model, clone(model).fit(rows), rows)


def test_without_whole_counts_it_is_an_error_that_changes_nothing(rows, tmp_path):
    running = PMIVectorizer(4).partial_fit(rows)
    running.save(tmp_path / "m.npz")
    for model in [
        PMIVectorizer.load(tmp_path / "m.npz"),
        drop_counts(running),
        running.compress(),
        pickle.loads(pickle.dumps(PMIVectorizer(4).fit(rows))),
        PMIVectorizer(4, min_count=2).fit(rows),
    ]:
        before = model.transform(rows)
        with pytest.raises(ValueError, match="Give every batch to partial_fit"):
            model.partial_fit(["more text"])
        assert_array_equal(model.transform(rows), before)
    assert our_names(running) == {"PMIVectorizer", "CorpusCounts"}
    assert our_names(drop_counts(running)) == {"PMIVectorizer"}


def test_a_batch_that_fails_leaves_no_mark(rows):
    model = PMIVectorizer(4).partial_fit(rows[:100])
    with pytest.raises(TypeError):
        model.partial_fit([*rows[100:], object()])
    for name, value in [("window", 2), ("lowercase", False)]:
        with pytest.raises(ValueError, match=name):
            model.set_params(**{name: value}).partial_fit(rows[100:])
        model.set_params(**PMIVectorizer(4).get_params())
    assert_same_model(model.partial_fit(rows[100:]), clone(model).fit(rows), rows)


def test_batches_that_give_no_model_yet_can_be_stored(rows):
    model = PMIVectorizer(4, min_count=3).partial_fit(["thrice"])
    with pytest.raises(ValueError, match=r"min_count=3.*add text"):
        model.transform(["a"])
    model = pickle.loads(pickle.dumps(model)).partial_fit(["thrice"] * 2)
    assert model.term_vectors_.words == ["thrice"]


def test_align_to_holds_the_axes_from_batch_to_batch(texts):
    first = PMIVectorizer(8).fit(texts[:120])
    model = PMIVectorizer(8, align_to=first.term_vectors_)
    found = model.partial_fit(texts[:120]).partial_fit(texts[120:]).transform(texts)
    assert np.mean((found * first.transform(texts)).sum(axis=1)) > 0.85


@pytest.mark.parametrize("kind", [CooccurrenceVectorizer, PMIVectorizer])
def test_batches_from_several_threads_are_all_kept(kind):
    vectorizer, together = kind(min_count=1), threading.Barrier(4)

    def add(word):
        def documents():
            time.sleep(0.01)  # so that the other threads start their batches now
            yield f"{word} shared"

        together.wait()
        vectorizer.partial_fit(documents())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, "abcd"))
    terms = getattr(vectorizer, "vocabulary_", None) or vectorizer.term_vectors_
    assert set(terms) == {*"abcd", "shared"}


def test_one_of_several_threads_learns_the_model(texts, monkeypatch):
    calls, learn = [], Recipe.learn
    monkeypatch.setattr(Recipe, "learn", lambda *x: calls.append(1) or learn(*x))
    vectorizer = PMIVectorizer(8).partial_fit(texts)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(vectorizer.transform, [["t0w0"]] * 8))
    assert calls == [1]


def test_a_model_too_large_for_memory_leaves_its_counts_to_be_stored(texts):
    stored = pickle.dumps(PMIVectorizer(10**10).partial_fit(texts))
    found = pickle.loads(stored).set_params(n_components=8).partial_fit([])
    expected = PMIVectorizer(8).partial_fit(texts)
    a, b = found.transform(texts), expected.transform(texts)
    assert_allclose(a @ a.T, b @ b.T, atol=0.02)


def test_a_small_batch_copies_none_of_the_many_hashes_before_it():
    vectorizer = PMIVectorizer().partial_fit([f"a {i}" for i in range(1000)])
    (first,) = vectorizer._batches.seen
    for i in range(64):
        vectorizer.partial_fit([f"b {i}", f"a {i}", "b 0"])
    runs = vectorizer._batches.seen
    assert runs[0] is first
    assert (len(runs) < 8, sum(map(len, runs))) == (True, 1064)


@pytest.mark.parametrize("kind", [CooccurrenceVectorizer, PMIVectorizer])
def test_an_empty_first_batch_does_not_hide_the_kind_of_input(kind):
    streamed = kind().partial_fit([]).partial_fit(["a b", "b c"])
    rows = streamed.transform([["a b"], "a b"])
    rows = rows.toarray() if kind is CooccurrenceVectorizer else rows
    assert rows[0].any()
    assert_allclose(rows[0], rows[1])


def test_a_batch_that_arrives_during_transform_does_not_relabel_its_columns():
    vectorizer = CooccurrenceVectorizer().partial_fit(["a a b"])

    def documents():
        vectorizer.partial_fit(["c c c"])  # as another thread may
        yield "a"

    output = vectorizer.transform(documents())
    assert_array_equal(output.toarray(), [[1, 0]])
    assert output.corpus_counts.terms == ("a", "b")


def test_a_batch_that_arrives_during_pickling_is_left_out_whole(texts, monkeypatch):
    vectorizer, settled = PMIVectorizer(4).partial_fit(texts), DistinctTotal.settled

    def interrupted(total):
        vectorizer.partial_fit(["yak", "a yak"])
        return settled(total)

    monkeypatch.setattr(DistinctTotal, "settled", interrupted)
    assert "yak" not in pickle.loads(pickle.dumps(vectorizer)).term_vectors_


def test_small_batches_after_a_large_one_do_not_pile_up():
    vectorizer = PMIVectorizer(4).partial_fit([f"word{i}" for i in range(1000)])
    for i in range(100):
        vectorizer.partial_fit([f"word{i} again"])
    total = vectorizer._batches
    assert len(total.tallies) < 10
    counts = dict(zip(*total.tally()[:2], strict=True))
    assert (counts["again"], counts["word99"], counts["word100"]) == (100, 2, 1)
