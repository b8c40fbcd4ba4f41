"""How good the features are, beside their peers: a table for each kind of task."""

import re
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import tasks
from common import parse_arguments, print_header, print_row
from encoders import ENCODERS
from tasks import CLUSTERS, COLUMNS, LANGUAGES, SEARCH, SHORT, TEXTS, classify

OURS = ["TargetPMIVectorizer", "PMIVectorizer"]
CLASSICAL = ["TF-IDF with pairs", "TF-IDF of both"]


def encoders(options: Any, *names: str, k: int = 256) -> list[tuple[str, Any]]:
    return [(x, partial(ENCODERS[x], k)) for x in names if re.search(options.rows, x)]


def texts(options: Any) -> None:
    print_header("", *TEXTS, "Mean", "Few labels")
    for name, make in encoders(
        options, *OURS, "The parts", "TF-IDF", *CLASSICAL, "NB-SVM"
    ):
        # TargetPMIVectorizer has seen all the labels, so it cannot have few.
        extras = ["few"] * (name in ("PMIVectorizer", "The parts", "TF-IDF"))
        scores = pd.DataFrame([classify(make, options.data, x, *extras) for x in TEXTS])
        few = scores["few"].mean() if extras else ""
        print_row(name, *scores["all"], scores["all"].mean(), few)


def short(options: Any) -> None:
    print_header("", *SHORT, "Mean")
    for name, make in encoders(options, *OURS, *CLASSICAL, "NB-SVM"):
        scores = [classify(make, options.data, task)["f1"] for task in SHORT]
        print_row(name, *scores, float(np.mean(scores)))


def many_labels(options: Any) -> None:
    print_header("", "go_emotions", "clinc150", "Its scope")
    for name, make in encoders(options, *OURS, *CLASSICAL):
        data = options.data
        print_row(name, tasks.multilabel(make, data), *tasks.intents(make, data))


def hard(options: Any) -> None:
    print_header("", "500 rows", "500 labels", "banking77 with typos")
    others = "PMIVectorizer, WordLlama", "The parts", "TF-IDF", "TF-IDF of characters"
    for name, make in encoders(options, *OURS, *others):
        score = partial(tasks.classify_500, make, options.data)
        helped = (
            np.mean([score(x, all_text=True) for x in TEXTS]) if name in OURS else ""
        )
        typos = classify(make, options.data, "banking77", "typos")["typos"]
        print_row(name, np.mean(list(map(score, TEXTS))), helped, typos)


def columns(options: Any) -> None:
    print_header("", *(name[:-2] for name in COLUMNS), "Mean", "With typos")
    for name, make in encoders(options, *OURS, "StringEncoder", "TargetEncoder", k=30):
        clean, typos = np.transpose(
            [tasks.column(make, options.data, x) for x in COLUMNS]
        )
        print_row(name, *clean, clean.mean(), typos.mean())


def languages(options: Any) -> None:
    print_header("", "German", "Korean", "Thai", "Chinese", "Mean")
    for name, make in encoders(options, *OURS, "TF-IDF of short pieces"):
        scores = [classify(make, options.data, task)["all"] for task in LANGUAGES]
        print_row(name, *scores, float(np.mean(scores)))


def retrieval(options: Any) -> None:
    print_header("", *SEARCH)
    names = "PMIVectorizer", "PMIVectorizer, exact", "LSA", "TF-IDF of characters"
    for name, make in encoders(options, *names):
        print_row(name, *(tasks.search(make, options.data, task) for task in SEARCH))


def likeness(options: Any) -> None:
    print_header("", *CLUSTERS, "German pairs", "English pairs")
    ours = "PMIVectorizer", "PMIVectorizer, exact", "PMIVectorizer, WordLlama"
    for name, make in encoders(
        options, *ours, "LSA", "TF-IDF of characters", "WordLlama"
    ):
        print_row(
            name,
            *(tasks.cluster(make, options.data, task) for task in CLUSTERS),
            *(tasks.similarity(make, options.data, f"stsb_{x}") for x in ("de", "en")),
        )


TABLES = {
    f.__name__: f
    for f in (texts, short, many_labels, hard, columns, languages, retrieval, likeness)
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    arguments = parse_arguments(__doc__, TABLES)
    for table in arguments.only:
        TABLES[table](arguments)
