"""What release 0.3.0 stores opens, and gives what it gave.

The files in stored/release_3 were written on the oldest supported NumPy. They hold
version 2 of the one-step models' files, and version 3 of the pickles.
"""

import gzip
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer, WordVectors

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
            rows = found.transform(stored["probe"])
            assert_allclose(rows, expected, atol=1e-5, err_msg=name)
            assert found.get_feature_names_out().tolist() == names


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
