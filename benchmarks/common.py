"""What the benchmarks share: their arguments, their data and their tables."""

import argparse
import gzip
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, WordVectors
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.tokenize import Tokenizer, token_lists
from sklearn_pmi.evaluation import score_analogies, score_similarity

SIMILARITY_SETS = ["ws353_sim", "ws353_rel", "men", "mturk771", "rw", "simlex999"]
WORD_COLUMNS = ["Similarity", "Google", "Semantic", "MSR"]


def parse_arguments(description: str | None, parts: Iterable[str] = ()) -> Any:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora and benchmarks")
    parser.add_argument(
        "--cache", type=Path, default="build/cache", help="where peers' vectors stay"
    )
    if names := list(parts):
        parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--rows", default="", help="a pattern for the rows to run")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is no folder; see docs/benchmarks.md")
    options.cache.mkdir(parents=True, exist_ok=True)
    return options


def read_lines(path: Path) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n") for line in file]


def wikipedia(data: Path) -> list[str]:
    return read_lines(data / "corpus/enwiki.txt.gz")


def tokenise(texts: Iterable[str]) -> Iterator[list[str]]:
    """Split texts as we do, so that the peers see the same words."""
    for chunk in Tokenizer().chunks(texts, Workers()):
        yield from token_lists(chunk)


def our_pipeline(**settings: Any) -> Pipeline:
    """Give each setting to the steps that have it."""
    steps = CooccurrenceVectorizer(), PMISVDEmbedder()
    for name, value in settings.items():
        owners = [step for step in steps if name in step.get_params()]
        for step in owners or steps:  # an unknown name raises
            step.set_params(**{name: value})
    return make_pipeline(*steps)


def our_vectors(documents: Any, **settings: Any) -> WordVectors:
    vectorizer, embedder = our_pipeline(**settings)
    if embedder.context == "row":
        return embedder.fit(vectorizer.fit_transform(documents)).word_vectors_
    return embedder.fit(vectorizer.fit(documents).counts_).word_vectors_


def mean_similarity(vectors: WordVectors, data: Path) -> float:
    paths = [data / f"wordsim/{name}.tsv" for name in SIMILARITY_SETS]
    return float(np.mean([score_similarity(vectors, path).spearman for path in paths]))


def word_scores(vectors: WordVectors, data: Path) -> list[float]:
    """Give the figures of WORD_COLUMNS."""
    google, msr = (
        score_analogies(vectors, data / f"analogy/{name}.txt", max_words=30_000)
        for name in ("google", "msr")
    )
    semantic = list(google.sections.values())[:5]
    return [
        mean_similarity(vectors, data),
        google.accuracy,
        sum(s.n_correct for s in semantic) / sum(s.n_scored for s in semantic),
        msr.accuracy,
    ]


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: Any) -> None:
    """Print a row of a Markdown table, with scores to three places."""
    texts: Sequence[str] = [
        f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells
    ]
    print("|", " | ".join(texts), "|", flush=True)
