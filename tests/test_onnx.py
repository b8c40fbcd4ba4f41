"""The ONNX graphs, run by onnxruntime, against our own rows."""

import functools
import unicodedata
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import reference_text
import skl2onnx
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.cluster import Birch
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
)
from sklearn_pmi._model.keyed_rows import KeyedRows
from sklearn_pmi._model.quantised import Quantised
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.rules import Role, rules_of
from sklearn_pmi._text.tokenize import Tokenizer, token_lists
from sklearn_pmi.export import register_onnx_converters, to_onnx
from sklearn_pmi.export._graph.builder import Graph, Tensor
from sklearn_pmi.export._graph.characters import END, code_points
from sklearn_pmi.export._graph.tables import KeyIndex, take_rows
from sklearn_pmi.export._graph.tokens import tokenize

SEEN = [
    "The ofﬁce of İnek: l'usine, col·legi & C++ cost $$$ or 1,200.50",
    "Don’t co\xadoperate, naïve B-52 😀😀 👨‍👩‍👧 🇫🇷 10² Nike™ e.g. so",
    "हिन्दी भाषा ΟΔΟΣ snake_case 'quoted' 한국어를 배우다 今天天气很好 ทำงาน",
]
ODD = [
    *SEEN,
    *["", " ", "\0", "?!", "t0w1", "t0w1 " * 50, "t0w1x T1W2 t2w33 qqq", "x" * 3000],
    "ofices naive naïves cöoperate 한국어는 배우 天气好 😀😀😀 $$$$ snake_cases",
    "t0w1" + "abcdefghij" * 5,
]
VECTORS = {f"t{t}w{w}": [t, w, 1] for t in range(4) for w in range(40)} | {
    "QQQ": [3, 1, 2]
}


@pytest.fixture(scope="module")
def corpus(texts, topics):
    return [*texts, *SEEN * 3], [*topics, *[0, 1, 2] * 3]


def session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def run(graph, texts):
    return graph.run(None, {"text": np.array(texts, object)})


def exported(model, folder):
    to_onnx(model, folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx")
    return session(folder / "model.onnx")


def graph_of(function):
    """Make a session of a function from strings to tensors."""
    text = Tensor(Graph(""), "text", object)
    model = text.graph.model([text.describe()], function(text))
    return session(model.SerializeToString())


def test_every_character_gives_its_own_code_point():
    codes = [*range(0xD800), *range(0xE000, 0x110000)]
    (found,) = run(graph_of(lambda x: [code_points(x)]), ["".join(map(chr, codes)), ""])
    assert_array_equal(found, [END, *codes, END, END])


@functools.cache
def _of_role(role):
    codes = np.flatnonzero(rules_of(3).roles == role.value)
    return st.integers(0, len(codes) - 1).map(lambda i: chr(codes[i]))


# Random characters alone would hardly ever meet a rule that needs several.
PIECES = [
    *"aeh1 '’´\",.:·!$-_Σσα½²אב天气ｶﾞ한",
    *"\u200d\u200c\xad\u0307\u0e4d\u0e32😀👩🏽🇫\U000e0067",
    *["l'", "QU’", "lorsqu'", "000", ",000", "1,", "i", "!!", "\u200d😀", "ΟΣ"],
    *"เ\u0e48\u0e34\u06cc\u0654\u06f1\n\u0301\u0323\u0331\u0302\u1112\u1161\u11ab",
    *['א"ב', "\u0d28\u0d4d", "104,233", "ê"],
]
TEXT = st.lists(
    st.one_of(
        st.sampled_from(PIECES),
        st.sampled_from(PIECES[::-1]),
        st.sampled_from(list(Role)[:-1]).flatmap(_of_role),
        st.characters(codec="utf-8"),
    ),
    max_size=25,
).map("".join)


def random_texts(n):
    rng, form = np.random.default_rng(0), rules_of(4).normal_form
    # Each text draws on a few pieces, so that they meet in every order.
    few = (rng.choice(len(PIECES), rng.integers(2, 7)) for _ in range(n))
    texts = ["".join(PIECES[i] for i in rng.choice(some, 10)) for some in few]
    return [
        *texts,
        " ".join([*form.pairs, *rules_of(4).respeller.table]),
        " ".join(f"a{chr(x)}" for x in form.lowered),
        *['צה"ל a"b א"b a"ב', "104,233,187\r\n", "104,233 a", "1,5 2,5"],
        "\u1112 \u1161",  # which compose only within one word
    ]


def decomposed_texts():
    """Every letter that has parts, in form NFD, and then with one more mark."""
    letters = [chr(x) for x in [*range(0x3100), *range(0xAC00, 0xD7A4, 13)]]
    letters = [x for x in letters if not unicodedata.is_normalized("NFD", x)]
    texts = [
        " ".join(x + mark for x in letters) for mark in ["", *"\u0301\u0323\u0331"]
    ]
    return texts + [unicodedata.normalize("NFD", text) for text in texts]


@pytest.mark.parametrize(
    ("lowercase", "cjk", "symbols", "rules"),
    [
        (True, True, True, 4),
        (False, False, True, 4),
        (True, False, False, 4),
        (False, True, False, 3),
    ],
)
def test_the_graph_finds_the_tokens_that_we_find(lowercase, cjk, symbols, rules):
    kind = "cjk" if cjk else None
    ours = Tokenizer(lowercase, tokenizer=kind, symbols=symbols, rules=rules)

    def find(text):
        words, is_end, _ = tokenize(code_points(text), ours)
        return [*words, is_end]

    graph = graph_of(find)

    def check(texts):
        codes, *spans = (x.tolist() for x in run(graph, texts))
        found = [[]]
        for start, size, is_end in zip(*spans, strict=True):
            if is_end:
                found.append([])
            else:
                found[-1].append("".join(map(chr, codes[start : start + size])))
        expected = list(token_lists(next(ours.chunks(texts, Workers(1)))))
        for text, tokens, right in zip(texts, found[:-1], expected, strict=True):
            assert tokens == right, ascii(text)
        return found

    assert check(SEEN)[0] == reference_text.tokenize(
        SEEN[0], lowercase, rules, cjk, symbols
    )
    texts = random_texts(20 * settings().max_examples) + decomposed_texts()
    for start in range(0, len(texts), 200):
        check(texts[start : start + 200])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("onnx")


@pytest.fixture(scope="module")
def labelled(corpus, folder):
    model = TargetPMIVectorizer(12, exact_weight=1).fit(*corpus).compress(100)
    return model, exported(model, folder)


@given(texts=st.lists(TEXT, max_size=4))
def test_any_unicode_gives_our_rows(labelled, texts):
    model, graph = labelled
    texts = [f"{SEEN[1][:20]} {text}" for text in texts[:1]] + texts + [""]
    assert_allclose(run(graph, texts)[0], model.transform(texts), atol=1e-4)


def parts(**settings):
    return make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8, **settings))


STOP_WORDS = ["the", "l'", "e.g.", "$", "天", "t0w1 t0w2", "ทำ", "😀"]
FEATURES = {
    "plain": PMIVectorizer(13),
    "cased": PMIVectorizer(8, lowercase=False, tokenizer=None, max_df=0.2),
    "stop words": TargetPMIVectorizer(8, stop_words=STOP_WORDS),
    "outside": TargetPMIVectorizer(8, vectors=VECTORS),
    "parts": parts(),
    "mean": parts(pooling="mean", norm=None),
    "sif": parts(pooling="sif"),
    "averager": DocumentAverager(vectors=VECTORS, stop_words=["t0w1"]),
}


@pytest.mark.parametrize("name", FEATURES)
def test_features_give_our_rows(name, corpus, tmp_path):
    model = FEATURES[name]
    model.fit_transform(*corpus) if name in ("stop words", "outside") else model.fit(
        corpus[0]
    )
    texts = [*corpus[0][:70], *ODD, *random_texts(100)[:100], "t0w1 t0w2 t0w3 $$ $"]
    (rows,) = run(exported(model, tmp_path), texts)
    assert rows.dtype == np.float32
    assert_allclose(rows, model.transform(texts), atol=1e-4)


def test_a_model_on_earlier_axes_gives_our_rows(corpus, tmp_path):
    first = PMIVectorizer(16, exact_weight=1).fit(corpus[0][::2])
    model = PMIVectorizer(16, exact_weight=1, align_to=first.term_vectors_).fit(
        corpus[0]
    )
    assert_allclose(
        run(exported(model, tmp_path), ODD)[0], model.transform(ODD), atol=1e-4
    )


def test_a_batch_may_have_any_size_and_a_text_any_length(labelled, texts):
    model, graph = labelled
    assert run(graph, [])[0].shape == (0, len(model.get_feature_names_out()))
    for batch in [
        [""],
        ["zzz"],
        ["t0w1"],
        texts[:33],
        [" ".join(texts) * 5, *[""] * 64],
    ]:
        assert_allclose(run(graph, batch)[0], model.transform(batch), atol=1e-4)


@pytest.mark.parametrize("rules", [3, 4])
def test_a_graph_follows_the_rules_of_its_model(rules, tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_pmi._estimator.base.RULES", rules)
    texts = ["104,233,187", "104 233", "\u06a9\u06cc", "\u0643\u064a", "한국어 Việt"]
    model = PMIVectorizer(4).fit(texts * 2)
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    rows = run(exported(model, tmp_path), decomposed)[0]
    assert_allclose(rows, model.transform(texts), atol=1e-4)
    assert np.allclose(rows[2], rows[3]) == (rules == 4)


def test_a_compressed_model_gives_a_graph_of_about_its_size(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(x) for x in rng.choice(list("abcdefghijklmnop"), (3000, 6))]
    texts = [" ".join(words[i % 3000] for i in rng.zipf(1.1, 12)) for _ in range(1500)]
    model = TargetPMIVectorizer(101).fit(texts, rng.integers(0, 5, 1500)).compress(0.3)
    assert len(set(model._model.table.rows.bits)) > 1
    texts = [*texts[:40], *(text[::-1] for text in texts[:40])]
    (rows,) = run(exported(model, tmp_path), texts)
    assert_allclose(rows, model.transform(texts), atol=1e-4)
    assert (tmp_path / "model.onnx").stat().st_size < 300_000 + 150_000


@pytest.mark.parametrize("bits", [[2, 4, 8], [8]])
def test_rows_of_every_number_of_bits_are_decoded(bits):
    rng = np.random.default_rng(0)
    keys = rng.integers(2**32, size=40, dtype=np.uint32)
    rows = Quantised.of(rng.normal(size=(40, 13)), np.resize(bits, 40))
    wanted = np.append(keys, keys[0] ^ 1).astype(np.uint64) << np.uint64(32)

    def fetch(text):
        index = KeyIndex(text.graph, keys)
        numbers = index.find(text.graph.constant(wanted.view(np.int64)))
        return [take_rows(index, rows, numbers)]

    expected = np.pad(KeyedRows(keys, rows).take(np.arange(40)), [(0, 1), (0, 0)])
    assert_allclose(run(graph_of(fetch), [""])[0], expected, atol=1e-5)


def test_a_graph_spells_out_no_word(labelled, folder):
    content = (folder / "model.onnx").read_bytes()
    for word in ("snake_case", "t0w1"):
        assert word in labelled[0]._model.table.words
        assert not any(word.encode(x) in content for x in ("utf-8", "utf-32-le"))


def test_a_classifier_gives_labels_and_then_probabilities(corpus, tmp_path):
    features = make_union(TargetPMIVectorizer(8), parts())
    names = np.array(["ant", "bee", "cat", "dog"])[corpus[1]]
    model = make_pipeline(features, StandardScaler(), LogisticRegression())
    graph = exported(model.fit(corpus[0], names), tmp_path)
    assert [x.name for x in graph.get_outputs()] == ["label", "probabilities"]
    labels, probabilities = run(graph, ODD)
    assert_array_equal(labels, model.predict(ODD))
    assert_allclose(probabilities, model.predict_proba(ODD), atol=1e-4)


def test_a_search_over_frozen_features_gives_its_best_model(corpus, tmp_path):
    frozen = FrozenEstimator(PMIVectorizer(8).fit(corpus[0]))
    search = GridSearchCV(
        make_pipeline(frozen, Ridge()), {"ridge__alpha": [1, 9]}, cv=2
    )
    (found,) = run(exported(search.fit(*corpus), tmp_path), SEEN)
    assert_allclose(found.ravel(), search.predict(SEEN), atol=1e-4)


def test_skl2onnx_converts_a_table_of_texts_and_numbers(texts, topics):
    final = GradientBoostingClassifier(n_estimators=5, random_state=0)
    table = pd.DataFrame({"title": texts, "body": texts[::-1]})
    table["price"] = np.random.default_rng(0).normal(topics).astype(np.float32)
    columns = make_column_transformer(
        (TargetPMIVectorizer(8), "title"),
        (FrozenEstimator(parts().fit(texts)), "body"),
        (StandardScaler(), ["price"]),
    )
    model = make_pipeline(columns, final).fit(table[:201], topics[:201])
    register_onnx_converters()
    types = [(name, StringTensorType([None, 1])) for name in ("title", "body")]
    types += [("price", FloatTensorType([None, 1]))]
    graph = skl2onnx.to_onnx(model, initial_types=types, options={"zipmap": False})
    new = table[201:]
    inputs = {name: new[[name]].to_numpy() for name in new}
    labels, probabilities = session(graph.SerializeToString()).run(None, inputs)
    assert_allclose(probabilities, model.predict_proba(new), atol=1e-4)
    assert_array_equal(labels, model.predict(new))


REFUSED = {
    "tokenizer of your own": PMIVectorizer(4, tokenizer=str.split),
    "preprocessor of your own": PMIVectorizer(4, preprocessor=str.strip),
    "token_pattern": make_pipeline(PMIVectorizer(4, token_pattern=r"\S+"), Ridge()),
    "given as vectors": PMIVectorizer(4, vectors=lambda x: [[len(w), 1] for w in x]),
    "PhraseJoiner": make_pipeline(PhraseJoiner(), parts(), Ridge()),
    "pooling='max'": parts(pooling="max"),
    "unknown='infer'": DocumentAverager(vectors=VECTORS, unknown="infer"),
    "Birch .* no converter": make_pipeline(PMIVectorizer(4), Birch()),
    "TfidfVectorizer .* only Python": make_union(
        PMIVectorizer(4), TfidfVectorizer(lowercase=False)
    ),
    "starts with CooccurrenceVectorizer": make_pipeline(
        CooccurrenceVectorizer(), Ridge()
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_a_graph_cannot_hold_is_refused_by_name(name, texts, topics, tmp_path):
    model = REFUSED[name].fit(texts, topics)
    with pytest.raises((ValueError, TypeError), match=name):
        to_onnx(model, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_other_models_are_refused_and_an_earlier_file_stays(texts, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(b"earlier")
    old = PMIVectorizer.load(Path(__file__).parent / "stored/features_1.npz")
    table = make_column_transformer((PMIVectorizer(4), 0))
    for model, message in [
        (old, "older rules for text"),
        (PMIVectorizer(4).fit([text.split() for text in texts]), "token lists"),
        (table.fit(np.array(texts, object)[:, None]), "example="),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            to_onnx(model, path)
    with pytest.raises(NotFittedError):
        to_onnx(PMIVectorizer(), path)
    assert [x.read_bytes() for x in tmp_path.iterdir()] == [b"earlier"]


def test_a_model_that_no_file_can_hold_is_refused(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_pmi.export._graph.builder._MOST_BYTES", 10_000)
    with pytest.raises(ValueError, match="2 GB"):
        to_onnx(labelled[0], tmp_path / "model.onnx")


def test_skl2onnx_is_told_what_our_steps_need(texts, topics):
    register_onnx_converters()
    model, text = PMIVectorizer(4).fit(texts), [("text", StringTensorType([None]))]
    with pytest.raises(ValueError, match="target_opset=18"):
        skl2onnx.to_onnx(model, initial_types=text, target_opset=15)
    with pytest.raises(TypeError, match="one column of strings"):
        skl2onnx.to_onnx(model, np.ones((1, 3), np.float32))
    counts = make_pipeline(CooccurrenceVectorizer(), Ridge()).fit(texts, topics)
    with pytest.raises(TypeError, match="found CooccurrenceVectorizer"):
        skl2onnx.to_onnx(counts, initial_types=text)
