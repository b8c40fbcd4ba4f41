import pickle
from itertools import permutations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMIClassifier,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
)
from sklearn_pmi.inspection import explain, top_terms
from sklearn_pmi.inspection._shading import shades_of, spread

VECTORS = {f"t{t}w{w}": np.eye(4)[t] + w / 99 for t in range(4) for w in range(30)}
FEATURES = [
    [PMIVectorizer(8)],
    [PMIVectorizer(8, exact_weight=1, vectors=VECTORS)],
    [TargetPMIVectorizer(8)],
    [make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8))],
    [
        CooccurrenceVectorizer(),
        PMISVDEmbedder(8, norm=None),
        DocumentAverager(norm="l2"),
    ],
    [
        CooccurrenceVectorizer(),
        PMISVDEmbedder(8, pooling=None),
        DocumentAverager(pooling="sif"),
    ],
    [
        PhraseJoiner(min_count=2, threshold=0.2),
        CooccurrenceVectorizer(),
        PMISVDEmbedder(8),
    ],
    [DocumentAverager(vectors=VECTORS, pooling="mean", norm=None, unknown="infer")],
]


def total(result):
    return result.intercept + sum(result.contributions.values())


@pytest.mark.parametrize("steps", FEATURES)
def test_the_shares_add_up_to_the_decision(steps, texts, topics):
    many = clone(make_pipeline(*steps, LogisticRegression())).fit(texts, topics)
    two = clone(make_pipeline(*steps, StandardScaler(), LinearSVC())).fit(
        texts, topics == 0
    )
    number = clone(make_pipeline(*steps, Ridge())).fit(texts, topics + 0.5)
    for text in [texts[0], f"{texts[1]} {texts[1]} T1w111 жук", ""]:
        result = explain(many, text)
        assert result == explain(many, [text])
        assert result.label == many.predict([text])[0]
        shares = list(result.contributions.values())
        assert shares == sorted(shares, reverse=True)
        found = [total(explain(many, text, label)) for label in range(4)]
        assert_allclose(found, many.decision_function([text])[0], atol=1e-4)
        found = [total(explain(two, text, label)) for label in (False, True)]
        assert_allclose(found, two.decision_function([text]) * [-1, 1], atol=1e-4)
        assert_allclose(total(explain(number, text)), number.predict([text]), atol=1e-4)


@pytest.mark.parametrize("kind", ["two", "four", "several"])
def test_our_classifier_is_explained_and_its_classes_named(kind, texts, topics):
    y = {"two": topics % 2, "four": topics, "several": np.eye(4, dtype=int)[topics]}
    model = PMIClassifier(8).fit(texts, y[kind])
    for text in [texts[1], "t1w1 t1w222 qqq", "qqq"]:
        logits = model.decision_function([text])
        found = [total(explain(model, text, label)) for label in model.classes_]
        assert_allclose(
            found, logits * [-1, 1] if kind == "two" else logits[0], 0, 1e-4
        )
    result = explain(model, "any1 t1w1")
    assert (result.label, next(iter(result.contributions))) == (1, "t1w1")
    lists = top_terms(model, topn=3)
    found = [{int(word[1]) % len(lists) for word, _ in terms} for terms in lists]
    assert found == [{label} for label in model.classes_]


@pytest.mark.parametrize("inside", [False, True])
def test_calibration_is_explained_by_the_mean_decision_before_it(inside, texts, topics):
    features, head = TargetPMIVectorizer(8), LinearSVC()
    wrapper = CalibratedClassifierCV(
        head if inside else make_pipeline(features, head), cv=2
    )
    model = (make_pipeline(features, wrapper) if inside else wrapper).fit(texts, topics)
    row = features.transform(["t2w1 any1"]) if inside else ["t2w1 any1"]
    members = [member.estimator for member in wrapper.calibrated_classifiers_]
    result = explain(model, "t2w1 any1")
    assert (result.label, next(iter(result.contributions))) == (2, "t2w1")
    expected = np.mean([member.decision_function(row)[0, 2] for member in members])
    assert_allclose(total(result), expected, atol=1e-4)


def test_a_threshold_chooses_the_label_that_is_explained(texts, topics):
    pipeline = make_pipeline(PMIVectorizer(8), LogisticRegression())
    model = FixedThresholdClassifier(pipeline, threshold=1e-6).fit(texts, topics == 0)
    result = explain(model, texts[1])
    assert result.label is True
    assert_allclose(total(result), model.decision_function(texts[1:2]), atol=1e-4)
    assert total(result) < 0


def test_a_pair_and_an_unseen_word_have_shares_of_their_own():
    X = ["not good", "good", "not bad", "bad"] * 20
    model = make_pipeline(TargetPMIVectorizer(), LogisticRegression()).fit(
        X, [0, 1, 1, 0] * 20
    )
    result = explain(model, "Not good, goood")
    assert (result.label, next(iter(result.contributions))) == (0, "not good")
    assert set(result.contributions) == {"not good", "not", "good", "goood"}


def test_each_other_column_is_one_entry(texts, topics):
    table = pd.DataFrame(
        {
            "text": texts,
            "size": topics,
            "age": 1.0 * (topics > 1),
            "shop": list("abc") * 80,
            "any1": 2,
        }
    )
    columns = make_column_transformer(
        (PMIVectorizer(8), "text"),
        (StandardScaler(), ["size", "age"]),
        (OneHotEncoder(), ["shop"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, LogisticRegression()).fit(table, topics)
    row = table[:1].assign(text="t0w0 any1")
    result = explain(model, row)
    assert set(result.contributions) == {
        "t0w0",
        "any1",
        "size",
        "age",
        "shop",
        "any1 (column)",
    }
    assert_allclose(total(result), model.decision_function(row).max(), atol=1e-4)
    with pytest.raises(ValueError, match="one row"):
        explain(model, table)


@pytest.mark.parametrize(
    "model",
    [RandomForestClassifier(2), PoissonRegressor(), SVC(kernel="linear"), SVC()],
)
def test_a_model_that_is_not_linear_is_refused(model, texts, topics):
    with pytest.raises(TypeError, match=r"not a linear model.*SHAP"):
        explain(make_pipeline(PMIVectorizer(8), model).fit(texts, topics), texts[0])


def test_max_pooling_is_refused_by_name(model, texts, topics):
    model.set_params(pmisvdembedder__pooling="max")
    with pytest.raises(ValueError, match="pooling='max'"):
        explain(make_pipeline(model, Ridge()).fit(texts, topics), texts[0])


def test_the_html_keeps_text_as_text_and_shades_the_words():
    model = make_pipeline(PMIVectorizer(), LogisticRegression())
    model.fit(["superb <b>", "dreary 天气"], ["<i>", "bad"])
    text = 'SUPERB <script>alert("$x$")</script> &amp; 天气 dreary'
    page = ElementTree.fromstring(explain(model, text, "<i>")._repr_html_())
    assert {element.tag for element in page.iter()} <= {
        "div",
        "p",
        "b",
        "span",
        "table",
        "tr",
        "td",
    }
    assert "".join(page[1].itertext()) == text
    shades = {span.text: float(span.get("title", 0)) for span in page[1]}
    assert shades["SUPERB"] > 0 > shades["dreary"]
    assert "superb" in repr(explain(model, text))


@pytest.mark.parametrize("steps", [FEATURES[i] for i in (0, 2, 3, 7)])
def test_top_terms_name_classes_and_clusters(steps, texts, topics):
    model = clone(make_pipeline(*steps, LogisticRegression())).fit(texts, topics)
    rows = model[:-1].transform(texts)
    centres = [rows[topics == topic].mean(axis=0) for topic in range(4)]
    for directions in (model[-1].coef_, centres):
        for topic, found in enumerate(top_terms(model[:-1], directions, 5)):
            assert [word[:2] for word, _ in found] == [f"t{topic}"] * 5
    assert len(top_terms(model[:-1])) == rows.shape[1]
    with pytest.raises(TypeError, match=r"pipeline\[:-1\]"):
        top_terms(model)


@pytest.fixture(scope="module")
def reviews():
    """A word that is good in the title is bad in the body."""
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    filler = [f"item{n} was sent" for n in rng.integers(0, 60, 120)]
    words = np.array(["plain", "great"])
    table = pd.DataFrame(
        {
            "title": [f"{w} {x}" for w, x in zip(words[y], filler, strict=True)],
            "size": rng.normal(size=120) + y,
            "body": [f"{x} {w}" for w, x in zip(words[1 - y], filler, strict=True)],
            "shop": list("abc") * 40,
        }
    )
    return table, y


def pick(column):
    return FunctionTransformer(lambda table: table[column])


def both_texts(**settings):
    return ColumnTransformer(
        [
            ("a", PMIVectorizer(8), "title"),
            ("b", make_pipeline(TargetPMIVectorizer(8), StandardScaler()), ["body"]),
            ("c", StandardScaler(), ["size"]),
        ],
        **settings,
    )


TABLES = {
    "columns": both_texts,
    "weighted": lambda: both_texts(transformer_weights={"a": 3, "b": 0.5, "c": 2}),
    "nested": lambda: make_column_transformer(
        (both_texts(), ["body", "size", "title"])
    ),
    "union in columns": lambda: make_column_transformer(
        (make_union(PMIVectorizer(8), TfidfVectorizer(analyzer="char")), "title"),
        (make_union(PMIVectorizer(4), TargetPMIVectorizer(4)), "body"),
        (make_union(StandardScaler(), "passthrough"), ["size"]),
    ),
    "union of pickers": lambda: make_union(
        make_pipeline(pick("title"), PMIVectorizer(8)),
        make_pipeline(pick("body"), PMIVectorizer(8)),
        make_column_transformer(("passthrough", ["size"])),
    ),
    "skrub": lambda: pytest.importorskip("skrub").TableVectorizer(
        high_cardinality=PMIVectorizer(8)
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_text_column_keeps_its_own_shares(kind, reviews):
    table, y = reviews
    model = make_pipeline(TABLES[kind](), LogisticRegression()).fit(table, y)
    row = table[:1].assign(title="Great parcel", body="great box")
    result = explain(model, row, 1)
    assert_allclose(total(result), model.decision_function(row), atol=1e-4)
    assert list(result.by_column) == ["title", "body"]
    title, body = result.by_column.values()
    assert title["great"] > 0.2
    assert body["great"] < -0.2
    assert_allclose(result.contributions["great"], title["great"] + body["great"])
    assert "size" in result.contributions

    lines = [line.split() for line in repr(result).splitlines()]
    assert [f"{title['great']:+.3f}", "title", "great"] in lines
    assert [f"{body['great']:+.3f}", "body", "great"] in lines
    assert [f"{result.contributions['size']:+.3f}", "size"] in lines
    page = ElementTree.fromstring(result._repr_html_())
    assert [page[i][0].text for i in (1, 3)] == ["title", "body"]
    assert float(page[2][0].get("title")) > 0 > float(page[4][0].get("title"))


@pytest.mark.parametrize("library", [pd, pl])
def test_skrubs_cleaning_and_dropped_columns_are_followed(library, reviews):
    skrub, (table, y) = pytest.importorskip("skrub"), reviews
    cells = {"void": [None] * 120} | table.to_dict("list")
    cells["day"] = [f"2020-01-{1 + i % 28:02}" for i in range(120)]
    cells["title"][1] = "N/A"
    cells["title"][2:6] = ["n / a n a"] * 4
    table = library.DataFrame(cells)
    columns = skrub.TableVectorizer(high_cardinality=TargetPMIVectorizer(8))
    model = make_pipeline(columns, StandardScaler(), LinearSVC()).fit(table, y)
    for row in (table[:1], table[1:2]):
        result = explain(model, row, 1)
        assert_allclose(total(result), model.decision_function(row), atol=1e-4)
    assert result.by_column["title"] == {}
    assert {"size", "shop", "day"} < set(result.contributions)


def test_the_columns_of_an_array_are_numbered(reviews):
    X, y = reviews[0].to_numpy(), reviews[1]
    columns = make_column_transformer((PMIVectorizer(8), 0), (PMIVectorizer(8), [2]))
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    result = explain(model, X[:1], 1)
    assert list(result.by_column) == [0, 2]
    assert_allclose(total(result), model.decision_function(X[:1]), atol=1e-4)


def test_the_members_of_a_union_add_to_the_same_words(texts, topics):
    union = FeatureUnion(
        [
            ("ours", PMIVectorizer(8)),
            ("gone", "drop"),
            ("letters", TfidfVectorizer(analyzer="char")),
            ("words", TfidfVectorizer()),
        ],
        transformer_weights={"ours": 2, "words": 0.5},
    )
    model = make_pipeline(union, LogisticRegression()).fit(texts, topics == 1)
    result, row = explain(model, "T1w3", True), union.transform(["T1w3"]).toarray()[0]
    products, n_words = row * model[-1].coef_[0], len(union["words"].vocabulary_)
    assert result.contributions == pytest.approx(
        {
            "t1w3": products[:8].sum() + products[-n_words:].sum(),
            "(letters)": products[8:-n_words].sum(),
        },
        abs=1e-4,
    )
    shade = ElementTree.fromstring(result._repr_html_())[2][0].get("title")
    assert shade == f"{result.contributions['t1w3']:+.3f}"


@pytest.mark.parametrize("inside", [False, True])
def test_each_output_of_a_multi_output_classifier(inside, texts, topics):
    def fit(*columns):
        features, head = PMIVectorizer(8), LogisticRegression()
        model = (
            MultiOutputClassifier(make_pipeline(features, head))
            if inside
            else make_pipeline(features, MultiOutputClassifier(head))
        )
        model.fit(texts, np.column_stack(columns))
        row = [texts[2]] if inside else features.transform([texts[2]])
        members = (model if inside else model[-1]).estimators_
        return model, [member.decision_function(row)[0] for member in members]

    model, expected = fit(topics == 0, topics == 2)
    found = [total(explain(model, texts[2], label)) for label in (0, 1, (1, False))]
    assert_allclose(found, [*expected, -expected[1]], atol=1e-4)
    assert explain(model, texts[2]).label == 1

    model, expected = fit(topics == 0, topics)
    assert explain(model, texts[2], 1).label == (1, 2)
    assert_allclose(total(explain(model, texts[2], (1, 3))), expected[1][3], atol=1e-4)
    with pytest.raises(ValueError, match="2 targets"):
        explain(model, texts[2])


@pytest.mark.filterwarnings("ignore:Label .* is present in all")
def test_one_vs_rest_with_constant_labels(texts, topics):
    Y = np.column_stack([topics < 0, topics == 1, topics >= 0, topics == 2])
    head = OneVsRestClassifier(make_pipeline(StandardScaler(), LogisticRegression()))
    model = make_pipeline(PMIVectorizer(8), head).fit(texts, Y)
    results = [explain(model, texts[0], label) for label in range(4)]
    expected = model.decision_function(texts[:1])[0]
    assert_allclose(list(map(total, results)), expected, atol=1e-4)
    assert repr(results[2]) == "2: +1.000\n   +1.000  (intercept)"
    assert explain(model, texts[0]).label in (1, 3)

    model.fit(texts, np.where(topics == 1, "yes", "no"))
    found = [total(explain(model, texts[0], label)) for label in ("no", "yes")]
    assert_allclose(found, model.decision_function(texts[:1]) * [-1, 1], atol=1e-4)


def test_each_target_of_a_multi_output_regressor(texts, topics):
    model = make_pipeline(PMIVectorizer(8), MultiOutputRegressor(Ridge()))
    model.fit(texts, np.column_stack([topics, topics**2]))
    found = [total(explain(model, texts[0], label)) for label in (0, 1)]
    assert_allclose(found, model.predict(texts[:1])[0], atol=1e-4)


def test_a_step_that_mixes_the_features_is_refused_by_name(texts, topics):
    model = make_pipeline(PMIVectorizer(8), PCA(4), StandardScaler(), Ridge())
    with pytest.raises(TypeError, match="see through PCA"):
        explain(model.fit(texts, topics), texts[0])


def test_half_of_a_pipeline_is_refused(texts, topics):
    model = make_pipeline(PMIVectorizer(8), Ridge()).fit(texts, topics)
    for half in (model[0], model[:1], model[1], None):
        with pytest.raises(TypeError, match="whole pipeline"):
            explain(half, texts[0])


def test_shares_are_spread_over_words_pairs_and_whole_texts():
    shares = {"a": 2, "a b": 10, "a b c a": 400, "elsewhere": 7}
    assert spread(["a", "b", "c", "a"], shares) == [106, 105, 100, 101]


def test_words_are_still_found_after_many_that_are_not_in_the_text():
    tokens = [f"stem{i}" for i in range(500)] + ["end"]
    assert shades_of("The END", tokens, [1] * 501).tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_an_explanation_pickles_under_its_public_name(texts, topics):
    model = make_pipeline(PMIVectorizer(8), Ridge()).fit(texts, topics)
    result = explain(model, texts[0])
    assert result.by_column == {"text": result.contributions}
    assert b"._" not in pickle.dumps(result)
    assert pickle.loads(pickle.dumps(result))._repr_html_() == result._repr_html_()


def test_an_explanation_that_release_2_pickled_still_shows():
    path = Path(__file__).parent / "stored/explanation_2.pickle"
    result = pickle.loads(path.read_bytes())
    assert repr(result) == "good: +1.500\n   +1.000  superb\n   +0.500  (intercept)"
    assert ElementTree.fromstring(result._repr_html_())[1][0].text == "Superb"


@pytest.mark.parametrize(
    "text",
    [
        "$$$ cheap $$$ !! wow !!!",
        "don`t can´t it’s ′ `",
        "10² of 1½ ﬁne x² ² 1,000.5 ½",
        "ΟΔΟΣ İstanbul Straße Pâté",
        "北京大学 ok 🇸🇪 👍👍 wait…",
    ],
)
def test_every_token_is_found_in_its_text(text):
    model = make_pipeline(PMIVectorizer(4), Ridge()).fit([text, "other"], [0.5, 1.5])
    ((_, _, tokens, _),) = explain(model, text)._passages
    for values in np.eye(len(tokens)).tolist():
        assert shades_of(text, tokens, values).any(), tokens[values.index(1)]
    assert shades_of(text, tokens, [1] * len(tokens))[[c != " " for c in text]].all()


def test_a_training_text_is_explained_without_its_held_out_scores(texts, topics):
    pipeline = make_pipeline(TargetPMIVectorizer(8), LogisticRegression())
    pipeline.fit(texts, topics)
    kept = FrozenEstimator(TargetPMIVectorizer(8).fit(texts, topics))
    frozen = make_pipeline(make_union(kept), pipeline[-1])
    expected = pipeline.decision_function(texts[:1])[0, 0]
    assert abs(frozen.decision_function(texts)[0, 0] - expected) > 1e-2
    assert frozen.decision_function(texts[:1])[0, 0] == expected
    assert_allclose(total(explain(frozen, texts[0], 0)), expected, atol=1e-4)


def test_all_of_a_repeated_texts_shares_are_shaded():
    X = [" ".join(words) for words in permutations(["red", "tan", "blue"])] * 20
    model = make_pipeline(TargetPMIVectorizer(), Ridge())
    result = explain(model.fit(X, np.arange(120) % 6 + 0.5), X[5])
    ((_, _, _, values),) = result._passages
    assert_allclose(sum(values), sum(result.contributions.values()))
    assert_allclose(total(result), model.predict(X[5:6]), atol=1e-4)
