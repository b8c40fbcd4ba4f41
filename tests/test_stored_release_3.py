"""What release 0.3.0 stored opens, and gives what it gave.

Commit b21c886 wrote the files in stored/release_3, on the oldest supported NumPy. They
hold version 2 of the one-step models' files, and version 3 of the pickles.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_pmi import CorpusCounts, PMIVectorizer, TargetPMIVectorizer, WordVectors

STORED = Path(__file__).parent / "stored" / "release_3"
# NumPy has moved some of its classes since, and FrozenEstimator is scikit-learn's own.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:Trying to unpickle estimator FrozenEstimator"
)


@pytest.fixture
def stored():
    return pickle.loads(gzip.decompress((STORED / "pickles.gz").read_bytes()))


def test_one_step_models_give_their_rows_from_pickles_and_files(stored):
    assert len(stored["models"]) == 9
    for name, (model, expected, names) in stored["models"].items():
        for found in (model, type(model).load(STORED / f"{name}.npz")):
            # The probe has training texts, whose held-out scores now need all of those.
            rows = found.transform(stored["probe"] + stored["texts"])[: len(expected)]
            assert_allclose(rows, expected, atol=1e-5, err_msg=name)
            assert found.get_feature_names_out().tolist() == names


def test_a_training_text_alone_no_longer_gets_its_held_out_scores(stored):
    model, texts = stored["models"]["multiclass"][0], stored["texts"]
    expected = model.compress().transform(texts)
    assert_array_equal(model.transform(texts[1:]), expected[1:])
    assert not np.allclose(model.transform(texts), expected)


def test_batches_go_on(stored):
    found = stored["models"]["batches"][0].partial_fit(["a yak", stored["texts"][0]])
    expected = PMIVectorizer(6).fit([*stored["texts"], "a yak", stored["texts"][0]])
    a, b = (model.transform(stored["probe"]) for model in (found, expected))
    assert_allclose(a @ a.T, b @ b.T, atol=1e-3)


def test_term_vectors_still_know_their_classes(stored):
    model = TargetPMIVectorizer(
        6, align_to=WordVectors.load(STORED / "term_vectors.npz")
    )
    with pytest.raises(ValueError, match="fruit"):
        model.fit(stored["texts"], ["pet", "road", "food"] * 20)


@pytest.fixture
def modes():
    return pickle.loads(gzip.decompress((STORED / "modes.pickle.gz").read_bytes()))


def outside(words):
    counts = [[len(w), w.count("r"), ord(w[0]) % 7, w.count("o")] for w in words]
    return np.array(counts, float)


def run(steps, X):
    for step in steps:
        X = step.transform(X)
    return X.toarray() if sparse.issparse(X) else X


def test_every_mode_of_the_one_step_models_gives_its_rows(modes):
    assert len(modes["models"]) == 11
    for name, (model, rows, training_rows, names) in modes["models"].items():
        functions = {"vectors": outside} if name == "function" else {}
        again = pickle.loads(pickle.dumps(model)).set_params(**functions)
        loaded = type(model).load(STORED / f"{name}.npz", **functions)
        for found in (model.set_params(**functions), again, loaded):
            for X, expected in [
                (modes["fresh"], rows),
                (modes["texts"], training_rows),
            ]:
                assert_allclose(found.transform(X), expected, atol=1e-5, err_msg=name)
            assert found.get_feature_names_out().tolist() == names


@pytest.mark.parametrize("again", [False, True])
def test_every_mode_of_the_parts_gives_its_rows(modes, again):
    assert len(modes["chains"]) == 43
    for name, (steps, *outputs) in modes["chains"].items():
        steps = pickle.loads(pickle.dumps(steps)) if again else steps
        for X, expected in zip([modes["probe"], modes["lists"]], outputs, strict=True):
            if isinstance(expected, list):
                assert run(steps, X) == expected, name
            else:
                assert_allclose(run(steps, X), expected, atol=1e-5, err_msg=name)


def test_outputs_between_steps_still_feed_the_next_step(modes):
    outputs, (steps, expected, _) = (
        modes["outputs"],
        modes["chains"]["three steps, auto"],
    )
    assert_allclose(run(steps[1:], outputs["counts"]), expected, atol=1e-5)
    assert_allclose(run(steps[2:], outputs["unpooled"]), expected, atol=1e-5)
    assert outputs["tokens"] == modes["chains"]["phrases"][1]


def test_counts_and_word_vectors_open_whole(modes):
    assert_same_counts(CorpusCounts.load(STORED / "counts.npz"), modes["counts"])
    expected = modes["chains"]["two steps, auto"][0][1].word_vectors_
    found = WordVectors.load(STORED / "word_vectors.npz")
    assert found.words == expected.words
    assert_array_equal(found.vectors, expected.vectors)
    assert_array_equal(found.counts, expected.counts)


def test_a_running_total_of_the_parts_goes_on(modes):
    (vectorizer,), *_ = modes["chains"]["running"]
    assert vectorizer.partial_fit(["a yak"]).counts_.n_documents == 64
