"""Share a linear model's decision out among words and columns."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._estimator.columns import takes_table
from .._estimator.find_model import find_features, flatten, wrapped
from .._text.documents import as_document, is_sequence
from ._explanation import Explanation
from ._linear_form import linear_form
from ._shares import Shares, add_up, share_out


def explain(pipeline: Any, text: Any, label: Any = None) -> Explanation:
    """Share a linear model's decision out among the words of a text, exactly.

    The shares and the intercept of the :class:`Explanation` add up to the model's
    ``decision_function`` for the label (negated for the first of two classes), or to a
    regressor's prediction. What the pieces of a word add goes to that word, also if the
    fit never saw it.

    Parameters
    ----------
    pipeline : PMIClassifier or Pipeline
        A pipeline has fitted features and then a linear model. The features may be
        within a ``FeatureUnion``, a ``ColumnTransformer`` or skrub's
        ``TableVectorizer``, and a ``StandardScaler`` may follow them. The model may be
        within a ``OneVsRestClassifier``, ``MultiOutputClassifier`` or
        ``MultiOutputRegressor``. Of a ``CalibratedClassifierCV``, the decision before
        calibration is explained, as a mean over its members.
    text : str, list of tokens, or table of one row
        A table if the pipeline takes one. Each column that is not text then has one
        share, under its name. So has a text column whose features go through another
        step, such as ``PCA``, before the model.
    label : object, default=None
        The class to explain; by default the predicted one. With several labels or
        targets, it is the number of one, and by default the likeliest label. Where each
        target has classes of its own, ``(target, class)`` names one of them.

    Examples
    --------
    >>> from sklearn_pmi import PMIClassifier
    >>> from sklearn_pmi.inspection import explain
    >>> model = PMIClassifier().fit(["a superb film", "a dreary film"], ["good", "bad"])
    >>> result = explain(model, "What a suberb film")
    >>> result.label, next(iter(result.contributions))
    ('good', 'suberb')
    """
    steps = flatten(pipeline)
    if can_predict := bool(steps) and hasattr(steps[-1], "predict"):
        check_is_fitted(steps[-1])
    while len(steps) == 1 and wrapped(steps[0]):  # which may hold a whole pipeline
        steps = flatten(wrapped(steps[0])[0])
    if not (can_predict and (len(steps) > 1 or find_features(steps)[0])):
        raise TypeError(
            "explain needs the whole pipeline, from the text to a linear model; got "
            f"only {[type(step).__name__ for step in steps]}."
        )
    X, found = _one_row(steps, text), []
    label, terms, intercept = linear_form(pipeline, X, label)
    for steps, weights in terms:
        if (shares := share_out(steps, X, weights)) is None:
            raise _cannot_see_through(steps)
        found += shares
    return _gather(label, intercept, found)


def _one_row(steps: list[Any], text: Any) -> Any:
    """Give the text in a container that the first step takes."""
    if takes_table(steps[0]) and np.ndim(text) != 2:
        raise ValueError(
            f"Behind a {type(steps[0]).__name__}, text is a table of one row, such as "
            "X[:1]."
        )
    is_table = takes_table(steps[0]) or getattr(text, "ndim", 0) == 2
    if is_table or hasattr(text, "columns") or hasattr(text, "to_list"):
        if len(text) != 1:
            raise ValueError(f"text must be one document, in one row; got {len(text)}.")
        return text
    while is_sequence(text) and len(text := list(text)) == 1:  # as predict takes it
        (text,) = text
    return [as_document(text)]


def _gather(label: Any, intercept: float, found: list[Shares]) -> Explanation:
    texts: dict[Hashable, list[tuple[str, float]]] = {}
    for shares in found:
        if shares.passage:
            texts.setdefault(shares.column, []).extend(shares.by_name.items())
    words = add_up(item for items in texts.values() for item in items)
    others = add_up(item for x in found if not x.passage for item in x.by_name.items())
    apart = [(f"{n} (column)" if n in words else n, x) for n, x in others.items()]
    return Explanation(
        label,
        intercept + sum(shares.constant for shares in found),
        add_up([*words.items(), *apart]),
        {column: add_up(items) for column, items in texts.items()},
        others,
        [(shares.column, *shares.passage) for shares in found if shares.passage],
    )


def _cannot_see_through(steps: list[Any]) -> TypeError:
    names = [type(step).__name__ for step in steps] or ["a model alone"]
    found = next((x for x in reversed(names) if x != "StandardScaler"), names[-1])
    return TypeError(
        "explain needs a fitted pipeline of this package's features, alone or beside "
        f"others, and then a linear model; it cannot see through {found}. For any "
        "pipeline, docs/explaining.md has a recipe with SHAP's text masker."
    )
