"""Run a graph beside the model, and refuse a step for which the two differ."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._estimator.columns import as_dense
from .._runtime.extras import import_extra
from .._runtime.types import Array

_TOLERANCE = 1e-3  # as a share of the largest output


class ExportError(ValueError):
    """An error that has named its step."""


@contextmanager
def naming(step: Any) -> Iterator[None]:
    """Blame a step for an error. skl2onnx and onnxruntime raise those of any type."""
    try:
        yield
    except (ExportError, ImportError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise ExportError(
            f"{type(step).__name__} cannot be exported: {reason}. Use another step, or "
            "export those before it, as in to_onnx(pipeline[:-1], path)."
        ) from error


def run(proto: Any, feed: Mapping[str, Array]) -> list[Any]:
    runtime = import_extra("onnxruntime", "export")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors are raised
    content, providers = proto.SerializeToString(), ["CPUExecutionProvider"]
    return list(runtime.InferenceSession(content, options, providers).run(None, feed))


def outputs_of(model: Any, X: Any) -> list[Any]:
    """Give a model's predictions and scores. A graph gives the first and the last."""
    methods = ["predict", "decision_function", "predict_proba"]
    if not (is_classifier(model) or is_regressor(model)):
        methods.append("transform")
    return [getattr(model, method)(X) for method in methods if hasattr(model, method)]


def differing(found: list[Any], expected: list[Any]) -> Array:
    """Mark the rows whose outputs differ. A label may, where the best scores tie."""
    ours = _table(found[-1])
    right = _table(expected[-1], ours.shape[1])
    if ours.shape != right.shape:
        raise ValueError(f"its graph gives the shape {ours.shape} for {right.shape}")
    wrong = ~np.isclose(ours, right, 0, _margin(right), equal_nan=True).all(axis=1)
    if len(expected) > 1:
        labels = [np.reshape(x[0], (len(right), -1)) for x in (found, expected)]
        scores = _table(expected[1], ours.shape[1])
        is_best = scores >= scores.max(axis=1, keepdims=True) - _margin(scores)
        wrong |= np.any(labels[0] != labels[1], axis=1) & (is_best.sum(axis=1) < 2)
    return np.asarray(wrong)


def refuse(wrong: Array, n_allowed: int = 0) -> None:
    if wrong.sum() > n_allowed:
        raise ValueError(
            f"its graph gives other outputs than it does, for {wrong.sum()} of "
            f"{len(wrong)} rows that were tried"
        )


def _table(output: Any, width: int = 0) -> Array:
    """Give an output as a table. A decision d between two classes is (-d, d)."""
    values = as_dense(np.hstack(output) if isinstance(output, list) else output)
    values = values.reshape(len(values), -1)
    return values * [-1, 1] if (values.shape[1], width) == (1, 2) else values


def _margin(values: Array) -> float:
    return float(_TOLERANCE * np.abs(values[np.isfinite(values)]).max(initial=0))
