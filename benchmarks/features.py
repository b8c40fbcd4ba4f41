"""How good the features are, beside their peers: a table for each kind of task."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import parse_arguments, print_header, print_row
from encoders import ENCODERS
from tasks import (
    COLUMNS,
    LANGUAGES,
    SEARCH,
    TEXTS,
    classify,
    classify_500,
    column,
    search,
)

OURS = ["PMIVectorizer", "TargetPMIVectorizer"]


def encoders(*names: str, k: int = 256) -> list[tuple[str, Any]]:
    return [(name, partial(ENCODERS[name], k)) for name in names]


def texts(data: Path) -> None:
    print_header("", *TEXTS, "Mean", "Few labels")
    for name, make in encoders(*OURS, "The parts", "TF-IDF", "TF-IDF with pairs"):
        extras = (
            [] if name == "TargetPMIVectorizer" else ["few"]
        )  # it has seen them all
        scores = pd.DataFrame([classify(make, data, task, *extras) for task in TEXTS])
        few = scores["few"].mean() if extras else ""
        print_row(name, *scores["all"], scores["all"].mean(), few)


def hard(data: Path) -> None:
    print_header("", "500 rows", "banking77 with typos")
    for name, make in encoders(
        *OURS, "PMIVectorizer, WordLlama", "The parts", "TF-IDF", "TF-IDF of characters"
    ):
        small = float(np.mean([classify_500(make, data, task) for task in TEXTS]))
        print_row(name, small, classify(make, data, "banking77", "typos")["typos"])


def columns(data: Path) -> None:
    print_header("", *(name[:-2] for name in COLUMNS), "Mean", "With typos")
    for name, make in encoders(*OURS, "StringEncoder", k=30):
        clean, typos = np.transpose([column(make, data, task) for task in COLUMNS])
        print_row(name, *clean, clean.mean(), typos.mean())


def languages(data: Path) -> None:
    print_header("", "German", "Korean", "Thai", "Chinese", "Mean")
    for name, make in encoders(*OURS, "TF-IDF of short pieces"):
        scores = [classify(make, data, task)["all"] for task in LANGUAGES]
        print_row(name, *scores, float(np.mean(scores)))


def retrieval(data: Path) -> None:
    print_header("", *SEARCH)
    for name, make in encoders(
        "PMIVectorizer", "PMIVectorizer, exact", "LSA", "TF-IDF of characters"
    ):
        print_row(name, *(search(make, data, task) for task in SEARCH))


TABLES = {f.__name__: f for f in (texts, hard, columns, languages, retrieval)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    arguments = parse_arguments(__doc__, TABLES)
    for table in arguments.only:
        TABLES[table](arguments.data)
