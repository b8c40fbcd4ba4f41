import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PMISVDEmbedder,
    WordVectors,
)

POOLINGS = ["idf", "mean", "sif", "max"]
ANIMALS = {"government": [1, 0, 0], "cat": [0, 1, 0], "the": [0, 0, 1]}


@pytest.mark.parametrize("norm", ["l2", None])
@pytest.mark.parametrize("pooling", POOLINGS)
def test_each_way_to_pool_equals_naive_code(model, texts, pooling, norm):
    options = {"pooling": pooling, "norm": norm}
    model[-1].set_params(**options)
    direct = model.fit_transform(texts)
    vectors = model[-1].word_vectors_
    counts = reference.term_counts([text.split() for text in texts], vectors.words)
    expected = reference.pool(counts, vectors.vectors, pooling)
    later = make_pipeline(
        CooccurrenceVectorizer(),
        PMISVDEmbedder(8, pooling=None),
        DocumentAverager(**options),
    )
    elsewhere = DocumentAverager(vectors=vectors, **options)
    for found in (direct, later.fit_transform(texts), elsewhere.fit_transform(texts)):
        assert_allclose(
            found, reference.unit(expected) if norm else expected, atol=1e-4
        )
    for estimator in (model, later, elsewhere):
        assert not estimator.transform(["unheard of", "t0w0", ""])[::2].any()


def test_a_count_below_one_is_used_as_it_is(model, texts):
    model[-1].set_params(norm=None)
    X = model.fit(texts)[0].transform(["t0w0"])
    assert_allclose(model[1].transform(X / 4), model[1].transform(X) / 4, rtol=1e-6)


def test_pooled_rows_pass_through_unless_a_pooling_is_named():
    rows = np.array([[3.0, 4], [0, 0]])
    assert_array_equal(DocumentAverager().fit_transform(rows), rows)
    assert_array_equal(DocumentAverager(norm="l2").fit_transform(rows), rows / 5)
    with pytest.raises(ValueError, match=r"PMISVDEmbedder\(pooling=None\)"):
        DocumentAverager(pooling="sif").fit(rows)


def test_input_without_vectors_gets_the_cure(texts):
    for X in (texts, CooccurrenceVectorizer().fit_transform(texts)):
        with pytest.raises(ValueError, match="no word vectors"):
            DocumentAverager().fit(X)


def test_unknown_words_can_be_inferred_and_stop_words_left_out():
    averager = DocumentAverager(vectors=ANIMALS, stop_words=["the"]).fit(["the cat"])
    assert_array_equal(averager.transform(["The goverment"]), [[0, 0, 0]])
    averager.set_params(unknown="infer")
    assert_array_equal(
        averager.transform(["The goverment", "xqz"]), [[1, 0, 0], [0, 0, 0]]
    )


def test_few_known_tokens_warn():
    with pytest.warns(UserWarning, match="only 25%"):
        DocumentAverager(vectors=ANIMALS).fit(["le chat et cat"])


def test_a_file_is_read_once_until_it_changes_and_the_pickle_needs_none(
    tmp_path, monkeypatch
):
    path, reads, load = tmp_path / "vectors.txt", [], WordVectors.load
    monkeypatch.setattr(
        WordVectors, "load", lambda path: reads.append(path) or load(path)
    )
    WordVectors(["cat"], [[1, 0]]).save(path)
    averager = DocumentAverager(vectors=path)
    for _ in range(3):
        assert_array_equal(clone(averager).fit_transform(["cat"]), [[1, 0]])
    assert len(reads) == 1
    WordVectors(["cat"], [[0, 1]]).save(path)
    stored = pickle.dumps(averager.fit(["cat"]))
    path.unlink()
    assert_array_equal(pickle.loads(stored).transform(["cat"]), [[0, 1]])


def test_sif_leaves_a_document_along_the_common_direction_at_zero():
    vectors = {"a": [0.3, 0.4, 0], "b": [0, 0, 0.01]}
    averager = DocumentAverager(vectors=vectors, pooling="sif").fit(["a", "b"])
    assert_allclose(np.abs(averager.transform(["a", "b"])), [[0, 0, 0], [0, 0, 1]])


@pytest.mark.parametrize("pooling", ["focused", "idf", "mean", "sif"])
def test_a_document_is_the_sum_of_its_term_vectors(model, texts, pooling):
    model[1].set_params(pooling=pooling)
    three = make_pipeline(
        CooccurrenceVectorizer(),
        PMISVDEmbedder(8, pooling=None),
        DocumentAverager(pooling=pooling),
    )
    for pipeline in (model.fit(texts), three.fit(texts)):
        total = pipeline[-1].term_vectors_[["t0w0", "t1w1", "any1"]].sum(axis=0)
        found = pipeline.transform(["t0w0 t1w1 any1"])[0]
        assert_allclose(found, reference.unit(total), atol=1e-5)
    assert not hasattr(three[1], "term_vectors_")
    with pytest.raises(ValueError, match="pooling='max'"):
        _ = model[1].set_params(pooling="max").term_vectors_


def test_an_embedder_that_was_refitted_alone_is_refused(texts):
    model = make_pipeline(
        CooccurrenceVectorizer(), PMISVDEmbedder(8, pooling=None), DocumentAverager()
    )
    expected = model.fit_transform(texts)
    model[1].fit(model[0].counts_)
    assert_array_equal(model.transform(texts), expected)
    model[1].set_params(pmi="raw").fit(model[0].counts_)
    with pytest.raises(ValueError, match="Fit this step again"):
        model.transform(texts)
    with pytest.raises(ValueError, match="Fit this step again"):
        model[2].transform(model[:2].transform(texts)[:5])


def test_inferring_without_vectors_is_refused():
    with pytest.raises(ValueError, match="PMIVectorizer"):
        DocumentAverager(unknown="infer").fit(np.eye(2))


@pytest.mark.parametrize("unknown", ["ignore", "infer"])
def test_vectors_that_know_no_word_are_refused(unknown):
    averager = DocumentAverager(vectors=ANIMALS, unknown=unknown, stop_words=["the"])
    with pytest.raises(ValueError, match=r"knows no word.*'government'.*'xqz'"):
        averager.fit(["the xqz"])
    assert not hasattr(averager, "word_vectors_")
    assert not averager.fit_transform(["", "the"]).any()


def test_words_that_can_all_be_inferred_are_enough():
    averager = DocumentAverager(vectors=ANIMALS, unknown="infer")
    with pytest.warns(UserWarning, match="Few tokens"):
        assert_array_equal(averager.fit_transform(["goverment"]), [[1, 0, 0]])


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_a_bad_reference_is_refused_before_any_text_is_read(method):
    documents = iter(["the cat"])
    averager = DocumentAverager(vectors=ANIMALS, align_to=WordVectors(["a"], [[1, 2]]))
    with pytest.raises(ValueError, match="align_to has 2 components"):
        getattr(averager, method)(documents)
    assert list(documents) == ["the cat"]


def test_a_token_takes_the_vector_of_another_spelling_only_if_it_has_none():
    vectors = {"Lisbon": [1, 0], "Bath": [1, 0], "bath": [0, 1], "oﬃce": [0, 1]}
    found = DocumentAverager(vectors=vectors).fit_transform(
        ["Lisbon", "Bath", "office"]
    )
    assert_array_equal(found, [[1, 0], [0, 1], [0, 1]])
