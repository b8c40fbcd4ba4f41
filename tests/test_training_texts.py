"""What a labelled model keeps of its training texts, and when it recalls it."""

import pickle
from itertools import product

import numpy as np
import planted
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score

from sklearn_pmi import PMIClassifier, PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.numbering_kernel import hash_words
from sklearn_pmi._text.pieces import find_pieces


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit_both_ways(X, y, **fit):
    """Give a model after a plain fit, the held-out rows, and a model without them."""
    plain = TargetPMIVectorizer(2)
    held_out = plain.fit_transform(X, y, **fit)
    return TargetPMIVectorizer(2).fit(X, y, **fit), held_out, plain


def test_only_the_whole_training_set_gets_held_out_scores(rng, tmp_path, small_pieces):
    X, y = planted.sentences(rng, 300), rng.integers(2, size=300)
    fitted, held_out, plain = fit_both_ways(X, y)
    assert roc_auc_score(y, plain.transform(X)[:, -1]) > 0.99
    assert abs(roc_auc_score(y, held_out[:, -1]) - 0.5) < 0.1
    fitted.save(path := tmp_path / "m.npz")
    copies = [TargetPMIVectorizer.load(path), pickle.loads(pickle.dumps(fitted))]
    for model in (fitted, *copies):
        assert_array_equal(model.transform(X), held_out)
        rows = model.transform(["new", X[0], *map(str.upper, X[::-1])])
        assert_array_equal(rows[1:], [held_out[0], *held_out[::-1]])
        assert_array_equal(rows[:1], plain.transform(["new"]))
        for part in (X[:1], X[1:], [*X[1:], X[1].upper(), "new"]):
            assert_array_equal(model.transform(part), plain.transform(part))


def test_the_training_set_needs_its_categories_but_not_its_rows_of_weight_0():
    X, y = ["tea", "jam"] * 9 + ["teapot", "jampot", "yak"], np.arange(21) % 2
    fitted, held_out, plain = fit_both_ways(X, y, sample_weight=[1] * 20 + [0])
    assert_array_equal(fitted.transform(X[16:20])[2:], held_out[18:20])
    assert_array_equal(fitted.transform(X[:2]), plain.transform(X[:2]))
    assert_array_equal(fitted.transform(X[17:]), plain.transform(X[17:]))
    assert not np.allclose(held_out[18:20], plain.transform(X[18:20]))


@pytest.mark.parametrize("X", [["tea", "tea"], ["tea", "jam"]])
def test_one_text_is_never_a_training_set(X):
    fitted, _, plain = fit_both_ways(X, [0, 1])
    assert_array_equal(fitted.transform(X[:1]), plain.transform(X[:1]))


def tickets(rng, prefix=""):
    """Give 400 texts, each with its own id and a label by chance, and the ids."""
    ids = [f"{prefix}{x}" for x in rng.choice(np.arange(10**5, 10**6), 400, False)]
    texts = np.resize(planted.sentences(rng, 200), 400)
    return list(map("{} {}".format, texts, ids)), rng.integers(2, size=400), ids


@pytest.mark.parametrize(
    ("kind", "prefix"), [*product([TargetPMIVectorizer, PMIClassifier], ["", "c"])]
)
def test_a_model_treats_the_ids_that_it_saw_as_it_does_any_others(rng, kind, prefix):
    """With the same arrays for other ids, nothing can tell which they were."""
    (X, y, ids), others = tickets(rng, prefix), tickets(rng, prefix)[2]
    X[0] = "alone " + X[0]
    a, b = (
        kind(2).fit(texts, y)._model
        for texts in (X, list(map(str.replace, X, ids, others)))
    )
    for name in ["table", "scores"] + ["held_out"] * (kind is TargetPMIVectorizer):
        assert_array_equal(getattr(a, name).keys, getattr(b, name).keys)
    assert not np.isin(find_pieces(ids).keys, a.scores.keys).any()


@pytest.mark.parametrize("only_ids", [False, True])
def test_texts_with_ids_leak_nothing(rng, only_ids):
    _, y, ids = tickets(rng)
    X = ids if only_ids else list(map("{} {}".format, planted.sentences(rng, 400), ids))
    found = TargetPMIVectorizer(2).fit(X, y).transform(X)
    assert roc_auc_score(y, found[:, -1]) < 0.6


def test_the_answers_of_a_function_list_no_ids(rng):
    X, y, ids = tickets(rng)
    model = TargetPMIVectorizer(2, vectors=lambda x: [[len(w), ord(w[0])] for w in x])
    assert not model.fit(X, y)._model.table.outside.find(hash_words(ids)).any()


def test_ids_that_recur_are_learned(rng):
    _, y, ids = tickets(rng)
    model = TargetPMIVectorizer(1).fit(ids * 2, np.tile(y, 2))
    assert roc_auc_score(y, model.transform([f"for {x}" for x in ids])[:, -1]) > 0.99


def test_the_letters_of_codes_are_learned(rng):
    y = np.arange(200) % 2
    X = [f"{['inv', 'ret'][i % 2]}{1000 + 7 * i}" for i in rng.permutation(200) * 2 + y]
    model = TargetPMIVectorizer(1).fit(X[:100], y[:100])
    assert roc_auc_score(y[100:], model.transform(X[100:])[:, -1]) == 1


def test_a_word_of_one_row_has_a_row_but_no_score_and_nor_have_its_pieces():
    X, y = (
        ["tea", "jam"] * 5 + ["tea zyxwv", "jam quoll", "tea quoll"],
        np.arange(13) % 2,
    )
    model = TargetPMIVectorizer(2).fit(X, y)
    lone, shared, unseen = model.transform(["zyxwv", "quoll", "bcdfg"])
    assert lone[:2].any()
    assert_allclose(lone[2], unseen[2])
    assert abs(shared[2] - unseen[2]) > 1e-3


@pytest.mark.parametrize("min_count", ["auto", 1, 3])
def test_pretrained_heeds_its_min_count(min_count):
    features = PMIVectorizer(2, min_count=min_count).fit(["tea jam", "jam tea yak"] * 3)
    X = ["tea 1111", "jam 2222", "tea 3333", "jam 2222", "tea 3333", "jam 3333"]
    model = TargetPMIVectorizer(pretrained=FrozenEstimator(features))
    scores = model.fit(X, np.arange(6) % 2)._model.scores
    is_scored = np.isin(hash_words(["1111", "2222", "3333"]), scores.keys)
    least = 2 if min_count == "auto" else min_count
    assert is_scored.tolist() == [n >= least for n in (1, 2, 3)]
    text = model._model.read(
        next(iter(model._model.tokenizer.chunks(X[1:2], Workers(1))))
    )
    assert np.isin(text.text_keys(), scores.keys) == (least <= 2)


def test_the_commonest_pieces_of_long_texts_have_no_score(rng):
    X = planted.sentences(rng, 40, n_words=400, length=100)
    X = [f"{text} ubiquitous" for text in X]
    keys = TargetPMIVectorizer(1).fit(X, np.arange(40) % 2)._model.scores.keys
    assert not np.isin(find_pieces(["ubiquitous"]).keys, keys).any()
    assert np.isin(find_pieces(" ".join(X).split()).keys, keys).mean() > 0.3
