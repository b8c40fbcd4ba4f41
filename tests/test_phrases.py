import math
import pickle
import re
from collections import Counter
from itertools import pairwise

import pytest
import reference
from sklearn.pipeline import make_pipeline

from sklearn_pmi import CooccurrenceVectorizer, PhraseJoiner


@pytest.mark.parametrize("seed", range(3))
def test_scores_and_joins_equal_naive_code(seed, small_pieces):
    documents = reference.random_corpus(seed, 80, 12)
    words = Counter(word for document in documents for word in document)
    pairs = Counter(pair for document in documents for pair in pairwise(document))
    n, scores = words.total(), {}
    for (a, b), count in pairs.items():
        score = math.log(count * n / words[a] / words[b]) / -math.log(count / n)
        if count >= 3 and score >= -0.02:
            scores[f"{a}+{b}"] = score

    def join(tokens):
        if "+".join(tokens[:2]) in scores:
            return ["+".join(tokens[:2]), *join(tokens[2:])]
        return tokens and [tokens[0], *join(tokens[1:])]

    joiner = PhraseJoiner(min_count=3, threshold=-0.02, delimiter="+")
    assert joiner.fit_transform(map(" ".join, documents)) == list(map(join, documents))
    assert joiner.phrases_ == pytest.approx(scores)
    assert list(joiner.phrases_.values()) == sorted(joiner.phrases_.values())[::-1]


def test_stacked_joiners_find_longer_phrases():
    texts = [f"w{i} New York City v{i}" for i in range(10)]
    joiners = make_pipeline(PhraseJoiner(), PhraseJoiner()).fit(texts)
    assert joiners.transform(["to New York City"]) == [["to", "new_york_city"]]


def test_no_phrase_crosses_documents_or_holds_a_stop_word():
    joiner = PhraseJoiner(stop_words="english").fit(["the cat", "dog", None] * 9)
    assert joiner.phrases_ == {}
    assert joiner.transform(["the cat", None]) == [["the", "cat"], []]


@pytest.mark.parametrize("texts", [[""], ["too rare"]])
def test_text_with_no_frequent_word_passes_through(texts):
    assert PhraseJoiner().fit_transform(texts) == [texts[0].split()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"token_pattern": r"\w+"},
        {"tokenizer": re.compile(r"\w+").findall},
        {"tokenizer": re.compile(r"\w+|\S").findall},
        {"tokenizer": str.split},
    ],
)
@pytest.mark.parametrize("gap", [". ", ", ", " - ", " (", "— ", "。 ", " 😀 "])
def test_no_phrase_crosses_punctuation(gap, options):
    apart = [f"w{i} new{gap}York v{i}" for i in range(10)]
    assert PhraseJoiner(**options).fit(apart).phrases_ == {}
    joiner = PhraseJoiner(**options).fit([f"w{i} New York v{i}" for i in range(10)])
    assert "new_york" not in joiner.transform(apart)[0]
    assert joiner.transform(["in New York"]) == [["in", "new_york"]]


def test_punctuation_is_no_token_and_a_hyphen_is_no_break():
    joiner = PhraseJoiner(min_count=2).fit(["Hip-hop, yes!", "(hip hop)... Nike™"])
    assert joiner.phrases_ == {"hip_hop": 1}
    assert joiner.transform(["Hip-hop: $5!", "?"]) == [["hip_hop", "5"], []]


def test_a_second_joiner_knows_where_the_punctuation_was():
    texts = [f"w{i} New York. City v{i}" for i in range(10)]
    joiners = make_pipeline(PhraseJoiner(), PhraseJoiner())
    output = joiners.fit_transform(texts)
    assert output[0] == ["w0", "new_york", "city", "v0"]
    assert joiners[1].phrases_ == {}
    assert type(pickle.loads(pickle.dumps(output[0]))) is list


def test_overlapping_characters_and_pairs_are_not_joined():
    joiners = make_pipeline(PhraseJoiner(tokenizer="cjk"), PhraseJoiner())
    output = joiners.fit_transform(["北京大 New York"] * 9)
    assert output[0] == ["北", "北京", "京", "京大", "大", "new_york"]


def test_a_stop_word_of_several_tokens_stays_and_is_not_joined():
    output = PhraseJoiner(stop_words=["e-mail"]).fit_transform(["e-mail me"] * 9)
    assert output[0] == ["e", "mail", "me"]


@pytest.mark.parametrize("option", [{"lowercase": False}, {"tokenizer": str.split}])
def test_an_option_for_text_that_is_already_split_is_refused(option):
    late = make_pipeline(PhraseJoiner(), CooccurrenceVectorizer(**option))
    with pytest.raises(ValueError, match="Set it on the first PhraseJoiner"):
        late.fit(["A b"])
    steps = PhraseJoiner(**option), PhraseJoiner(), CooccurrenceVectorizer(**option)
    assert "b" in make_pipeline(*steps).fit(["A b"])[-1].vocabulary_
