"""scikit-learn's contract, on numbers as its checks have it, and again on text."""

import pickle
import warnings

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import sklearn_pmi
from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMIClassifier,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
)

SKLEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))
ESTIMATORS = [
    CooccurrenceVectorizer,
    PMISVDEmbedder,
    DocumentAverager,
    PMIVectorizer,
    TargetPMIVectorizer,
    PMIClassifier,
    PhraseJoiner,
]
VECTORS = {f"t{t}w{w}": [t, w, 1] for t in range(4) for w in range(30)}
ON_TEXT = [
    PMIVectorizer(8, min_count=12, exact_weight=1),
    CooccurrenceVectorizer(),
    PhraseJoiner(min_count=2, threshold=0.2),
    DocumentAverager(vectors=VECTORS, pooling="sif", unknown="infer"),
    make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8)),
    make_pipeline(
        PhraseJoiner(),
        CooccurrenceVectorizer(window=None),
        PMISVDEmbedder(8, pooling=None),
        DocumentAverager(pooling="sif"),
    ),
]


def rows(output):
    output = output.toarray() if sparse.issparse(output) else output
    return [list(row) for row in output]


@pytest.mark.parametrize("kind", ESTIMATORS[:-1])  # the checks cannot compare tokens
def test_every_estimator_check_passes(kind):
    reason = "fit_transform is cross-fitted, so it differs from fit and transform"
    crossed = ["check_transformer_general", "check_transformer_data_not_an_array"]
    expected = dict.fromkeys(crossed, reason) if kind is TargetPMIVectorizer else {}
    if kind is TargetPMIVectorizer:
        reason = "a row of weight 0 still teaches the vectors, so a weight is no copy"
        expected["check_sample_weight_equivalence_on_dense_data"] = reason
        reason = "only the whole training set gets held-out scores, and no part of it"
        expected["check_methods_subset_invariance"] = reason
    if kind is PMIClassifier:  # test_classifier.py makes these checks on text
        reason = "it gives measurements, which are not text"
        on_numbers = ["class_weight_classifiers", "decision_proba_consistency"]
        on_numbers += ["sample_weight_equivalence_on_dense_data"]
        expected = {f"check_{name}": reason for name in on_numbers}
        expected["check_classifiers_train"] = "lists of tokens have no width to check"
    if get_tags(kind()).input_tags.categorical and SKLEARN >= (1, 10):
        reason = "it centres the ids, which gives them fractions"
        expected["check_positive_only_tag_during_fit"] = reason
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the checks' tables are plain, and of low rank
        results = estimator_checks.check_estimator(
            kind(), on_fail=None, expected_failed_checks=expected
        )
    assert not [
        (r["check_name"], r["exception"]) for r in results if r["status"] == "failed"
    ]
    assert sum(result["status"] == "passed" for result in results) >= 40


@pytest.mark.parametrize(
    "check",
    [
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_fit_check_is_fitted",
        "check_get_params_invariance",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
    ],
)
def test_the_phrase_joiner_passes_the_checks_that_need_no_numeric_output(check):
    getattr(estimator_checks, check)("PhraseJoiner", PhraseJoiner())


@pytest.mark.parametrize("estimator", ON_TEXT)
def test_the_contract_holds_on_text(estimator, texts):
    with pytest.raises(NotFittedError):
        clone(estimator).transform(texts)
    estimator = clone(estimator)
    expected = rows(estimator.fit_transform(texts))
    assert rows(estimator.transform(texts)) == expected
    assert rows(pickle.loads(pickle.dumps(estimator)).transform(texts)) == expected
    assert rows(estimator.fit(texts).transform(texts)) == expected
    assert [rows(estimator.transform([t]))[0] for t in texts[:9]] == expected[:9]
    assert rows(estimator.transform(texts[::-1])) == expected[::-1]
    assert rows(estimator.transform([])) == []


def test_the_order_of_the_training_documents_does_not_matter(model, texts):
    forwards = clone(model).fit(texts).transform(texts)
    assert np.abs(model.fit(texts[::-1]).transform(texts) - forwards).max() < 1e-3


BAD_VALUES = {
    "window": [0, -1, 2.5, "5", True],
    "window_weighting": ["gaussian", None],
    "min_count": [0, 0.5, "many", None],
    "max_df": [0, 0.0, 1.5, "all", float("nan")],
    "max_features": [0, 1.5],
    "max_contexts": [0, "all"],
    "vocabulary": ["cat", [], 3],
    "lowercase": ["yes", None],
    "preprocessor": ["lower", str.split],
    "token_pattern": ["(", "(a)(b)", 3],
    "tokenizer": ["split", str.lower],
    "stop_words": ["french", 3],
    "n_jobs": [0, 1.5, "all"],
    "verbose": ["yes"],
    "n_components": [0, 2.5, None],
    "pmi": ["ppmi", None, ["soft"]],
    "shift": [0, -1, "1", float("inf")],
    "context_smoothing": [-0.1, 1.1],
    "frequency_threshold": [0, "auto"],
    "frequency_power": [-1, 2],
    "singular_value_power": [-1, 3],
    "subword_weight": [-1, None],
    "pooling": ["sum"],
    "norm": ["l1"],
    "context": ["document"],
    "random_state": [-1, "seed", 2**32],
    "vectors": [3, {}, {"a": [1], "b": [1, 2]}],
    "unknown": ["error"],
    "align_to": [3, {"a": [1]}],
    "threshold": [2, None],
    "delimiter": [None],
    "exact_weight": [-1, None],
    "pretrained": [3, PMIVectorizer()],
    "class_weight": ["even", [1, 2], {0: -1}, {0: np.nan}, {"stranger": 2}],
    "target_type": ["regression"],
    "cv": [1, "five", None, [([0, 1], [1])]],
}


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind in ESTIMATORS for name in kind().get_params()],
)
def test_a_bad_parameter_is_named_at_fit(kind, name, texts, topics):
    X = (
        CooccurrenceVectorizer().fit_transform(texts)
        if kind is PMISVDEmbedder
        else texts
    )
    base = {"vectors": VECTORS} if kind is DocumentAverager else {}
    for value in BAD_VALUES[name]:
        estimator = kind(**base | {name: value})
        with pytest.raises((ValueError, TypeError), match=name):
            estimator.fit(X, topics)


def test_numpy_scalars_are_good_parameters(model, texts):
    expected = clone(model).fit_transform(texts)
    model[0].set_params(window=np.int64(15), min_count=np.int32(1), lowercase=np.True_)
    model[1].set_params(
        n_components=np.uint8(8), shift=np.float32(1), pmi=np.str_("soft")
    )
    assert_array_equal(model.fit_transform(texts), expected)


def test_the_public_names_are_those_promised():
    public = {name for name in vars(sklearn_pmi) if not name.startswith("_")}
    assert public - {
        "dask",
        "datasets",
        "evaluation",
        "export",
        "inspection",
        "plot",
    } == set(sklearn_pmi.__all__)
    assert len(sklearn_pmi.__all__) == 12
