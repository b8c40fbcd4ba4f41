import pickle

import numpy as np
import pytest
import reference
from checks import assert_same_counts, uncut
from scipy.stats import chi2_contingency

from sklearn_pmi import CooccurrenceVectorizer, CorpusCounts
from sklearn_pmi._counting.association import log_likelihood


def test_top_pairs_equal_naive_code():
    documents = reference.random_corpus(2)
    terms = reference.terms_of(documents)
    table = reference.pair_counts(documents, terms, 2, "uniform")
    pmi = reference.pmi(table)
    expected = {
        (terms[i], terms[j]): pytest.approx(pmi[i, j], abs=1e-5)
        for i, j in zip(*np.nonzero(np.triu(table, 1) >= 3), strict=True)
    }
    counts = uncut(documents, window=2, window_weighting="uniform")
    found = counts.top_pairs(1000, min_count=3)
    assert {(a, b): value for a, b, value in found} == expected
    assert found == sorted(found, key=lambda pair: -pair[2])
    assert counts.top_pairs(4, min_count=3) == found[:4]


@pytest.mark.parametrize("max_contexts", [None, 12])
@pytest.mark.parametrize("measure", ["pmi", "log_likelihood", "log_dice"])
def test_the_measures_equal_those_of_nltk(measure, max_contexts):
    nltk = pytest.importorskip("nltk.metrics").BigramAssocMeasures
    vectorizer = CooccurrenceVectorizer(window=2, max_contexts=max_contexts)
    counts = vectorizer.fit(reference.random_corpus(2)).counts_
    table = counts.cooccurrence.toarray().astype(float)
    found = counts.top_pairs(10_000, 0, measure=measure)
    assert len(found) == np.count_nonzero(np.tril(table, -1))
    assert found == sorted(found, key=lambda pair: -pair[2])
    for a, b, score in found:
        i, j = vectorizer.vocabulary_[b], vectorizer.vocabulary_[a]
        cells = table[i, j], (table[i].sum(), table[:, j].sum()), table.sum()
        expected = {
            "pmi": nltk.pmi(*cells) * np.log(2),
            "log_likelihood": nltk.likelihood_ratio(*cells) * np.sign(nltk.pmi(*cells)),
            "log_dice": 14 + np.log2(nltk.dice(*cells)),
        }
        assert score == pytest.approx(expected[measure], abs=1e-8)


@pytest.mark.parametrize("cells", [(10, 30, 40, 100), (0, 30, 40, 100), (5, 5, 5, 9)])
def test_the_log_likelihood_is_scipys_g_test_with_a_sign(cells):
    both, first, second, total = cells
    table = [[both, first - both], [second - both, total - first - second + both]]
    g, _, _, expected = chi2_contingency(table, False, "log-likelihood")
    sign = np.sign(both - expected[0, 0])
    assert log_likelihood(*cells) == pytest.approx(sign * g)
    large = np.array(cells, np.int64)[:, None] * 10**10
    assert log_likelihood(*large) == pytest.approx(sign * g * 1e10)


def test_a_thing_that_is_everywhere_or_nowhere_has_no_log_likelihood():
    assert log_likelihood(3, 10, 3, 10) == log_likelihood(0, 0, 3, 10) == 0


@pytest.mark.parametrize("rank", [0, 5, 20])
def test_the_collocates_of_a_term_are_its_pairs_with_it_first(rank):
    vectorizer = CooccurrenceVectorizer(window=2, max_contexts=12)
    counts = vectorizer.fit(reference.random_corpus(2)).counts_
    term = counts.terms[rank]
    expected = [
        (term, b if a == term else a, score)
        for a, b, score in counts.top_pairs(10_000, measure="log_dice")
        if term in (a, b)
    ]
    assert len(expected) > 2
    assert counts.top_pairs(10_000, term=term, measure="log_dice") == expected


def test_an_unknown_term_or_measure_is_named():
    counts = uncut(["The cat"])
    with pytest.raises(KeyError, match=r"'The' .* lower case"):
        counts.top_pairs(term="The")
    with pytest.raises(ValueError, match="'log_dice'; got 'dice'"):
        counts.top_pairs(measure="dice")


def test_the_sample_holds_the_same_documents_however_it_is_read(monkeypatch):
    documents = reference.random_corpus(3)
    monkeypatch.setattr("sklearn_pmi._counting.token_store._STRETCH", 50)
    counts = uncut(documents)
    rows = counts._documents.terms.to_scipy(len(counts.terms)).toarray()
    expected = {tuple(map(d.count, counts.terms)) for d in documents if d}
    assert set(map(tuple, rows)) == expected


def test_counting_once_and_adding_later_equals_one_fit(texts, tmp_path):
    uncut(texts[:100], window=4).save(tmp_path / "monday.npz")
    total = sum(
        [CorpusCounts.load(tmp_path / "monday.npz"), uncut(texts[100:200], window=4)]
    )
    vectorizer = CooccurrenceVectorizer.from_counts(
        total, min_count=15, max_contexts=30
    )
    whole = CooccurrenceVectorizer(window=4, min_count=15, max_contexts=30)
    assert vectorizer.get_params() == whole.get_params()
    assert_same_counts(vectorizer.counts_, whole.fit(texts[:200]).counts_)
    assert_same_counts(
        vectorizer.partial_fit(texts[200:]).counts_, whole.fit(texts).counts_
    )


def test_cut_counts_can_be_cut_further(texts):
    counts = CooccurrenceVectorizer(min_count=10, max_contexts=30).fit(texts).counts_
    expected = CooccurrenceVectorizer(min_count=18, max_contexts=30).fit(texts).counts_
    assert_same_counts(
        CooccurrenceVectorizer.from_counts(counts, min_count=18).counts_, expected
    )


def test_counts_that_do_not_match_cannot_be_added(texts):
    with pytest.raises(ValueError, match="different windows"):
        uncut(texts, window=2) + uncut(texts, window=3)
    with pytest.raises(ValueError, match="already cut"):
        uncut(texts) + uncut(texts, max_features=5)
    with pytest.raises(ValueError, match="made with window=2"):
        CooccurrenceVectorizer.from_counts(uncut(texts, window=2), window=3)
    with pytest.raises(TypeError, match=r"CorpusCounts\.load"):
        CooccurrenceVectorizer.from_counts("counts.npz")


def test_counts_cannot_be_changed(texts):
    counts = uncut(texts)
    for array in (
        counts.term_counts,
        counts.document_frequencies,
        counts.cooccurrence.data,
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    "settings", [{"lowercase": False}, {"token_pattern": r"\S+"}, {"tokenizer": "cjk"}]
)
def test_counts_carry_their_settings_also_in_a_file(settings, tmp_path):
    texts = ["The B-52 北京", "the B-52"]
    original = CooccurrenceVectorizer(**settings).fit(texts)
    original.counts_.save(tmp_path / "c.npz")
    again = CooccurrenceVectorizer.from_counts(CorpusCounts.load(tmp_path / "c.npz"))
    assert again.get_params() == original.get_params()
    assert not (again.transform(texts) != original.transform(texts)).nnz


@pytest.mark.parametrize(
    "settings", [{"lowercase": False}, {"token_pattern": r"\S+"}, {"tokenizer": "cjk"}]
)
def test_counts_are_never_mixed_with_other_settings(settings):
    texts, (name,) = ["The B-52", "the B-52"], settings
    running = CooccurrenceVectorizer().partial_fit(texts).set_params(**settings)
    for mix in (
        lambda: uncut(texts, **settings) + uncut(texts),
        lambda: CooccurrenceVectorizer.from_counts(uncut(texts), **settings),
        lambda: running.partial_fit(texts),
        lambda: pickle.loads(pickle.dumps(running)).partial_fit(texts),
        lambda: (
            CooccurrenceVectorizer()
            .fit(texts)
            .set_params(**settings)
            .partial_fit(texts)
        ),
    ):
        with pytest.raises(ValueError, match=name):
            mix()


def test_a_function_that_made_the_counts_is_asked_for_again(tmp_path):
    uncut(["a-b c"], tokenizer=str.split).save(tmp_path / "c.npz")
    counts = CorpusCounts.load(tmp_path / "c.npz")
    with pytest.raises(ValueError, match="tokenizer="):
        CooccurrenceVectorizer.from_counts(counts)
    vectorizer = CooccurrenceVectorizer.from_counts(counts, tokenizer=str.split)
    assert vectorizer.transform(["a-b"]).sum() == 1


def test_a_long_document_is_thinned_in_the_sample():
    sample = uncut(["a b c " * 10_000, "d"], window=1)._documents
    assert sorted(sample.terms.to_scipy(4).sum(axis=1)) == [1, 10_000]


def test_no_room_for_the_tokens_names_the_setting(monkeypatch):
    def refuse(*_):
        raise OSError(27, "File too large")

    monkeypatch.setattr("tempfile.SpooledTemporaryFile.write", refuse)
    with pytest.raises(OSError, match="TMPDIR"):
        uncut(["a b"])
