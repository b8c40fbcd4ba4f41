import pickle
import threading

import numpy as np
import pandas as pd
import planted
import polars as pl
import pytest
import reference
import sklearn
from checks import peak_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi.inspection import explain


def scores(X, y, **params):
    return TargetPMIVectorizer(4, **params).fit_transform(X, y)[:, 4:]


def test_the_first_columns_are_the_unlabelled_ones_times_a_constant(texts, topics):
    vectorizer, plain = TargetPMIVectorizer(8), PMIVectorizer(8).fit_transform(texts)
    held_out, fitted = (
        vectorizer.fit_transform(texts, topics),
        vectorizer.transform(texts),
    )
    for rows in (held_out, fitted):
        assert_allclose(rows[:, :8], plain * np.linalg.norm(rows[0, :8]), atol=1e-5)
    accuracies = [
        np.mean(x[:, 8:].argmax(axis=1) == topics) for x in (held_out, fitted)
    ]
    assert 0.85 < accuracies[0] < accuracies[1]


def test_with_one_fold_the_table_gives_the_held_out_scores(texts, topics, small_pieces):
    texts = [*texts[:-1], "t0w0 t0w0 t1w111 t1w111x t0w1"]  # with rare words
    vectorizer = TargetPMIVectorizer(
        8, min_count=2, cv=[(np.arange(200), np.arange(200, 240))]
    )
    rows = vectorizer.fit_transform(texts, topics)
    assert_allclose(vectorizer.transform(texts[200:]), rows[200:], atol=1e-4)
    assert not rows[:200, 8:].any()


@pytest.mark.parametrize("target_type", ["multiclass", "continuous"])
def test_a_label_does_not_reach_the_scores_of_its_own_fold(texts, topics, target_type):
    changed = np.where(np.arange(240) < 60, 0, topics)
    a, b = (
        scores(texts, y, cv=KFold(4), target_type=target_type)
        for y in (topics, changed)
    )
    assert_array_equal(a[:60], b[:60])
    assert np.abs(a[60:] - b[60:]).max() > 0.01


@pytest.mark.parametrize("n_distinct", [1200, 100])
def test_shuffled_labels_cannot_be_told_from_the_scores(n_distinct):
    X = reference.topic_corpus(1, n_distinct)[0] * (1200 // n_distinct)
    y = np.random.default_rng(0).integers(2, size=1200)
    assert abs(roc_auc_score(y, scores(X, y)[:, 0]) - 0.5) < 0.06


def test_groups_and_time_keep_what_a_splitter_keeps():
    X, groups = (
        np.repeat([f"id{i}" for i in range(240)], 4),
        np.repeat(np.arange(240), 4),
    )
    y = np.random.default_rng(0).integers(2, size=240)[groups]
    grouped = TargetPMIVectorizer(4, cv=GroupKFold()).fit_transform(X, y, groups=groups)
    assert (
        roc_auc_score(y, grouped[:, 4])
        < 0.6
        < 0.9
        < roc_auc_score(y, scores(X, y)[:, 0])
    )
    in_time = scores(X, y, cv=TimeSeriesSplit(3))
    assert (in_time[:240].any(), in_time[240:].all()) == (False, True)


@pytest.mark.parametrize(
    ("make", "kind", "names"),
    [
        (lambda t: t == 0, "binary", ["score_True"]),
        (
            lambda t: np.array(["yes", "no"])[np.sign(t)].tolist(),
            "binary",
            ["score_yes"],
        ),
        (
            lambda t: pd.Series(t, dtype="category"),
            "multiclass",
            [f"score_{i}" for i in range(4)],
        ),
        (
            lambda t: pl.Series(t.astype(str)),
            "multiclass",
            [f"score_{i}" for i in range(4)],
        ),
        (
            lambda t: pd.DataFrame({"a": t == 0, "b": t < 2}),
            "multilabel",
            ["score_a", "score_b"],
        ),
        (
            lambda t: sparse.csr_array(np.eye(4)[t][:, :2]),
            "multilabel",
            ["score_0", "score_1"],
        ),
        (lambda t: 1e6 * (t == 0) + 0.5, "continuous", ["score"]),
        (
            lambda t: np.column_stack([t == 0, t / 3]),
            "continuous",
            ["score_0", "score_1"],
        ),
    ],
)
def test_every_kind_of_target_is_learned(texts, topics, make, kind, names):
    vectorizer = TargetPMIVectorizer(4)
    rows = vectorizer.fit_transform(pd.Series(texts, name="text"), make(topics))
    assert vectorizer.target_type_ == kind
    assert vectorizer.get_feature_names_out()[4:].tolist() == [
        f"text_{n}" for n in names
    ]
    assert roc_auc_score(topics == 0, rows[:, 4]) > 0.95


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (["a", "b"], [0, 1]),
        (["a", "b c", None], list("xyz")),
        ([None] * 3, [0.5, 1, 2]),
    ],
)
def test_tiny_and_empty_columns_give_finite_rows(X, y):
    vectorizer = TargetPMIVectorizer(4)
    assert np.isfinite([vectorizer.fit_transform(X, y), vectorizer.transform(X)]).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        (["a", None, "b"], "missing label.*row 1.*pretrained"),
        (["a", np.nan, "b"], "missing label"),
        (pd.Series([1, 2, None], dtype="Int64"), "missing label"),
        (np.arange(3).astype("m8[D]"), "Convert them to numbers"),
        (["a"] * 3, "only one class"),
        ([0, 1], "3 documents and y has 2"),
        ([["a"], ["a", "b"], []], "MultiLabelBinarizer"),
    ],
)
def test_a_bad_target_is_named(y, message):
    with pytest.raises(ValueError, match=message):
        TargetPMIVectorizer().fit(["a", "b", "c"], y)


RNG = np.random.default_rng(0)
AMBIGUOUS = {
    "prices": np.arange(2000) % 60 * 50,
    "salaries in thousands": RNG.integers(25, 201, 2000),
    "the same as floats": RNG.integers(25, 201, 2000).astype(float),
    "ages": RNG.integers(18, 90, 2000),
    "marks from 0": RNG.normal(30, 12, 2000).round().clip(0, 60),
    "counts": RNG.geometric(0.1, 2000) - 1,
    "ranks": np.arange(2000),
    "fractions as strings": [f"{i % 60}.5" for i in range(2000)],
    "prices as strings": [f"${i % 60},000" for i in range(2000)],
    "two columns of 0, 1 and 2": RNG.integers(3, size=(2000, 2)),
}
CODES = {
    "from 0": RNG.integers(77, size=400),
    "from 1, with some missing": 1 + RNG.integers(150, size=400),
    "by frequency": np.repeat(np.arange(30), 100 // np.arange(1, 31)),
    "a few of any size": RNG.choice([200, 301, 404, 500], 400),
    "postcodes": [f"{i % 40 * 251:05}" for i in range(400)],
    "a categorical": pd.Series(np.arange(400) % 40 * 50, dtype="category"),
}


@pytest.mark.parametrize("y", AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_numbers_that_may_be_amounts_are_refused_before_any_text_is_read(y):
    with pytest.raises(ValueError, match="target_type='continuous'"):
        TargetPMIVectorizer().fit(map(pytest.fail, ["a text was read"]), y)


@pytest.mark.parametrize("y", CODES.values(), ids=CODES)
def test_codes_are_classes(y):
    vectorizer = TargetPMIVectorizer(1).fit(["a"] * len(y), y)
    assert_array_equal(vectorizer.classes_, np.unique(y))


def test_columns_of_minus_one_and_one_are_labels(texts, topics):
    y = np.column_stack([topics == 0, topics < 2])
    assert_array_equal(scores(texts, 2 * y - 1), scores(texts, y))


def test_too_many_labels_are_refused_at_once():
    y = sparse.eye_array(30_000, 20_000, format="csr")
    with pytest.raises(ValueError, match="20,000 columns"):
        TargetPMIVectorizer().fit(map(pytest.fail, ["a text was read"]), y)


def test_memory_is_checked_before_the_labels_are_weighed(texts, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._runtime.memory.fits", lambda size: size < 10**6)
    monkeypatch.setattr("sklearn_pmi._labels.cross_fit.weigh_features", None)
    with pytest.raises(MemoryError, match="384 scores"):
        TargetPMIVectorizer(1).fit(texts, RNG.standard_normal((240, 384)))


def test_a_long_label_takes_no_more_memory():
    short, long = (["a", "b"] * 2000 + ["c" * n] * 2 for n in (1, 5000))
    peaks = [peak_of(scores, ["x"] * 4002, y) for y in (short, long)]
    assert peaks[1] < 1.2 * peaks[0]


def test_scores_have_distinct_names_that_lightgbm_takes():
    y = ["Books, Music", "Books: Music", "Books__Music", '{"a"}', "(0, 1]"]
    names = TargetPMIVectorizer(1).fit(list("vwxyz"), y).get_feature_names_out(["x"])
    assert [name.removeprefix("x_score_") for name in names[1:]] == [
        *["(0_ 1_", "Books_ Music", "Books_ Music_2", "Books__Music_3", "__a__"]
    ]


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (GroupKFold(), "needs groups.*Pipeline"),
        (StratifiedGroupKFold(), "needs groups.*Pipeline"),
        (PredefinedSplit(np.arange(120) % 3), "cv splits only the first 120"),
        (PredefinedSplit(np.arange(480) % 3), "cv was made for other rows"),
    ],
)
def test_a_splitter_that_does_not_suit_the_rows_is_named(texts, topics, cv, message):
    with pytest.raises(ValueError, match=message):
        TargetPMIVectorizer(1, cv=cv).fit(texts, topics)


def test_weights_settle_a_text_whose_labels_differ():
    X, y = ["a", "a", "b", "b"] * 50, [0, 1, 0, 1] * 50
    found = TargetPMIVectorizer(1).fit(X, y, sample_weight=[1, 9, 9, 1] * 50)
    # The weighted mean of -1 and 1 is 0.8, and a fold has 80 rows of each class.
    assert_allclose(
        found.transform(["a", "b"])[:, -1] * 90 / 80, [0.8, -0.8], atol=0.02
    )


def test_only_the_ratios_of_weights_matter(texts, topics):
    weights = np.random.default_rng(0).uniform(0.5, 2, 240)
    fit = TargetPMIVectorizer(2).fit_transform
    found = [fit(texts, topics, sample_weight=x * weights) for x in (1e-9, 1e9)]
    assert_allclose(*found, atol=1e-5)
    assert_array_equal(fit(texts, topics, sample_weight=[3] * 240), fit(texts, topics))


@pytest.mark.parametrize("shift", [0, 0.5])
def test_a_row_of_weight_zero_teaches_only_the_vectors(texts, topics, shift):
    weights, vectorizer = np.arange(240) < 160, TargetPMIVectorizer(4)
    rows = vectorizer.fit_transform(texts, topics + shift, sample_weight=weights)
    assert_allclose(rows[160:], vectorizer.transform(texts[160:]), atol=1e-5)
    plain = PMIVectorizer(4).fit_transform(texts)
    assert_allclose(reference.unit(rows[:, :4]), plain, atol=1e-5)
    for placeholder in (99, np.nan):
        y = np.where(weights, topics + shift, placeholder)
        again = vectorizer.fit_transform(texts, y, sample_weight=weights)
        assert_array_equal(again, rows)


@pytest.mark.parametrize(
    "weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [0, 0, 0], [[1] * 3], "balanced"]
)
def test_bad_weights_are_named_and_change_nothing(weights):
    vectorizer = TargetPMIVectorizer(2).fit(pd.Series(list("abc"), name="x"), [0, 1, 0])
    before = pickle.dumps(vectorizer)
    with pytest.raises(ValueError, match="sample_weight"):
        vectorizer.fit(list("def"), list("pqr"), sample_weight=weights)
    with pytest.raises(ValueError, match="2 documents"):
        vectorizer.fit(list("de"), list("pqr"))
    assert pickle.dumps(vectorizer) == before


def test_weights_reach_the_vectorizer_in_a_search(texts, topics):
    weights, y = np.arange(240) % 3 == 0, np.where(np.arange(240) % 3, 9, topics)
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
        pipeline = make_pipeline(TargetPMIVectorizer(4), model)
        grid = {"targetpmivectorizer__cv": [3]}
        search = GridSearchCV(pipeline, grid, scoring=scorer, cv=2)
        search.fit(texts, y, sample_weight=weights.astype(float))
    assert search.best_estimator_[0].classes_.tolist() == [0, 1, 2, 3]


def test_a_transform_during_a_fit_gets_the_old_model_whole(texts, topics):
    vectorizer, seen = TargetPMIVectorizer(4).fit(texts, topics), []
    before = vectorizer.transform(texts[:3])

    class Watching(KFold):
        def split(self, X, y=None, groups=None):
            look = threading.Thread(
                target=lambda: seen.append(vectorizer.transform(texts[:3]))
            )
            look.start()
            look.join()
            return super().split(X)

    vectorizer.set_params(cv=Watching()).fit(texts[::2], topics[::2])
    assert_array_equal(seen[0], before)


@pytest.fixture(scope="module")
def unlabelled():
    words, texts, labels = planted.topics(np.random.default_rng(0), 1200, length=4)
    return PMIVectorizer(8, stop_words=["the"]).fit(texts), words, texts, labels


def test_pretrained_rows_come_first_and_new_words_get_scores(unlabelled):
    features, _, texts, _ = unlabelled
    X = [f"{text} the {['qq', 'жук'][i % 2]}" for i, text in enumerate(texts[:240:3])]
    vectorizer = TargetPMIVectorizer(pretrained=FrozenEstimator(features))
    rows = clone(vectorizer).fit_transform(X, np.arange(80) % 2)
    assert_allclose(reference.unit(rows[:, :8]), features.transform(X), atol=1e-6)
    found = vectorizer.fit(X, np.arange(80) % 2).transform(["qq", "жук", "the", ""])
    assert not found[:, :8].any()
    assert found[0, 8] < found[2, 8] == found[3, 8] < found[1, 8]


def test_unlabelled_text_helps_a_search_on_few_labels(unlabelled):
    features, _, texts, labels = unlabelled
    pipeline = make_pipeline(TargetPMIVectorizer(), LogisticRegression())
    grid = {"targetpmivectorizer__pretrained": [None, FrozenEstimator(features)]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(texts[:16], labels[:16])
    alone, helped = search.cv_results_["mean_test_score"]
    assert alone < 0.8 < 0.95 < helped
    result, decision = (
        explain(search, texts[99]),
        search.decision_function(texts[99:100]),
    )
    total = result.intercept + sum(result.contributions.values())
    assert total == pytest.approx(decision.max(), abs=1e-4)


@pytest.mark.parametrize("given", ["frozen", "path"])
def test_one_file_holds_the_pretrained_model_and_the_scores(
    given, texts, topics, tmp_path
):
    features = PMIVectorizer(8, lowercase=False).fit(texts)
    features.save(path := tmp_path / "features.npz")
    pretrained = path if given == "path" else FrozenEstimator(features)
    model = TargetPMIVectorizer(pretrained=pretrained).fit(texts[:80], topics[:80])
    probe = [*texts, texts[0].upper()]
    expected = model.transform(probe)
    path.unlink()
    features.fit(["other text"])
    model.save(tmp_path / "m.npz")
    loaded = TargetPMIVectorizer.load(tmp_path / "m.npz")
    refitted = clone(loaded).fit(texts[:80], topics[:80])
    for found in (model, pickle.loads(pickle.dumps(model)), loaded, refitted):
        assert_array_equal(found.transform(probe), expected)


def test_a_pretrained_models_function_is_asked_for_on_loading(texts, topics, tmp_path):
    features = FrozenEstimator(PMIVectorizer(4, preprocessor=str.swapcase).fit(texts))
    model = TargetPMIVectorizer(pretrained=features).fit(texts, topics)
    model.save(path := tmp_path / "m.npz")
    with pytest.raises(ValueError, match="preprocessor="):
        TargetPMIVectorizer.load(path)
    loaded = TargetPMIVectorizer.load(path, preprocessor=str.swapcase)
    assert_array_equal(loaded.transform(texts), model.transform(texts))


def test_a_pretrained_model_that_cannot_serve_is_refused(unlabelled):
    features, frozen = unlabelled[0], FrozenEstimator(unlabelled[0])
    for settings, message in [
        ({"pretrained": features}, "FrozenEstimator"),
        ({"pretrained": FrozenEstimator(PMIVectorizer())}, "not fitted"),
        ({"pretrained": frozen, "n_components": 9}, "n_components is 9"),
        ({"pretrained": frozen, "lowercase": False}, "lowercase is False"),
        ({"pretrained": frozen, "tokenizer": None}, "tokenizer is None"),
        ({"pretrained": frozen, "preprocessor": str.lower}, "preprocessor is"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            TargetPMIVectorizer(**settings).fit(["a", "b"], [0, 1])
    same = TargetPMIVectorizer(8, pretrained=frozen, stop_words=("the",))
    assert same.fit_transform(["a", "b"], [0, 1]).shape == (2, 9)


def test_groups_reach_the_vectorizer_through_a_pipeline():
    X, groups = (
        np.repeat([f"id{i}" for i in range(240)], 4),
        np.repeat(np.arange(240), 4),
    )
    y = np.random.default_rng(0).integers(2, size=240)[groups]
    with sklearn.config_context(enable_metadata_routing=True):
        rows = make_pipeline(TargetPMIVectorizer(4)).fit_transform(X, y, groups=groups)
    assert roc_auc_score(y, rows[:, 4]) < 0.6


def test_a_loaded_model_asks_for_its_splitter_before_a_new_fit(texts, topics, tmp_path):
    TargetPMIVectorizer(4, cv=KFold()).fit(texts, topics).save(tmp_path / "m.npz")
    with pytest.raises(TypeError, match="set it again"):
        TargetPMIVectorizer.load(tmp_path / "m.npz").fit(texts, topics)
