"""How the costs of the one-step estimators grow, with batches, rows and classes."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row, wikipedia
from encoders import ENCODERS
from measure import apart, paired, seconds
from speed import report
from tasks import read_split

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer


def batches(data: Path) -> None:
    texts = read_split(data, "tweet_offensive")[0]

    def in_batches() -> Any:
        model, size = PMIVectorizer(), len(texts) // 100 + 1
        for start in range(0, len(texts), size):
            model.partial_fit(texts[start : start + size])
        return model.transform([""])

    ours, theirs = paired(in_batches, partial(PMIVectorizer().fit, texts))
    report("`partial_fit` on 100 batches of tweets", ours, "One `fit`", theirs)


def growth(data: Path) -> None:
    train, labels, _, _ = read_split(data, "imdb")
    for name in ("The parts", "PMIVectorizer", "TargetPMIVectorizer"):
        fit = ENCODERS[name](256).fit_transform
        tenth, whole = (seconds(fit, train[::n], labels[::n]) for n in (10, 1))
        report(f"{name} on a tenth of imdb", tenth, "All of it", whole)


def fit_classes(data: Path) -> float:
    texts = read_split(data, "banking77")[0]
    return seconds(
        TargetPMIVectorizer().fit_transform, texts, np.arange(len(texts)) % 1000
    )


def fit_wikipedia(data: Path) -> float:
    return seconds(PMIVectorizer().fit, wikipedia(data))


def fit_short_texts(data: Path, n_texts: int) -> None:
    words = " ".join(wikipedia(data)[:100_000]).split()
    texts = [" ".join(words[20 * i : 20 * i + 20]) for i in range(200_000)][:n_texts]
    del words
    TargetPMIVectorizer().fit_transform(texts, np.arange(n_texts) % 2)


def memory(data: Path) -> None:
    half, whole = (apart(fit_short_texts, data, n)[1] for n in (100_000, 200_000))
    size = f"{(whole - half) * 10:.1f} kB"
    print_row(
        f"`TargetPMIVectorizer`: {size} for each further text of 20 words", *[""] * 4
    )


def large(data: Path) -> None:
    for work, function in [
        ("`TargetPMIVectorizer`, 10,003 texts of 1,000 classes", fit_classes),
        ("`PMIVectorizer.fit` on Wikipedia", fit_wikipedia),
    ]:
        taken, peak = apart(function, data)
        print_row(f"{work}, in {peak:.2f} GB", f"{taken:.3g}", "", "", "")


PARTS = {f.__name__: f for f in (batches, growth, memory, large)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    print_header("Work", "Seconds", "Beside", "Seconds", "Times ours")
    for part in arguments.only:
        PARTS[part](arguments.data)
