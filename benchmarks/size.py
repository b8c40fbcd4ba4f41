"""Accuracy against size, after `compress`."""

import pickle
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tasks import LANGUAGES, TEXTS, classifier_for, read_split, read_table

from sklearn_pmi import PMIClassifier, PMIVectorizer, TargetPMIVectorizer, compress

MEGABYTES = [0.5, 1, 2, 4, 8]
FILM_COLUMNS = ["title", "director", "cast", "country", "listed_in", "text"]


def megabytes_of(save: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        save(f"{folder}/model.npz")
        return Path(folder, "model.npz").stat().st_size / 1e6


def ours(kind: type, data: Path, name: str) -> list[list[float]]:
    """Give for each size, and then for the original: its size, accuracy and costs."""
    train, labels, test, truth = read_split(data, name)
    features, start = kind(), time.process_time()
    X = features.fit_transform(train, labels)
    fitting = time.process_time() - start
    model, rows = classifier_for(features, X).fit(X, labels), []
    for megabytes in [*MEGABYTES, None]:
        start = time.process_time()
        small = features.compress(megabytes) if megabytes else features
        fits, start = (time.process_time() - start) / fitting, time.process_time()
        X_test = small.transform(test)
        taken = time.process_time() - start
        rows.append([megabytes_of(small.save), model.score(X_test, truth), fits, taken])
    return (np.array(rows) / [1, 1, 1, rows[-1][-1]]).tolist()


def features(data: Path) -> None:
    print_header(
        "", "Megabytes", "Accuracy", "Fits to compress", "Times as long to transform"
    )
    for kind in (TargetPMIVectorizer, PMIVectorizer):
        found = [ours(kind, data, name) for name in TEXTS + LANGUAGES]
        for mean, worst in zip(np.mean(found, 0), np.max(found, 0), strict=True):
            costs = (f"at most {x:.1f}" for x in worst[2:])
            print_row(kind.__name__, *mean[:2], *costs)


def whole_models(data: Path) -> None:
    """Compress a pipeline for a table, and a classifier of 800 classes."""
    films = read_table(data, "films")
    train, test = (films[films.split == split] for split in ("train", "test"))
    columns = make_column_transformer(
        *((TargetPMIVectorizer(), x) for x in FILM_COLUMNS)
    )
    pipeline = make_pipeline(columns, LogisticRegression(max_iter=300))
    print_header("", "Megabytes", "Accuracy", "Megabytes", "Accuracy")
    for name, model, (X, y, X_test, truth) in [
        ("films", pipeline, (train, train.label, test, test.label)),
        ("products", PMIClassifier(), read_split(data, "products")),
    ]:
        cells = []
        for version in (model.fit(X, y), compress(model, 4)):
            cells += [len(pickle.dumps(version)) / 1e6, version.score(X_test, truth)]
        print_row(name, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (features, whole_models)}
    options = parse_arguments(__doc__, parts)
    for part in options.only:
        parts[part](options.data)
