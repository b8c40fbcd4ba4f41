"""Version 4 of the rules for text, and the promise that no version changes."""

import hashlib
import unicodedata

import pytest
from test_tokenize import split

from sklearn_pmi import CooccurrenceVectorizer, WordVectors
from sklearn_pmi._text.rules import rules_of


def text_of(codes):
    return "".join(chr(int(code, 16)) for code in codes.split())


SAME = {
    "Persian yeh": ("627 6cc 631 627 646", "627 64a 631 627 646"),
    "Persian kaf": ("6a9 62a 627 628", "643 62a 627 628"),
    "a presentation form of yeh": ("645 fbfd", "645 64a"),
    "Urdu heh": ("6c1 645", "647 645"),
    "heh with hamza": ("62e 627 646 6c0", "62e 627 646 647 654"),
    "Persian digits": ("6f1 6f4 66b 6f5", "661 664 2e 665"),
    "Devanagari digits": ("967 96f", "31 39"),
    "a final chillu": ("d05 d35 d28 d4d 200d", "d05 d35 d7b"),
    "an inner chillu": ("d35 d30 d4d 200d d37 d02", "d35 d7c d37 d02"),
    "khanda ta": ("9b9 9a0 9be 9a4 9cd 200d", "9b9 9a0 9be 9ce"),
    "a Hindi vowel in two parts": ("905 93e 92e", "906 92e"),
    "a Hindi vowel in three": ("905 93e 948 930", "914 930"),
    "a Punjabi vowel": ("a72 a3f a39", "a07 a39"),
    "Thai water, ring first": ("e19 e4d e49 e32", "e19 e49 e33"),
    "Thai water, tone last": ("e19 e33 e49", "e19 e49 e33"),
    "Thai tone before its vowel": ("e17 e48 e35", "e17 e35 e48"),
    "Thai tone twice": ("e44 e21 e48 e48", "e44 e21 e48"),
    "Thai e twice": ("e40 e40 e1b e25 e01", "e41 e1b e25 e01"),
    "Lao water": ("e99 ecd ec9 eb2", "e99 ec9 eb3"),
}


@pytest.mark.parametrize("name", SAME)
def test_two_encodings_of_a_word_are_one_term_from_version_4(name):
    first, second = texts = list(map(text_of, SAME[name]))
    ways = [{"tokenizer": "cjk"}, {"token_pattern": r"\S+"}, {"tokenizer": str.split}]
    for options in [{}, *ways]:
        assert split([first], **options) == split([second], **options)
    assert split([first], rules=3) != split([second], rules=3)
    vectorizer = CooccurrenceVectorizer(stop_words=[first]).fit([*texts, "a b"])
    assert list(vectorizer.vocabulary_) == ["a", "b"]


@pytest.mark.parametrize(
    "words",
    [
        ("639 644 649", "639 644 64a"),  # Arabic "on" and "Ali"
        ("6a9 6cc", "6a9 6d2"),  # Urdu "ki" and "ke"
        ("d05 d35 d28 d4d", "d05 d35 d7b"),  # Malayalam "to him" and "he"
    ],
)
def test_words_that_look_different_stay_apart(words):
    first, second = split(list(map(text_of, words)))
    assert first != second


def test_every_digit_keeps_its_value():
    for code, digit in rules_of(4).single_respellings.items():
        if unicodedata.category(chr(code)) == "Nd":
            assert digit == str(unicodedata.decimal(chr(code)))


def test_a_pattern_or_function_sees_its_own_letters_and_digits():
    word, seen = text_of("6a9 6cc 6f1"), []
    split([word], tokenizer=lambda text: seen.append(text) or [])
    assert seen == [word]
    assert split([word], token_pattern="[\u06f0-\u06f9]") == [["1"]]


def test_a_word_is_found_as_its_writer_types_it():
    word = text_of(SAME["Persian yeh"][0])
    vectors = WordVectors(split([word])[0], [[1, 2]])
    assert word in vectors
    assert vectors[word].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("104,233,187", ["104", "233", "187"]),
        (" 7,15\r\n", ["7", "15"]),
        ("1234,567,,", ["1234", "567"]),
        ("1,250,000 m", ["1,250,000", "m"]),
        ("1,250.5", ["1,250.5"]),
        ("1,5 2,5", ["1,5", "2,5"]),
    ],
)
def test_a_text_of_digits_and_commas_is_a_list_of_ids(text, tokens):
    assert split(["a 1,5", text, "a 1,5"]) == [["a", "1,5"], tokens, ["a", "1,5"]]
    assert split(["104,233,187"], rules=3) == [["104,233,187"]]


@pytest.mark.parametrize(
    ("version", "digest"),
    [
        (1, "e17cebf2210e4e39"),
        (2, "b169f6a277141798"),
        (3, "183b454c906cafcf"),
        (4, "54a4a6ab57dad0fd"),
    ],
)
def test_the_tables_of_a_version_are_the_same_on_every_python(version, digest):
    rules = rules_of(version)
    form = rules.normal_form
    tables = [rules.unaccented]
    tables += [form.cased, form.lowered, form.pairs] if version > 2 else []
    tables += [rules.respeller.table] if version > 3 else []
    parts = [rules.roles.tobytes().hex(), sorted(rules.vowels)]
    parts += [sorted(table.items()) for table in tables]
    assert hashlib.sha256(ascii(parts).encode()).hexdigest()[:16] == digest
