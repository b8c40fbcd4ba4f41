"""sklearn_pmi.compress, on the parts and on whatever holds several feature makers."""

import pickle
import re

import numpy as np
import pandas as pd
import planted
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
    compress,
    drop_counts,
)
from sklearn_pmi.inspection import explain


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    _, texts, labels = planted.topics(rng, 600, n_words=20, length=5)
    noise = planted.sentences(rng, 600, n_words=9000, length=5)
    return [f"{a} {b}" for a, b in zip(texts, noise, strict=True)], labels


def parts(pooling="auto", *later):
    vectorizer = CooccurrenceVectorizer(max_contexts=200)
    return make_pipeline(vectorizer, PMISVDEmbedder(32, pooling=pooling), *later)


def size(model):
    return len(pickle.dumps(model))


@pytest.mark.parametrize(
    "features",
    [parts(), parts("max"), parts("sif"), parts(None, DocumentAverager(pooling="idf"))],
)
def test_small_parts_serve_the_old_classifier(features, corpus):
    texts, labels = corpus
    model = make_pipeline(features, RidgeClassifier(0.01))
    before = pickle.dumps(model.fit(texts, labels))
    small = pickle.loads(pickle.dumps(compress(model, 0.1)))
    assert 0.08e6 < size(small) <= 0.1e6
    assert len(small[0][0].vocabulary_) < len(model[0][0].vocabulary_)
    assert small.score(texts, labels) > 0.95 * model.score(texts, labels) > 0.6
    assert pickle.dumps(model) == before
    again = compress(small, 0.08)
    assert size(again) <= 0.08e6
    assert again.score(texts, labels) > 0.6


def test_a_small_embedder_takes_the_columns_of_its_old_vectorizer(corpus):
    vectorizer, embedder = model = parts().fit(corpus[0])
    small = compress(compress(embedder, 0.06), 0.04)
    words = list(vectorizer.vocabulary_)
    rows = small.transform(vectorizer.transform(words))
    is_kept = rows.any(axis=1)
    assert 1000 <= is_kept.sum() < len(words)
    assert (rows * model.transform(words)).sum(axis=1)[is_kept].min() > 0.7
    served = make_pipeline(
        vectorizer, small, LogisticRegression().fit(rows[:2], [0, 1])
    )
    found = explain(served, corpus[0][0])
    total = found.intercept + sum(found.contributions.values())
    assert abs(total) == pytest.approx(
        abs(served.decision_function(corpus[0])[0]), 1e-3
    )


def test_branches_that_share_a_vectorizer_each_keep_their_terms(corpus):
    shared = FrozenEstimator(CooccurrenceVectorizer(max_contexts=200).fit(corpus[0]))
    union = make_union(*(make_pipeline(shared, PMISVDEmbedder(k)) for k in (16, 48)))
    rows = union.fit_transform(corpus[0])
    assert (compress(union, 0.2).transform(corpus[0]) * rows).sum(axis=1).mean() > 1.6


def test_small_outside_vectors_keep_their_weights_and_other_spellings(corpus):
    rng = np.random.default_rng(0)
    words = [x.title() for x in dict.fromkeys(" ".join(corpus[0]).split())]
    vectors = dict(zip(words, rng.standard_normal((len(words), 32)), strict=True))
    averager = DocumentAverager(vectors=vectors).fit(corpus[0])
    small = compress(averager, 0.3)
    assert size(small) <= 0.3e6
    assert_allclose(small.transform(corpus[0]), averager.transform(corpus[0]), atol=0.1)
    with pytest.raises(ValueError, match="unknown='infer'"):
        compress(averager.set_params(unknown="infer"))


def test_the_columns_of_a_table_share_the_budget_with_its_classifier(corpus):
    texts, labels = corpus
    table = pd.DataFrame({"a": texts, "b": texts[::-1], "c": "one", "n": labels})
    pretrained = FrozenEstimator(PMIVectorizer(32).partial_fit(texts))
    columns = make_column_transformer(
        (TargetPMIVectorizer(pretrained=pretrained), "a"),
        (parts(), "b"),
        (PMIVectorizer(32), "c"),
    )
    search = GridSearchCV(make_pipeline(columns, LogisticRegression()), {}, cv=2)
    small = compress(search.fit(table, labels), 0.35)
    assert 0.25e6 < size(small) <= 0.35e6 < size(search) / 4
    assert small.score(table, labels) > 0.98
    with pytest.raises(ValueError, match="smallest is megabytes=") as error:
        compress(search, 0.001)
    least = float(re.search(r"megabytes=([\d.]+)", str(error.value))[1])
    assert size(compress(search, least)) <= 1e6 * least
    with pytest.raises(ValueError, match="smallest"):
        compress(search, least - 0.001)


def test_a_large_or_unpicklable_step_of_another_library_is_left_alone(corpus):
    forest = ExtraTreesClassifier(30, random_state=0)
    model = make_pipeline(FunctionTransformer(lambda x: x), PMIVectorizer(32), forest)
    small = compress(model.fit(*corpus), 0.2)
    assert size(small[1]) <= 0.1e6 < size(forest)
    rows = model[1].transform(corpus[0])
    assert_array_equal(small[2].predict_proba(rows), forest.predict_proba(rows))


@pytest.mark.parametrize("model", [parts(), LogisticRegression(), "a text"])
def test_a_model_with_no_table_is_refused(model):
    with pytest.raises(ValueError, match="holds nothing to compress"):
        compress(model)


def test_the_parts_are_compressed_after_a_phrase_joiner(corpus):
    model = make_pipeline(PhraseJoiner(), *parts()).fit(corpus[0])
    small = compress(model, 0.1)
    assert size(small) <= 0.1e6
    assert len(small[1].vocabulary_) < len(model[1].vocabulary_)


def test_frozen_steps_stay_frozen_and_a_shared_one_stays_shared(corpus):
    texts = corpus[0]
    counter = FrozenEstimator(CooccurrenceVectorizer(max_contexts=200).fit(texts))
    shared = PMIVectorizer(8).fit(texts)
    branches = FrozenEstimator(shared), FrozenEstimator(shared)
    union = make_union(make_pipeline(counter, PMISVDEmbedder(8)), *branches).fit(texts)
    for twin in (compress(union, 0.15), drop_counts(union)):
        chain, first, second = (step for _, step in twin.transformer_list)
        assert {type(chain[0]), type(first), type(second)} == {FrozenEstimator}
        assert first.estimator is second.estimator is not shared


def test_compressed_vectors_refuse_to_infer():
    model = DocumentAverager(vectors={"cat": [1, 0], "dog": [0, 1]}).fit(["cat dog"])
    with pytest.raises(ValueError, match="unknown='ignore'"):
        compress(model).set_params(unknown="infer").transform(["cats"])
