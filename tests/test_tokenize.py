import unicodedata

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from sklearn_pmi import CooccurrenceVectorizer
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.tokenize import Tokenizer, token_lists

TRICKY = "aZ9_ '’\u200c\u200d\xad\u2060\u0301\u093f\0\ud800\udfffİßΣé\xa0𝐀-"
TRICKY += 'lLd·‘"אב中文ก\u0e31\u0e33\u0640\u200f\ufe0fﬁﷺｶﾞ+😀\x7f'
ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from(TRICKY))


def split(texts, **options):
    chunks = Tokenizer(**options).chunks(texts, Workers())
    return [tokens for chunk in chunks for tokens in token_lists(chunk)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I saw a B-52", ["i", "saw", "a", "b", "52"]),
        ("don't don’t DON'T", ["don't"] * 3),
        ("'quoted' ‘quoted’ dogs'", ["quoted", "quoted", "dogs"]),
        ("naïve " + unicodedata.normalize("NFD", "NAÏVE"), ["naïve"] * 2),
        (unicodedata.normalize("NFD", "한국어 Việt"), ["한국어", "việt"]),
        ("हिन्दी भाषा। தமிழ்", ["हिन्दी", "भाषा", "தமிழ்"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("می\u200c\u200cخواهم\u200c", ["می\u200cخواهم"]),
        ("র\u200d্যাব", ["র\u200d্যাব"]),
        ("İnek inek I\u0307NEK", ["inek"] * 3),
        ("ofﬁce ＯＦＦＩＣＥ 𝐎ffice", ["office"] * 3),
        ("ｶﾞｽ ทำ", ["ガス", "ทำ"]),
        ("كتـــاب ـــ كت\u200fاب \u202bكتاب\u202c", ["كتاب"] * 3),
        ("col·legi coŀlegi 3·4 a.b:c", ["col·legi"] * 2 + list("34abc")),
        ('צה"ל a"b 约翰·史密斯', ['צה"ל', "a", "b", "约翰", "史密斯"]),
        ("L'usine d’usine qu'elle", ["l", "usine", "d", "usine", "qu", "elle"]),
        ("dell'anno l'école", ["dell", "anno", "l", "école"]),
        ("ma'am o'clock Dell's c'mon", ["ma'am", "o'clock", "dell's", "c'mon"]),
        ("a\xa0b\tc\u2028d\u3000e\0f\u200bg", list("abcdefg")),
        ("co\xadoperate \ufeffsnake_case", ["cooperate", "snake_case"]),
        ("", []),
    ],
)
def test_text_is_split_as_people_would(text, tokens):
    assert split([text]) == [tokens]


MODES = [(1, False, False), (2, False, False), (2, True, False), (2, True, True)]


@given(st.lists(ANY_TEXT, max_size=5), st.booleans(), st.sampled_from(MODES))
def test_the_native_tokeniser_equals_plain_python(texts, lowercase, mode):
    rules, cjk, symbols = mode
    expected = [reference.tokenize(text, lowercase, *mode) for text in texts]
    options = {"rules": rules, "tokenizer": "cjk" if cjk else None, "symbols": symbols}
    assert split(texts, lowercase=lowercase, **options) == expected
    assert all(token for tokens in expected for token in tokens)


@pytest.mark.parametrize(("rules", "cjk", "symbols"), MODES)
def test_dense_mixtures_of_tricky_characters_equal_plain_python(rules, cjk, symbols):
    rng = np.random.default_rng(0)
    texts = [
        "".join(TRICKY[i] for i in row)
        for row in rng.integers(len(TRICKY), size=(3000, 12))
    ]
    found = split(texts, rules=rules, tokenizer="cjk" if cjk else None, symbols=symbols)
    assert found == [reference.tokenize(x, True, rules, cjk, symbols) for x in texts]


@pytest.mark.parametrize("pattern", [None, r"\S+"])
def test_cjk_gives_characters_and_pairs(pattern):
    found = split(
        ["北京大 iPhone手机 한국어 กิน"], tokenizer="cjk", token_pattern=pattern
    )
    assert " ".join(found[0]) == "北 北京 京 京大 大 iphone 手 手机 机 한국어 กิ กิน น"


def test_english_stop_words_take_their_contractions_along():
    vectorizer = CooccurrenceVectorizer(stop_words="english")
    vectorizer.fit(["It's cold and I'm hungry, don't won’t they've"])
    assert list(vectorizer.vocabulary_) == ["cold", "hungry"]


def test_every_character_has_the_same_role_in_both():
    text = "".join(f"{chr(code)}a{chr(code)} " for code in range(0, 0x110000, 7))
    assert split([text]) == [reference.tokenize(text)]


@pytest.mark.parametrize("filler", ["x", "x ", " ", "é"])
def test_a_word_may_start_and_end_anywhere_in_a_block(filler):
    texts = [f"{filler * n} Ab{'c' * m}" for n in range(140) for m in (0, 13, 14, 70)]
    assert split(texts) == [text.lower().split() for text in texts]


def test_many_and_long_words_are_told_apart():
    words = [f"prefix_{i}" for i in range(20_000)] + ["x" * n for n in range(1, 40)]
    words += ["𠀀" * 50_000]
    assert split([" ".join(words * 2)]) == [words * 2]


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({"lowercase": False}, ["The", "B", "52"]),
        ({"token_pattern": r"\S+"}, ["the", "b-52"]),
        ({"token_pattern": r"(\w)\w+"}, ["t", "5"]),
        ({"tokenizer": str.split, "lowercase": False}, ["The", "B-52"]),
        ({"preprocessor": lambda text: text.replace("-", "")}, ["the", "b52"]),
    ],
)
def test_options_apply_to_texts_and_not_to_token_lists(options, tokens):
    assert split(["The B-52", ["A b"], ""], **options) == [tokens, ["A b"], []]


@pytest.mark.parametrize(
    "text",
    [
        "我们今天去北京大学看朋友。",
        "私は毎日東京の学校へ行きます。",
        "ฉันชอบกินข้าวผัดกับเพื่อนที่ร้าน",
    ],
)
def test_a_script_without_spaces_warns_once_unless_it_is_a_quotation(text, texts):
    with pytest.warns(UserWarning, match="tokenizer") as caught:
        CooccurrenceVectorizer().fit_transform([text] * 20)
    assert len(caught) == 1
    CooccurrenceVectorizer().fit([*texts, text])
    CooccurrenceVectorizer(tokenizer=list).fit([text] * 20)


def test_stop_words_are_elided_as_the_text_is():
    vectorizer = CooccurrenceVectorizer(stop_words=["c'est", "l'", "d's"])
    assert list(vectorizer.fit(["C'est l'usine d"]).vocabulary_) == ["d", "usine"]
