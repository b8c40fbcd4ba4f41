import pickle
from itertools import product

import numpy as np
import pandas as pd
import planted
import pytest
import reference
from checks import out_of_memory, peak_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PMISVDEmbedder,
    PMIVectorizer,
    WordVectors,
)

WEIGHTING = {
    "context_smoothing": 0.8,
    "frequency_threshold": 0.02,
    "frequency_power": 0.3,
}
TEXTBOOK = {
    "pmi": "raw",
    "context_smoothing": 1,
    "frequency_threshold": None,
    "frequency_power": 0,
    "singular_value_power": 0,
    "subword_weight": 0,
}


@pytest.mark.parametrize("pmi", ["soft", "positive", "raw"])
@pytest.mark.parametrize("weighting", ["harmonic", "linear", "uniform"])
@pytest.mark.parametrize("window", [None, 1, 4])
def test_values_and_vectors_equal_naive_code(window, weighting, pmi):
    documents = reference.random_corpus(3, 60)
    terms = reference.terms_of(documents)
    totals = reference.term_counts(documents, terms).sum(axis=0)
    table = reference.pair_counts(documents, terms, window, weighting)[:, :20]
    left, values, _ = np.linalg.svd(
        reference.pmi(table, totals, totals[:20], pmi=pmi, **WEIGHTING)
    )
    expected = reference.unit(left[:, :6] * values[:6] ** 0.25)

    embedder = make_pipeline(
        CooccurrenceVectorizer(
            window=window, window_weighting=weighting, max_contexts=20
        ),
        PMISVDEmbedder(6, pmi=pmi, subword_weight=0, **WEIGHTING),
    ).fit(documents)[-1]
    assert_allclose(embedder.singular_values_, values[:6], rtol=1e-4)
    assert_allclose(
        embedder.components_.T @ embedder.components_, expected @ expected.T, atol=1e-3
    )
    assert embedder.word_vectors_.words == terms


@pytest.mark.parametrize("seed", range(3))
def test_the_default_pooling_is_the_one_step_method_on_its_own_vectors(
    seed, monkeypatch
):
    documents = list({str(x): x for x in reference.random_corpus(seed, 60)}.values())
    parts = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(4, **WEIGHTING))
    found = parts.fit_transform(documents)
    monkeypatch.setattr(
        "sklearn_pmi._estimator.recipe.pmi_vectors",
        lambda _, evidence, *__: parts[1].word_vectors_[evidence.terms.words],
    )
    expected = PMIVectorizer(4).fit_transform(documents)
    assert_allclose(found @ found.T, expected @ expected.T, atol=0.03)
    other = parts.set_params(pmisvdembedder__pmi="raw").fit_transform(documents)
    assert np.abs(other @ other.T - found @ found.T).max() > 0.1


def test_an_embedder_that_does_not_pool_makes_no_features(model, texts, monkeypatch):
    expected = model.fit(texts)[1].components_
    monkeypatch.setattr("sklearn_pmi._pmi_svd_embedder.learn_pooling", None)
    model[1].set_params(pooling=None)
    assert_array_equal(model.fit(texts)[1].components_, expected)


def test_another_pooling_needs_another_fit_and_another_norm_does_not(model, texts):
    unit = model.fit_transform(texts)
    rows = model.set_params(pmisvdembedder__norm=None).transform(texts)
    assert np.ptp(np.linalg.norm(rows, axis=1)) > 0.1
    assert_allclose(reference.unit(rows), unit, atol=1e-6)
    with pytest.raises(ValueError, match="now has pooling='idf'"):
        model.set_params(pmisvdembedder__pooling="idf").transform(texts)


def test_the_textbook_method_is_the_unit_rows_of_u():
    documents = reference.random_corpus(4, 60)
    table = reference.pair_counts(
        documents, reference.terms_of(documents), 15, "uniform"
    )
    left = np.linalg.svd(reference.pmi(table))[0][:, :5]
    left *= np.sign(left[np.abs(left).argmax(axis=0), range(5)])
    counts = CooccurrenceVectorizer(window_weighting="uniform").fit(documents).counts_
    found = PMISVDEmbedder(5, **TEXTBOOK).fit(counts).word_vectors_.vectors
    assert_allclose(found, reference.unit(left), atol=1e-3)


def test_rows_as_contexts_equal_naive_code():
    X = np.random.default_rng(0).poisson(0.7, (40, 9)).astype(float)
    embedder = PMISVDEmbedder(4, context="row", **WEIGHTING).fit(X)
    values = np.linalg.svd(
        reference.pmi(X.T, pmi="soft", **WEIGHTING), compute_uv=False
    )
    assert_allclose(embedder.singular_values_, values[:4], rtol=1e-4)
    assert embedder.word_vectors_.words == [f"x{i}" for i in range(9)]
    named = embedder.fit(pd.DataFrame(X, columns=list("abcdefghi")))
    assert named.word_vectors_.words == list("abcdefghi")


def test_planted_topics_come_back(model, texts, topics):
    rows = model.set_params(pmisvdembedder__subword_weight=0).fit_transform(texts)
    clusters = KMeans(4, n_init=5, random_state=0).fit_predict(rows)
    assert adjusted_rand_score(topics, clusters) > 0.9
    vectors = model[-1].word_vectors_
    same = [vectors.most_similar(w)[0][0][:2] == w[:2] for w in vectors if w[0] == "t"]
    assert np.mean(same) > 0.9


def test_planted_analogies_come_back():
    rng = np.random.default_rng(0)
    documents = [
        [
            f"kind{kind}_{rng.integers(5)}",
            f"{kind}/{role}",
            f"role{role}_{rng.integers(5)}",
        ]
        for kind, role, _ in product(range(8), range(3), range(60))
    ]
    counts = CooccurrenceVectorizer(window=1).fit(documents).counts_
    vectors = PMISVDEmbedder(20, subword_weight=0).fit(counts).word_vectors_
    for kind in range(1, 8):
        assert vectors.analogy("0/0", "0/1", f"{kind}/0")[0][0] == f"{kind}/1"


def test_auto_pooling_beats_idf_where_the_leading_components_are_grammar():
    rng = np.random.default_rng(0)
    topics = np.arange(400) % 4
    # A word's slot in the sentence decides its neighbours, far more than its topic.
    documents = [
        [
            f"s{slot % 8}t{topic if rng.random() < 0.6 else rng.integers(4)}"
            for slot in range(16)
        ]
        for topic in topics
    ]
    X = CooccurrenceVectorizer(window=1).fit_transform(documents)
    scores = {}
    for pooling in ("auto", "idf"):
        rows = PMISVDEmbedder(6, pooling=pooling, subword_weight=0).fit_transform(X)
        scores[pooling] = adjusted_rand_score(
            topics, KMeans(4, n_init=5, random_state=0).fit_predict(rows)
        )
    assert scores["auto"] > 0.8 > scores["idf"]


def test_the_defaults_work_on_four_sentences_padded_with_zeros():
    texts = ["The cat sat.", "The dog sat.", "Stocks fell today.", "Bonds fell today."]
    model = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder())
    with pytest.warns(UserWarning, match="above the rank"):
        rows = model.fit_transform(texts)
    assert rows.shape == (4, 100)
    assert not model[-1].components_[8:].any()
    assert not model[-1].singular_values_[8:].any()
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.3


@pytest.mark.parametrize("pooling", ["auto", "idf", "mean", "sif", "max"])
@pytest.mark.parametrize("n_words", [1, 3, 500])
def test_one_word_documents_give_distinct_rows_and_no_word_vectors(
    model, pooling, n_words
):
    model[-1].set_params(pooling=pooling, n_components=64)
    words = planted.random_words(np.random.default_rng(0), n_words).tolist()
    with pytest.warns(UserWarning, match="all zero"):
        rows = model.fit_transform(words)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    assert np.triu(rows @ rows.T, 1).max() < 0.7
    assert not model[-1].components_.any()
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(words), rows)


@pytest.mark.parametrize("pooling", ["auto", "idf", "mean", "sif", "max"])
def test_one_word_categories_among_longer_ones_predict(pooling):
    names = [f"job{i}" for i in range(35)] + [f"a{i} b{i} c{i}" for i in range(15)]
    labels = np.arange(50).repeat(4)
    model = make_pipeline(
        CooccurrenceVectorizer(),
        PMISVDEmbedder(30, pooling=None),
        DocumentAverager(pooling=pooling),
        KNeighborsClassifier(1),
    ).fit(np.array(names)[labels], labels)
    assert_array_equal(model.predict(names), range(50))
    rows = model[:-1].transform([*names, "unseen"])
    assert np.triu(rows @ rows.T, 1).max() < 0.99
    assert not rows[-1].any()


def test_a_term_of_the_vocabulary_that_never_occurred_stays_zero(model, texts):
    model[0].set_params(vocabulary=[*set(" ".join(texts).split()), "absent"])
    assert not model.fit(texts).transform(["absent"]).any()


@pytest.mark.parametrize(
    "part",
    [
        lambda X: X[:1],
        lambda X: X[[1, 0]],
        lambda X: X[np.array([True, False]), :],
        lambda X: X[:2][:1].copy().astype(float),
        lambda X: train_test_split(X, test_size=1)[0],
        lambda X: pickle.loads(pickle.dumps(X[:1])),
    ],
)
def test_some_rows_from_a_refitted_vectorizer_are_refused_as_all_are(part):
    texts, vectorizer = ["a a b", "b a"], CooccurrenceVectorizer()
    embedder = PMISVDEmbedder(1).fit(X := vectorizer.fit_transform(texts))
    assert embedder.transform(part(X)).all()
    with pytest.raises(ValueError, match="terms of X are not those"):
        embedder.transform(part(vectorizer.fit_transform(["b b a", "a b"])))


def test_columns_that_were_put_back_in_order_are_taken():
    vectorizer = CooccurrenceVectorizer()
    embedder = PMISVDEmbedder(2).fit(X := vectorizer.fit_transform(["a a b"]))
    moved = vectorizer.fit(["b b a"]).transform(["a a b"])
    for back in (moved[:, [1, 0]], moved[:, ::-1]):
        assert_array_equal(embedder.transform(back), embedder.transform(X))


@pytest.mark.parametrize("pooling", ["auto", None])
def test_a_bad_reference_is_refused_before_the_work(
    model, texts, tmp_path, monkeypatch, pooling
):
    monkeypatch.setattr("sklearn_pmi._pmi_svd_embedder.factorise", None)
    model[1].set_params(pooling=pooling, align_to=tmp_path / "missing.npz")
    with pytest.raises(FileNotFoundError):
        model.fit(texts)
    model[1].set_params(align_to=WordVectors(["a"], [[1, 2]]))
    with pytest.raises(ValueError, match="align_to has 2 components"):
        model.fit(texts)


def test_it_learns_from_the_vectorizers_corpus_and_not_from_its_rows(model, texts):
    expected = model.fit_transform(texts)
    X = model[0].transform(texts)
    for source in (
        model[0].transform(["any1"]),
        model[0].counts_,
        pickle.loads(pickle.dumps(X)),
    ):
        assert_array_equal(PMISVDEmbedder(8).fit(source).transform(X), expected)
    assert_array_equal(model[1].transform(X[3:9]), expected[3:9])


def test_input_that_has_no_pair_counts_says_so(texts):
    X = CooccurrenceVectorizer().fit_transform(texts)
    for stripped in (X[:50], X.copy()):
        with pytest.raises(ValueError, match="directly follow"):
            PMISVDEmbedder(8).fit(stripped)
    with pytest.warns(UserWarning, match="directly follow"):
        PMISVDEmbedder(8).fit(X.toarray())
    with pytest.raises(ValueError, match="directly follow"):
        PMISVDEmbedder(8, context="window").fit(X.toarray())
    with pytest.raises(ValueError, match="not text"):
        PMISVDEmbedder(8).fit(texts)


def test_too_many_components_for_memory_are_refused(model, texts):
    with pytest.raises(MemoryError, match="smaller n_components"):
        model.set_params(pmisvdembedder__n_components=10**12).fit(texts)


@pytest.mark.parametrize("k", [2, 10])
def test_a_word_that_no_component_reaches_is_zero_and_not_noise(k):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.05, (2200, 600))
    X[:, 5] = 0
    found = PMISVDEmbedder(k, context="row").fit(X).components_.any(axis=0)
    assert np.flatnonzero(~found).tolist() == [5]

    documents = [*rng.integers(0, 600, (400, 20)).tolist(), ["foo", "bar"]]
    counts = CooccurrenceVectorizer().fit(documents).counts_
    vectors = PMISVDEmbedder(k, subword_weight=0).fit(counts).word_vectors_
    assert [word for word in vectors if not vectors[word].any()] == ["bar", "foo"]


def test_a_pickle_holds_the_word_vectors_once(model, texts):
    embedder = model.fit(texts)[1]
    for _ in range(2):
        stored = pickle.dumps(embedder, 4)
        assert stored.count(embedder.word_vectors_.vectors.tobytes()) == 1
        embedder = pickle.loads(stored)


def test_text_that_starts_with_a_gap_is_sent_to_the_vectorizer():
    with pytest.raises(ValueError, match="output of a CooccurrenceVectorizer"):
        PMISVDEmbedder().fit(pd.Series([None, "the cat"]))


def baskets(n, size, most):
    times = np.random.default_rng(n).integers(1, most + 1, n)
    groups = [[f"item{i}_{j}" for j in range(size)] for i in range(n)]
    return [group for group, m in zip(groups, times, strict=True) for _ in range(m)]


PLACES = ["new york", "san jose", "new jersey", "san diego", "paris", "london", "tokyo"]


@pytest.mark.parametrize("context", ["window", "row"])
@pytest.mark.parametrize(
    ("documents", "k", "unrelated"),
    [
        (PLACES * 20, 2, ["paris", "london", "tokyo", "york", "jose"]),
        *(
            (baskets(n, size, most), k, [f"item{i}_0" for i in range(n)])
            for n, size, most, k in [(200, 3, 1, 20), (200, 2, 9, 20), (30, 4, 3, 3)]
        ),
    ],
)
def test_unrelated_terms_never_look_identical(documents, k, unrelated, context):
    model = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(k, context=context))
    rows = model.fit(documents).transform(unrelated)
    assert rows.any(axis=1).all()
    for found in (rows, model[1].word_vectors_[unrelated]):
        assert np.triu(found @ found.T, 1).max() < 0.999


def test_padding_makes_no_square_table_of_its_width():
    X = CooccurrenceVectorizer().fit_transform(PLACES[:4])
    with pytest.warns(UserWarning, match="above the rank"):
        assert peak_of(PMISVDEmbedder(5000).fit, X) < 5e6


def test_a_lack_of_memory_names_the_settings(model, texts, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._pmi_svd_embedder.learn_pooling", out_of_memory)
    with pytest.raises(MemoryError, match="smaller n_components"):
        model.fit(texts)
