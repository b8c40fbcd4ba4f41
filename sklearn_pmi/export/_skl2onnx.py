"""Offer skl2onnx the graph that to_onnx writes for our steps.

The parts make one table of terms between them, so the last of a chain of our steps
writes the graph of them all, from the text that the first was given.
"""

from typing import Any

from sklearn.frozen import FrozenEstimator

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._document_averager import DocumentAverager
from .._phrase_joiner import PhraseJoiner
from .._pmi_svd_embedder import PMISVDEmbedder
from .._pmi_vectorizer import PMIVectorizer
from .._runtime.extras import import_extra
from .._target_pmi_vectorizer import TargetPMIVectorizer
from ._graph.builder import OPSETS, Graph, Tensor
from ._refusals import graph_model
from ._steps import read_text

_STEPS = (
    PMIVectorizer,
    TargetPMIVectorizer,
    CooccurrenceVectorizer,
    PMISVDEmbedder,
    DocumentAverager,
    PhraseJoiner,
)


def register_onnx_converters() -> None:
    """Let skl2onnx convert our steps within any pipeline or ColumnTransformer.

    Each text column becomes an input of strings. The graph needs opset 18 or later, as
    skl2onnx gives by default. Nothing checks it, so prefer :func:`to_onnx`.
    """
    skl2onnx = import_extra("skl2onnx", "export")
    for kind in _STEPS:
        skl2onnx.update_registered_converter(
            kind, f"SklearnPmi{kind.__name__}", _set_shape, _convert, parser=_parse
        )
    skl2onnx.update_registered_parser(FrozenEstimator, _parse_frozen)


def _parse(scope: Any, step: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
    types = import_extra("skl2onnx.common.data_types", "export")
    operator = scope.declare_local_operator(f"SklearnPmi{type(step).__name__}", step)
    operator.steps, operator.is_last = [step], True
    if earlier := getattr(inputs[0], "pmi_operator", None):
        operator.steps, earlier.is_last = [*earlier.steps, step], False
        inputs = list(earlier.inputs)
    (text, *others), name = inputs, type(operator.steps[0]).__name__
    is_one_column = not others and list(text.type.shape or [])[1:] in ([], [1], [None])
    if not (is_one_column and isinstance(text.type, types.StringTensorType)):
        raise TypeError(
            f"In an ONNX graph, {name} takes one column of strings; it was given "
            f"{', '.join(f'{x.raw_name} of {x.type}' for x in inputs)}."
        )
    operator.inputs = inputs
    rows = scope.declare_local_variable("rows", types.FloatTensorType())
    rows.pmi_operator = operator
    operator.outputs.append(rows)
    return [rows]


def _parse_frozen(scope: Any, frozen: Any, inputs: list[Any], **options: Any) -> Any:
    parse = import_extra("skl2onnx._parse", "export")._parse_sklearn
    return parse(scope, frozen.estimator, inputs, **options)


def _set_shape(operator: Any) -> None:
    width = graph_model(operator.steps).width if operator.is_last else None
    operator.outputs[0].type.shape = [operator.inputs[0].get_first_dimension(), width]


def _convert(scope: Any, operator: Any, container: Any) -> None:
    if not operator.is_last:
        return
    if container.target_opset < OPSETS[""]:
        raise ValueError(
            f"{type(operator.raw_operator).__name__} needs target_opset={OPSETS['']} "
            f"or later; got {container.target_opset}."
        )
    output = operator.outputs[0].full_name
    graph = Graph(f"{output}.")
    text = Tensor(graph, operator.inputs[0].full_name, object)
    read_text(operator.steps, text).named(output)
    for node in graph.nodes:
        node.name = node.output[0]
    container.nodes += graph.nodes
    container.initializers += graph.constants
    container.node_domain_version_pair_sets.update(OPSETS.items())
