"""Say why a text got its label, and which words a direction stands for.

*Features* here are a fitted :class:`~sklearn_pmi.PMIVectorizer` or
:class:`~sklearn_pmi.TargetPMIVectorizer`, or a fitted pipeline of the parts.
"""

import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from ._estimator.linear_form import (
    as_dense,
    as_flat,
    linear_form,
    output_owners,
    selected_columns,
)
from ._features import Features, find_features, flatten, require_features, take_apart
from ._runtime.checks import check_integer
from ._runtime.threads import Workers
from ._runtime.types import Array
from ._target_pmi_vectorizer import TargetPMIVectorizer
from ._text.documents import Document, as_document, is_sequence
from ._text.escape import printable
from ._text.shading import mark, shaded
from ._text.tokenize import token_lists

__all__ = ["Explanation", "explain", "top_terms"]

_SHOWN = 12  # rows of the printed table
# A word with this share of the tokens, and this count, is as well known as any.
_COMMON, _OFTEN = 1e-3, 100


class _Passage(NamedTuple):
    """A text that was explained, with the share of each of its tokens in turn."""

    text: str
    tokens: list[str]
    shares: list[float]


@dataclass(frozen=True, repr=False)
class Explanation:
    """The result of :func:`explain`. It prints as a table, and shows as shaded text.

    Attributes
    ----------
    label : object
        The class that is explained, or None for a regressor with one target.
    intercept : float
        The part of the decision that does not depend on the text.
    contributions : dict of str to float
        The share of each word or pair of words, from the one that speaks most for the
        label to the one that speaks most against it.
    """

    label: Any
    intercept: float
    contributions: dict[str, float]
    _passages: Sequence[_Passage] = field(default=(), compare=False)

    def __repr__(self) -> str:
        rows = [f"{share:+9.3f}  {printable(name)}" for name, share in self._rows()]
        return "\n".join([self._title(), *rows])

    def _repr_html_(self) -> str:
        rows = self._rows()
        largest = max(map(abs, self.contributions.values()), default=0) or 1
        texts = "".join(
            f'<p dir="auto" style="white-space: pre-wrap; line-height: 1.7">'
            f"{shaded(*passage, largest)}</p>"
            for passage in self._passages
        )
        cells = "".join(
            f'<tr><td style="text-align: right; padding-right: 1em">{share:+.3f}</td>'
            '<td style="text-align: left">'
            f"{mark(name, self.contributions.get(name, 0), largest)}</td></tr>"
            for name, share in rows
        )
        key = f"{mark('for', largest, largest)}, {mark('against', -largest, largest)}"
        title = f"<p><b>{mark(self._title(), 0, 1)}</b> ({key})</p>"
        return f'<div>{title}{texts}<table style="color: inherit">{cells}</table></div>'

    def _title(self) -> str:
        name = "Prediction" if self.label is None else printable(str(self.label))
        return f"{name}: {self.intercept + sum(self.contributions.values()):+.3f}"

    def _rows(self) -> list[tuple[str, float]]:
        shares = self.contributions
        shown = set(sorted(shares, key=lambda name: -abs(shares[name]))[:_SHOWN])
        rows = [item for item in shares.items() if item[0] in shown]
        if rest := [share for name, share in shares.items() if name not in shown]:
            rows.append((f"({len(rest)} more)", sum(rest)))
        return [*rows, ("(intercept)", self.intercept)]


def explain(pipeline: Any, text: Any, label: Any = None) -> Explanation:
    """Share a linear model's decision out among the words of a text, exactly.

    The shares and the intercept add up to the model's ``decision_function`` for the
    label (negated for the first of two classes), or to a regressor's prediction. What
    the pieces of a word add goes to that word, also if the fit never saw it.

    Parameters
    ----------
    pipeline : Pipeline
        Fitted features and then a linear model, nested or flat. The features may be
        within a ``ColumnTransformer``, and a ``StandardScaler`` may follow them.
    text : str, list of tokens, or table of one row
        Behind a ``ColumnTransformer`` it is a table, and each column that is not text
        has one share, under its name. So has a text column whose features are in a
        pipeline with other steps.
    label : object, default=None
        The class to explain; by default the predicted one. For a regressor with several
        targets, the number of one of them.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_pmi import PMIVectorizer
    >>> from sklearn_pmi.inspection import explain
    >>> model = make_pipeline(PMIVectorizer(), LogisticRegression())
    >>> model = model.fit(["a superb film", "a dreary film"], ["good", "bad"])
    >>> result = explain(model, "What a suberb film")
    >>> result.label, next(iter(result.contributions))
    ('good', 'suberb')
    """
    *steps, model = flatten(pipeline) or [pipeline]
    scalers = []
    while steps and isinstance(steps[-1], StandardScaler):
        scalers.append(steps.pop())
    features, rest = find_features(steps)
    has_columns = len(steps) == 1 and isinstance(steps[0], ColumnTransformer)
    if not has_columns and (features is None or rest):
        found = type(rest[0] if rest else model).__name__
        raise TypeError(
            "explain needs a fitted pipeline of this package's features, or of a "
            "ColumnTransformer, and then a linear model; it cannot see through "
            f"{found}."
        )
    check_is_fitted(model)
    X = text if has_columns else [_one_document(text)]
    if has_columns and (np.ndim(text) != 2 or len(text) != 1):
        raise ValueError(
            "Behind a ColumnTransformer, text is a table of one row, such as X[:1]."
        )
    row = seen = _transform(steps, X)
    for scaler in reversed(scalers):
        seen = scaler.transform(seen)
    label, weights, intercept = linear_form(model, seen, label)
    for scaler in scalers:
        weights = weights / (scaler.scale_ if scaler.with_std else 1)
        intercept -= float(weights @ scaler.mean_) if scaler.with_mean else 0

    others: dict[str, float]
    if features is not None:
        texts, others = [(features, X[0], slice(None))], {}
    else:
        texts, others = _columns(steps[0], text, as_flat(row) * weights)
    shares: dict[str, float] = {}
    passages = []
    for features, document, columns in texts:
        names, rows, constant = take_apart(features, document)
        intercept += float(constant @ weights[columns])
        own = list(zip(names, (rows @ weights[columns]).tolist(), strict=True))
        passages.append(_passage(features, document, dict(own)))
        for name, share in own:
            shares[name] = shares.get(name, 0) + share
    shares |= {f"{n} (column)" if n in shares else n: x for n, x in others.items()}
    ordered = dict(sorted(shares.items(), key=lambda item: -item[1]))
    return Explanation(label, intercept, ordered, passages)


def top_terms(
    features: Any, directions: Any = None, topn: int = 10
) -> list[list[tuple[str, float]]]:
    """Name directions in the space of the rows by the words that lie along them.

    A word's score is how far its row goes in the direction, times the root of its
    count, so that the list holds words that a reader knows and not misspellings. The
    commonest words gain nothing more from their counts, and punctuation is left out.

    Parameters
    ----------
    features : estimator or Pipeline
        Fitted features, without a final model.
    directions : array-like of shape (n_directions, n_features) or None, default=None
        A linear model's ``coef_``, or cluster centres. None takes each feature in turn.
    topn : int, default=10

    Returns
    -------
    list of lists of (str, float)
        For each direction, words and their scores, highest first.

    Examples
    --------
    >>> from sklearn_pmi import PMIVectorizer
    >>> from sklearn_pmi.inspection import top_terms
    >>> features = PMIVectorizer().fit(["an otter swims", "a tram stops", "otter"])
    >>> top_terms(features, features.transform(["otters"]), topn=1)
    [[('otter', ...)]]
    """
    check_integer("topn", topn, 0)
    table, _, owner = require_features(features)
    rows = table.pooling.term_rows()
    if isinstance(owner, TargetPMIVectorizer):
        rows = owner._scores.term_rows(rows)
    counts = np.ones(len(rows)) if table.counts is None else table.counts
    if directions is None:
        directions = np.eye(rows.shape[1])
    directions = np.atleast_2d(as_dense(directions))
    if directions.ndim != 2 or directions.shape[1] != rows.shape[1]:
        raise ValueError(
            f"directions must have a column for each of the {rows.shape[1]} features; "
            f"got shape {directions.shape}. After a ColumnTransformer, take this "
            "step's columns by its output_indices_."
        )
    is_word = np.array(list(map(_is_word, table.words)), bool)
    known = np.flatnonzero(is_word & (counts > 0))
    rows = rows[known] * (
        np.sqrt(np.minimum(counts[known, None], max(_COMMON * counts.sum(), _OFTEN)))
    ).astype(np.float32)
    lists = []
    for direction in directions.astype(np.float32):
        scores = rows @ direction
        best = np.argsort(-scores, kind="stable")[:topn]
        lists.append([(table.words[known[i]], float(scores[i])) for i in best])
    return lists


def _one_document(text: Any) -> Document:
    """Take a document, or a container of just one such as ``predict`` takes."""
    is_batch = isinstance(text, list | tuple | np.ndarray) and len(text) == 1
    if is_batch and is_sequence(text[0]):
        return _one_document(text[0])
    if hasattr(text, "to_list") or hasattr(text, "columns") or is_batch:
        cells = np.asarray(text, object).ravel()
        if len(cells) != 1:
            raise ValueError(f"text must be one document; got {len(cells)} cells.")
        text = cells[0]
    return as_document(text)


def _is_word(term: str) -> bool:
    marks = (unicodedata.category(c)[0] == "P" or c in string.punctuation for c in term)
    return not all(marks)


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def _columns(
    transformer: Any, table: Any, products: Array
) -> tuple[list[tuple[Features, Document, slice]], dict[str, float]]:
    """Give the texts behind a ColumnTransformer, and the share of each other column."""
    cells = np.asarray(table, object)[0]
    given = list(getattr(table, "columns", range(len(cells))))
    fitted = np.array(getattr(transformer, "feature_names_in_", given), object)
    texts, others = [], defaultdict[str, float](float)
    for name, step, selection in transformer.transformers_:
        outputs = transformer.output_indices_[name]
        if outputs.start == outputs.stop:
            continue
        columns = selected_columns(fitted, selection)
        features, rest = find_features(flatten(step))
        if features and not rest and len(columns) == 1:
            if name in (transformer.transformer_weights or {}):
                raise ValueError(
                    "explain cannot see through transformer_weights; leave them out."
                )
            texts.append(
                (features, as_document(cells[given.index(columns[0])]), outputs)
            )
            continue
        shares = products[outputs].tolist()
        for owner, share in zip(
            output_owners(step, list(map(str, columns)), len(shares)),
            shares,
            strict=True,
        ):
            others[owner] += share
    return texts, dict(others)


def _passage(
    features: Features, document: Document, shares: dict[str, float]
) -> _Passage:
    """Spread each share over its occurrences, and a pair's over its two words."""
    text = document if isinstance(document, str) else " ".join(document)
    for joiner in features.joiners:
        (document,) = joiner.transform([document])
    table = features.table
    (tokens,) = token_lists(next(table.tokenizer.chunks([document], Workers(1))))
    words = [table.words[table.columns[x]] if x in table.columns else x for x in tokens]
    pairs = [" ".join(pair) for pair in pairwise(words)]
    counts = Counter(words + pairs)
    halves = [0, *(shares.get(pair, 0) / counts[pair] / 2 for pair in pairs), 0]
    own = [
        shares.get(w, 0) / counts[w] + halves[i] + halves[i + 1]
        for i, w in enumerate(words)
    ]
    for joiner in features.joiners:
        tokens = [token.replace(joiner.delimiter or " ", " ") for token in tokens]
    return _Passage(text, tokens, own)
