"""A graph gives the outputs of the model that it was made from, or is refused."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import skl2onnx
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from skl2onnx.operator_converters.linear_classifier import (
    convert_sklearn_linear_classifier,
)
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Binarizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from sklearn_pmi import PMIClassifier, PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi.export import to_onnx
from sklearn_pmi.export._classifiers import classify
from sklearn_pmi.export._foreign import Flow
from sklearn_pmi.export._graph.builder import Graph, Tensor

NAMES = np.array(["ant", "bee", "cat", "dog"])
JUNK = ["", "qqq zzzz", "?!", "! qqq"]
NEW = ["t0w1 t1w1 t1w22x", "t2w5 qqq !", "t3w1 t3w1 t0w2 any1", "t0w111"]


def target(kind, topics):
    if kind == "several":
        return np.column_stack([topics == 0, topics < 2, topics == 3]).astype(int)
    return NAMES[topics] if kind == "four" else np.where(topics == 0, "yes", "no")


def session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def exported(model, folder, **options):
    to_onnx(model, folder / "model.onnx", **options)
    onnx.checker.check_model(folder / "model.onnx")
    return session(folder / "model.onnx")


def assert_same(outputs, model, X):
    labels, found = outputs
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    scores = getattr(model, method)(X)
    scores = scores[:, None] * [-1, 1] if scores.ndim == 1 else scores
    assert_allclose(found, scores, atol=1e-4)
    is_same = labels == model.predict(X)
    if getattr(model, "method", None) == "isotonic":  # where rounding settles ties
        second, first = np.sort(scores)[:, -2:].T
        is_same |= first - second < 1e-6
    assert is_same.all()


def calibrated(model, method="sigmoid"):
    return CalibratedClassifierCV(model, method=method, cv=2)


TEMPERATURE = pytest.mark.skipif(
    "temperature" not in CalibratedClassifierCV.__doc__, reason="an old scikit-learn"
)


@pytest.mark.filterwarnings("ignore:Attribute `prob")  # which skl2onnx reads
@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (SVC(), "two"),
        (KNeighborsClassifier(), "four"),
        (OneVsRestClassifier(LinearSVC()), "two"),
        (OneVsRestClassifier(LinearSVC()), "several"),
        (OneVsRestClassifier(LogisticRegression()), "four"),
        (OneVsRestClassifier(LogisticRegression()), "several"),
        (OneVsRestClassifier(SGDClassifier("modified_huber", random_state=0)), "four"),
        (OneVsRestClassifier(RandomForestClassifier(20, random_state=0)), "several"),
        (OneVsOneClassifier(LinearSVC()), "two"),
        (OneVsOneClassifier(LinearSVC()), "four"),
        (TunedThresholdClassifierCV(LogisticRegression(), cv=2), "two"),
        (FixedThresholdClassifier(LinearSVC(), threshold=0.4, pos_label="no"), "two"),
        (calibrated(LinearSVC()), "four"),
        (calibrated(GaussianNB()), "two"),
        (calibrated(LogisticRegression(), "isotonic"), "four"),
        pytest.param(calibrated(SVC(), "temperature"), "two", marks=TEMPERATURE),
        pytest.param(
            calibrated(GaussianNB(), "temperature"), "four", marks=TEMPERATURE
        ),
    ],
    ids=repr,
)
def test_a_classifier_of_rows_gives_its_own_outputs(model, kind, topics):
    rows = np.random.default_rng(0).normal(np.eye(4)[topics], 0.7).astype("f4")
    model = clone(model).fit(rows[:120], target(kind, topics)[:120])
    given = Tensor(Graph(""), "rows", "f4")
    outputs = classify(model, Flow(rows[:120], [given]))
    graph = session(given.graph.model([given.describe()], outputs).SerializeToString())
    assert_same(graph.run(None, {"rows": rows[120:]}), model, rows[120:])
    assert [len(x) for x in graph.run(None, {"rows": rows[:0]})] == [0, 0]


def test_a_calibrated_pipeline_is_exported(texts, topics, tmp_path):
    model = calibrated(make_pipeline(TargetPMIVectorizer(8), LinearSVC()))
    graph = exported(model.fit(texts, NAMES[topics]), tmp_path)
    assert_same(graph.run(None, {"text": NEW}), model, NEW)
    empty = graph.run(None, {"text": np.array([], object)})
    assert [x.shape for x in empty] == [(0,), (0, 4)]


@pytest.mark.parametrize("kind", ["two", "four", "several"])
def test_our_classifier_needs_no_skl2onnx(kind, texts, topics, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    vectors = {f"t{i % 4}w{i // 4}": [i % 4, 1] for i in range(99)} | {
        "outsider": [1, 0]
    }
    model = PMIClassifier(8, vectors=vectors if kind == "two" else None)
    model.fit([f"{text} !" for text in texts], target(kind, topics))
    model = model.compress(0.05) if kind == "four" else model
    graph, X = exported(model, tmp_path), [*JUNK, *NEW, "outsider", *texts[:9]]
    labels, probabilities = graph.run(["label", "probabilities"], {"text": X})
    assert_same((labels, probabilities), model, X)
    if kind == "several":
        assert not labels[:2].any()
    else:
        assert_allclose(probabilities[:2], 1 / len(model.classes_), atol=1e-6)
    classes = graph.get_modelmeta().custom_metadata_map["classes"]
    assert json.loads(classes) == model.classes_.tolist()


def test_several_outputs_give_a_list_of_probabilities(texts, topics, tmp_path):
    union = make_union(PMIVectorizer(8), "drop")
    union.set_params(transformer_weights={"pmivectorizer": 3})
    model = make_pipeline(union, MultiOutputClassifier(LogisticRegression()))
    model.fit(texts, target("several", topics))
    labels, probabilities = exported(model, tmp_path).run(None, {"text": NEW})
    assert_array_equal(labels, model.predict(NEW))
    assert_allclose(probabilities, model.predict_proba(NEW), atol=1e-4)


class Miscoded(LogisticRegression):
    """Its converter, which is that of its parent, knows nothing of this rule."""

    def predict(self, X):
        labels = super().predict(X)
        return np.where(labels == "rare", "ant", labels)


def test_a_graph_that_is_wrong_for_one_rare_class_is_refused(tmp_path):
    skl2onnx.update_registered_converter(
        Miscoded,
        "Miscoded",
        calculate_linear_classifier_output_shapes,
        convert_sklearn_linear_classifier,
        options={"zipmap": [False], "nocl": [False], "raw_scores": [False]},
    )
    rng, topics = np.random.default_rng(0), np.arange(1500) % 2
    words = ["".join(x) for x in rng.choice(list("abcdefghijklmnop"), (4000, 6))]
    texts = [" ".join(words[i + 2 * n] for n in rng.choice(2000, 9)) for i in topics]
    texts += ["zyx wvu", "wvu zyx tsr", "tsr zyx"]
    model = make_pipeline(PMIVectorizer(16), Miscoded(class_weight="balanced"))
    model.fit(texts, [*NAMES[topics], *["rare"] * 3])
    (path := tmp_path / "model.onnx").write_bytes(b"earlier")
    with pytest.raises(ValueError, match=r"Miscoded cannot .* other outputs"):
        to_onnx(model, path)
    assert [x.read_bytes() for x in tmp_path.iterdir()] == [b"earlier"]


def test_features_that_differ_from_their_graph_are_refused(texts, tmp_path):
    class Shifted(PMIVectorizer):
        def transform(self, X):
            return super().transform(X) + 0.01 * (np.array(X) == "")[:, None]

    with pytest.raises(ValueError, match=r"Shifted cannot .* for 1 of"):
        to_onnx(Shifted(4).fit(texts), tmp_path / "model.onnx")


def test_a_tie_between_neighbours_refuses_no_graph(texts, topics, tmp_path):
    # An empty text is as far from each training row as from any other.
    model = make_pipeline(PMIVectorizer(8), KNeighborsClassifier()).fit(texts, topics)
    assert_same(exported(model, tmp_path).run(None, {"text": NEW}), model, NEW)


@pytest.mark.skipif(
    onnx.__version__ < "1.24", reason="it refuses the booleans in skl2onnx's trees"
)
def test_a_split_at_a_recurring_text_sends_it_the_same_way(texts, tmp_path):
    X = [*texts, *texts[:20] * 30]
    y = np.random.default_rng(0).normal(size=240)[[*range(240), *list(range(20)) * 30]]
    trees = HistGradientBoostingRegressor(max_iter=3, max_bins=32, min_samples_leaf=2)
    model = make_pipeline(PMIVectorizer(8), trees).fit(X, y)
    (found,) = exported(model, tmp_path).run(["variable"], {"text": texts})
    assert_allclose(found[:, 0], model.predict(texts), atol=1e-4)


@pytest.fixture(scope="module")
def cells(texts, topics):
    """Missing cells say much about the label, and float32 would blur the times."""
    rng, gaps = np.random.default_rng(0), np.arange(240) % 8
    time = 1.7e9 + rng.normal(topics)
    return {
        "title": [
            f"{x} nan none" if n else None for x, n in zip(texts, gaps, strict=True)
        ],
        "shop": [[None, "None", "mall"][min(n, 2)] for n in gaps],
        "label": [None if n == 1 else "ab"[n // 5] for n in gaps],
        "time": np.where(gaps == 2, np.nan, time),
        "count": gaps,
        "unused": ["x"] * 240,
    }


@pytest.mark.parametrize("library", [pd, pl])
def test_each_column_of_a_table_is_an_input(library, cells, topics, tmp_path):
    table = library.DataFrame(cells)
    if library is pl and sklearn.__version__.startswith("1.7."):
        pytest.skip("its ColumnTransformer does not take the newest polars")
    if library is pd:  # before pandas 3, a missing string stays None
        table = table.where(table.notna(), np.nan)
    blank = np.asarray(table["label"])[1]
    fill = SimpleImputer(missing_values=blank, strategy="constant", fill_value="c")
    columns = make_column_transformer(
        (TargetPMIVectorizer(8), "title"),
        (OneHotEncoder(), ["shop", "count"][:: 1 if library is pd else 2]),
        (make_pipeline(fill, OneHotEncoder()), ["label"]),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["time"]),
        ("passthrough", ["count"]),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=500))
    if library is pl:  # whose missing None would arrive as the shop of that name
        table = table.with_columns(pl.col("shop").replace("None", "stall"))
    graph = exported(model.fit(table, topics), tmp_path, example=table[3:5])
    feed = {name: table[[name]].to_numpy() for name in table.columns}
    assert_same(graph.run(["output_label", "probabilities"], feed), model, table)
    feed["title"] = np.array([[x or ""] for x in cells["title"]], object)
    assert_same(graph.run(None, feed), model, table)


def test_the_example_may_be_an_array_and_the_whole_training_set(
    texts, topics, tmp_path
):
    X = np.array([texts], object).T
    frozen = FrozenEstimator(TargetPMIVectorizer(8).fit(texts, topics))
    model = make_column_transformer((frozen, 0)).fit(X)
    (rows,) = exported(model, tmp_path, example=X).run(["rows"], {"0": X[:9]})
    assert_allclose(rows, model.transform(X[:9]), atol=1e-4)


def test_a_classifier_may_follow_a_step_that_picks_its_column(cells, topics, tmp_path):
    table = pd.DataFrame(cells)[["title", "count"]]
    pick = make_column_transformer(("passthrough", ["title"]))
    model = make_pipeline(pick, PMIClassifier(8)).fit(table, topics)
    graph = exported(model, tmp_path, example=table[:9])
    feed = {name: table[[name]].to_numpy() for name in table}
    assert_same(graph.run(None, feed), model, table)


def test_later_steps_may_take_columns_of_the_features(texts, topics, tmp_path):
    bins = make_pipeline(Binarizer(), OneHotEncoder())
    columns = make_column_transformer((StandardScaler(), [5, 0]), (bins, [2, 3]))
    model = make_pipeline(PMIVectorizer(8), columns, LogisticRegression())
    graph = exported(model.fit(texts, topics), tmp_path)
    assert_same(graph.run(None, {"text": NEW}), model, NEW)


def test_an_ensemble_of_whole_pipelines_is_told_where_to_stand(texts, topics, tmp_path):
    model = MultiOutputClassifier(make_pipeline(PMIVectorizer(4), LogisticRegression()))
    model.fit(texts, target("several", topics))
    with pytest.raises(ValueError, match=r"MultiOutputClassifier .* after the feat"):
        to_onnx(model, tmp_path / "model.onnx")


def test_a_forest_that_sends_missing_numbers_astray_is_refused(cells, tmp_path):
    table, y = pd.DataFrame(cells), np.isin(cells["count"], [0, 1, 2])
    table["count"] = np.where(cells["count"] == 2, np.nan, cells["count"])
    columns = make_column_transformer(
        (PMIVectorizer(2), "unused"), ("passthrough", ["count"])
    )
    forest = RandomForestClassifier(3, max_features=None, random_state=0)
    model = make_pipeline(columns, forest).fit(table, y)
    with pytest.raises(ValueError, match="RandomForestClassifier cannot be exported"):
        to_onnx(model, tmp_path / "model.onnx", example=table)


def test_skrubs_table_vectorizer_is_refused_by_name(cells, tmp_path):
    table, skrub = pd.DataFrame(cells), pytest.importorskip("skrub")
    model = skrub.TableVectorizer(high_cardinality=PMIVectorizer(4)).fit(table)
    with pytest.raises(TypeError, match="TableVectorizer cannot be exported"):
        to_onnx(model, tmp_path / "model.onnx", example=table)
    assert not list(tmp_path.iterdir())
