"""PMIVectorizer.distill, with a planted teacher."""

import pickle

import numpy as np
import pandas as pd
import planted
import polars as pl
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from sklearn_pmi import PMIClassifier, PMIVectorizer


@pytest.fixture(scope="module")
def lesson():
    """Words of four kinds, mixed at random, so only the teacher knows the kinds."""
    rng = np.random.default_rng(0)
    words, kinds = planted.random_words(rng, 400), np.arange(400) % 4
    picks = rng.integers(400, size=(1500, 3))
    texts = [" ".join(x) for x in words[picks]]
    teacher = np.eye(4)[kinds][picks].sum(axis=1) @ rng.standard_normal((4, 50)) + 9
    return PMIVectorizer(16).fit(texts), texts, teacher, list(words), kinds


@pytest.mark.parametrize("width", [3, 16, 50])
@pytest.mark.parametrize("n_texts", [500, 1500])
def test_the_teacher_joins_words_that_the_text_does_not(lesson, width, n_texts):
    model, texts, teacher, words, kinds = lesson
    before = pickle.dumps(model)
    taught = model.distill(iter(texts[:n_texts]), teacher[:n_texts, :width])
    assert planted.recognised(model.transform(words), kinds) < 0.5
    assert planted.recognised(taught.transform(words), kinds) > 0.75
    assert pickle.dumps(model) == before
    assert taught.term_vectors_.words == model.term_vectors_.words
    assert len(pickle.dumps(taught)) < len(before) + 2000


def test_the_taught_rows_equal_naive_code(lesson, monkeypatch):
    model, texts, teacher, *_ = lesson
    monkeypatch.setattr("sklearn_pmi._features.distillation._STEPS", 50)
    texts, teacher, table = texts[:600], teacher[:600, :8], model.term_vectors_
    counts = reference.term_counts([text.split() for text in texts], table.words)
    is_held = np.random.default_rng(0).random(600) < 0.2
    expected = reference.distill(counts, table.vectors, teacher, is_held)
    found = model.distill(texts, teacher).transform(table.words)
    assert_allclose(found @ found.T, expected @ expected.T, atol=0.03)


def test_a_typo_follows_its_word(lesson):
    """The teacher only turns our rows, which every piece must then do as well."""
    model, texts, _, words, _ = lesson
    taught = model.distill(texts, model.transform(texts)[:, ::-1] * np.arange(16))
    right, wrong = (taught.transform([w[:n] for w in words]) for n in (7, 6))
    assert np.median((right * wrong).sum(axis=1)) > 0.9


@pytest.mark.parametrize("n_texts", [10, 300, 1500])
def test_a_teacher_of_noise_leaves_the_cosines_as_they_were(lesson, n_texts):
    model, texts, *_ = lesson
    noise = np.random.default_rng(1).standard_normal((n_texts, 100))
    taught = model.distill(texts[:n_texts], noise)
    a, b = model.transform(texts[:300]), taught.transform(texts[:300])
    assert np.abs(a @ a.T - b @ b.T).mean() < 0.02


def test_a_taught_model_is_an_ordinary_one(lesson, tmp_path):
    model, texts, teacher, words, kinds = lesson
    taught = model.distill(texts, teacher)
    taught.save(path := tmp_path / "m.npz")
    probe = [*words, "an unseen" + words[0]]
    assert_array_equal(
        PMIVectorizer.load(path).transform(probe), taught.transform(probe)
    )
    assert planted.recognised(taught.compress(0.04).transform(words), kinds) > 0.9
    classifier = PMIClassifier(pretrained=FrozenEstimator(taught))
    assert classifier.fit(words[:40], kinds[:40]).score(words, kinds) > 0.9
    with pytest.raises(ValueError, match="no whole counts"):
        taught.partial_fit(texts)


def test_an_aligned_model_stays_aligned(lesson):
    model, texts, teacher, *_ = lesson
    earlier = model.distill(texts[:1200], teacher[:1200])
    later = PMIVectorizer(16, align_to=earlier.term_vectors_).fit(texts[100:])
    rows = later.distill(texts, teacher).transform(texts)
    assert (rows * earlier.transform(texts)).sum(axis=1).mean() > 0.9


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        list,
        sparse.csr_array,
        lambda x: pd.Series(list(x)),  # as a column of embeddings comes from Parquet
        lambda x: pl.Series(x.tolist()),
        lambda x: x * 1e200,
    ],
)
def test_embeddings_come_in_any_container_and_at_any_scale(lesson, convert):
    model, texts, teacher, words, _ = lesson
    a, b = (
        model.distill(texts[:200], rows).transform(words)
        for rows in (teacher[:200], convert(teacher[:200]))
    )
    assert_allclose(a @ a.T, b @ b.T, atol=0.02)


def test_a_repeated_text_teaches_once(lesson):
    model, texts, teacher, words, _ = lesson
    rows = [*range(200), *[0] * 900]
    a = model.distill([texts[i] for i in rows], teacher[rows]).transform(words)
    b = model.distill(texts[:200], teacher[:200]).transform(words)
    assert_allclose(a @ a.T, b @ b.T, atol=0.02)


@pytest.mark.parametrize(
    ("embeddings", "message"),
    [
        (np.eye(4), "X has 3 documents and embeddings has 4 rows"),
        ([[0, 1], [np.nan, 1], [2, 3]], "finite numbers.*NaN"),
        ([["a"], ["b"], ["c"]], "finite numbers"),
        ([1, 2, 3], "table of finite numbers"),
        (np.full((3, 5), 0.1), "all equal"),
    ],
)
def test_bad_embeddings_are_refused(lesson, embeddings, message):
    with pytest.raises(ValueError, match=message):
        lesson[0].distill(lesson[1][:3], embeddings)


def test_what_cannot_be_taught_is_refused(lesson):
    model, texts, teacher, *_ = lesson
    for megabytes in (0.04, 4):
        with pytest.raises(ValueError, match="compressed model"):
            model.compress(megabytes).distill(texts, teacher)
    with pytest.raises(ValueError, match="not fitted"):
        PMIVectorizer().distill(texts, teacher)
    with pytest.raises(ValueError, match="no term that is in X"):
        model.distill(["жук", "ёж"], np.eye(2))
