"""On ordinary tables: no wrong score, no leaked label and no readable text."""

import pickle

import numpy as np
import pandas as pd
import planted
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer, WordVectors, drop_counts


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(
    ("n_rows", "n_names"), [(2000, 20), (50_000, 50), (30_000, 3000)]
)
def test_categories_are_scored_as_well_as_by_target_encoder(
    rng, n_rows, n_names, classes
):
    names = np.array([f"department number {i}" for i in range(n_names)], object)
    X, y, means = planted.categories(rng, n_rows, names, classes)
    ours = TargetPMIVectorizer(1).fit(X, y).transform(names)[:, -1]
    theirs = TargetEncoder().fit(X[:, None], y).transform(names[:, None])[:, 0]
    assert correlation(ours, means) > correlation(theirs, means) - 0.02


@pytest.mark.parametrize("factor", [1000, -1e12])
def test_one_wild_price_does_not_move_the_scores(rng, factor):
    names = planted.random_words(rng, 100)
    X, y, means = planted.categories(rng, 1000, names)
    y += 10
    y[0] *= factor
    found = TargetPMIVectorizer(1).fit(X, y).transform(names)[:, -1]
    assert correlation(found, means) > 0.93


def test_a_changed_setting_does_not_reach_a_stored_model(rng, tmp_path):
    X = [text.title() for text in planted.sentences(rng, 50)]
    model = PMIVectorizer(4)
    rows = model.fit_transform(X)
    copy = pickle.loads(pickle.dumps(model.set_params(lowercase=False)))
    assert_array_equal(copy.transform(X), rows)
    assert copy.lowercase is False
    with pytest.raises(ValueError, match="lowercase changed after the fit"):
        copy.save(tmp_path / "model.npz")


def test_short_repeats_in_free_text_still_predict(rng):
    names = planted.random_words(rng, 20)
    X, y, means = planted.categories(rng, 400, names)
    X, y = [*X, *planted.sentences(rng, 400)], np.append(y, rng.standard_normal(400))
    found = TargetPMIVectorizer(1).fit(X, y).transform(names)[:, -1]
    assert correlation(found, means) > 0.9


def test_every_id_that_recurs_is_kept(rng, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._features.terms._MOST_HIDDEN", 50)
    monkeypatch.setattr("sklearn_pmi._labels.design._MOST_PAIR_SCORES", 50)
    ids, y = planted.random_words(rng, 1000), rng.integers(2, size=1000)
    vectorizer = TargetPMIVectorizer(1).fit(np.tile(ids, 3), np.tile(y, 3))
    assert set(vectorizer.term_vectors_) == set(ids)
    assert roc_auc_score(y, vectorizer.transform(ids)[:, -1]) > 0.999


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
@pytest.mark.parametrize("vectors", [None, "function"])
def test_nothing_that_one_row_held_is_spelt_out(rng, kind, vectors, tmp_path):
    surnames, y = planted.random_words(rng, 200), np.arange(200) % 2
    X = [f"{['ann', 'bob'][i % 2]} {name} {name}" for i, name in enumerate(surnames)]
    settings = {"vectors": lengths, "max_features": 50} if vectors else {}
    model = kind(4, **settings).fit(X, y)
    model.save(tmp_path / "m.npz")
    model.term_vectors_.save(tmp_path / "terms.npz")
    stored = pickle.dumps([model, model.compress(0.1), model.term_vectors_])
    stored += b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"ann" in stored
    assert not [name for name in surnames if name.encode() in stored]
    assert len(np.unique(model.transform(X)[:, :4], axis=0)) == 200
    assert surnames[0] in kind(4, min_count=1).fit(X, y).term_vectors_


def lengths(words):
    return np.array([[len(word), ord(word[0])] for word in words])


def test_the_stored_keys_do_not_tell_the_order_of_the_text(rng, tmp_path):
    X, y = planted.sentences(rng, 100), np.arange(100) % 2
    keys = []
    for rows in (slice(None), slice(None, None, -1)):
        TargetPMIVectorizer(2).fit(X[rows], y[rows]).save(tmp_path / "m.npz")
        with np.load(tmp_path / "m.npz") as file:
            keys.append([file[f"{x}.keys"] for x in ("table", "scores", "held_out")])
    for forwards, backwards in zip(*keys, strict=True):
        assert_array_equal(forwards, backwards)


def test_a_pair_that_one_row_held_has_no_score():
    X, y = ["a b", "c d", "a c", "b d", "a c", "d d"], [1, 0, 1, 0, 1, 0]
    vectorizer = TargetPMIVectorizer(1)
    vectorizer.fit_transform(X, y)
    once, once_reversed, twice, twice_reversed = vectorizer.transform(
        ["a b z", "b a z", "a c z", "c a z"]
    )[:, -1]
    assert once == pytest.approx(once_reversed)
    assert twice != pytest.approx(twice_reversed, abs=1e-3)


def test_the_counts_of_a_plain_fit_are_never_stored(texts):
    model = PMIVectorizer(4).fit(texts)
    assert pickle.dumps(model) == pickle.dumps(drop_counts(model))


@pytest.fixture(params=["model", "term vectors", "their file"])
def reference_to(request, tmp_path):
    def give(model):
        if request.param == "term vectors":
            return model.term_vectors_
        stored = model if request.param == "model" else model.term_vectors_
        stored.save(tmp_path / "earlier.npz")
        return tmp_path / "earlier.npz"

    return give


def test_aligned_scores_keep_their_columns_and_their_scale(texts, topics, reference_to):
    y, texts = np.array(list("bcda"))[topics], np.array(texts)
    old = np.flatnonzero(y != "a")[:60]
    earlier = TargetPMIVectorizer(8).fit(texts[old], y[old])
    later = TargetPMIVectorizer(8, align_to=reference_to(earlier))
    rows = later.fit_transform(texts, y)
    assert later.classes_.tolist() == list("bcda")
    assert np.mean(rows[:, 8:].argmax(axis=1) == topics) > 0.85
    assert_allclose(np.linalg.norm(rows[:, :8], axis=1), 40 / 20, rtol=1e-5)
    with pytest.raises(ValueError, match="score for 'c', which y lacks"):
        later.fit(texts, np.where(y == "c", "z", y))
    with pytest.raises(ValueError, match="multiclass target, and y is continuous"):
        later.fit(texts, topics + 0.5)


def test_the_one_score_of_two_classes_stays_first(texts, topics):
    y, texts = np.array(list("bcaa"))[topics], np.array(texts)
    earlier = TargetPMIVectorizer(8).fit(texts[y != "a"], y[y != "a"])
    later = TargetPMIVectorizer(8, align_to=earlier.term_vectors_).fit(texts, y)
    assert later.get_feature_names_out()[8] == earlier.get_feature_names_out()[8]
    with pytest.raises(ValueError, match="score for 'b'"):
        later.fit(texts, np.where(y == "c", "c", "d"))


def test_named_labels_keep_their_columns(texts, topics):
    y = pd.DataFrame({"p": topics == 0, "q": topics == 1, "r": topics == 2})
    earlier = TargetPMIVectorizer(8).fit(texts, y[["q", "p"]])
    later = TargetPMIVectorizer(8, align_to=earlier.term_vectors_)
    rows = later.fit_transform(texts, y[["r", "p", "q"]])
    assert [name[-1] for name in later.get_feature_names_out()[8:]] == list("qpr")
    assert roc_auc_score(y.q, rows[:, 8]) > 0.95


def test_a_column_of_words_that_each_occur_once_can_be_aligned(rng, reference_to):
    names = planted.random_words(rng, 300)
    earlier = PMIVectorizer(8).fit(names[:280])
    later = PMIVectorizer(8, align_to=reference_to(earlier)).fit(names)
    assert not len(earlier.term_vectors_)
    cosines = (earlier.transform(names[:280]) * later.transform(names[:280])).sum(
        axis=1
    )
    assert cosines.mean() > 0.6


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
def test_a_bad_reference_is_refused_before_any_text_is_read(kind):
    unread = map(pytest.fail, ["a text was read"])
    with pytest.raises(FileNotFoundError):
        kind(align_to="missing.npz").fit(unread, [0, 1])
    with pytest.raises(ValueError, match="has 2 components"):
        kind(align_to=WordVectors(["a"], [[1, 2]])).fit(unread, [0, 1])


@pytest.mark.parametrize("vectors", [{"жук": [1, 2]}, lambda x: np.zeros((len(x), 2))])
def test_outside_vectors_that_know_no_word_are_refused(texts, vectors):
    with pytest.raises(ValueError, match="knows no word"):
        PMIVectorizer(vectors=vectors).fit(texts)
