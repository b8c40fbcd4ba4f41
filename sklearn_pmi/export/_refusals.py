"""What no exported model can hold."""

from typing import Any

from sklearn.pipeline import make_pipeline

from .._estimator.find_model import Features, flatten, require_features
from .._model.model import Model

_CURE = "or ship the model with this package"


def portable_features(estimator: Any) -> Features:
    """Give an estimator's features, unless they need Python to read a text."""
    features = require_features(estimator)
    options = features.model.tokenizer
    custom = options.settings()["functions"]
    custom += ["token_pattern"] * bool(options.token_pattern)
    if custom:
        raise ValueError(
            f"A model with a {custom[0]} of your own cannot be exported, because only "
            f"Python can run it. Fit with the built-in tokeniser, {_CURE}."
        )
    if features.joiners:
        raise ValueError(f"A PhraseJoiner cannot be exported. Fit without it, {_CURE}.")
    if getattr(flatten(estimator)[0], "_input_kind", None) == "tokens":
        raise ValueError(
            "This model was fitted on token lists, and an exported one takes strings, "
            f"in which it would not find those tokens. Fit on strings, {_CURE}."
        )
    return features


def graph_model(steps: list[Any]) -> Model:
    """Give the model of some steps, if an ONNX graph can give the very same rows."""
    features = portable_features(make_pipeline(*steps))
    model = features.model
    if model.tokenizer.rules < 3:  # whose normal forms are Python's, and not tables
        raise ValueError(
            f"This model was fitted under older rules for text (version "
            f"{model.tokenizer.rules}), which an ONNX graph cannot follow. Fit it "
            f"again with this release, {_CURE}."
        )
    if features.owner._function() is not None:
        raise ValueError(
            "This model works out a vector for each new word in Python, by a function "
            "given as vectors or by unknown='infer', which an ONNX graph cannot do. "
            f"Fit with a table of vectors and without unknown='infer', {_CURE}."
        )
    return model
