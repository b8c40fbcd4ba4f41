"""One ONNX file, from raw strings to rows or predictions."""

from typing import Any

from sklearn.pipeline import FeatureUnion, make_pipeline

from .. import __version__
from .._estimator.find_model import find_features, flatten
from .._io.files import check_writable, writing
from .._runtime.extras import import_extra
from .._runtime.types import FilePath
from ._graph.builder import OPSETS, Graph, Tensor
from ._graph.forward import transform
from ._refusals import graph_features
from ._skl2onnx import register_onnx_converters

_IR_VERSION = 8  # that of the graph's operators, so that older runtimes open it


def to_onnx(model: Any, path: FilePath) -> None:
    """Write one ONNX file that takes raw strings, and runs on stock onnxruntime.

    Its input is ``text``, a vector of strings. For features, its
    output is ``rows``, within 1e-4 of those of ``transform``. For a pipeline that ends
    in a model, the outputs are that model's, as plain tensors: ``label`` and
    ``probabilities`` for a classifier, and ``variable`` for a regressor.

    What a graph cannot hold, such as a function of your own, is refused by name, and
    nothing is written.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted one-step estimator or pipeline of the parts. Any steps that skl2onnx
        converts may follow. For a table of several columns, see
        :func:`register_onnx_converters`.
    path : str or path
    """
    check_writable(path)
    steps = flatten(model)
    features, rest = find_features(steps)
    proto = _of_features(model) if features and not rest else _of_pipeline(steps)
    proto.producer_name, proto.producer_version = "sklearn-pmi", __version__
    with writing(path) as file:
        file.write(proto.SerializeToString())


def _of_features(estimator: Any) -> Any:
    model, graph = graph_features(estimator).model, Graph("")
    helper, text = graph.onnx.helper, Tensor(graph, "text", object)
    rows = transform(text, model).named("rows")
    ends = [text.describe(["n"])], [rows.describe(["n", model.width])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "features", *ends, graph.constants),
        opset_imports=[helper.make_opsetid(*item) for item in OPSETS.items()],
        ir_version=_IR_VERSION,
    )


def _of_pipeline(steps: list[Any]) -> Any:
    if not steps or find_features(steps)[0] is None:
        _check_start(steps[0] if steps else None)
    register_onnx_converters()
    skl2onnx = import_extra("skl2onnx", "export")
    for step in steps:
        try:
            alias = skl2onnx.get_model_alias(type(step))
        except RuntimeError:
            raise ValueError(
                f"skl2onnx has no converter for {type(step).__name__}. Register one, "
                "or export the steps before it, as in to_onnx(pipeline[:-1], path)."
            ) from None
    # By default, the last step would give its probabilities as a list of maps.
    allowed = skl2onnx.common._registration.get_converter(alias).get_allowed_options()
    return skl2onnx.convert_sklearn(
        make_pipeline(*steps),
        "pipeline",
        [("text", skl2onnx.common.data_types.StringTensorType([None]))],
        target_opset=OPSETS | {"ai.onnx.ml": 3},  # which its trees need
        options={id(steps[-1]): dict.fromkeys({"zipmap"} & set(allowed or ()), False)},
    )


def _check_start(first: Any) -> None:
    if not isinstance(first, FeatureUnion):
        raise TypeError(
            "to_onnx writes a graph whose one input is text, so the model must start "
            "with a one-step estimator, the parts up to the step that pools, or a "
            f"FeatureUnion; it starts with {type(first).__name__}. For a table of "
            "columns, call register_onnx_converters() and then skl2onnx.to_onnx."
        )
