"""The estimators among scikit-learn's composites."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import reference
import sklearn
from checks import assert_same_counts
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMISVDEmbedder,
    _cooccurrence_vectorizer,
    drop_counts,
)

CHAINS = [
    [CooccurrenceVectorizer(), PMISVDEmbedder(8)],
    [CooccurrenceVectorizer(), PMISVDEmbedder(8), DocumentAverager()],
    [CooccurrenceVectorizer(), PMISVDEmbedder(8, pooling=None), DocumentAverager()],
    [PhraseJoiner(), CooccurrenceVectorizer(), PMISVDEmbedder(8)],
    [CooccurrenceVectorizer(), PMISVDEmbedder(8, context="row")],
    [
        DocumentAverager(
            vectors={f"t{t}w{w}": np.eye(8)[t] for t in range(4) for w in range(30)}
        )
    ],
]


def test_the_three_ways_to_pool_by_default_give_the_same(texts):
    first, *others = (clone(make_pipeline(*c)).fit_transform(texts) for c in CHAINS[:3])
    for other in others:
        assert_array_equal(other, first)


@pytest.mark.parametrize(
    "chain", [*CHAINS, [CountVectorizer(), PMISVDEmbedder(8, context="row")]]
)
def test_each_pipeline_classifies(chain, texts, topics):
    pipeline = make_pipeline(*chain, LogisticRegression())
    assert cross_val_score(pipeline, texts, topics, cv=3).mean() > 0.85


def test_frozen_vectors_need_few_labels(model, texts, topics):
    pipeline = make_pipeline(FrozenEstimator(model.fit(texts)), LogisticRegression())
    assert clone(pipeline).fit(texts[:8], topics[:8]).score(texts, topics) > 0.8


def test_a_parallel_grid_search_feels_every_parameter():
    grid = {
        "cooccurrencevectorizer__window": [1, 10],
        "pmisvdembedder__n_components": [2, 8],
        "pmisvdembedder__pooling": ["auto", "max"],
    }
    pipeline = make_pipeline(*CHAINS[0], LogisticRegression())
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, scoring="neg_log_loss")
    scores = search.fit(*reference.topic_corpus(purity=0.3)).cv_results_[
        "mean_test_score"
    ]
    assert np.isfinite(scores).all()
    assert len(set(scores)) == 8


def test_with_memory_a_grid_over_the_embedder_counts_once_a_fold(
    texts, topics, tmp_path, monkeypatch
):
    calls, combine = [], _cooccurrence_vectorizer.combine
    monkeypatch.setattr(
        _cooccurrence_vectorizer, "combine", lambda *a: calls.append(1) or combine(*a)
    )
    pipeline = make_pipeline(*CHAINS[0], LogisticRegression())
    grid = {"pmisvdembedder__n_components": [2, 4, 8]}
    search = GridSearchCV(pipeline, grid, cv=2, refit=False)
    expected = search.fit(texts, topics).cv_results_["mean_test_score"]
    calls.clear()
    search.set_params(estimator__memory=str(tmp_path)).fit(texts, topics)
    assert len(calls) == 2
    assert_array_equal(search.cv_results_["mean_test_score"], expected)


@pytest.mark.parametrize("chain", CHAINS)
def test_the_pandas_index_comes_out(chain, texts):
    series = pd.Series(texts, np.arange(len(texts))[::-1] + 10, name="text")
    model = make_pipeline(*chain)
    expected = clone(model).fit_transform(texts)
    lengths = FunctionTransformer(lambda x: x.str.len().to_frame("length"))
    for composite, X in [
        (model, series),
        (make_union(model, lengths), series),
        (make_column_transformer((model, "text")), series.to_frame()),
        (make_column_transformer((model, ["text"])), series.to_frame()),
    ]:
        composite = clone(clone(composite).set_output(transform="pandas"))
        for frame in (composite.fit_transform(X), composite.transform(X)):
            assert_array_equal(frame.index, series.index)
            assert_array_equal(frame.iloc[:, :8], expected)


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("chain", CHAINS)
def test_global_output_settings_and_feature_names_agree(chain, container, texts):
    model = clone(make_pipeline(*chain))
    with sklearn.config_context(transform_output=container):
        frame = model.fit_transform(texts)
    assert type(frame).__module__.startswith(container)
    names = [f"{type(chain[-1]).__name__.lower()}{i}" for i in range(8)]
    assert list(frame.columns) == list(model.get_feature_names_out()) == names


def keeping(method, texts, **params):
    """A fitted vectorizer whose pickle holds its counts."""
    vectorizer = CooccurrenceVectorizer(**params)
    if method == "partial_fit":
        return vectorizer.partial_fit(texts)
    return CooccurrenceVectorizer.from_counts(vectorizer.fit(texts).counts_, **params)


@pytest.mark.parametrize("chain", CHAINS[:5])
def test_a_pickled_pipeline_holds_no_pairs_and_no_documents(chain, texts):
    model = clone(make_pipeline(*chain))
    rows = model.fit_transform(texts)
    stored, counts = pickle.dumps(model), model["cooccurrencevectorizer"].counts_
    for array in (counts.cooccurrence.data, *counts._documents.terms):
        assert array.tobytes() not in stored
        assert array.tobytes() in pickle.dumps(counts)
    assert_array_equal(pickle.loads(stored).transform(texts), rows)
    for copied in (copy.copy, copy.deepcopy):
        assert copied(model["cooccurrencevectorizer"]).counts_ is counts


def test_what_needs_the_counts_of_an_unpickled_vectorizer_names_the_cure(model, texts):
    rows = model.set_params(cooccurrencevectorizer__min_count=9).fit_transform(texts)
    vectorizer, embedder = pickle.loads(pickle.dumps(model))
    with pytest.raises(ValueError, match="from_counts"):
        embedder.fit(vectorizer.transform(texts))
    cure = CooccurrenceVectorizer.from_counts(model[0].counts_, **model[0].get_params())
    X = pickle.loads(pickle.dumps(cure)).transform(texts)
    assert_array_equal(embedder.fit_transform(X), rows)
    assert not hasattr(pickle.loads(pickle.dumps(cure.fit(texts))), "cooccurrence_")


@pytest.mark.parametrize("min_count", [1, 9])
@pytest.mark.parametrize("method", ["from_counts", "partial_fit"])
def test_a_frozen_vectorizer_serves_a_parallel_search(texts, topics, method, min_count):
    frozen = FrozenEstimator(keeping(method, texts, min_count=min_count))
    pipeline = make_pipeline(frozen, PMISVDEmbedder(), LogisticRegression())
    grid = {"pmisvdembedder__n_components": [8]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(texts, topics).best_score_ > 0.85


def test_a_vectorizer_that_comes_from_the_cache_has_its_counts(model, texts, tmp_path):
    first = clone(model.set_params(memory=str(tmp_path))).fit(texts)
    second = clone(first).fit(texts)
    assert_same_counts(second[0].counts_, first[0].counts_)
    assert not hasattr(pickle.loads(pickle.dumps(second))[0], "cooccurrence_")


def test_the_cache_tells_apart_frozen_vectorizers_of_the_same_terms(tmp_path):
    found = []
    for corpus in (["a b", "c d"], ["a c", "b d"]):
        frozen = FrozenEstimator(CooccurrenceVectorizer().fit(corpus))
        model = make_pipeline(frozen, PMISVDEmbedder(2), memory=str(tmp_path))
        found.append(model.fit(["a"])[0].counts_.top_pairs(term="a")[0][1])
    assert found == ["b", "c"]


@pytest.mark.parametrize("method", ["from_counts", "partial_fit"])
def test_drop_counts_reaches_inside_composites_and_predicts_the_same(
    texts, topics, method
):
    vectorizer = keeping(method, texts)
    features = make_pipeline(FrozenEstimator(vectorizer), PMISVDEmbedder(8))
    pipeline = make_pipeline(
        make_column_transformer((features, "text")), LogisticRegression()
    )
    frame = pd.DataFrame({"text": texts})
    grid = {"logisticregression__max_iter": [100]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(frame, topics)
    stored = pickle.dumps(drop_counts(search))
    assert len(stored) < len(pickle.dumps(search)) / 3
    assert_array_equal(
        pickle.loads(stored).predict_proba(frame), search.predict_proba(frame)
    )
    assert vectorizer.cooccurrence_.nnz


def test_what_needs_the_dropped_counts_says_so(model, texts):
    vectorizer, embedder = drop_counts(model.fit(texts))
    assert not hasattr(vectorizer, "cooccurrence_")
    for use in (
        vectorizer.partial_fit,
        lambda x: embedder.fit(vectorizer.transform(x)),
    ):
        with pytest.raises(ValueError, match="drop_counts"):
            use(texts)
