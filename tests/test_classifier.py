"""PMIClassifier, and the head that it puts on the scores."""

import copy
import pickle

import numpy as np
import pandas as pd
import planted
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight
from test_archive import rewrite

from sklearn_pmi import PMIClassifier, PMIVectorizer, TargetPMIVectorizer, drop_counts
from sklearn_pmi._labels.calibration import fit_slopes
from sklearn_pmi._labels.targets import read_target

JUNK = planted.sentences(np.random.default_rng(9), 100, length=4)


@pytest.fixture(scope="module")
def fitted(texts, topics):
    return PMIClassifier(8).fit(texts, np.array(list("abcd"))[topics])


def noisy(n_rows, n_classes, seed=0):
    """Give texts of a topic each, and labels of which two in five are random."""
    rng = np.random.default_rng(seed)
    _, X, y = planted.topics(rng, n_rows, n_classes, n_words=20)
    return X, np.where(
        rng.random(n_rows) < 0.4, rng.integers(n_classes, size=n_rows), y
    )


def catalogue(n_classes, n_each):
    """Give offers, each with two of its product's three words among common ones."""
    rng = np.random.default_rng(0)
    own, common = planted.random_words(rng, n_classes, 3), planted.random_words(rng, 30)
    y = np.tile(np.arange(n_classes), n_each)
    words = [[*rng.permutation(own[i])[:2], *rng.choice(common, 4)] for i in y]
    return [" ".join(x) for x in words], y


@pytest.mark.parametrize("n_classes", [2, 5])
def test_confidence_and_the_held_out_accuracy_are_those_of_new_text(n_classes):
    X, y = noisy(3000, n_classes)
    model = PMIClassifier(8).fit(X[:1000], y[:1000])
    best = 0.6 + 0.4 / n_classes
    assert model.score(X[1000:], y[1000:]) == pytest.approx(best, abs=0.03)
    assert model.held_out_accuracy_ == pytest.approx(best, abs=0.04)
    confidence = model.predict_proba(X[1000:]).max(axis=1)
    assert confidence.mean() == pytest.approx(best, abs=0.04)


@pytest.mark.parametrize("repeats", ["none", "copies", "groups"])
def test_chance_labels_earn_a_chance_accuracy(repeats):
    rng = np.random.default_rng(0)
    X, y, groups = planted.sentences(rng, 400), rng.integers(4, size=400), None
    if repeats != "none":
        X, y = X * 2, np.tile(y, 2)
    if repeats == "groups":
        X, groups = [x[:15] for x in X], np.arange(800) % 400
    assert PMIClassifier(64).fit(X, y, groups=groups).held_out_accuracy_ < 0.32


@pytest.mark.parametrize("n_each", [1, 5])
@pytest.mark.parametrize(
    "model",
    [PMIClassifier(), make_pipeline(TargetPMIVectorizer(), LogisticRegression())],
)
def test_a_few_labels_that_say_nothing_earn_little_confidence(model, n_each):
    X = planted.sentences(np.random.default_rng(0), 400, n_words=300, length=15)
    model = clone(model).fit(X[: 10 * n_each], np.arange(10 * n_each) % 10)
    assert model.predict_proba(X[100:]).max(axis=1).mean() < 0.25


def test_one_row_a_class_leaves_the_slopes_at_a_timid_guess():
    model = PMIClassifier(2).fit(["a", "b"], [0, 1])
    a, b = PMIVectorizer(2).fit_transform(["a", "b"])
    # The guess is 2, and two rows stand beside four slopes.
    expected = 2 * (b @ b - a @ b) * 2 / (2 + 4)
    assert_allclose(model.decision_function(["b"]), expected, atol=1e-4)


def test_unknown_text_gets_flat_probabilities_however_large_a_class(texts, topics):
    model = PMIClassifier(8).fit(texts, np.where(np.arange(240) < 160, 0, topics))
    assert_allclose(model.predict_proba([*JUNK, "", None]), 0.25, atol=0.02)
    whole, half = model.decision_function([texts[0], f"{texts[0]} {'qqq ' * 14}"])
    assert np.ptp(half) < 0.6 * np.ptp(whole)


@pytest.mark.parametrize("y", [[0, 1], ["b", "a", "c"], [True, False], [2.0, -1.0, 50]])
def test_the_three_outputs_agree(texts, topics, y):
    labels = np.array(y)[topics % len(y)]
    model = PMIClassifier(8).fit(texts, labels)
    logits, found = model.decision_function(texts), model.predict_proba(texts)
    logits = np.column_stack([0 * logits, logits]) if len(y) == 2 else logits
    assert model.classes_.tolist() == sorted(y)
    assert_allclose(found, special.softmax(logits, axis=1), atol=1e-12)
    assert_array_equal(model.predict(texts), model.classes_[found.argmax(axis=1)])
    assert model.score(texts, labels) > 0.9
    assert_array_equal(model.predict_proba(texts[3:4]), found[3:4])
    assert model.predict_proba([]).shape == (0, len(y))


def test_whole_numbers_are_always_classes():
    y = np.arange(60) % 30 * 50
    assert len(PMIClassifier(2).fit([f"a{i}" for i in y], y).classes_) == 30


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multilabel"])
def test_the_slopes_are_those_that_made_the_labels(kind):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 20_000, 1 if kind == "binary" else 3))
    logits, noise = 3 * a - 0.5 * b, rng.logistic(size=a.shape)
    y = logits > noise
    if kind == "multiclass":
        y = (logits + rng.gumbel(size=a.shape)).argmax(axis=1)
    slopes = fit_slopes([a, b], np.zeros(1), read_target(y, kind), np.arange(len(y)))
    assert_allclose(slopes, [3, -0.5, 1, 0], atol=0.1)


def test_the_centroids_place_words_that_no_label_met():
    words, X, y = planted.topics(np.random.default_rng(0), 1200, length=4)
    model = PMIClassifier(8).fit(X, [*y[:4], *[None] * 1196])  # nothing to correct
    assert model.score(words.ravel().tolist(), np.repeat(range(4), 60)) > 0.9
    assert np.isnan(model.held_out_accuracy_)


def test_the_correction_finds_what_shared_slopes_miss(monkeypatch):
    """The texts of two classes are about one subject, and of others about many."""
    rng = np.random.default_rng(0)
    _, X, subjects = planted.topics(rng, 2400, n_topics=12, n_words=40, length=3)
    y = np.minimum(subjects, 2)

    def loss():
        found = PMIClassifier(16).fit(X[:600], y[:600]).predict_proba(X[600:])
        return -np.log(found[np.arange(1800), y[600:]]).mean()

    corrected = loss()
    monkeypatch.setattr("sklearn_pmi._labels.head._MOST_CORRECTED", 0)
    assert corrected < 0.95 * loss()


def hide(labels, missing):
    return [missing if i % 3 else x for i, x in enumerate(labels.tolist())]


@pytest.mark.parametrize(
    "make",
    [
        lambda y: hide(y, None),
        lambda y: np.array(hide(y, np.nan)),
        lambda y: hide(y.astype(str), np.nan),
        lambda y: np.array(hide(y.astype(str), " ")),
        lambda y: pd.Series(hide(y, pd.NA), dtype="Int64"),
        lambda y: pd.Series(hide(y.astype(str), None), dtype="category"),
        lambda y: pl.Series(hide(y, None)),
        lambda y: np.ma.masked_array(y, np.arange(len(y)) % 3),
    ],
)
def test_a_missing_label_is_a_weight_of_zero(texts, topics, make):
    weights, y = np.arange(240) % 3 == 0, make(topics)
    model = PMIClassifier(4).fit(texts, y)
    expected = PMIClassifier(4).fit(texts, topics, weights)
    assert_array_equal(model.predict_proba(texts), expected.predict_proba(texts))
    probe = texts[:120] + JUNK + texts[220:]
    assert model.score(probe, y) == expected.score(probe, topics, weights) < 0.9


@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.2, 3: 5}])
def test_class_weights_are_weights_on_rows(class_weight, tmp_path):
    X, y = noisy(240, 4)
    y[:100] = 0
    model = PMIClassifier(4, class_weight=class_weight).fit(X, y)
    same = PMIClassifier(4).fit(X, y, compute_sample_weight(class_weight, y))
    assert_allclose(model.predict_proba(X), same.predict_proba(X), atol=1e-3)
    assert np.mean(model.predict(X) == 0) < np.mean(y == 0) - 0.05
    model.save(tmp_path / "m.npz")
    assert PMIClassifier.load(tmp_path / "m.npz").class_weight == class_weight


def test_class_weights_may_name_classes_that_look_like_numbers():
    model = PMIClassifier(2, class_weight={"1": 9}).fit(["a"] * 40, ["0", "1"] * 20)
    assert model.predict_proba(["a"])[0, 1] == pytest.approx(0.9, abs=0.05)


def test_weights_settle_the_probabilities_of_a_text_whose_labels_differ():
    X, y = ["a", "a", "b", "b"] * 100, [0, 1, 0, 1] * 100
    model = PMIClassifier(2).fit(X, y, [1, 4, 4, 1] * 100)
    assert_allclose(model.predict_proba(["a", "b"])[:, 1], [0.8, 0.2], atol=0.04)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_several_labels_are_learned_and_junk_gets_none(texts, topics, container):
    y = np.column_stack([topics < 2, topics > 0, topics >= 0, topics < 0]).astype(int)
    model = PMIClassifier(8).fit(texts, container(y))
    assert model.score(texts, container(y)) == np.mean(
        (model.predict(texts) == y).all(axis=1)
    )
    assert model.held_out_accuracy_ > 0.85
    assert_array_equal(model.predict(texts), model.predict_proba(texts) > 0.5)
    assert not model.predict([*JUNK, "", f"t0w0 {' '.join(JUNK[:9])}"]).any()


def test_several_labels_may_be_missing_and_weighted(texts, topics):
    y = np.eye(4)[topics]
    y[200:] = np.nan
    plain, eager = (
        PMIClassifier(4, class_weight=x).fit(texts, y) for x in (None, {1: 9})
    )
    added = eager.decision_function(texts[:1]) - plain.decision_function(texts[:1])
    assert_allclose(added, [[0, np.log(9), 0, 0]], atol=1e-5)
    assert plain.score(texts, y) == plain.score(texts[:200], y[:200]) > 0.9


def test_a_class_of_one_row_can_be_found_and_is_not_counted_as_found(texts, topics):
    X, y = [*texts, "zebra stripes savanna"], [*topics, 4]
    model = PMIClassifier().fit(X, y)
    assert model.predict(["zebra savanna"]).tolist() == [4]
    lone = PMIClassifier(8).fit(texts + JUNK, [*topics, *range(4, 104)])
    assert lone.held_out_accuracy_ <= 240 / 340


def test_many_classes_are_learned_and_fit_a_budget(tmp_path):
    X, y = catalogue(300, 5)
    model = PMIClassifier(32).fit(X[300:], y[300:])
    model.compress(0.5).save(path := tmp_path / "m.npz")
    assert path.stat().st_size <= 5e5
    assert model.score(X[:300], y[:300]) > 0.95
    assert PMIClassifier.load(path).score(X[:300], y[:300]) > 0.8


def test_scores_of_many_small_classes_suit_a_default_penalty_and_keep_their_scale():
    X, y = catalogue(200, 5)
    model = make_pipeline(TargetPMIVectorizer(16), LogisticRegression())
    found = model.fit(X[200:], y[200:]).predict_proba(X[:200])
    assert found[np.arange(200), y[:200]].mean() > 0.5
    later = TargetPMIVectorizer(16, align_to=model[0].term_vectors_).fit(
        X * 3, [*y] * 3
    )
    again = model[1].predict_proba(later.transform(X[:199]))
    assert later._scores.score_scale == model[0]._scores.score_scale > 5
    assert again[np.arange(199), y[:199]].mean() > 0.5


def test_it_works_in_searches_and_ensembles(texts, topics):
    model, y = PMIClassifier(4, cv=2), np.array(list("abcd"))[topics]
    pair = [("a", model), ("b", clone(model).set_params(n_components=2))]
    for outer in [
        GridSearchCV(model, {"n_components": [2, 4]}, scoring="neg_log_loss", cv=2),
        VotingClassifier(pair, voting="soft"),
        StackingClassifier(pair, cv=2),
    ]:
        assert np.mean(outer.fit(texts, y).predict(texts) == y) > 0.9
    found = cross_val_predict(model, texts, topics, cv=2, method="predict_proba")
    assert np.mean(found.argmax(axis=1) == topics) > 0.85


def test_a_search_takes_missing_labels_and_routes_weights(texts, topics):
    search = GridSearchCV(PMIClassifier(4), {"cv": [2]}, cv=KFold(2))
    assert search.fit(texts, hide(topics, None)).best_score_ > 0.7
    with sklearn.config_context(enable_metadata_routing=True):
        search.estimator.set_score_request(sample_weight=False)
        search.fit(texts, topics, sample_weight=topics < 3)
    assert search.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        (["a", "a", None], "only one class"),
        ([None, np.nan, ""], "no labels"),
        ([0.5, 1, 2], "continuous.*TargetPMIVectorizer"),
        ([0, 1], "3 documents and y has 2"),
        ([["a"], ["a", "b"], []], "MultiLabelBinarizer"),
        ([[0, 1], [2, 0], [1, 1]], "only 0 and 1"),
        ([[0, 1], [np.nan, 0], [1, 1]], "missing.*row 1"),
    ],
)
def test_a_bad_target_is_named_and_changes_nothing(fitted, y, message):
    before = pickle.dumps(fitted)
    with pytest.raises(ValueError, match=message):
        fitted.fit(["a", "b", "c"], y)
    assert pickle.dumps(fitted) == before


def test_stored_and_compressed_forms_give_its_probabilities(fitted, texts, tmp_path):
    fitted.save(tmp_path / "m.npz")
    probe = texts + JUNK
    for other, error in [
        (PMIClassifier.load(tmp_path / "m.npz"), 0),
        (pickle.loads(pickle.dumps(fitted)), 0),
        (fitted.compress((tmp_path / "m.npz").stat().st_size * 0.9e-6), 0.05),
    ]:
        found = other.predict_proba(probe)
        assert_allclose(found, fitted.predict_proba(probe), rtol=0, atol=error)
        assert other.held_out_accuracy_ == fitted.held_out_accuracy_
        assert other.classes_.tolist() == list("abcd")
    assert other._head.codes.dtype == np.int8


@pytest.mark.parametrize(
    ("header", "arrays"),
    [
        ({"head": None}, {}),
        ({"head.slope": float("nan")}, {}),
        ({"head.offset": "0"}, {}),
        ({"head.accuracy": 2}, {}),
        ({}, {"head.codes": np.zeros((9, 4), "f4")}),
        ({}, {"head.codes": np.full((12, 4), np.inf, "f4")}),
        ({}, {"head.steps": np.ones(1, "f4")}),
        ({}, {"head.bias": np.zeros(3, "f4")}),
        ({}, {"scores.classes": np.arange(3)}),
    ],
)
def test_a_damaged_head_is_refused(fitted, header, arrays, tmp_path):
    fitted.save(path := tmp_path / "m.npz")
    rewrite(path, header, **arrays)
    with pytest.raises(ValueError, match="damaged"):
        PMIClassifier.load(path)


@pytest.mark.parametrize("kind", [PMIClassifier, TargetPMIVectorizer])
def test_a_pickle_holds_no_counts_of_pretrained_and_can_be_refitted(
    kind, texts, topics
):
    features = PMIVectorizer(8).partial_fit([*texts, "wolfeschlegel t0w0"])
    model = kind(pretrained=FrozenEstimator(features)).fit(texts, topics)
    stored = pickle.dumps(model)
    assert b"wolfeschlegel" not in stored
    assert b"wolfeschlegel" in pickle.dumps(features)
    for twin in (pickle.loads(stored), copy.deepcopy(model), drop_counts(model)):
        refitted = clone(twin).fit(texts, topics)
        assert_array_equal(refitted._scores.rows, model._scores.rows)


def test_any_number_of_threads_gives_the_same_probabilities():
    X, y = noisy(1200, 20)
    one, two = (PMIClassifier(8, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
