from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._counting.sum_kernel import count_repeats
from sklearn_pmi._embedding.label_pmi import expected_pmi
from sklearn_pmi._linalg import product_kernel
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.linear_models import LinearProblem, fit_linear


def scores(X, y, **params):
    return TargetPMIVectorizer(4, **params).fit_transform(X, y)[:, 4:]


@pytest.mark.parametrize("variant", range(len(product_kernel.VARIANTS)))
@pytest.mark.parametrize("hinge", [True, False])
def test_the_solver_equals_liblinear_and_ridge(hinge, variant, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._linalg.product.VARIANT", variant)
    rng = np.random.default_rng(0)
    X = reference.unit(rng.poisson(0.2, (100, 40)).astype(float))
    rows, scales = rng.integers(100, size=200), rng.uniform(0.5, 1.5, (40, 16))
    y = X[rows] @ rng.standard_normal((40, 16)) + 0.3 * rng.standard_normal((200, 16))
    y, training = np.sign(y) if hinge else y, rng.random((200, 16)) < 0.8
    problem = LinearProblem(y, training, scales, X[rows] ** 2 @ scales, 0.7, hinge)
    found = fit_linear(CSRArrays.of(sparse.csr_array(X)), rows, problem, 60)
    for j, (used, roots) in enumerate(zip(training.T, np.sqrt(scales.T), strict=True)):
        peer = LinearSVC(C=0.7, tol=1e-7) if hinge else Ridge(1 / 1.4)
        peer.set_params(fit_intercept=False).fit(X[rows][used] * roots, y[used, j])
        assert_allclose(found[:, j], peer.coef_.ravel() * roots, atol=2e-3)


def test_the_pmi_with_the_label_equals_naive_code():
    counts, sizes = (
        np.random.default_rng(0).poisson(1, (4, 30)),
        np.array([9, 20, 6, 50]),
    )
    found = expected_pmi(sparse.csr_array(counts), sizes)
    assert_allclose(found, reference.expected_pmi(counts, sizes), atol=1e-9)


def test_repeats_are_counted_as_a_counter_would():
    rng = np.random.default_rng(0)
    documents = [rng.integers(12, size=size).tolist() for size in (0, 1, 40, 0, 7, 40)]
    tokens = np.array([-1, *(t for d in documents for t in [*d, -1])], np.int32)
    indptr, columns, counts = count_repeats(tokens, 10)
    entries = list(zip(columns.tolist(), counts.tolist(), strict=True))
    assert [entries[start:stop] for start, stop in pairwise(indptr)] == [
        list(Counter(t for t in document if t < 10).items()) for document in documents
    ]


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


def test_groups_and_time_keep_what_a_splitter_keeps(texts):
    X, groups = np.repeat(texts, 4), np.repeat(np.arange(240), 4)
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
        (["a", None, "b"], "missing label.*row 1"),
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


def test_prices_warn_before_any_learning(texts, monkeypatch):
    monkeypatch.setattr(TargetPMIVectorizer, "_learn", None)
    with pytest.raises(UserWarning, match="target_type"):
        TargetPMIVectorizer().fit(texts, np.arange(240) % 60 * 50)


def test_groups_reach_the_vectorizer_through_a_pipeline(texts):
    X, groups = np.repeat(texts, 4), np.repeat(np.arange(240), 4)
    y = np.random.default_rng(0).integers(2, size=240)[groups]
    with sklearn.config_context(enable_metadata_routing=True):
        rows = make_pipeline(TargetPMIVectorizer(4)).fit_transform(X, y, groups=groups)
    assert roc_auc_score(y, rows[:, 4]) < 0.6


def test_a_loaded_model_asks_for_its_splitter_before_a_new_fit(texts, topics, tmp_path):
    TargetPMIVectorizer(4, cv=KFold()).fit(texts, topics).save(tmp_path / "m.npz")
    with pytest.raises(TypeError, match="set it again"):
        TargetPMIVectorizer.load(tmp_path / "m.npz").fit(texts, topics)
