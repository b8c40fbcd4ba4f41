"""Add a step that skl2onnx converts, once it has been checked alone.

The rows of the check go along with the graph, so the step and its graph are given the
very same numbers, and may not differ.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._estimator.columns import as_dense
from .._runtime.extras import import_extra
from .._runtime.types import Array
from .._text.documents import is_missing
from ._check import differing, naming, outputs_of, refuse, run
from ._graph.builder import OPSETS, Tensor, hstack

MISSING = "\uffff"  # no character of Unicode, so it is no category and has no token
_ROUNDING = 1e-6  # of a feature, as a share of its size plus a tenth


class Flow(NamedTuple):
    """What a step is given, in Python and in the graph."""

    X: Any
    columns: list[Tensor]  # tables that stand side by side

    def joined(self, dtype: str = "f4") -> Tensor:
        return hstack(x.cast(dtype) for x in self.columns)

    def apart(self) -> list[Tensor]:
        """Give each column of X as a table of its own."""
        if (width := np.shape(self.X)[1]) == len(self.columns):
            return self.columns
        table = self.joined("f8")
        return [table.part(i, i + 1, axis=1) for i in range(width)]


def by_skl2onnx(step: Any, flow: Flow, method: str | None = None) -> dict[str, Tensor]:
    """Give a step's outputs by name. With a method, only the last is of use."""

    def outputs(X: Any) -> list[Any]:
        return [getattr(step, method)(X)] if method else outputs_of(step, X)

    with naming(step):
        inputs, values = _inputs(step, flow)
        feed = {f"input{i}": value for i, value in enumerate(values)}
        proto = _convert(step, feed, raw_scores=method == "decision_function")
        found, right = run(proto, feed), outputs(flow.X)
        # Some converters give (d, -d) for a decision d between two classes.
        is_binary = np.ndim(right[-1]) == 1 and np.shape(found[-1])[1:] == (2,)
        if is_reversed := is_binary and right[-1] @ found[-1][:, 1] < 0:
            found[-1] = -found[-1]
        if (wrong := differing(found, right)).any():
            refuse(wrong & ~_on_edge(outputs, values[0], right))
    if type(step).__name__.startswith("HistGradientBoosting"):
        # It splits at the very value of a text that recurs, which must then go left
        # even if the graph has rounded it up.
        inputs = [x - (x.apply("Abs") + 0.1) * _ROUNDING for x in inputs]
    # Several operators fail on an empty batch, so it gets a row of zeros.
    n_rows = inputs[0].apply("Shape", end=1, dtype=np.int64)
    if is_padded := inputs[0].dtype == "f4" and not isinstance(found[-1], list):
        pads = n_rows.like([0, 0]).join(n_rows.equals(0).cast(np.int64), [0])
        inputs = [x.apply("Pad", pads) for x in inputs]
    tensors = inputs[0].graph.include(proto, inputs)
    tensors = [x.part(0, n_rows) for x in tensors] if is_padded else tensors
    tensors[-1] = tensors[-1] * -1 if is_reversed else tensors[-1]
    return dict(zip((x.name for x in proto.graph.output), tensors, strict=True))


def _convert(step: Any, feed: dict[str, Array], raw_scores: bool) -> Any:
    skl2onnx = import_extra("skl2onnx", "export")
    try:
        alias = skl2onnx.get_model_alias(type(step))
    except RuntimeError:
        raise ValueError("skl2onnx has no converter for it") from None
    allowed = skl2onnx.common._registration.get_converter(alias).get_allowed_options()
    # By default, a classifier would give its probabilities as a list of maps.
    wanted = {"zipmap": False, "raw_scores": raw_scores}
    guess = skl2onnx.common.data_types._guess_numpy_type
    inputs = [(name, guess(x.dtype, [None, x.shape[1]])) for name, x in feed.items()]
    options = {id(step): {x: wanted[x] for x in wanted if x in (allowed or ())}}
    return skl2onnx.convert_sklearn(
        step, initial_types=inputs, target_opset=OPSETS, options=options
    )


def _inputs(step: Any, flow: Flow) -> tuple[list[Tensor], list[Array]]:
    """Give a table of numbers, or for an encoder of categories each column apart."""
    if not hasattr(step, "categories_"):
        if all(x.dtype != object for x in flow.columns):
            return [flow.joined()], [as_dense(flow.X).astype("f4")]
        if hasattr(step, "predict"):
            raise ValueError("it must come after the features, and not hold them")
        # TfidfVectorizer's graph splits words at accents, which a sample may not show.
        raise ValueError("only Python can read strings as it does")
    cells, inputs = np.asarray(flow.X, object), []
    for x, known in zip(flow.apart(), step.categories_, strict=True):
        blank = next((str(name) for name in known if is_missing(name)), MISSING)
        if x.dtype == object:  # skl2onnx knows a missing category by its str
            inputs.append(x.unless(x.is_in([MISSING]), blank))
        else:
            inputs.append(x.cast("f4" if x.dtype.kind == "f" else np.int64))
    return inputs, [cells[:, [i]].astype(x.dtype) for i, x in enumerate(inputs)]


def _on_edge(outputs: Callable[[Any], list[Any]], rows: Array, right: list[Any]) -> Any:
    """Mark the rows at a split or a tie, for which the last digits decide."""
    if rows.dtype != "f4":
        return np.False_
    rng, sizes = np.random.default_rng(0), _ROUNDING * (np.abs(rows) + 0.1)
    moved = (rng.normal(rows, np.nan_to_num(sizes)) for _ in range(8))
    return np.any([differing(outputs(x), right) for x in moved], axis=0)
