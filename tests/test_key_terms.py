import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_pmi import CooccurrenceVectorizer, PhraseJoiner, PMIVectorizer
from sklearn_pmi.inspection import key_terms

TEXTS = ["the sea otter swims", "The sea otter dives", "the tram stops", "the tram"]
PLACES = ["river", "river", "town", "town"]


def test_the_scores_are_the_g_test_of_each_term_that_a_group_favours(texts, topics):
    found = key_terms(texts, topics, topn=1000)
    assert list(found) == [0, 1, 2, 3]
    words, expected = [set(text.split()) for text in texts], {}
    for word in set.union(*words):
        holds = np.array([word in document for document in words])
        if holds[topics == 2].mean() > holds.mean():
            table = pd.crosstab(holds, topics == 2)
            expected[word] = chi2_contingency(table, False, "log-likelihood").statistic
    assert dict(found[2]) == pytest.approx(expected)
    scores = [score for _, score in found[2]]
    assert scores == sorted(scores, reverse=True)
    assert key_terms(texts, topics, topn=3)[2] == found[2][:3]


def test_one_text_cannot_make_a_word_key_by_repeating_it():
    texts = ["otter " + "spam " * 99, "otter", "tram", "tram"]
    assert key_terms(texts, PLACES)["river"][0][0] == "otter"


@pytest.mark.parametrize(
    "column", [list, np.array, pd.Series, pd.Categorical, pl.Series]
)
def test_groups_come_in_any_column(column):
    found = key_terms(iter(TEXTS), column(PLACES), topn=1)
    assert found == key_terms(TEXTS, PLACES, topn=1)
    assert list(map(type, found)) == [str, str]


def test_a_group_of_one_an_empty_group_and_groups_that_share_no_word():
    found = key_terms(["otter", "", None, "北京", "tram"], [1, "x", "x", 2.5, 1])
    assert found["x"] == []
    assert set(dict(found[2.5])) == {"北", "京", "北京"}
    assert set(dict(found[1])) == {"otter", "tram"}


@pytest.mark.parametrize(
    ("vectorizer", "first"),
    [
        (CountVectorizer(ngram_range=(2, 2), stop_words="english"), "sea otter"),
        (TfidfVectorizer().fit(["swims tram"]), "swims"),
        (CooccurrenceVectorizer().fit(["dives tram"]), "dives"),
        (CooccurrenceVectorizer(stop_words=["otter"]), "sea"),
        (PMIVectorizer(stop_words=["sea"]), "otter"),
        (
            make_pipeline(
                PhraseJoiner(min_count=2, stop_words=["the"]), CooccurrenceVectorizer()
            ),
            "sea_otter",
        ),
    ],
)
def test_a_vectorizer_chooses_the_terms_and_is_left_alone(vectorizer, first):
    attributes = set(vars(vectorizer))
    assert key_terms(TEXTS, PLACES, vectorizer=vectorizer)["river"][0][0] == first
    assert set(vars(vectorizer)) == attributes


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([0, 1], "2 entries for 4 documents"),
        ([0, 0, 0, 0], "at least two groups"),
        ([0, 1, np.nan, 1], "missing values"),
        (np.eye(4), "one group for each document"),
        ([[0], [1], [0, 1], []], "holds lists"),
        ("abab", "one group for each document"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        key_terms(TEXTS, groups)


@pytest.mark.parametrize(
    "vectorizer", ["english", make_pipeline(PMIVectorizer(2), StandardScaler())]
)
def test_what_gives_no_counts_is_refused(vectorizer):
    with pytest.raises(TypeError, match="sparse column for each term"):
        key_terms(TEXTS, PLACES, vectorizer=vectorizer)
