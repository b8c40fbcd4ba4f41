"""The tasks that score features. Each takes a function that makes an encoder."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.cluster import KMeans
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    average_precision_score,
    f1_score,
    ndcg_score,
    normalized_mutual_info_score,
    roc_auc_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

from sklearn_pmi import PMIVectorizer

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
SHORT = ["chemprot", "scicite", "tweet_emotion", "tweet_irony", "tweet_offensive"]
CLUSTERS = ["search_snippets", "stackoverflow"]
SEARCH = ["cisi", "cranfield", "abt_buy", "dblp_acm"]

Make = Callable[[], Any]
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def read_table(data: Path, name: str) -> pd.DataFrame:
    (path,) = data.glob(f"*/{name}.csv.gz")
    return pd.read_csv(path, keep_default_na=False, dtype={"text": str, "other": str})


@cache
def read_split(data: Path, name: str) -> tuple[list[str], Any, list[str], Any]:
    """Give the training texts and targets, then the test texts and targets."""
    table = read_table(data, name)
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
    if hasattr(encoder, "classifier"):
        return encoder.classifier
    if sparse.issparse(rows):
        return LinearSVC(random_state=0)
    uses_labels = hasattr(encoder, "target_type")
    return LogisticRegression(C=1 if uses_labels else 16, max_iter=300)


def classify(make: Make, data: Path, name: str, *extras: str) -> dict[str, float]:
    """Give the accuracy from all labels, its seconds and F1, and "few" or "typos"."""
    train, labels, test, truth = read_split(data, name)
    encoder = make()
    start = time.perf_counter()
    X = encoder.fit_transform(train, labels)
    model = classifier_for(encoder, X).fit(X, labels)
    X_test = encoder.transform(test)
    found = model.predict(X_test)
    scores = {"all": np.mean(found == truth), "seconds": time.perf_counter() - start}
    scores["f1"] = f1_score(truth, found, average="macro")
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


def classify_500(make: Make, data: Path, name: str, *, all_text: bool = False) -> float:
    """Give the accuracy from 500 labels. With `all_text`, all the text is read."""
    train, labels, test, truth = read_split(data, name)
    rows, encoder = np.random.default_rng(0).permutation(len(train))[:500], make()
    if all_text:
        frozen = FrozenEstimator(PMIVectorizer().fit(train))
        if hasattr(encoder, "pretrained"):
            encoder.set_params(pretrained=frozen)
        else:
            encoder = FunctionTransformer(frozen.transform)
    X = encoder.fit_transform([train[i] for i in rows], labels[rows])
    model = classifier_for(encoder, X).fit(X, labels[rows])
    return float(model.score(encoder.transform(test), truth))


def multilabel(make: Make, data: Path) -> float:
    """Give go_emotions' mean average precision, with a classifier for each label."""
    train, labels, test, truth = read_split(data, "go_emotions")
    columns, encoder = MultiLabelBinarizer(), make()
    y = columns.fit_transform([str(x).split() for x in labels])
    X = encoder.fit_transform(train, y)
    model = OneVsRestClassifier(classifier_for(encoder, X)).fit(X, y)
    truth = columns.transform([str(x).split() for x in truth])
    return average_precision_score(
        truth, model.decision_function(encoder.transform(test))
    )


def intents(make: Make, data: Path) -> list[float]:
    """Give the accuracy on clinc150, and the AUC of confidence for being in scope."""
    train, labels, test, truth = read_split(data, "clinc150")
    encoder, in_scope = make(), truth != "oos"
    X = encoder.fit_transform(train, labels)
    model = classifier_for(encoder, X).fit(X, labels)
    confidence = getattr(model, "predict_proba", model.decision_function)
    scores = confidence(encoder.transform(test))
    is_right = model.classes_[scores.argmax(axis=1)] == truth
    return [is_right[in_scope].mean(), roc_auc_score(in_scope, scores.max(axis=1))]


def cluster(make: Make, data: Path, name: str) -> float:
    """Give the normalised mutual information of k-means, in a mean of three seeds."""
    table = read_table(data, name)
    rows, k = normalize(make().fit_transform(list(table.text))), table.label.nunique()
    found = [KMeans(k, n_init=1, random_state=i).fit_predict(rows) for i in range(3)]
    return float(np.mean([normalized_mutual_info_score(table.label, x) for x in found]))


def similarity(make: Make, data: Path, name: str) -> float:
    """Correlate cosines with the test ratings. The encoder sees all the sentences."""
    table, encoder = read_table(data, name), make()
    test = table[table.split == "test"]
    encoder.fit([*table.text, *table.other])
    a, b = (normalize(encoder.transform(list(x))) for x in (test.text, test.other))
    cosines = (a.multiply(b) if sparse.issparse(a) else a * b).sum(axis=1)
    return float(stats.spearmanr(np.ravel(cosines), test.score)[0])


def column(make: Make, data: Path, name: str) -> list[float]:
    """Give R² or accuracy of gradient boosting, on clean strings and with typos."""
    train, y, test, truth = read_split(data, name)
    is_regression, encoder = name.endswith("_r"), make()
    last = encoder[-1] if hasattr(encoder, "steps") else encoder
    if hasattr(last, "target_type"):
        last.target_type = "continuous" if is_regression else "multiclass"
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
