import numpy as np
import pytest
import reference
from checks import assert_same_counts, uncut

from sklearn_pmi import CooccurrenceVectorizer, CorpusCounts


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
    with pytest.warns(UserWarning, match=next(iter(settings))):
        _ = original.counts_ + uncut(texts)


def test_a_function_that_made_the_counts_is_asked_for_again(tmp_path):
    uncut(["a-b c"], tokenizer=str.split).save(tmp_path / "c.npz")
    counts = CorpusCounts.load(tmp_path / "c.npz")
    with pytest.warns(UserWarning, match="tokenizer="):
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
