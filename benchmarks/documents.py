"""Test accuracy on six text classification tasks, beside TF-IDF, LSA and word2vec."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from common import (
    TASKS,
    our_pipeline,
    parse_arguments,
    print_header,
    print_row,
    read_task,
    tokenise,
)
from peers import cached
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from sklearn_pmi import DocumentAverager


def tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True)


def skip_gram(options: Any, task: str, texts: list[str]) -> DocumentAverager:
    vectors = cached(
        "skipgram",
        options.cache / task,
        lambda: tokenise(texts),
        epochs=5 if task == "imdb" else 20,
        min_count=2,
    )
    unit = vectors.vectors / np.linalg.norm(vectors.vectors, axis=1, keepdims=True)
    return DocumentAverager(vectors=dict(zip(vectors.words, unit, strict=True)))


# For each row: its title, and how to make the features from (options, task, texts).
FEATURES: dict[str, tuple[str, Callable[..., Any]]] = {
    "100": ("sklearn-pmi, 100 components", lambda *_: our_pipeline()),
    "300": ("sklearn-pmi, 300 components", lambda *_: our_pipeline(n_components=300)),
    "both": (
        "sklearn-pmi beside TF-IDF",
        lambda *_: make_union(our_pipeline(), tfidf()),
    ),
    "tfidf": ("TF-IDF", lambda *_: tfidf()),
    "lsa": (
        "TF-IDF + TruncatedSVD(100)",
        lambda *_: make_pipeline(
            tfidf(), TruncatedSVD(100, random_state=0), Normalizer()
        ),
    ),
    "skipgram": ("Skip-gram, pooled by idf", skip_gram),
}


def accuracies(features: Any, task: tuple[Any, ...]) -> tuple[float, float]:
    """Give the accuracy from all labels, and the mean from five draws of 10 a class."""
    train, labels, test, truth = task
    train, test = features.fit_transform(train), features.transform(test)
    dense = LogisticRegression(C=16, max_iter=300)
    classifier = LinearSVC(random_state=0) if sparse.issparse(train) else dense

    def score(rows: Any) -> float:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return clone(classifier).fit(train[rows], labels[rows]).score(test, truth)

    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    draws = [
        np.concatenate([rng.permutation(rows)[:10] for rows in classes])
        for rng in map(np.random.default_rng, range(5))
    ]
    return score(slice(None)), float(np.mean([score(rows) for rows in draws]))


def main() -> None:
    options = parse_arguments(__doc__, FEATURES)
    tasks = {name: read_task(options.data, name) for name in TASKS}
    print_header("", *TASKS, "Mean", "Few labels")
    for title, make in map(FEATURES.get, options.only):
        full, few = np.transpose(
            [accuracies(make(options, name, t[0]), t) for name, t in tasks.items()]
        )
        print_row(title, *full, full.mean(), few.mean())


if __name__ == "__main__":
    main()
