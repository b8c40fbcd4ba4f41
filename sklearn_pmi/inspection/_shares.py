"""Carry a linear model's weights back through a pipeline, to words and columns."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import StandardScaler

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._estimator.columns import branches, output_owners, takes_table
from .._estimator.find_model import Features, find_features, flatten, members, transform
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.containers import column_name, read_documents
from .._text.documents import Document
from .._text.tokenize import token_lists
from ._explanation import UNNAMED
from ._linear_form import as_flat
from ._shading import spread


class Shares(NamedTuple):
    """What some features add to a decision. Only those of a text have a column."""

    by_name: dict[str, float]
    constant: float = 0
    column: Hashable = None
    passage: tuple[str, list[str], list[float]] | None = None  # a share for each token


def share_out(
    steps: list[Any], X: Any, weights: Array, column: Hashable = None
) -> list[Shares] | None:
    """Take ``transform(steps, X) @ weights`` apart, or give None if that cannot be."""
    if not steps:
        return None
    *before, last = steps
    if isinstance(last, StandardScaler):
        weights = weights / (last.scale_ if last.with_std else 1)
        shift = Shares({}, -float(weights @ last.mean_) if last.with_mean else 0)
        found = share_out(before, X, weights, column)
        return None if found is None else [*found, shift]
    if isinstance(last, FeatureUnion):
        return _of_union(last, transform(before, X), weights, column)
    if takes_table(last):
        return _of_table(last, transform(before, X), weights)
    for start in range(len(steps)):
        features, rest = find_features(steps[start:])
        if features and not rest:
            X = transform(steps[:start], X)
            return [_of_text(features, one_document(X), weights, _name(X, column))]
    return None


def one_document(X: Any) -> Document:
    """Give the document in a container of just one, such as ``predict`` takes."""
    documents = list(read_documents(CooccurrenceVectorizer(), X, reset=True))
    if len(documents) != 1:
        raise ValueError(f"text must be one document; got {len(documents)} rows.")
    return documents[0]


def add_up(items: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Sum the shares of each name, and put the highest first."""
    sums = defaultdict[str, float](float)
    for name, share in items:
        sums[name] += share
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def _of_union(union: Any, X: Any, weights: Array, column: Hashable) -> list[Shares]:
    found, start = [], 0
    for name, member, factor in members(union):
        steps = flatten(member)
        row = as_flat(transform(steps, X))
        own = weights[start : start + len(row)] * factor
        start += len(row)
        shares = (
            share_out(steps, X, own, column)
            or _of_bag_of_words(steps, X, row * own, column)
            or [Shares({f"({name})": float(row @ own)})]
        )
        # A member that picks its text from a table is all that names that text.
        picks = column is None and UNNAMED not in getattr(X, "columns", [UNNAMED])
        found += [
            x._replace(column=name) if picks and x.column == UNNAMED else x
            for x in shares
        ]
    return found


def _of_table(step: Any, table: Any, weights: Array) -> list[Shares]:
    found, products = [], as_flat(step.transform(table)) * weights
    for inner, X, columns, outputs, factor in branches(step, table):
        column = columns[0] if len(columns) == 1 else None
        shares = share_out(flatten(inner), X, weights[outputs] * factor, column) or []
        if not any(x.passage for x in shares):
            own = products[outputs].tolist()
            owners = output_owners(inner, list(map(str, columns)), len(own))
            shares = [Shares(add_up(zip(owners, own, strict=True)))]
        found += shares
    return found


def _of_text(
    features: Features, document: Document, weights: Array, column: Hashable
) -> Shares:
    model, joiners, owner = features
    text = document if isinstance(document, str) else " ".join(document)
    chunk = next(model.tokenizer.chunks(transform(joiners, [document]), Workers(1)))
    names, rows, constant = model.parts(chunk, owner._function())
    shares = add_up(zip(names, (rows @ weights).tolist(), strict=True))
    (tokens,) = token_lists(chunk)
    # Outside vectors may spell a word in another way than its token.
    known = set(tokens)
    respelt = add_up(
        (name if name in known or " " in name else model.tokenizer.fold(name), share)
        for name, share in shares.items()
    )
    values = spread(tokens, respelt)
    for joiner in joiners:
        tokens = [token.replace(joiner.delimiter or " ", " ") for token in tokens]
    return Shares(shares, float(constant @ weights), column, (text, tokens, values))


def _of_bag_of_words(
    steps: list[Any], X: Any, products: Array, column: Hashable
) -> list[Shares] | None:
    """Give the shares of scikit-learn's counts or TF-IDF, whose features are words."""
    bag = steps[-1] if steps else None
    if not isinstance(bag, CountVectorizer) or bag.analyzer != "word":
        return None
    X = transform(steps[:-1], X)
    text, present = bag.decode(one_document(X)), np.flatnonzero(products)
    names = bag.get_feature_names_out()[present]
    shares = add_up(zip(names, products[present].tolist(), strict=True))
    tokens = list(bag.build_tokenizer()(bag.build_preprocessor()(text)))
    text = text if isinstance(text, str) else " ".join(text)
    return [Shares(shares, 0, _name(X, column), (text, tokens, spread(tokens, shares)))]


def _name(X: Any, column: Hashable) -> Hashable:
    return column_name(X) or UNNAMED if column is None else column
