"""What each step of the method is worth: the defaults, with one step changed."""

from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import (
    WORD_COLUMNS,
    our_pipeline,
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    wikipedia,
    word_scores,
)
from tasks import TEXTS, classify, classify_500, cluster, search

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._estimator import recipe
from sklearn_pmi._features import joint_axes, meaning, placing, subwords
from sklearn_pmi._labels import design, label_pmi, scales

WORDS = [
    {},
    {"subword_weight": 0},
    {"pmi": "positive"},
    {"pmi": "raw"},
    {"frequency_threshold": None},
    {"context_smoothing": 1},
    {"frequency_power": 0},
    {"singular_value_power": 0},
    {"singular_value_power": 1},
    {"window": 5},
    {"window_weighting": "uniform"},
    {"max_contexts": 20_000},
]
DOCUMENTS = [
    {},
    *({"pooling": p} for p in ("idf", "sif", "mean", "max")),
    {"subword_weight": 0},
]


def title(change: dict[str, object]) -> str:
    return (
        ", ".join(f"`{name}={value!r}`" for name, value in change.items()) or "Defaults"
    )


def no_pmi_vectors(counts: Any, evidence: Any, width: int, workers: Any) -> Any:
    """Leave each term as if it had met no other. A narrower table would add noise."""
    return np.zeros((len(evidence.keys), width), np.float32)


def no_predictors(subwords: Any, factors: Any, counts: Any) -> Any:
    return PREDICTORS(subwords, 0 * factors, counts)


# The one-step estimators have no such options, so their constants are patched.
PREDICTORS = placing.predictors
ONE_STEP = {
    "Defaults": (meaning, {"_DOCUMENTS": meaning._DOCUMENTS}),
    "No PMI vectors": (recipe, {"pmi_vectors": no_pmi_vectors}),
    "No documents as contexts": (meaning, {"_DOCUMENTS": 0}),
    "No meaning in the pieces": (placing, {"predictors": no_predictors}),
    "No centring": (joint_axes, {"_CENTRING": 0}),
    "Plain idf for subwords": (subwords, {"_IDF_POWER": 1}),
}
LABELS = {
    "Defaults": (scales, {"_FEW_ROWS": scales._FEW_ROWS}),
    "No PMI with the label": (
        label_pmi,
        {"expected_pmi": lambda _, holds: np.ones(holds.shape[1])},
    ),
    "No pairs of words, or whole texts": (design, {"_MOST_PAIR_SCORES": 0}),
    "No scores for pieces": (design, {"_PIECES_A_ROW": 0}),
    "No allowance for few rows": (
        scales,
        {"_FEW_ROWS": 1e-9, "_EVEN_ROWS": 0, "_CROWDED": np.inf},
    ),
}
SOME = ["ohsumed", "banking77", "ag_news"]


def words(data: Path) -> None:
    texts = wikipedia(data)
    print_header("", *WORD_COLUMNS)
    for change in WORDS:
        print_row(title(change), *word_scores(our_vectors(texts, **change), data))


def documents(data: Path) -> None:
    print_header("", "Mean accuracy", "Few labels")
    for change in DOCUMENTS:
        make = partial(our_pipeline, **change)
        scores = pd.DataFrame([classify(make, data, task, "few") for task in TEXTS])
        print_row(title(change), *scores[["all", "few"]].mean())


def three_sets(kind: type, data: Path, *extras: str) -> list[float]:
    scores = pd.DataFrame([classify(kind, data, x, "typos", *extras) for x in SOME])
    small = np.mean([classify_500(kind, data, task) for task in TEXTS])
    return [*scores[["all", "typos", *extras]].mean(), float(small)]


def one_step(data: Path) -> None:
    print_header(
        "", "Accuracy", "With typos", "Few labels", "500 rows", "Search", "Clusters"
    )
    for name, (module, constants) in ONE_STEP.items():
        with patch.multiple(module, **constants):
            found = np.mean(
                [search(PMIVectorizer, data, x) for x in ("cisi", "cranfield")]
            )
            print_row(
                name,
                *three_sets(PMIVectorizer, data, "few"),
                float(found),
                cluster(PMIVectorizer, data, "search_snippets"),
            )


def labels(data: Path) -> None:
    print_header("", "Accuracy", "With typos", "500 rows")
    for name, (module, constants) in LABELS.items():
        with patch.multiple(module, **constants):
            print_row(name, *three_sets(TargetPMIVectorizer, data))


def main() -> None:
    tables = {f.__name__: f for f in (one_step, labels, words, documents)}
    options = parse_arguments(__doc__, tables)
    for name in options.only:
        tables[name](options.data)


if __name__ == "__main__":
    main()
