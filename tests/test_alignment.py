import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PMIClassifier,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
    WordVectors,
)

MAKERS = {
    "two steps": lambda **a: [CooccurrenceVectorizer(), PMISVDEmbedder(40, **a)],
    "three steps": lambda **a: [
        CooccurrenceVectorizer(),
        PMISVDEmbedder(40, pooling=None),
        DocumentAverager(pooling="sif", **a),
    ],
    "three steps, by the embedder": lambda **a: [
        CooccurrenceVectorizer(),
        PMISVDEmbedder(40, pooling=None, **a),
        DocumentAverager(pooling="idf"),
    ],
    "one step": lambda **a: [PMIVectorizer(40, **a)],
    "exact": lambda **a: [PMIVectorizer(40, exact_weight=1, **a)],
    "labels": lambda **a: [TargetPMIVectorizer(40, **a)],
}


def test_the_rotation_is_procrustes():
    a, b = np.random.default_rng(0).standard_normal((2, 30, 5))
    found = WordVectors(range(30), a).align(WordVectors(range(29, 4, -1), b[:4:-1]))
    expected = a @ orthogonal_procrustes(a[5:], b[5:])[0]
    assert_allclose(found.vectors, expected, atol=1e-5)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_retrained_model_is_only_turned_and_finds_its_stored_rows(
    make, texts, topics, tmp_path
):
    earlier = make_pipeline(*make()).fit(texts[:220], topics[:220])
    earlier[-1].term_vectors_.save(path := tmp_path / "terms.npz")
    plain = make_pipeline(*make())
    plain.fit_transform(texts, topics)
    aligned = make_column_transformer((make_pipeline(*make(align_to=path)), 0))
    probe = [*texts, "t0w111 t2w2x"]
    aligned.fit(np.array(texts)[:, None], topics)
    stored, free = earlier.transform(probe), plain.transform(probe)
    turned = aligned.transform(np.array(probe)[:, None])
    assert_allclose(turned[:, 40:], free[:, 40:], atol=1e-3)
    if turned.shape[1] > 40:  # its first columns keep the earlier constant
        free[:, :40] *= np.linalg.norm(stored[0, :40]) / np.linalg.norm(free[0, :40])
    # A table of bytes is rounded again once it is rotated.
    error = 2e-3 if not hasattr(plain[0], "exact_weight") else 1e-2
    assert_allclose(turned @ turned.T, free @ free.T, atol=error)

    def recognised(rows, k=40):
        nearest = (rows[:240, :k] @ stored[:240, :k].T).argmax(axis=1)
        return np.mean(nearest == np.arange(240))

    assert recognised(turned) > 0.97
    # The sketch of exact_weight follows from hashes, and so needs no turning.
    n_axes = 10 if getattr(earlier[-1], "exact_weight", 0) else 40
    assert recognised(free, n_axes) < min(0.97, recognised(turned, n_axes))


def test_an_unfit_reference_is_refused_with_the_numbers(texts):
    terms = PMIVectorizer(8).fit(texts).term_vectors_
    with pytest.raises(ValueError, match="has 8 components, and these vectors have 9"):
        PMIVectorizer(9, align_to=terms).fit(texts)
    with pytest.raises(ValueError, match=r"shares 3 of these 130 terms.*at least 8"):
        PMIVectorizer(8, align_to=WordVectors(terms.words[:3], terms.vectors[:3])).fit(
            texts
        )


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_pickle_names_no_erased_word_and_is_still_aligned(make, texts, topics):
    earlier = make_pipeline(*make()).fit([f"{x} smithson" for x in texts], topics)
    columns = make_column_transformer(
        (make_pipeline(*make(align_to=earlier[-1].term_vectors_)), 0)
    )
    X = np.array(texts)[:, None]
    expected = columns.fit_transform(X, topics)
    stored = pickle.dumps(columns)
    assert b"smithson" not in stored
    again = clone(pickle.loads(stored)).fit_transform(X, topics)
    assert_allclose(again, expected, atol=1e-4)


def test_frequent_words_decide_the_rotation():
    """Ten rare words have swapped their axes, and two frequent ones have not."""
    rows = np.tile(np.eye(2), (6, 1))
    words, counts = list("abcdefghijkl"), [10_000] * 2 + [1] * 10
    old = WordVectors(words, np.vstack([rows[:2], rows[2:, ::-1]]))
    assert_allclose(
        WordVectors(words, rows, counts=counts).align(old).vectors, rows, atol=1e-6
    )
    X = [list("ab")] * 1000 + [words]
    vectors = dict(zip(words, rows, strict=True))
    averager = DocumentAverager(vectors=vectors, pooling="mean", align_to=old).fit(X)
    assert_allclose(averager.term_vectors_.vectors, rows, atol=1e-6)


def test_the_file_of_a_classifier_serves_as_a_reference(texts, topics, tmp_path):
    PMIClassifier(8).fit(texts, topics).save(path := tmp_path / "classifier.npz")
    found = PMIVectorizer(8, align_to=path).fit(texts[20:]).transform(texts)
    earlier = PMIVectorizer(8).fit(texts).transform(texts)
    assert (found * earlier).sum(axis=1).mean() > 0.9
