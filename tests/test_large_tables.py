"""What happens only to large tables, tried on small ones."""

import pickle
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import reference
from checks import assert_same_counts, uncut
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize

from sklearn_pmi import CooccurrenceVectorizer, CorpusCounts, PMISVDEmbedder
from sklearn_pmi._counting.spool import spool
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._runtime.memory import release

TEXTBOOK = {
    "pmi": "raw",
    "context_smoothing": 1,
    "frequency_threshold": None,
    "frequency_power": 0,
    "singular_value_power": 1,
}


def use_files(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._counting.pairs._IN_MEMORY", 0)


def use_a_sample(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._word_vectors.factorisation._LARGE", 0)
    monkeypatch.setattr("sklearn_pmi._word_vectors.factorisation._ENOUGH_ROWS", 20)
    monkeypatch.setattr("sklearn_pmi._word_vectors.pmi._BAND", 5000)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_counts_in_files_are_like_any_others(
    texts, small_pieces, monkeypatch, tmp_path, method
):
    expected = CooccurrenceVectorizer().fit(texts[:60]).counts_
    use_files(monkeypatch)
    counts = getattr(CooccurrenceVectorizer(), method)(texts[:60]).counts_
    counts.save(tmp_path / "counts.npz")
    joblib.dump(counts, tmp_path / "counts")
    for found in (
        counts,
        pickle.loads(pickle.dumps(counts, 5)),
        CorpusCounts.load(tmp_path / "counts.npz"),
        joblib.load(tmp_path / "counts"),
        CooccurrenceVectorizer.from_counts(
            uncut(texts[:9]) + uncut(texts[9:60])
        ).counts_,
    ):
        assert_same_counts(found, expected)
    rows = [PMISVDEmbedder(4).fit(c).components_ for c in (counts, expected)]
    assert_allclose(*rows, atol=1e-4)


def test_a_table_with_no_pairs_needs_no_file(monkeypatch):
    use_files(monkeypatch)
    assert not uncut(["a", "b"]).cooccurrence.nnz


def test_no_room_for_the_table_names_the_setting(monkeypatch):
    def refuse():
        raise OSError(28, "No space left on device")

    use_files(monkeypatch)
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(OSError, match=r"pair counts.*TMPDIR"):
        uncut(["a b"])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_released_table_leaves_memory_and_keeps_its_values():
    def pages():
        return int(Path("/proc/self/statm").read_bytes().split()[1])

    size = 2**22
    part = CSRArrays(np.array([0, size]), np.ones(size, np.int32), np.ones(size))
    table = spool([part])
    assert table.data.sum() == size
    before = pages()
    release(*table, *part)
    assert pages() < before - 8 * size / 2**17
    assert table.data.sum() == part.data.sum() == size


@pytest.fixture(scope="module")
def counts():
    """Ten topics, among words of very different frequencies."""
    rng = np.random.default_rng(0)
    ranks = rng.zipf(1.3, (3000, 30)) % 900
    ranks[:, ::2] = ranks[:, ::2] // 10 * 10 + rng.integers(10, size=(3000, 1))
    documents = [*ranks.tolist(), ["alone"]]
    total = uncut(documents[:1000]) + uncut(documents[1000:])
    return CooccurrenceVectorizer.from_counts(
        total, min_count=1, max_contexts=400
    ).counts_


def embed(counts, k=10, **params):
    return PMISVDEmbedder(k, subword_weight=0, **params).fit(counts)


def test_axes_from_half_of_the_rows_give_nearly_the_same_vectors(counts, monkeypatch):
    exact = embed(counts, 11)  # after which the singular values have a gap
    use_a_sample(monkeypatch)
    one, three = embed(counts, 11, n_jobs=1), embed(counts, 11, n_jobs=3)
    assert_array_equal(one.components_, three.components_)
    assert not np.array_equal(one.components_, exact.components_)
    assert_allclose(one.singular_values_, exact.singular_values_, rtol=0.05)
    cosines = [x.components_.T @ x.components_ for x in (one, exact)]
    assert np.abs(np.subtract(*cosines)).mean() < 0.05
    assert not one.word_vectors_["alone"].any()


def test_a_sampled_table_is_factorised_exactly_on_the_axes_of_its_sample(
    counts, monkeypatch
):
    use_a_sample(monkeypatch)
    monkeypatch.setattr(
        "sklearn_pmi._word_vectors.factorisation._SAMPLE_TOLERANCE", 1e-4
    )
    found = embed(counts, **TEXTBOOK)
    weights = reference.pmi(counts.cooccurrence.toarray())
    n_pairs = len(weights) // 2
    rows = 2 * np.arange(n_pairs) + np.random.RandomState(0).randint(2, size=n_pairs)
    axes = np.linalg.svd(weights[rows], full_matrices=False)[2][:10]
    left, values, _ = np.linalg.svd(weights @ axes.T, full_matrices=False)
    assert_allclose(found.singular_values_, values, rtol=1e-3)
    expected = normalize(left * values)
    assert_allclose(
        found.components_.T @ found.components_, expected @ expected.T, atol=5e-3
    )


def test_a_table_with_few_rows_for_each_component_is_not_sampled(counts, monkeypatch):
    expected = embed(counts, 50).components_
    use_a_sample(monkeypatch)
    assert_array_equal(embed(counts, 50).components_, expected)


def test_a_wide_table_is_not_sampled(monkeypatch):
    X = np.random.default_rng(0).poisson(0.3, (900, 200))
    expected = embed(X, 4, context="row").components_
    use_a_sample(monkeypatch)
    assert_array_equal(embed(X, 4, context="row").components_, expected)


@pytest.mark.parametrize("width", [2**15 - 1, 2**15, 2**15 + 9])
def test_pairs_are_right_on_either_side_of_the_limit_of_small_tokens(width):
    n_terms = 2**15 + 9
    words = [f"{i:05}" for i in range(n_terms)]
    vectorizer = CooccurrenceVectorizer(window=2, min_count=1, max_contexts=width)
    expected = sparse.diags([0.5, 1.0, 1.0, 0.5], [-2, -1, 1, 2], (n_terms, width))
    assert not (vectorizer.fit([words]).cooccurrence_ - expected).count_nonzero()
