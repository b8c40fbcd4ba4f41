"""The model2vec export, read by the format's libraries. tests/peers has the rest."""

import json
import os

import pytest
import reference
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, PMIVectorizer
from sklearn_pmi.export import to_model2vec

# None has a word twice, which the format would count in full.
TEXTS = [
    "The ofﬁce of İnek: l'usine, col·legi & C++",
    "Don’t co\xadoperate, naïve B-52 😀",
    "हिन्दी भाषा ΟΔΟΣ snake_case 'quoted 한국어",
    "The l'école, don´t भाषा",
    "Nike™ 1½ №5 25℃ wait… 10² ＡＢＣ！",
    '™ first, then צה"ל ի՞նչ Hawaiʻi ＇x',
    "$$$ 1.5 5.1 1,200,000 3,5 12:30 1/2 👨‍👩‍👧 👍🏽 🇫🇷 ❤️",
    "\u06a9\u062a\u0627\u0628 \u06f1\u06f2",
    "\u0d05\u0d35\u0d28\u0d4d\u200d \u0905\u093e\u092e",
    "104,233\n",
    "room 104,233,187",
    "$ 4,8 and 7,9,15",
]


def served(folder, text):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # from version 1
        tokenizer = tokenizer.compile()
    ids = list(tokenizer.encode(text).ids)
    return reference.unit(
        load_file(folder / "model.safetensors")["embeddings"][ids].mean(0)
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "features",
    [
        PMIVectorizer(8, min_count=1),
        PMIVectorizer(8, min_count=1, lowercase=False, stop_words=["of"]),
        make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8)),
    ],
)
def test_a_text_of_distinct_known_words_is_served_as_we_give_it(features, tmp_path):
    to_model2vec(features.fit(TEXTS), tmp_path / "new")
    for text in [*TEXTS[:-1], "$ 4,8 жук"]:
        expected = features.transform([text])[0]
        assert_allclose(
            served(tmp_path / "new", text), expected, atol=1e-5, err_msg=text
        )
    assert json.loads(contents(tmp_path / "new")["config.json"])["max_length"] is None


def test_a_list_of_numbers_is_split(tmp_path):
    features = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8)).fit(TEXTS)
    to_model2vec(features, tmp_path)
    assert_allclose(
        served(tmp_path, "7,9,15"), features.transform(["7 9 15"])[0], atol=1e-5
    )


@pytest.mark.parametrize("rules", [1, 2])
def test_an_older_model_is_served_by_its_own_rules(rules, tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._estimator.base.RULES", rules)
    features = make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8)).fit(TEXTS)
    assert "1.5" not in features[0].counts_.terms
    to_model2vec(features, tmp_path)
    for text in [*TEXTS[:3], "Nike™ wait… 1.5"]:
        assert_allclose(
            served(tmp_path, text), features.transform([text])[0], atol=1e-5
        )


@pytest.mark.parametrize(
    ("features", "documents", "message"),
    [
        (
            PMIVectorizer(4),
            ["今天天气很好", "今天天气"],
            "pairs of characters.*to_onnx",
        ),
        (PMIVectorizer(4), ["วันนี้อากาศดี", "วันนี้"], "pairs of characters.*save"),
        (PMIVectorizer(4), [["Whole Milk", "Eggs"], ["Eggs", "Jam"]], "token lists"),
        (PMIVectorizer(4), ["one two", "three four"], "min_count=1"),
        (PMIVectorizer(4, tokenizer=str.split), TEXTS, "tokenizer"),
        (PMIVectorizer(4, token_pattern=r"\S+"), TEXTS, "token_pattern"),
        (
            make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(4, norm=None)),
            TEXTS,
            "norm=None",
        ),
    ],
)
def test_what_would_give_wrong_rows_is_refused(features, documents, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        to_model2vec(features.fit(documents), tmp_path / "new")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.json", b'{"model_type": "bert"}'),
        ("config.json", b'{"model_type": "model2vec", "apply_pca": 256}'),
        ("config.json", b"[1]"),
        ("config.json", b"\xff"),
        ("tokenizer.json", b"{}"),
        ("model.safetensors", b"weights"),
    ],
)
def test_files_from_elsewhere_are_not_overwritten(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FileExistsError, match=name):
        to_model2vec(PMIVectorizer(4).fit(TEXTS), tmp_path)
    assert contents(tmp_path) == {name: content}


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_an_earlier_export_is_replaced_whole_or_not_at_all(call, tmp_path, monkeypatch):
    to_model2vec(PMIVectorizer(4).fit(TEXTS), tmp_path)
    earlier, later = contents(tmp_path), PMIVectorizer(6, min_count=1).fit(TEXTS)
    real, calls = getattr(os, call), []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == {"fsync": 3, "replace": 6}[call]:
            raise KeyboardInterrupt
        real(*arguments)

    monkeypatch.setattr(os, call, interrupted)
    with pytest.raises(KeyboardInterrupt):
        to_model2vec(later, tmp_path)
    assert contents(tmp_path) == earlier
    to_model2vec(later, tmp_path)
    assert_allclose(served(tmp_path, TEXTS[1]), later.transform(TEXTS)[1], atol=1e-5)
