"""What release 0.2.0 stored still opens, and gives what it gave.

Commit 0b7fa15 wrote the files in stored/release_2, on the oldest supported NumPy.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from sklearn_pmi import CooccurrenceVectorizer, CorpusCounts, WordVectors

STORED = Path(__file__).parent / "stored" / "release_2"
# SciPy and NumPy have moved some of their own classes since.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def stored():
    return pickle.loads(gzip.decompress((STORED / "pickles.gz").read_bytes()))


def outside(words):
    counts = [[len(w), w.count("r"), ord(w[0]) % 7, w.count("o")] for w in words]
    return np.array(counts, float)


def run(steps, X):
    for step in steps:
        X = step.transform(X)
    return X.toarray() if sparse.issparse(X) else X


def test_one_step_models_give_their_rows_from_pickles_and_files(stored, tmp_path):
    assert len(stored["models"]) == 13
    for name, (model, probe, expected, names) in stored["models"].items():
        functions = {"vectors": outside} if name == "function" else {}
        model.set_params(**functions).save(tmp_path / "again.npz")
        for found in (
            model,
            pickle.loads(pickle.dumps(model)),
            type(model).load(STORED / f"{name}.npz", **functions),
            type(model).load(tmp_path / "again.npz", **functions),
        ):
            assert_allclose(found.transform(probe), expected, atol=1e-5, err_msg=name)
            assert found.get_feature_names_out().tolist() == names
            assert repr(clone(found)) == repr(found)


@pytest.mark.parametrize("again", [False, True])
def test_every_mode_of_the_parts_gives_its_rows(stored, again):
    assert len(stored["chains"]) == 20
    for name, (steps, expected) in stored["chains"].items():
        steps = pickle.loads(pickle.dumps(steps)) if again else steps
        found = run(steps, stored["probe"])
        if isinstance(expected, list):
            assert found == expected, name
        else:
            assert_allclose(found, expected, atol=1e-5, err_msg=name)


def test_outputs_between_steps_still_feed_the_next_step(stored):
    outputs, (steps, expected) = stored["outputs"], stored["chains"]["three steps"]
    assert_allclose(run(steps[1:], outputs["counts"]), expected, atol=1e-5)
    assert_allclose(run(steps[2:], outputs["unpooled"]), expected, atol=1e-5)
    refitted = clone(steps[2]).set_params(pooling="idf")
    rows = refitted.fit_transform(outputs["unpooled"])
    assert_allclose(rows, stored["chains"]["idf"][1], atol=1e-5)
    assert outputs["tokens"] == stored["chains"]["phrases"][1]


def test_counts_open_whole_and_keep_their_rules(stored):
    counts = CorpusCounts.load(STORED / "counts.npz")
    assert_same_counts(counts, stored["counts"])
    vectorizer = CooccurrenceVectorizer.from_counts(counts, min_count=2)
    expected = stored["chains"]["from_counts"][1]
    assert_array_equal(run([vectorizer], stored["probe"]), expected)


def test_a_running_total_goes_on(stored):
    (vectorizer,), _ = stored["chains"]["running"]
    assert vectorizer.partial_fit(["a yak"]).counts_.n_documents == 61


def test_term_vectors_still_serve_as_a_reference(stored):
    vectors = WordVectors.load(STORED / "term_vectors.npz")
    assert_array_equal(vectors.vectors, stored["term_vectors"].vectors)
    model = stored["unfitted"][4].set_params(align_to=vectors)
    assert model.fit_transform(stored["texts"]).shape == (60, 6)
    labelled = stored["unfitted"][5]
    assert labelled.fit_transform(stored["texts"], [0, 1] * 30).shape == (60, 7)
