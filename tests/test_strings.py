"""Each step from counts to a table of terms, at the settings that ship.

Each has a naive twin, and a planted corpus that the other steps cannot solve.
"""

from types import SimpleNamespace

import numpy as np
import planted
import pytest
import reference
import reference_strings as naive
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._estimator import recipe
from sklearn_pmi._features import fit, meaning, placing
from sklearn_pmi._features.evidence import Evidence
from sklearn_pmi._features.joint_axes import joint_axes
from sklearn_pmi._linalg.sketch import random_rows
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.numbering_kernel import hash_words

WORKERS = Workers()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def corpus():
    """What the steps start from, in our arrays and in dense ones."""
    lists = [[*text.split(), "!"] for text in reference.topic_corpus(0, 150)[0]]
    vectorizer = CooccurrenceVectorizer(min_count=1, window_weighting="uniform")
    totals = vectorizer.fit(lists).counts_._totals
    terms, words = totals.selection.terms, list(totals.selection.terms.words)
    evidence = Evidence.of(terms, words, totals.sample.terms)
    counts = reference.term_counts(lists, words)
    features = naive.spelling(counts, words)
    return SimpleNamespace(
        totals=totals,
        terms=terms,
        evidence=evidence,
        keys=evidence.keys,
        weight=evidence.weights,
        spelling=evidence.subwords,
        pairs=reference.pair_counts(lists, words, 15, "uniform"),
        counts=counts,
        features=features,
        naive_weight=np.prod(naive.weights(counts, words), axis=0),
        naive_documents=naive.documents(counts, features),
        vectors=np.random.default_rng(0).normal(0.5, 1, (len(words), 20)).astype("f4"),
    )


def assert_same_products(found, expected, tolerance=1e-3):
    """Compare rows whose axes may be turned."""
    expected = expected @ expected.T
    assert_allclose(found @ found.T, expected, atol=tolerance * expected.max())


@pytest.mark.parametrize("width", [1, 8, 29])
def test_random_rows_equal_naive_code(width):
    keys = hash_words(["a", "b", "жук"])
    assert_allclose(random_rows(keys, width), naive.random_rows(keys, width), atol=1e-6)


def test_weights_and_spelling_equal_naive_code(corpus):
    assert_allclose(corpus.weight, corpus.naive_weight, rtol=1e-5)
    found = corpus.spelling.likeness(np.eye(len(corpus.keys), dtype="f4"), WORKERS)
    assert_allclose(found, corpus.features @ corpus.features.T, rtol=1e-4)


def test_the_pmi_vectors_equal_naive_code(corpus):
    c = corpus
    found = meaning.pmi_vectors(c.totals, c.evidence, 20, WORKERS)
    given = c.pairs, c.terms.counts, c.naive_documents, c.keys, c.naive_weight
    assert_same_products(found, naive.pmi_vectors(*given, 20))


def test_documents_are_added_as_naive_code_adds_them(corpus):
    found = corpus.vectors.copy()
    meaning.add_documents(found, corpus.evidence, WORKERS)
    expected = naive.add_documents(
        corpus.vectors, corpus.naive_documents, corpus.weight
    )
    assert_allclose(found, expected, atol=1e-4)


def test_the_meaning_of_a_term_is_weighted_by_its_idf_and_burstiness(corpus):
    c = corpus
    found = fit._meaning(c.evidence, c.vectors.copy(), 0.5, WORKERS)
    expected = naive.add_documents(c.vectors, c.naive_documents, c.naive_weight)
    expected *= c.naive_weight[:, None]
    typical = np.median(np.linalg.norm(c.naive_documents @ expected, axis=1))
    assert_allclose(found, 0.5 * expected / typical, atol=1e-3)


def test_the_joint_axes_equal_naive_code(corpus):
    c = corpus
    axes = joint_axes(c.evidence, c.vectors, 8, WORKERS)
    found = np.vstack([axes.dense, c.features.T @ axes.terms])
    expected = naive.joint_axes(c.naive_documents, c.vectors, c.features, c.keys, 8)
    features = np.hstack([c.vectors, c.features])
    # Whitening damps the weakest directions a little, which QR does not.
    assert_same_products(features @ found, features @ expected, 5e-3)


def test_terms_and_pieces_are_placed_as_naive_code_places_them(corpus, rng):
    c, n_terms = corpus, len(corpus.keys)
    columns = rng.normal(0, 0.01, c.vectors.shape).astype("f4")
    found = np.empty((n_terms + len(c.spelling.keys), 20), np.float32)
    placing.place(c.evidence, columns, c.vectors, found, WORKERS)
    holds = c.spelling.by_term.to_scipy(len(c.spelling.keys)).toarray() > 0

    known, unseen = naive.place(c.counts, list(c.terms.words), columns, c.vectors)
    assert_allclose(found[:n_terms], known, atol=2e-3)
    assert_allclose(holds @ found[n_terms:], unseen, atol=2e-3)


def test_an_isolated_term_gets_a_projection_of_its_spelling(corpus):
    found = np.zeros((len(corpus.keys), 20_000), np.float32)
    found[::2, 0] = 1
    meaning.add_isolated(found, corpus.evidence, WORKERS)
    assert_array_equal(np.abs(found[::2]).sum(axis=1), 1)
    assert_same_products(found[1::2], reference.unit(corpus.features[1::2]), 0.04)


def test_pmi_joins_words_that_have_the_same_neighbours(rng, monkeypatch):
    """Each document mixes all the kinds, so only its order says which word is which."""
    nouns, markers = planted.random_words(rng, 4, 50), planted.random_words(rng, 4, 3)
    kinds = rng.integers(4, size=(400, 20))
    X = [
        [w for i in row for w in (rng.choice(markers[i]), rng.choice(nouns[i]), "x")]
        for row in kinds
    ]

    def accuracy():
        rows = PMIVectorizer(32, window=1).fit(X).transform(nouns.ravel())
        return planted.recognised(rows, np.repeat(range(4), 50))

    assert accuracy() > 0.9
    monkeypatch.setattr(
        recipe, "pmi_vectors", lambda _, x, *__: random_rows(x.keys, 100)
    )
    assert accuracy() < 0.6


def test_documents_join_words_that_are_never_near_each_other(rng, monkeypatch):
    """A word's only neighbours are the same filler everywhere, but for a few others."""
    words, texts, _ = planted.topics(rng, 800, n_topics=20, n_words=40, length=4)
    X = [text.replace(" ", " x ") if i % 9 else text for i, text in enumerate(texts)]

    def lead():
        rows = PMIVectorizer(256, window=1).fit(X).transform(words.ravel())
        cosines, is_same = rows @ rows.T, np.kron(np.eye(20), np.ones((40, 40))) > 0
        return cosines[is_same].mean() - cosines[~is_same].mean()

    found = lead()
    monkeypatch.setattr(meaning, "_DOCUMENTS", 0)
    assert found > 1.25 * lead() > 0


def test_spelling_joins_words_that_have_no_neighbours(rng):
    endings, labels = planted.random_words(rng, 4, length=9), np.arange(400) % 4
    rows = PMIVectorizer(8).fit_transform(
        planted.random_words(rng, 400) + endings[labels]
    )
    assert planted.recognised(rows, labels) > 0.95


def no_predictors(subwords, factors, counts, predictors=placing.predictors):
    return predictors(subwords, 0 * factors, counts)


def test_a_typo_has_the_meaning_of_its_word(rng, monkeypatch):
    words, X, _ = planted.topics(rng, 2000, n_topics=40, n_words=30)

    def likeness():
        model = PMIVectorizer(64).fit(X)
        right, wrong = (model.transform([w[:n] for w in words.ravel()]) for n in (7, 6))
        return np.mean((right * wrong).sum(axis=1))

    found = likeness()
    monkeypatch.setattr(placing, "predictors", no_predictors)
    assert 1 - found < 0.8 * (1 - likeness())


def test_the_typo_of_a_one_word_category_stays_near_it(rng, monkeypatch):
    names = list(planted.random_words(rng, 100, length=9))
    X = [*names, *planted.topics(rng, 200, n_topics=20, n_words=6, length=2)[1]]

    def likeness():
        model = PMIVectorizer(20).fit(X)
        right, wrong = (model.transform([w[:5] + w[n:] for w in names]) for n in (5, 6))
        return np.mean((right * wrong).sum(axis=1))

    found = likeness()
    monkeypatch.setattr(fit, "add_isolated", lambda *_: None)
    assert found > 0.9 > likeness() + 0.2


def test_what_every_document_holds_counts_for_little(rng):
    footer = " ".join(planted.random_words(rng, 40))
    X = [
        f"{text} {footer}" for text in planted.topics(rng, 200, n_words=5, length=2)[1]
    ]
    assert np.linalg.norm(PMIVectorizer(32).fit_transform(X).mean(axis=0)) < 0.5


def test_exact_weight_keeps_the_cosines_of_spelling_better_than_chance_would(rng):
    brands = rng.choice(planted.random_words(rng, 30, length=12), (200, 2))
    codes = planted.random_words(rng, 200, length=4)
    lists = [[*pair, code] for pair, code in zip(brands, codes, strict=True)]
    terms = sorted({word for words in lists for word in words})
    counts = reference.term_counts(lists, terms)
    exact = reference.unit(reference.damp(counts) @ naive.spelling(counts, terms))
    projected = reference.unit(exact @ rng.standard_normal((exact.shape[1], 128)))
    found = PMIVectorizer(128, exact_weight=1).fit_transform(lists)
    ours, chance = (np.std(x @ x.T - exact @ exact.T) for x in (found, projected))
    assert ours < 0.7 * chance


def test_outside_vectors_join_words_that_the_text_does_not(rng):
    words, labels = planted.random_words(rng, 400), np.arange(400) % 4
    vectors = np.eye(4)[labels] * rng.uniform(0.01, 100, (400, 1))
    model = PMIVectorizer(8, vectors=dict(zip(words, vectors, strict=True)))
    rows = model.fit(words[:100]).transform(words)
    assert (rows[4:] * rows[:-4]).sum(axis=1).min() > 0.9


def test_what_all_outside_vectors_share_is_taken_out(rng):
    words, labels = planted.random_words(rng, 400), np.arange(400) % 4
    vectors = np.eye(4)[labels] + 10
    model = PMIVectorizer(8, vectors=dict(zip(words, vectors, strict=True)))
    rows = model.fit(words[:100]).transform(words)
    assert (rows[1:] * rows[:-1]).sum(axis=1).max() < 0.2


def test_a_signature_tells_apart_words_that_the_axes_do_not():
    """These have the same pieces, and the same documents."""
    twins = ["abababa", "ababababa"]
    rows = PMIVectorizer(8).fit(["abababa ababababa"] * 2).transform(twins)
    assert 0.9 < rows[0] @ rows[1] < 0.9995


@pytest.mark.parametrize("kind", ["prose", "one word", "junk"])
def test_one_huge_cell_does_not_move_the_model(rng, kind):
    words, X, labels = planted.topics(rng, 600, n_topics=20, n_words=15, length=3)
    cells = {
        "prose": rng.choice([*planted.random_words(rng, 500), *words[:, 0]], 50_000),
        "one word": [words[0, 0]] * 50_000,
        "junk": planted.random_words(rng, 20_000),
    }
    clean, spoilt = (
        planted.recognised(PMIVectorizer(20).fit(rows).transform(X), labels)
        for rows in (X, [*X, " ".join(cells[kind])])
    )
    assert spoilt > clean - 0.02 > 0.9


def test_one_huge_cell_does_not_make_ids_too_rare(rng):
    ids = list(planted.random_words(rng, 500))
    prose = " ".join(rng.choice(planted.random_words(rng, 300), 250_000))
    assert_array_equal(PMIVectorizer(4).fit([*ids, prose]).coverage(ids), 1)


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
def test_results_are_bit_identical_for_any_number_of_threads(rng, kind):
    _, X, labels = planted.topics(rng, 3000, n_topics=8, n_words=300)
    one, three = (kind(40, n_jobs=n).fit_transform(X, labels) for n in (1, 3))
    assert_array_equal(one, three)
