from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
)
from sklearn_pmi.inspection import explain, top_terms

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
    with pytest.raises(TypeError, match="not a linear model"):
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
