"""The tasks that score features. Each takes a function that makes an encoder."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ndcg_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

TEXTS = ["r8", "ohsumed", "banking77", "ag_news", "20ng", "imdb"]
COLUMNS = [
    "beer_style_c",
    "car_price_r",
    "employee_salaries_r",
    "wine_country_c",
    "wine_price_r",
    "wine_variety_c",
]
LANGUAGES = ["de_10kgnad", "ko_nsmc", "th_wisesight", "zh_waimai"]
SEARCH = ["cisi", "cranfield", "abt_buy", "dblp_acm"]

Make = Callable[[], Any]
warnings.filterwarnings("ignore", category=ConvergenceWarning)


@cache
def read_split(data: Path, name: str) -> tuple[list[str], Any, list[str], Any]:
    """Give the training texts and targets, then the test texts and targets."""
    (path,) = data.glob(f"*/{name}.csv.gz")
    table = pd.read_csv(path, keep_default_na=False, dtype={"text": str})
    target = "label" if "label" in table else "target"
    train, test = (table[table.split == split] for split in ("train", "test"))
    return (
        list(train.text),
        np.array(train[target]),
        list(test.text),
        np.array(test[target]),
    )


def with_typos(texts: list[str]) -> list[str]:
    """Take a character, never the first, from three in ten words of four or more."""
    rng = np.random.default_rng(0)

    def slip(word: str) -> str:
        if len(word) < 4 or rng.random() >= 0.3:
            return word
        i = rng.integers(1, len(word))
        return word[:i] + word[i + 1 :]

    return [" ".join(map(slip, text.split())) for text in texts]


def classifier_for(encoder: Any, rows: Any) -> Any:
    if sparse.issparse(rows):
        return LinearSVC(random_state=0)
    uses_labels = hasattr(encoder, "target_type")
    return LogisticRegression(C=1 if uses_labels else 16, max_iter=300)


def classify(make: Make, data: Path, name: str, *extras: str) -> dict[str, float]:
    """Give the accuracy from all labels with its seconds, and "few" or "typos"."""
    train, labels, test, truth = read_split(data, name)
    encoder = make()
    start = time.perf_counter()
    X = encoder.fit_transform(train, labels)
    model = classifier_for(encoder, X).fit(X, labels)
    X_test = encoder.transform(test)
    scores = {"all": model.score(X_test, truth), "seconds": time.perf_counter() - start}
    if "typos" in extras:
        scores["typos"] = model.score(encoder.transform(with_typos(test)), truth)
    if "few" in extras:
        classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        draws = [
            np.concatenate([rng.permutation(rows)[:10] for rows in classes])
            for rng in map(np.random.default_rng, range(5))
        ]
        few = [model.fit(X[rows], labels[rows]).score(X_test, truth) for rows in draws]
        scores["few"] = float(np.mean(few))
    return scores


def classify_500(make: Make, data: Path, name: str) -> float:
    """Give the accuracy when features and classifier both learn from 500 rows."""
    train, labels, test, truth = read_split(data, name)
    rows, encoder = np.random.default_rng(0).permutation(len(train))[:500], make()
    X = encoder.fit_transform([train[i] for i in rows], labels[rows])
    model = classifier_for(encoder, X).fit(X, labels[rows])
    return float(model.score(encoder.transform(test), truth))


def column(make: Make, data: Path, name: str) -> list[float]:
    """Give R² or accuracy of gradient boosting, on clean strings and with typos."""
    train, y, test, truth = read_split(data, name)
    is_regression, encoder = name.endswith("_r"), make()
    if hasattr(encoder, "target_type"):
        encoder.target_type = "continuous" if is_regression else "multiclass"
    kind = (
        HistGradientBoostingRegressor
        if is_regression
        else HistGradientBoostingClassifier
    )
    model = kind(random_state=0, l2_regularization=1).fit(
        encoder.fit_transform(train, y), y
    )
    return [model.score(encoder.transform(x), truth) for x in (test, with_typos(test))]


def search(make: Make, data: Path, name: str) -> float:
    """Give nDCG@10 by dot product. The encoder never sees the queries."""
    table = pd.read_csv(
        data / f"search/{name}.csv.gz", keep_default_na=False, dtype=str
    )
    documents, queries = (table[table.kind == kind] for kind in ("document", "query"))
    encoder = make()
    rows = normalize(encoder.fit_transform(list(documents.text)))
    scores = encoder.transform(list(queries.text)) @ rows.T
    scores = scores.toarray() if sparse.issparse(scores) else scores
    relevant = [documents.id.isin(ids.split()) for ids in queries.relevant]
    return float(ndcg_score(np.array(relevant, float), scores, k=10, ignore_ties=True))
