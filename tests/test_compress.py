import pickle
import re

import numpy as np
import planted
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from test_archive import rewrite

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._model.quantised import ERRORS, Quantised
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi.inspection import explain, top_terms


def decode(table):
    """Read the codes as docs/files.md describes them."""
    stream, rows = "".join(f"{byte:08b}"[::-1] for byte in table.codes), []
    for bits, scale in zip(table.bits.tolist(), table.scales, strict=True):
        size = bits * len(table.column_scales)
        codes = [int(stream[i : i + bits][::-1], 2) for i in range(0, size, bits)]
        zero = {2: 1.5, 4: 8, 8: 128}[bits]
        rows.append(scale * table.column_scales * (np.array(codes) - zero))
        stream = stream[-(-size // 8) * 8 :]
    return np.array(rows)


@pytest.mark.parametrize("width", [1, 13, 64])
def test_the_kernel_adds_up_the_rows_that_naive_code_decodes(width):
    rng = np.random.default_rng(0)
    rows = (
        rng.standard_normal((40, width)).astype(np.float32)
        * (np.arange(40) > 0)[:, None]
    )
    table = Quantised.of(rows, rng.choice(list(ERRORS), 40))
    selection = rng.poisson(0.2, (9, 40)) / 2
    found = table.add_up(CSRArrays.of(sparse.csr_array(selection)), Workers(1))
    assert_allclose(found, selection @ decode(table), atol=1e-5)


@pytest.mark.parametrize(("bits", "error"), ERRORS.items())
def test_each_number_of_bits_has_its_stated_error_and_no_bias(bits, error):
    spread = np.geomspace(1, 10, 256, dtype=np.float32)
    rows = np.random.default_rng(0).standard_normal((200, 256), np.float32) * spread
    found = decode(Quantised.of(rows, np.full(200, bits)))
    assert np.sum((found - rows) ** 2) / np.sum(rows**2) == pytest.approx(
        error, 0.2, 1e-3
    )
    assert np.sum(found * rows) / np.sum(rows**2) == pytest.approx(1, 0.02)


@pytest.mark.parametrize("width", [1, 13, 256])
def test_a_byte_is_the_nearest_of_255_even_steps(width):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((30, width)) * np.geomspace(1, 99, width)
    rows = (rows * np.r_[0, np.geomspace(1e-9, 1e9, 29)][:, None]).astype(np.float32)
    table = Quantised.in_bytes(rows, Workers(1))
    steps = np.abs(rows / table.column_scales).max(axis=1, keepdims=True) / 127
    assert (np.abs(decode(table) - rows) <= 0.501 * steps * table.column_scales).all()


def test_a_fitted_table_takes_a_byte_for_each_value(corpus):
    model = PMIVectorizer().fit(corpus[0])
    assert len(pickle.dumps(model)) < 1.1 * 256 * len(model._model.table.keys)


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    _, texts, labels = planted.topics(rng, 900, n_words=40, length=3)
    noise = planted.sentences(rng, 900, n_words=5000, length=2)
    return [f"{a} {b}" for a, b in zip(texts, noise, strict=True)], labels


@pytest.fixture(scope="module", params=[PMIVectorizer, TargetPMIVectorizer])
def pipeline(request, corpus):
    texts, labels = corpus
    model = make_pipeline(request.param(64), LogisticRegression())
    return model.fit(texts[:700], labels[:700])


@pytest.mark.parametrize("megabytes", [0.08, 0.3])
def test_a_small_model_serves_the_old_classifier(pipeline, corpus, megabytes, tmp_path):
    texts, labels = corpus
    before, small = pipeline[0].transform(texts), pipeline[0].compress(megabytes)
    small.save(path := tmp_path / "m.npz")
    assert 0.85e6 * megabytes < path.stat().st_size <= 1e6 * megabytes
    assert len(pickle.dumps(small)) <= 1e6 * megabytes
    rows = small.transform(texts)
    assert pipeline[1].score(rows[700:], labels[700:]) > 0.98
    assert_array_equal(pipeline[0].transform(texts), before)
    assert_array_equal(
        small.get_feature_names_out(), pipeline[0].get_feature_names_out()
    )
    for loaded in (type(small).load(path), pickle.loads(pickle.dumps(small))):
        assert_array_equal(loaded.transform(texts), rows)


def test_the_commonest_words_keep_the_most_bits(pipeline):
    whole, small = pipeline[0].term_vectors_, pipeline[0].compress(0.15).term_vectors_
    assert small.words[:100] == whole.words[:100]
    assert min(whole.similarity(word, small[word]) for word in whole.words[:100]) > 0.99


def test_a_small_model_explains_aligns_and_shrinks_again(pipeline, corpus):
    texts, labels = corpus
    small = pipeline[0].compress(0.3).compress(0.2)
    served = make_pipeline(small, pipeline[1])
    result = explain(served, texts[-1] + "x")
    total = result.intercept + sum(result.contributions.values())
    assert total == pytest.approx(
        served.decision_function([texts[-1] + "x"]).max(), 1e-4
    )
    assert top_terms(small, pipeline[1].coef_)[0][0][0] in " ".join(texts[::4])
    later = type(small)(64, align_to=small.term_vectors_).fit(texts, labels)
    assert pipeline[1].score(later.transform(texts), labels) > 0.98


def test_a_size_out_of_reach_gives_the_smallest_in_reach(pipeline, tmp_path):
    with pytest.raises(ValueError, match="smallest is megabytes=") as error:
        pipeline[0].compress(0.001)
    smallest = float(re.search(r"megabytes=([\d.]+)", str(error.value))[1])
    pipeline[0].compress(smallest).save(tmp_path / "m.npz")
    assert (tmp_path / "m.npz").stat().st_size <= 1e6 * smallest
    with pytest.raises(ValueError, match="smallest"):
        pipeline[0].compress(smallest - 0.001)
    for bad in (0, -1, "4", None, float("nan")):
        with pytest.raises((TypeError, ValueError), match="megabytes must be"):
            pipeline[0].compress(bad)


def test_a_single_score_is_compressed_too():
    rng = np.random.default_rng(0)
    _, X, y = planted.topics(rng, 400, n_topics=2, n_words=600)
    model = TargetPMIVectorizer(32)
    model.fit_transform(X, y)
    whole, small = (x.transform(X)[:, -1] for x in (model, model.compress(0.15)))
    assert 0.99 < np.corrcoef(whole, small)[0, 1] < 1


def test_a_model_that_fits_loses_only_its_held_out_scores(texts, topics):
    model = TargetPMIVectorizer(4)
    model.fit_transform(texts, topics)
    expected = model.transform(texts)
    assert_array_equal(model.fit(texts, topics).compress().transform(texts), expected)


def test_outside_vectors_and_other_models_are_not_carried_along(corpus):
    texts, labels = corpus
    rng = np.random.default_rng(0)
    words = [*dict.fromkeys(" ".join(texts).split()), "жук"]
    vectors = dict(zip(words, rng.standard_normal((len(words), 50)), strict=True))
    features = PMIVectorizer(16, vectors=vectors).fit(texts)
    labelled = TargetPMIVectorizer(
        pretrained=FrozenEstimator(features), align_to=features.term_vectors_
    )
    for model in (features, labelled.fit(texts, labels)):
        small = model.compress(0.2)
        assert len(pickle.dumps(small)) < 0.2e6
        before, after = (x.transform(["жук"])[0, :16] for x in (model, small))
        assert before @ after > 0.9 * before @ before


@pytest.mark.parametrize("name", ["codes", "bits", "scales", "column_scales"])
def test_codes_that_do_not_fit_their_rows_are_refused(pipeline, name, tmp_path):
    pipeline[0].compress(0.1).save(path := tmp_path / "m.npz")
    with np.load(path) as archive:
        array = archive[f"table.rows.{name}"]
    for damaged in (array[1:], array.astype(float), array[:, None]):
        rewrite(path, **{f"table.rows.{name}": damaged})
        with pytest.raises(ValueError, match="damaged"):
            type(pipeline[0]).load(path)
