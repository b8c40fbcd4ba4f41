"""Follow a pipeline step by step, adding each to the graph."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import RobustScaler, StandardScaler

from .._estimator.columns import as_dense, branches
from .._estimator.find_model import find_features, flatten, members, transform
from .._text.documents import is_missing
from ._check import naming
from ._foreign import MISSING, Flow, by_skl2onnx
from ._graph import forward
from ._graph.builder import Tensor
from ._refusals import graph_model


def read_text(steps: list[Any], text: Tensor) -> Tensor:
    """Add our own steps to the graph: from strings to rows, or to logits."""
    return forward.transform(text.reshape(-1), graph_model(steps))


def add_steps(steps: list[Any], flow: Flow) -> Flow:
    """Add some transformers to the graph."""
    while steps:
        features, rest = find_features(steps)
        taken = steps[: len(steps) - len(rest)] if features else steps[:1]
        if features:
            columns = [read_text(taken, flow.columns[0])]
        else:
            with naming(steps[0]):
                columns = _of_transformer(steps[0], flow)
        flow, steps = Flow(transform(taken, flow.X), columns), steps[len(taken) :]
    return flow


def _of_transformer(step: Any, flow: Flow) -> list[Tensor]:
    kind = type(step)
    if kind is SimpleImputer:
        return _impute(step, flow.apart())
    if kind in (StandardScaler, RobustScaler):
        return [_scale(step, flow)]
    if kind is FeatureUnion:
        parts = [(member, flow, factor) for _, member, factor in members(step)]
    elif kind is ColumnTransformer:
        columns = flow.apart()
        names = getattr(flow.X, "columns", range(len(columns)))
        by_name = dict(zip(names, columns, strict=True))
        parts = [
            (x.step, Flow(x.X, [by_name[name] for name in x.columns]), x.factor)
            for x in branches(step, flow.X)
        ]
    else:
        return list(by_skl2onnx(step, flow, "transform").values())[-1:]
    return [
        column if factor == 1 else column.cast("f4") * factor
        for member, given, factor in parts
        for column in add_steps(flatten(member), given).columns
    ]


def _scale(step: Any, flow: Flow) -> Tensor:
    """Follow a scaler's lines in float64, in which a timestamp keeps its digits."""
    near = np.nan_to_num(np.nanmean(as_dense(flow.X), axis=0))
    span = np.abs(near) + 1
    start, end = as_dense(step.transform(np.array([near, near + span])))
    scaled: Tensor = (flow.joined("f8") - near) * ((end - start) / span) + start
    return scaled


def _impute(step: Any, columns: list[Tensor]) -> list[Tensor]:
    """skl2onnx's converter takes neither float64 nor NaN among strings."""
    columns = [x if x.dtype == object else x.cast("f8") for x in columns]
    gaps = [
        x.is_in([MISSING, str(step.missing_values)])
        if x.dtype == object
        else x.apply("IsNaN", dtype=bool) | x.equals(step.missing_values)
        for x in columns
    ]
    fills = zip(columns, gaps, step.statistics_.tolist(), strict=True)
    filled = [x.unless(gap, fill) for x, gap, fill in fills if not is_missing(fill)]
    return filled + [gaps[i] for i in getattr(step.indicator_, "features_", [])]
