"""The parameter `pretrained` of the estimators that take labels."""

import os
from typing import Any

from sklearn.frozen import FrozenEstimator

from .._pmi_vectorizer import PMIVectorizer

_OWN = ("align_to", "n_jobs", "verbose")  # which the labelled step sets for itself


def read_pretrained(estimator: Any) -> PMIVectorizer:
    """Give the fitted model, if the estimator's own settings do not contradict it."""
    features = estimator.pretrained
    if isinstance(features, str | os.PathLike):
        features = PMIVectorizer.load(features)
    elif isinstance(features, FrozenEstimator):
        while isinstance(features, FrozenEstimator):
            features = features.estimator
    elif isinstance(features, PMIVectorizer):
        raise TypeError(
            "pretrained is a bare PMIVectorizer, which a grid search or a "
            "ColumnTransformer would empty by cloning it. Fit it, and pass "
            "sklearn.frozen.FrozenEstimator(model), or the path of the saved model."
        )
    if not isinstance(features, PMIVectorizer):
        raise TypeError(
            "pretrained must be a fitted PMIVectorizer inside a FrozenEstimator, or "
            f"the path of a saved one; got {type(features).__name__}."
        )
    if not features.__sklearn_is_fitted__():
        raise ValueError("pretrained is not fitted. Fit it before you freeze it.")
    plain, theirs = estimator._plain_parameters(), features._plain_parameters()
    for name, default in PMIVectorizer().get_params().items():
        if name in _OWN:
            continue
        value, other = getattr(estimator, name), getattr(features, name)
        is_same = value is other or plain[name] == theirs[name] is not None
        is_default = value is default or plain[name] == default is not None
        if not (is_same or is_default):
            raise ValueError(
                f"{name} is {repr(value)[:60]}, but the settings of pretrained apply, "
                f"and it has {repr(other)[:60]}. Leave {name} at its default, or fit "
                "another pretrained model."
            )
    return features


def settings_of(features: PMIVectorizer) -> PMIVectorizer:
    """Give an unfitted estimator that reads text as a fitted one does."""
    settings = PMIVectorizer(**features.get_params(deep=False) | {"align_to": None})
    settings._rules = features._rules
    return settings
