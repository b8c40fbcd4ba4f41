"""Follow a pipeline step by step, adding each to the graph."""

from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion

from .._estimator.columns import as_dense, branches
from .._estimator.find_model import find_features, flatten
from .._text.documents import is_missing
from ._check import naming
from ._foreign import MISSING, Flow, by_skl2onnx
from ._graph import forward
from ._graph.builder import Tensor
from ._refusals import graph_model


def transform(steps: list[Any], flow: Flow) -> Flow:
    """Add some transformers to the graph."""
    while steps:
        features, rest = find_features(steps)
        taken = steps[: len(steps) - len(rest)] if features else steps[:1]
        if features:
            text = flow.columns[0].reshape(-1)
            columns = [forward.transform(text, graph_model(taken))]
        else:
            with naming(steps[0]):
                columns = _of_transformer(steps[0], flow)
        X, steps = flow.X, steps[len(taken) :]
        for step in taken:
            X = step.transform(X)
        flow = Flow(X, columns)
    return flow


def _of_transformer(step: Any, flow: Flow) -> list[Tensor]:
    kind, (X, columns) = type(step), flow
    if kind is preprocessing.FunctionTransformer and not step.func:  # "passthrough"
        return columns
    if kind is SimpleImputer and len(columns) == step.n_features_in_:
        return _impute(step, columns)
    if kind in (preprocessing.StandardScaler, preprocessing.RobustScaler):
        return [_scale(step, flow)]
    if kind is FeatureUnion:
        weights = step.transformer_weights or {}
        parts = [
            (member, flow, weights.get(name, 1))
            for name, member in step.transformer_list
            if member != "drop"
        ]
    elif kind is ColumnTransformer:
        names = getattr(X, "columns", range(len(columns)))
        by_name = dict(zip(names, columns, strict=True))
        parts = [
            (x.step, Flow(x.X, [by_name[name] for name in x.columns]), x.factor)
            for x in branches(step, X)
        ]
    else:
        return list(by_skl2onnx(step, flow, "transform").values())[-1:]
    return [
        column if factor == 1 else column.cast("f4") * factor
        for member, given, factor in parts
        for column in transform(flatten(member), given).columns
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
