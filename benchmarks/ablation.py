"""What each step of the method is worth: the defaults, with one step changed."""

import numpy as np
from common import (
    TASKS,
    WORD_COLUMNS,
    our_pipeline,
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    read_task,
    wikipedia,
    word_scores,
)
from documents import accuracies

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


def main() -> None:
    options = parse_arguments(__doc__, ["words", "documents"])
    if "words" in options.only:
        texts = wikipedia(options.data)
        print_header("", *WORD_COLUMNS)
        for change in WORDS:
            print_row(
                title(change), *word_scores(our_vectors(texts, **change), options.data)
            )
    if "documents" in options.only:
        tasks = [read_task(options.data, name) for name in TASKS]
        print_header("", "Mean accuracy", "Few labels")
        for change in DOCUMENTS:
            scores = [accuracies(our_pipeline(**change), task) for task in tasks]
            print_row(title(change), *np.mean(scores, axis=0))


if __name__ == "__main__":
    main()
