"""What release 0.4.0 stored opens, and gives what it gave.

The files in stored/release_4 were written on the oldest supported NumPy. They hold
version 3 of the one-step models' files, and version 4 of the pickles and of the rules.
"""

import gzip
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from sklearn_pmi import PMIClassifier

STORED = Path(__file__).parent / "stored" / "release_4"
# NumPy has moved some of its classes since, and FrozenEstimator is scikit-learn's own.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:Trying to unpickle estimator FrozenEstimator"
)


@pytest.fixture
def stored():
    return pickle.loads(gzip.decompress((STORED / "pickles.gz").read_bytes()))


def run(steps, X):
    for step in steps:
        X = step.transform(X)
    return X


def test_one_step_models_give_their_outputs_from_pickles_and_files(stored):
    assert len(stored["models"]) == 9
    for name, (model, *outputs) in stored["models"].items():
        method = "predict_proba" if isinstance(model, PMIClassifier) else "transform"
        for found in (model, type(model).load(STORED / f"{name}.npz")):
            for X, rows in zip(
                [stored["probe"], stored["texts"]], outputs, strict=True
            ):
                assert_allclose(
                    getattr(found, method)(X), rows, atol=1e-5, err_msg=name
                )


def test_a_classifier_keeps_its_classes_and_settings():
    classifier = PMIClassifier.load(STORED / "classifier.npz")
    assert classifier.classes_.tolist() == ["food", "pet", "road"]
    assert classifier.class_weight == {"pet": 2}


def test_every_mode_of_the_parts_gives_its_rows(stored):
    assert len(stored["chains"]) == 15
    for name, (steps, rows) in stored["chains"].items():
        assert_allclose(run(steps, stored["probe"]), rows, atol=1e-5, err_msg=name)
    steps, rows = stored["chains"]["three steps"]
    assert_allclose(run(steps[2:], stored["unpooled"]), rows, atol=1e-5)


def test_batches_go_on(stored):
    (vectorizer, _), _ = stored["chains"]["running"]
    assert vectorizer.partial_fit(["a yak"]).counts_.n_documents == 61
    assert stored["models"]["batches"][0].partial_fit(["a yak"]).coverage(["yak"]) == 1
