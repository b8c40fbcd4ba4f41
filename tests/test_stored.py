"""What released versions pickled still opens, and gives what it gave.

The pickles of version 1 were written by commit 1ba4b29, and the other files by release
0.2.0, all on the oldest supported NumPy.
"""

import gzip
import pickle
from pathlib import Path

import pytest
from checks import assert_same_counts, our_names
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

import sklearn_pmi
from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder

STORED = Path(__file__).parent / "stored"
# SciPy and NumPy have moved some of their own classes since.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def load(name):
    return pickle.loads(gzip.decompress((STORED / f"{name}.pickle.gz").read_bytes()))


def run(steps, X):
    for step in steps:
        X = step.transform(X)
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("again", [False, True])
def test_every_mode_gives_the_rows_that_it_gave(again):
    stored = load("modes_1")
    assert len(stored["chains"]) == 25
    for name, (steps, expected) in stored["chains"].items():
        steps = pickle.loads(pickle.dumps(steps)) if again else steps
        found = run(steps, stored["probe"])
        if isinstance(expected, list):
            assert found == expected, name
        else:
            assert_allclose(found, expected, atol=1e-5, err_msg=name)
        assert all(repr(clone(step)) == repr(step) for step in steps)


def test_outputs_between_steps_still_feed_the_next_step():
    stored = load("modes_1")
    outputs, (steps, expected) = stored["outputs"], stored["chains"]["three steps, sif"]
    assert_allclose(run(steps[1:], outputs["counts"]), expected, atol=1e-5)
    assert_allclose(run(steps[2:], outputs["unpooled"]), expected, atol=1e-5)
    assert_same_counts(outputs["counts"].corpus_counts, steps[0].counts_)
    refitted = clone(steps[2]).set_params(pooling="idf", norm="l2")
    rows = refitted.fit_transform(outputs["unpooled"])
    # The later texts hold terms with no vector, to which a new fit gives random ones.
    assert_allclose(rows[:4], stored["chains"]["two steps, idf"][1][:4], atol=1e-5)
    assert outputs["tokens"] == stored["chains"]["phrases"][1]


def test_unfitted_estimators_and_functions_open():
    stored = load("modes_1")
    vectorizer, embedder, _, _ = map(clone, stored["unfitted"])
    assert embedder.fit_transform(vectorizer.fit_transform(stored["texts"][:40])).any()
    assert stored["functions"] == [sklearn_pmi.pmi_matrix, sklearn_pmi.drop_counts]


def test_the_iterative_solver_finds_what_it_found():
    stored = load("lanczos_1")
    (vectorizer, embedder), rows = stored["steps"], stored["rows"]
    assert_allclose(run(stored["steps"], stored["documents"]), rows, atol=1e-5)
    X = clone(vectorizer).fit_transform(stored["documents"])
    refitted = PMISVDEmbedder(4).fit(X)
    assert_allclose(refitted.singular_values_, embedder.singular_values_, rtol=1e-4)
    assert_allclose(refitted.components_, embedder.components_, atol=2e-3)


def test_a_new_pickle_names_only_public_classes():
    for name, (steps, _) in load("modes_1")["chains"].items():
        assert our_names(steps) <= set(sklearn_pmi.__all__), name


def test_a_pickle_of_a_later_release_says_to_upgrade():
    state = PMISVDEmbedder().__getstate__() | {"_version": 99}
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        PMISVDEmbedder().__setstate__(state)


def test_the_averager_of_an_old_pipeline_has_term_vectors():
    steps, _ = load("modes_1")["chains"]["three steps"]
    assert steps[2].term_vectors_.words == steps[1].word_vectors_.words


def test_old_counts_keep_their_rules_and_a_new_fit_gets_the_new_ones():
    vectorizer = CooccurrenceVectorizer.from_counts(load("modes_1")["counts"])
    assert "l'elle" in vectorizer.partial_fit(["l'elle"]).vocabulary_
    assert list(vectorizer.fit(["l'elle"]).vocabulary_) == ["elle", "l"]


def test_one_step_models_give_the_rows_that_they_gave():
    stored = load("one_step_2")
    for name, (model, expected) in stored["models"].items():
        loaded = type(model).load(STORED / f"{name}_1.npz")
        for found in (model, loaded):
            assert_allclose(found.transform(stored["probe"]), expected, atol=1e-5)
