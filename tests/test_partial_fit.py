"""PMIVectorizer in batches gives the model of one fit."""

import pickle

import numpy as np
import pytest
from checks import our_names
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_pmi import PMIVectorizer, drop_counts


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
