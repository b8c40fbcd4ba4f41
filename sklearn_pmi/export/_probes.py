"""Make the rows on which a graph is checked, from what the model has learned."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.utils.validation import check_is_fitted

from .._estimator.columns import as_dense, branches, takes_table
from .._estimator.find_model import find_features, flatten, wrapped
from .._model.model import Model
from .._runtime.types import Array
from ._refusals import graph_model

_ROWS = 1000  # of the example
_TOPICS = 300  # words, each of which gives texts of its neighbours
_WORDS = 20_000  # the commonest, of which texts are made


def probes(model: Any, example: Any) -> tuple[Any, dict[str, Array]]:
    """Give some rows as the model takes them, and as its graph does."""
    samples = dict(_samples(flatten(model), example, []))
    if not samples:
        first = type([*flatten(model), None][0]).__name__
        raise TypeError(
            "to_onnx needs a model that starts with a one-step estimator, or with the "
            "parts up to the step that pools, alone or in a FeatureUnion or a "
            f"ColumnTransformer; this one starts with {first}, and has none there."
        )
    if None in samples:
        given: Any = [] if example is None else np.ravel(np.asarray(example, object))
        texts = [*samples[None], *(x for x in given[:_ROWS] if isinstance(x, str))]
        return texts, {"text": np.array(texts, object)}

    frame = nw.from_native(example, eager_only=True, pass_through=True)
    n_more, columns = max(map(len, samples.values())), {}
    for place, name in enumerate(getattr(frame, "columns", range(frame.shape[1]))):
        cells = np.asarray(frame[:_ROWS, place])
        cells = np.concatenate([cells, np.resize(samples.get(name, cells), n_more)])
        columns[name] = cells if cells.dtype.kind in "biuf" else cells.astype(object)
    feed = {str(name): cells[:, None] for name, cells in columns.items()}
    if frame is example:  # an array
        return np.hstack(list(feed.values())), feed
    lists: Any = {k: x.tolist() if x.dtype == object else x for k, x in columns.items()}
    return nw.from_dict(lists, backend=frame.implementation).to_native(), feed


def _samples(steps: list[Any], X: Any, columns: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Yield each column of texts or categories, with values. A lone text is None."""
    steps = [step for step in steps if not isinstance(step, SimpleImputer)]
    first: Any = steps[0] if steps else None
    features, rest = find_features(steps)
    if features:
        own = graph_model(steps[: len(steps) - len(rest)])
        yield [*columns, None][0], _texts(own, rest)
    elif hasattr(first, "categories_"):
        is_closed = getattr(first, "handle_unknown", None) == "error"
        new = [] if is_closed else ["a new category"]
        for column, known in zip(columns, first.categories_, strict=False):
            yield column, np.append(known, new) if known.dtype == object else known
    elif takes_table(first):
        _check_table(first, X)
        found = list(branches(first, X))
        # If it only picks a column, the steps after it read that.
        later = steps[1:] if len(found) == 1 and not flatten(found[0].step) else []
        for branch in found:
            yield from _samples(flatten(branch.step) + later, branch.X, branch.columns)
    else:
        inners = [x for _, x in getattr(first, "transformer_list", [])]
        for inner in inners or wrapped(first)[:1]:
            yield from _samples(flatten(inner), X, columns)


def _check_table(step: Any, example: Any) -> None:
    if not isinstance(step, ColumnTransformer):
        raise TypeError(
            f"{type(step).__name__} cannot be exported, because only Python can clean "
            "and parse cells as it does. Put its encoders in a ColumnTransformer."
        )
    check_is_fitted(step)
    if len(getattr(example, "shape", ())) != 2 or not example.shape[0]:
        raise TypeError(
            "A ColumnTransformer takes a table. Give some of its rows, as in "
            "to_onnx(model, path, example=X[:100])."
        )


def _texts(model: Model, rest: list[Any]) -> Array:
    """Give typical texts of each class and of many topics, and some mixed ones."""
    words, texts = model.table.words, ["", "qzxv", "It's 1,200.50 €, naïve 😀 天气!"]
    common = np.argsort(-model.table.counts, kind="stable")[:_WORDS]
    if kept := [i for i in common if words[i] not in ("nan", "None")]:
        rng, rows = np.random.default_rng(0), model.term_rows()[kept]
        weights = np.atleast_2d(as_dense(getattr([*rest, None][0], "coef_", [])))
        if weights.shape[1] != model.width:  # no linear model follows
            weights = np.eye(model.width)[model.table.width :]
        directions = np.vstack([weights, -weights[:1], rng.permutation(rows)[:_TOPICS]])
        bests = [np.argsort(-x)[:12] for x in directions.astype("f4") @ rows.T]
        # These lie between the classes: a word of each of two, among common ones.
        others = np.geomspace(1, len(kept), 999).astype(int) - 1  # by Zipf's law
        pairs = rng.choice([x[0] for x in bests], (_TOPICS, 2))
        mixed = [[*x, *rng.choice(others, rng.integers(12))] for x in pairs]
        chosen = [x[: rng.integers(3, 12)] for x in bests] + mixed
        texts += [" ".join(words[kept[i]] for i in x) for x in chosen]
        texts += [f"{text}s" for text in texts[::10]]  # words that only pieces cover
    return np.array(texts, object)
