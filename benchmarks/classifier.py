"""PMIClassifier: accuracy, calibration, scope and junk."""

import re
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from encoders import tfidf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from tasks import TEXTS, read_split

from sklearn_pmi import PMIClassifier, TargetPMIVectorizer

ROUTING = ["hint3_curekart", "hint3_powerplay11", "complaints", "products", "clinc150"]
MODELS: dict[str, Callable[[], Any]] = {
    "`PMIClassifier`": PMIClassifier,
    "`TargetPMIVectorizer`, `LogisticRegression`": lambda: make_pipeline(
        TargetPMIVectorizer(), LogisticRegression(max_iter=300)
    ),
    "TF-IDF of words, pairs and characters, `LinearSVC`": lambda: make_pipeline(
        make_union(
            tfidf(ngram_range=(1, 2)), tfidf(analyzer="char_wb", ngram_range=(2, 5))
        ),
        LinearSVC(C=0.5, random_state=0),
    ),
}


def junk() -> list[str]:
    """Give 300 texts of four random words."""
    rng, letters = np.random.default_rng(0), list(ascii_lowercase)
    sizes = rng.integers(3, 9, (300, 4))
    return [" ".join("".join(rng.choice(letters, n)) for n in row) for row in sizes]


def calibration_error(confidence: Any, is_right: Any) -> float:
    """Give the mean gap between confidence and accuracy, over ten bins."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins))


def measure(make: Callable[[], Any], data: Path, name: str) -> dict[str, float]:
    """Give those of accuracy, calibration, scope and junk that apply."""
    train, labels, test, truth = read_split(data, name)
    model, in_scope = make().fit(train, labels), truth.astype(str) != "oos"
    has_probabilities = hasattr(model, "predict_proba")
    scores = (model.predict_proba if has_probabilities else model.decision_function)(
        test
    )
    confidence = scores.max(axis=1)
    is_right = (model.classes_[scores.argmax(axis=1)] == truth)[in_scope]
    found = {"accuracy": is_right.mean()}
    if not in_scope.all():
        found["scope"] = roc_auc_score(in_scope, confidence)
    if has_probabilities:
        found["calibration"] = calibration_error(confidence[in_scope], is_right)
        if len(model.classes_) > 3:
            found["junk"] = np.mean(model.predict_proba(junk()).max(axis=1) > 0.5)
    return found


def quality(data: Path, models: dict[str, Any], names: list[str]) -> None:
    summaries = {"accuracy": np.mean, "calibration": np.mean, "scope": np.mean}
    summaries["junk"] = np.max
    print_header("", *names, "Mean", "Calibration error", "Scope", "Junk, worst set")
    for title, make in models.items():
        results, cells = [measure(make, data, name) for name in names], []
        for key, summarise in summaries.items():
            values = [result[key] for result in results if key in result]
            cells.append(summarise(values) if values else "")
        print_row(title, *(result["accuracy"] for result in results), *cells)


def few_labels(data: Path, models: dict[str, Any]) -> None:
    """Set the mean confidence beside the accuracy on complaints, over three draws."""
    train, labels, test, truth = read_split(data, "complaints")
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]

    def trial(make: Callable[[], Any], n: int, seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        rows = np.concatenate([rng.permutation(x)[:n] for x in classes])
        model = make().fit([train[i] for i in rows], labels[rows])
        return [model.score(test, truth), model.predict_proba(test).max(axis=1).mean()]

    print_header("", "Labels a class", "Accuracy", "Confidence")
    for title, make in models.items():
        for n in (1, 5) if hasattr(make(), "predict_proba") else ():
            print_row(title, n, *np.mean([trial(make, n, i) for i in range(3)], axis=0))


if __name__ == "__main__":
    options = parse_arguments(__doc__, ["routing", "classify", "few"])
    chosen = {k: make for k, make in MODELS.items() if re.search(options.rows, k)}
    if "routing" in options.only:
        quality(options.data, chosen, ROUTING)
    if "classify" in options.only:  # on which features.py measures the peers
        quality(options.data, {k: x for k, x in chosen.items() if "PMI" in k}, TEXTS)
    if "few" in options.only:
        few_labels(options.data, chosen)
