"""What happens only to large tables, tried on small ones."""

import pickle
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from checks import assert_same_counts, uncut
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import CooccurrenceVectorizer, CorpusCounts, PMISVDEmbedder
from sklearn_pmi._counting.spool import spool
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._runtime.memory import release


def use_files(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._counting.pairs._IN_MEMORY", 0)


def use_bytes(monkeypatch):
    monkeypatch.setattr("sklearn_pmi._word_vectors.factorisation._LARGE", 0)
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
def documents():
    """Thirty topics, among words of very different frequencies."""
    rng = np.random.default_rng(0)
    ranks = rng.zipf(1.3, (3000, 30)) % 900
    ranks[:, ::2] = ranks[:, ::2] // 30 * 30 + rng.integers(30, size=(3000, 1))
    return [*ranks.tolist(), ["alone"]]


@pytest.mark.parametrize("pmi", ["soft", "raw"])
def test_rounded_weights_give_nearly_the_same_vectors(documents, monkeypatch, pmi):
    counts = uncut(documents[:1000]) + uncut(documents[1000:])
    exact = PMISVDEmbedder(30, pmi=pmi).fit(counts)
    use_bytes(monkeypatch)
    one, three = (PMISVDEmbedder(30, pmi=pmi, n_jobs=n).fit(counts) for n in (1, 3))
    assert_array_equal(one.components_, three.components_)
    assert not np.array_equal(one.components_, exact.components_)
    assert_allclose(one.singular_values_, exact.singular_values_, rtol=1e-3)
    cosines = [x.components_.T @ x.components_ for x in (one, exact)]
    assert np.abs(np.subtract(*cosines)).mean() < 0.005
    assert not one.word_vectors_["alone"].any()


@pytest.mark.parametrize("shape", [(900, 200), (30, 900)])
def test_a_very_wide_or_narrow_table_is_not_rounded(monkeypatch, shape):
    X = np.random.default_rng(0).poisson(0.3, shape)
    expected = PMISVDEmbedder(4, context="row").fit_transform(X)
    use_bytes(monkeypatch)
    assert_array_equal(PMISVDEmbedder(4, context="row").fit_transform(X), expected)
