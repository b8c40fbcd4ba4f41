"""Each step from labels to scores, at the settings that ship."""

from collections import Counter
from itertools import pairwise

import numpy as np
import planted
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from sklearn_pmi import TargetPMIVectorizer
from sklearn_pmi._labels.cross_fit import standardise
from sklearn_pmi._labels.design import Design
from sklearn_pmi._labels.label_pmi import expected_pmi, weigh_features
from sklearn_pmi._labels.solver import LinearProblem, fit_linear
from sklearn_pmi._linalg import product_kernel
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.product import strip
from sklearn_pmi._model.bag_kernel import count_bags
from sklearn_pmi._runtime.threads import Workers


def scorer(X, y):
    vectorizer = TargetPMIVectorizer(1)
    vectorizer.fit_transform(X, y)
    return lambda texts: vectorizer.transform(texts)[:, -1]


def linear_problem(hinge, n_rows):
    """Give 100 distinct rows, the rows that repeat them, and 16 targets of those."""
    rng = np.random.default_rng(0)
    X = reference.unit(rng.poisson(0.2, (100, 40)).astype(float))
    rows, scales = rng.integers(100, size=n_rows), rng.uniform(0.5, 1.5, (40, 16))
    y = X[rows] @ rng.standard_normal((40, 16)) + 0.3 * rng.standard_normal(
        (n_rows, 16)
    )
    weights = rng.uniform(0, 1.4, (n_rows, 16)) * (rng.random((n_rows, 16)) < 0.8)
    return X, rows, np.sign(y) if hinge else y, weights, scales


def solve(X, rows, y, weights, scales, hinge, offset=0.0):
    members = np.eye(len(X))[rows].T
    sums = members @ weights, members @ (weights * y)
    offsets = np.full(16, offset)
    problem = LinearProblem(*sums, strip(scales), X**2 @ scales, offsets, hinge)
    return fit_linear(CSRArrays.of(sparse.csr_array(X)), problem)


@pytest.mark.parametrize("variant", range(len(product_kernel.VARIANTS)))
@pytest.mark.parametrize("n_rows", [200, 5000])
@pytest.mark.parametrize("hinge", [True, False])
def test_the_solver_agrees_with_liblinear_and_ridge(
    hinge, n_rows, variant, monkeypatch
):
    monkeypatch.setattr("sklearn_pmi._linalg.product.VARIANT", variant)
    X, rows, y, weights, scales = problem = linear_problem(hinge, n_rows)
    shipped = X @ solve(*problem, hinge)
    monkeypatch.setattr("sklearn_pmi._labels.solver._TOLERANCE", 1e-5)
    converged = X @ solve(*problem, hinge)
    for j in (0, 7, 15):
        peer = LinearSVC(tol=1e-8) if hinge else Ridge(1 / 2)
        features = X * np.sqrt(scales[:, j])
        peer.set_params(fit_intercept=False).fit(features[rows], y[:, j], weights[:, j])
        expected = features @ peer.coef_.ravel()
        assert_allclose(converged[:, j], expected, atol=5e-3)
        assert np.std(shipped[:, j] - expected) < 0.15 * expected.std()


def test_an_offset_is_what_a_model_starts_from():
    X, rows, y, *rest = linear_problem(False, 200)
    assert_allclose(
        solve(X, rows, y + 3, *rest, False, 3),
        solve(X, rows, y, *rest, False),
        atol=1e-4,
    )


def test_a_model_stops_by_its_own_test():
    X, rows, y, weights, scales = linear_problem(True, 200)
    alone = solve(X, rows, y, weights, scales, True)
    weights[:, 1:] *= 1000  # these need many more passes
    assert_array_equal(solve(X, rows, y, weights, scales, True)[:, 0], alone[:, 0])


def test_the_pmi_with_the_label_equals_naive_code(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._labels.label_pmi._CLASSES_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    by_class, holds = (
        rng.poisson(0.5, (4, 20)) / 2,
        rng.poisson(0.2, (20, 30)).clip(0, 1),
    )
    found = expected_pmi(sparse.csr_array(by_class), sparse.csr_array(holds))
    expected = reference.expected_pmi(by_class @ holds, by_class.sum(axis=1))
    assert_allclose(found, expected, atol=1e-6)


def test_the_pmi_with_the_label_counts_rows_by_their_weights():
    holds = sparse.csr_array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], dtype=np.float32)
    ones, weights = np.ones(2), np.array([[5, 1, 0.5]], np.float32).T
    design = Design(CSRArrays.of(holds), ones, ones, ones, 0 * ones, None)
    y = sparse.csr_array([[1.0, 0], [0, 1], [0, 1]])
    found, _ = weigh_features(design, y, np.arange(3), weights, Workers(1))
    expected = reference.expected_pmi(
        np.array([[5, 0], [0.5, 1.5]]), np.array([5, 1.5])
    )
    assert_allclose(found[0] / found[1], expected[0] / expected[1], rtol=1e-4)


def test_bags_are_counted_as_a_counter_would():
    rng = np.random.default_rng(0)
    documents = [rng.integers(120, size=n).tolist() for n in (0, 1, 400, 0, 7, 40)]
    ids = np.array([t for document in documents for t in [*document, -1]], np.int32)
    indptr, columns, counts = count_bags(ids, ids, 100)
    for document, (start, stop) in zip(documents, pairwise(indptr), strict=True):
        expected = Counter(t for t in document if t < 100)
        assert columns[start:stop].tolist() == list(expected)
        assert_allclose(counts[start:stop], 1 + np.log([*expected.values()]), rtol=1e-6)


def test_a_wild_amount_is_brought_in_and_the_others_keep_their_shape():
    amounts, weights = np.append(np.arange(99.0), 1e9), np.ones(100)
    # Without the six at each end, the range is 6 to 93.
    expected = np.append(np.arange(99.0), 93 + 87)
    expected = (expected - expected.mean()) / expected.std()
    assert_allclose(standardise(amounts, weights), expected, atol=1e-6)
    rare = np.append(np.zeros(99), 5)
    assert standardise(rare, weights)[-1] > 9


def test_pmi_with_the_label_finds_a_common_word_among_rarer_ones():
    """By idf alone, the 60 words of noise in each text would drown it."""
    rng = np.random.default_rng(0)
    y = np.arange(1100) % 2
    noise = planted.sentences(rng, 1100, n_words=400, length=60)
    X = [f"{text} {'ab'[label]}" for text, label in zip(noise, y, strict=True)]
    assert roc_auc_score(y[100:], scorer(X[:100], y[:100])(X[100:])) > 0.99


def test_pairs_tell_the_order_of_words():
    rng = np.random.default_rng(0)
    y, noise = np.arange(400) % 2, planted.sentences(rng, 400, length=3)
    X = [f"{['dog bites', 'bites dog'][i]} {x}" for i, x in zip(y, noise, strict=True)]
    assert roc_auc_score(y[200:], scorer(X[:200], y[:200])(X[200:])) > 0.99


def test_pieces_score_words_that_were_never_seen():
    rng = np.random.default_rng(0)
    y, stems = np.arange(400) % 2, planted.random_words(rng, 400)
    X = [stem + ["less", "ful"][i] for i, stem in zip(y, stems, strict=True)]
    assert roc_auc_score(y[200:], scorer(X[:200], y[:200])(X[200:])) > 0.99


def test_a_text_that_recurs_has_a_score_beyond_its_words_and_pairs():
    names = [f"{a} x {b}" for a in "abcdefgh" for b in "ijklmnop"]
    X, y, means = planted.categories(np.random.default_rng(0), 4000, names)
    assert np.corrcoef(scorer(X, y)(names), means)[0, 1] > 0.98


def test_a_class_of_few_rows_has_its_scores_shrunk():
    few, many = (scorer(["a", "b"] * n, [0, 1] * n)(["b"])[0] for n in (5, 500))
    # A fold has 4 or 400 rows of each, and with more rows the margin of 1 is reached.
    assert few < 4 / (4 + 10)
    assert many == pytest.approx(400 / (400 + 10), abs=0.02)


def test_the_first_columns_count_for_more_with_few_rows_a_class(texts, topics):
    lengths = [
        np.linalg.norm(TargetPMIVectorizer(4).fit_transform(texts[:n], y)[0, :4])
        for n, y in [(16, topics[:16]), (240, topics)]
    ]
    assert_allclose(lengths, [4, 40 / 60], rtol=1e-5)


@pytest.mark.parametrize("y", [[0, 1] * 20, [0.0, 0.5] * 20, [0, 1, 2, 3] * 10])
@pytest.mark.parametrize("weight", [1e-40, 1e-300, 1e40])
def test_weights_of_any_ratio_give_finite_rows(y, weight, tmp_path):
    X, weights = [f"a{i % 4} b{i % 5}" for i in range(40)], [1, weight] * 20
    model = TargetPMIVectorizer(2)
    assert np.isfinite(model.fit_transform(X, y, sample_weight=weights)).all()
    model.save(tmp_path / "m.npz")
    assert np.isfinite(TargetPMIVectorizer.load(tmp_path / "m.npz").transform(X)).all()


def test_the_bins_of_a_regression_target_find_a_common_word_among_rarer_ones():
    rng = np.random.default_rng(0)
    is_high, noise = np.arange(1100) % 2, planted.sentences(rng, 1100, 400, 60)
    X = [f"{text} {'ab'[i]}" for text, i in zip(noise, is_high, strict=True)]
    y = is_high + rng.normal(0, 0.1, 1100)
    assert np.corrcoef(y[200:], scorer(X[:200], y[:200])(X[200:]))[0, 1] > 0.8


def test_the_first_columns_count_for_more_if_they_read_more_text(texts, topics):
    X = [" ".join(text.split()[:8]) for text in texts]
    rows = TargetPMIVectorizer(4).fit_transform(
        X, topics % 2, sample_weight=np.arange(240) < 120
    )
    # Sixty labels a class, and as much text again without.
    assert np.linalg.norm(rows[0, :4]) == pytest.approx(2 * 40 / 60, rel=0.02)
