"""Serve a model without this package. Needs the ``export`` extra."""

from ._model2vec import to_model2vec
from ._onnx import to_onnx
from ._skl2onnx import register_onnx_converters

__all__ = ["register_onnx_converters", "to_model2vec", "to_onnx"]
