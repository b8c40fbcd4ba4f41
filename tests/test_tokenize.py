import unicodedata
from collections import UserDict

import numpy as np
import pytest
import reference_text as reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.rules import rules_of
from sklearn_pmi._text.tokenize import Tokenizer, merge_settings, token_lists

TRICKY = "aZ9_ '’\u200c\u200d\xad\u2060\u0301\u093f\0\ud800\udfffİßΣé\xa0𝐀-"
TRICKY += 'lLd·‘"אב中文ก\u0e31\u0e33\u0640\u200f\ufe0fﬁﷺｶﾞ+😀\x7f'
TRICKY += "J\u030c\u0323ʼ`.,²½٣$=\u0338👩🏽🇸🇪\U000e0067"
# Small alphabets, in which long numbers and sequences come about by chance.
ALPHABETS = [
    TRICKY,
    "0000,,.a ",
    "👩❤🏽🇸🇪\u200d\ufe0f\U000e0067$a",
    "lL'’éeΣαi\u0307\u0301",
    "00,,1\n",
    "นเ\u0e48\u0e34\u0e4d\u0e32\u0e33",
    "\u0d28\u0d4d\u200d\u06cc\u06f1 ",
]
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
        ("می\u200cخواهم", ["م\u064a\u200cخواهم"]),
        ("می\u200c\u200cخواهم\u200c", ["م\u064a\u200cخواهم"]),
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
        (
            "1.5 5.1 1,5 1:30 3/4 ٣٫٥ １．５",
            ["1.5", "5.1", "1,5", "1:30", "3/4", "3.5", "1.5"],
        ),
        (
            "1,250,000.50 4,8,15 in 1990. 5, 6",
            ["1,250,000.50", "4", "8", "15", "in", "1990", "5", "6"],
        ),
        ("10² 10^2 102 2¹⁰ 10₂", ["10^2", "10^2", "102", "2^10", "10_2"]),
        ("m² C₆H₁₂ ½ 1½ 11⁄2 ①②", ["m2", "c6h12", "1/2", "1+1/2", "11/2", "①②"]),
        ("donʼt don`t don´t don′t don＇t", ["don't"] * 5),
        ("Hawaiʻi ʼquotedʼ lʼusine", ["hawai'i", "quoted", "l", "usine"]),
        ("ΟΔΟΣ οδος ΣΟΣ Σ", ["οδος", "οδος", "σος", "σ"]),
        ("ㅋㅠ sp\U000e0067am", ["ㅋㅠ", "spam"]),
        # Garay and a Chinese character, which came with Unicode 16 and 15.
        ("\U00010d50\U00010d71 \U00031350", ["\U00010d70\U00010d71", "\U00031350"]),
        ("", []),
    ],
)
def test_text_is_split_as_people_would(text, tokens):
    assert split([text]) == [tokens]


WALES = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
FAMILY = "👨\u200d👩🏽\u200d👧"


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("$ $$ $$$5", ["$", "$", "$$", "$", "$$$", "5"]),
        ("🇸🇪🇪🇸🇸🇪🇸", ["🇸🇪", "🇪🇸", "🇸🇪", "🇸"]),
        (f"a{WALES}{FAMILY}👍🏽b", ["a", WALES, FAMILY, "👍🏽", "b"]),
        ("❤\ufe0f❤\ufe0f ❤ #\ufe0f\u20e3", ["❤", "❤❤", "❤", "#\u20e3"]),
        ("=\u0338 ≠ 🩷 Nike™ ‘a` ¨", ["≠", "≠", "🩷", "nike", "tm", *"'a`¨"]),
    ],
)
def test_a_sequence_of_symbols_is_one_token(text, tokens):
    assert split([text], symbols=True) == [tokens]


@pytest.mark.parametrize(
    "texts",
    [
        ["1.5 m", "5.1 m", "1,5 m", "5,1 m", "1:30 h", "30:1 h", "10²", "102", "2¹⁰"],
        ["$", "$$", "$$$", "★", "★★", "⭐\ufe0f", "⭐\ufe0f⭐\ufe0f"],
        ["🇸🇪", "🇪🇸", "🏴", WALES, "👨👩🏽👧", FAMILY, "🩷", "🩵"],
    ],
)
def test_texts_that_differ_get_different_rows(texts):
    rows = PMIVectorizer().fit_transform(texts * 3)[: len(texts)]
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-4)
    assert np.triu(rows @ rows.T, 1).max() < 0.99


MODES = [(1, False, False), (2, False, False), (2, True, False), (2, True, True)]
MODES += [(3, False, False), (3, True, True), (4, False, False), (4, True, True)]


@given(st.lists(ANY_TEXT, max_size=5), st.booleans(), st.sampled_from(MODES))
def test_the_native_tokeniser_equals_plain_python(texts, lowercase, mode):
    rules, cjk, symbols = mode
    expected = [reference.tokenize(text, lowercase, *mode) for text in texts]
    options = {"rules": rules, "tokenizer": "cjk" if cjk else None, "symbols": symbols}
    assert split(texts, lowercase=lowercase, **options) == expected
    assert all(token for tokens in expected for token in tokens)


def mixtures():
    rng = np.random.default_rng(0)
    return [
        "".join(alphabet[i] for i in row)
        for alphabet in ALPHABETS
        for row in rng.integers(len(alphabet), size=(800, 14))
    ]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_composed_and_decomposed_text_gives_the_same_tokens(form):
    # Only the runs of a symbol could tell the two apart, as in "=≠".
    texts = [text.replace("=", "") for text in mixtures()]
    other = [unicodedata.normalize(form, text) for text in texts]
    options = {"tokenizer": "cjk", "symbols": True}
    assert split(other, **options) == split(texts, **options)


@pytest.mark.parametrize(("rules", "cjk", "symbols"), MODES)
def test_dense_mixtures_of_tricky_characters_equal_plain_python(rules, cjk, symbols):
    texts = mixtures()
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


@pytest.mark.parametrize("rules", [1, 2, 3, 4])
def test_the_tables_give_each_character_its_role(rules):
    # Unicode 3.2 is in every Python. Since then, a few characters have changed class.
    roles = rules_of(rules).roles
    for code in [*range(0x3400), *range(0x3400, 0x110000, 17)]:
        category = unicodedata.category(chr(code))
        if category == unicodedata.ucd_3_2_0.category(chr(code)) != "Cn":
            sign = reference.SIGNS[roles[code]].replace("E", "$")
            assert sign == reference.role(chr(code), rules), hex(code)


def test_the_tables_spell_letters_as_unicode_does():
    for code in range(0x250):
        if chr(code).isalpha() and chr(code) not in "İŉ":
            expected = unicodedata.normalize("NFKC", chr(code)).lower()
            assert Tokenizer().fold(chr(code)) == expected


@pytest.mark.parametrize("version", [3, 4])
def test_the_tables_keep_their_promises(version):
    rules = rules_of(version)
    firsts, seconds = zip(*rules.normal_form.pairs, strict=True)
    assert not set(firsts) & set(seconds)
    for table in (rules.normal_form.cased, rules.normal_form.lowered):
        for code, spelt in table.items():
            assert spelt.translate(table) == spelt
            assert spelt or reference.SIGNS[rules.roles[code]] == "_"


def test_older_rules_know_no_character_newer_than_theirs():
    assert split(["a🩷\U00031350 1.5"], rules=2, symbols=True) == [["a", *"1.5"]]


def test_a_flood_of_marks_is_never_sorted_whole(monkeypatch):
    sizes, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda f, x: sizes.append(len(x)) or normalize(f, x)
    )
    text = "e" + "\u0301\u0323" * 5000
    for options in ({}, {"token_pattern": r"\S+"}, {"tokenizer": str.split}):
        ((token,),) = split([text], **options)
        assert token[0] == "ẹ"
        assert len(token) == len(text) - 1
    assert max(sizes) < 40


def test_accents_go_and_the_vowels_of_other_scripts_stay():
    words = ["pâté", "Việt", "straße", "łódź", "οδός", "ёж", "كَتَبَ", "a"]
    bare = ["pate", "Viet", "strasse", "lodz", "οδοσ", "еж", "كتب", "a"]
    whole = ["हिन्दी", "น้ำ", "한국어", "ガス", "≠", "🇸🇪", "10^2"]
    assert Tokenizer().unaccented(words + whole) == bare + whole
    assert Tokenizer(rules=2).unaccented(words) == words


@pytest.mark.parametrize(
    "options",
    [
        {"token_pattern": r"[a-zé']+"},
        {"token_pattern": r"\w+(?:’\w+)?"},
        {"token_pattern": r"[\w\u2019]+"},
        {"tokenizer": lambda text: text.replace("，", " ").replace("™", "").split()},
    ],
)
def test_a_pattern_or_function_sees_words_as_they_are_spelt(options):
    text = "ﬁne ＦＩＮＥ，fi\xadne cafe\u0301 don’t Nike™"
    assert split([text], **options) == [["fine"] * 3 + ["café", "don't", "nike"]]


@pytest.mark.parametrize("result", [{"input_ids": [1]}, UserDict(a=1), "a", b"a", 3])
def test_a_tokenizer_must_return_tokens(result):
    with pytest.raises(TypeError, match="tokenizer must return a list"):
        split(["a b"], tokenizer=lambda text: result)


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
def test_a_script_without_spaces_is_refused_if_it_is_most_of_the_text(text):
    titles = ["Ask for the price of a used bicycle in town"]
    for corpus in ([text] * 20, titles * 40 + [text] * 60):
        for stop_words in (None, ["e-mail"]):
            with pytest.raises(ValueError, match='tokenizer="cjk"'):
                CooccurrenceVectorizer(stop_words=stop_words).fit(corpus)
    for n in (3, 20):
        CooccurrenceVectorizer().fit(titles * (100 - n) + [text] * n)
    CooccurrenceVectorizer(tokenizer=list).fit([text] * 20)


def test_segmented_text_may_hold_long_words():
    texts = [
        "私 は コンピューター を 使う",
        "インターネット",
        "中华人民共和国 是 一个 国家",
    ]
    assert "中华人民共和国" in CooccurrenceVectorizer().fit(texts).vocabulary_


def test_stop_words_are_elided_as_the_text_is():
    vectorizer = CooccurrenceVectorizer(stop_words=["c'est", "l'", "d's"])
    assert list(vectorizer.fit(["C'est l'usine d"]).vocabulary_) == ["d", "usine"]


@pytest.mark.parametrize("kind", [CooccurrenceVectorizer, PMIVectorizer])
@pytest.mark.parametrize(
    ("stop_word", "text", "rest", "options"),
    [
        ("the ", "the cat", "cat", {}),
        ("\ufeffThe\r\n", "the cat", "cat", {}),
        ("don`t", "don't go", "go", {}),
        ("我们", "说我们去北京 我", "说 去北京 我", {"tokenizer": "cjk"}),
        ("New York", "a new york or a new car", "a or a new car", {}),
        ("e-mail", "e-mail or mail", "or mail", {}),
        ("!", "go! go!!!", "go go", {}),
        ("b52", "b52 b", "b", {"token_pattern": r"[a-z]+|\d+"}),
        (
            "cats",
            "cats dog",
            "dog",
            {"tokenizer": lambda x: x.replace("s", "").split()},
        ),
    ],
)
def test_a_stop_word_counts_for_nothing(kind, stop_word, text, rest, options):
    corpus = [text, rest, "some other word"]
    model = kind(stop_words=[stop_word], **options).fit(corpus)
    plain = kind(**options).fit([rest, rest, corpus[2]])
    rows = sparse.csr_array(model.transform([text, rest, stop_word])).toarray()
    assert rows[0] == pytest.approx(rows[1], abs=1e-6)
    assert not rows[2].any()
    if kind is CooccurrenceVectorizer:
        assert model.vocabulary_ == plain.vocabulary_


def test_counts_of_other_settings_do_not_add_up_and_those_of_other_rules_do():
    settings = Tokenizer().settings()
    assert merge_settings({"rules": 1}, settings) == settings
    assert merge_settings(Tokenizer(rules=2).settings(), settings) == settings
    counts = CooccurrenceVectorizer().fit(["The cat"]).counts_
    for name, value in [("lowercase", False), ("token_pattern", r"\w+")]:
        other = CooccurrenceVectorizer(**{name: value}).fit(["The cat"]).counts_
        with pytest.raises(ValueError, match=f"{name}=.*same settings"):
            counts + other


def test_a_vocabulary_must_be_spelt_as_the_tokens_are():
    with pytest.raises(ValueError, match=r"'Cat' in `vocabulary`.*such as 'cat'"):
        CooccurrenceVectorizer(vocabulary=["Cat", "dog"]).fit(["Cat and dog"])
    CooccurrenceVectorizer(vocabulary=["Cat", "cat"]).fit(["Cat and dog"])
    CooccurrenceVectorizer(vocabulary=["Cat", "dog"], lowercase=False).fit(["cat dog"])
