"""One ONNX file, from raw strings to rows or predictions."""

import json
import warnings
from typing import Any

from sklearn.base import is_classifier

from .. import __version__
from .._estimator.find_model import find_features, flatten
from .._io.files import check_writable, writing
from .._runtime.types import FilePath
from ._check import differing, naming, outputs_of, refuse, run
from ._classifiers import classify
from ._foreign import MISSING, Flow, by_skl2onnx
from ._graph.builder import Graph, Tensor
from ._probes import probes
from ._steps import add_steps

# How a missing cell arrives: onnxruntime passes NaN, None and pandas' NA through str.
_BLANKS = {"", "nan", "None", "<NA>"}


def to_onnx(model: Any, path: FilePath, *, example: Any = None) -> None:
    """Write one ONNX file that takes raw strings, and runs on stock onnxruntime.

    Its input is ``text``, a vector of strings. For features, its output is ``rows``,
    within 1e-4 of those of ``transform``. A regressor gives ``variable``. A classifier
    gives ``label`` and ``probabilities``, which are its scores if it has no
    ``predict_proba``, and the metadata lists its ``classes`` in JSON.

    The graph is first run beside the model, on texts made of the model's own terms. A
    step that it cannot hold, or for which it gives other outputs, is refused by name,
    and nothing is written.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted :class:`~sklearn_pmi.PMIClassifier`, or fitted features and then any
        steps that skl2onnx converts. ``CalibratedClassifierCV``, a tuned threshold or
        one of scikit-learn's multiclass strategies may wrap all of that, or its end.
    path : str or path
    example : table, default=None
        Up to 1,000 rows of the table that a ``ColumnTransformer`` takes, with missing
        cells wherever they can occur. Each column becomes an input of its name and
        type, with the shape ``(n, 1)``. A missing string is NaN, None or ``""``. A
        cell that spells ``nan``, ``None`` or ``<NA>`` is missing too, unless that is a
        category or is in that column of the example.
        For a model of one text, these are more texts on which to check the graph.
    """
    check_writable(path)
    graph = Graph("#")  # so that no name is that of a column
    with warnings.catch_warnings():  # about the probes, which are not the user's data
        warnings.simplefilter("ignore")
        X, feed = probes(model, example)
        columns = [_read(Tensor(graph, k, x.dtype), x) for k, x in feed.items()]
        outputs = [
            tensor.named(f"output_{name}" if name in feed else name)
            for name, tensor in _convert(model, Flow(X, columns)).items()
        ]
        with naming(flatten(model)[-1]):
            proto = graph.model([_describe(graph, *x) for x in feed.items()], outputs)
            # Half the rows, since a whole training set would get held-out scores.
            found = run(proto, {name: cells[::2] for name, cells in feed.items()})
            wrong = differing(found, outputs_of(model, X[::2]))
            # The last digits of the features may send a few rows down another branch of
            # a tree. Each step of skl2onnx has passed alone, where none may differ.
            _, later_steps = find_features(flatten(model))
            refuse(wrong, 2 + len(wrong) // 50 if later_steps else 0)
    for output, value in zip(proto.graph.output, found, strict=True):
        output.CopyFrom(_describe(graph, output.name, value))
    proto.producer_name, proto.producer_version = "sklearn-pmi", __version__
    if is_classifier(model):
        classes = json.dumps(model.classes_, default=lambda x: x.tolist())
        proto.metadata_props.add(key="classes", value=classes)
    with writing(path) as file:
        file.write(proto.SerializeToString())


def _read(given: Tensor, cells: Any) -> Tensor:
    """Give an input as a column, in which all missing strings are spelt alike."""
    if cells.ndim == 1:
        return given.column()
    if given.dtype != object:
        return given
    return given.unless(given.is_in(sorted(_BLANKS - set(cells[:, 0]))), MISSING)


def _convert(model: Any, flow: Flow) -> dict[str, Tensor]:
    *steps, last = flatten(model)
    if is_classifier(last):
        label, scores = classify(model, flow)
        return {"label": label, "probabilities": scores}
    if hasattr(last, "predict"):
        return by_skl2onnx(last, add_steps(steps, flow))
    with naming(last):
        return {"rows": add_steps([*steps, last], flow).joined()}


def _describe(graph: Graph, name: str, value: Any) -> Any:
    """Declare an input or an output like this value, with any number of rows."""
    if isinstance(value, list):  # as from a MultiOutputClassifier
        floats = graph.onnx.TensorProto.FLOAT
        return graph.onnx.helper.make_tensor_sequence_value_info(name, floats, None)
    return Tensor(graph, name, value.dtype).describe(["n", *value.shape[1:]])
