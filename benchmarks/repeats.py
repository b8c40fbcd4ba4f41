"""TargetPMIVectorizer on rows that were copied, and on texts that honestly recur."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import TargetEncoder
from tasks import read_split, read_table

from sklearn_pmi import TargetPMIVectorizer

N = 3000


def order_lines(data: Path) -> None:
    """Sell real products by Zipf's law, each at a price that its name does not tell."""
    print_header("Order lines, R²", "Exponent", "TargetPMIVectorizer", "TargetEncoder")
    for name in ("products", "abt_buy"):
        for power in (1.1, 0.9, 0.6):
            rng = np.random.default_rng(0)
            names = rng.permutation(read_table(data, name).text.unique())[:N]
            shares = np.arange(1.0, len(names) + 1) ** -power
            rows = rng.choice(len(names), 2 * N, p=shares / shares.sum())
            X, y = names[rows, None], rng.normal(size=len(names))[rows]
            scores = []
            for encoder in (TargetPMIVectorizer(), TargetEncoder()):
                model = Ridge().fit(encoder.fit_transform(X[:N], y[:N]), y[:N])
                scores.append(model.score(encoder.transform(X[N:]), y[N:]))
            print_row(name, str(power), *scores)


def without_a_word(text: str, rng: np.random.Generator) -> str:
    words = text.split()
    return " ".join(np.delete(words, rng.integers(len(words)))) if words else text


def copied_tables(data: Path) -> None:
    """Classify from a text and a strong numeric column, after copying the rows."""
    every, rng = np.arange(N), np.random.default_rng(0)
    tables = {  # the rows, and whether those after the first N lose a word
        "Clean": (every, False),
        "Doubled": (np.tile(every, 2), False),
        "A third tripled": (np.r_[every, every[::3], every[::3]], False),
        "Bootstrap": (rng.choice(every, N), False),
        "Augmented": (np.tile(every, 2), True),
        "Half augmented": (np.r_[every, every[::2]], True),
        "Three times": (np.tile(every, 4), True),
    }
    print_header("Beside a numeric column, F1", *tables)
    for name, label in [("tweet_offensive", None), ("films", "adult")]:
        texts, labels = (np.array(x, object) for x in read_split(data, name)[:2])
        order = rng.permutation(len(texts))
        texts, y = texts[order], (labels == (label or max(labels)))[order]
        amounts, scores = 2.4 * y + rng.normal(size=len(y)), []
        for rows, is_augmented in tables.values():
            X, encoder = texts[rows], TargetPMIVectorizer()
            if is_augmented:
                X[N:] = [without_a_word(text, rng) for text in X[N:]]
            train = np.c_[encoder.fit_transform(X, y[rows]), amounts[rows]]
            model = LogisticRegression(max_iter=300).fit(train, y[rows])
            found = model.predict(np.c_[encoder.transform(texts[N:]), amounts[N:]])
            scores.append(f1_score(y[N:], found))
        print_row(name, *scores)


def oversampled(y: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    rows = np.r_[: len(y), rng.choice(np.flatnonzero(y), len(y) - 2 * y.sum())]
    return rows, y[rows]


def flipped(y: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    rows = np.tile(np.arange(len(y)), 2)
    return rows, y[rows] ^ (rng.random(len(rows)) < 0.1)


def chance_labels(data: Path) -> None:
    """Give the AUC of the held-out scores for random labels, which should be 0.5."""
    print_header("Chance labels, AUC", "Copies", "A tenth", "A fifth", "Two fifths")
    cases: dict[Callable[..., tuple[Any, Any]], list[str]] = {
        oversampled: ["beer_style_c", "wine_variety_c", "banking77"],
        flipped: ["banking77", "tweet_irony", "zh_waimai"],
    }
    for copy, names in cases.items():
        for name in names:
            rng, scores = np.random.default_rng(0), []
            texts = rng.permutation(np.array(read_split(data, name)[0], object))[:N]
            for share in (0.1, 0.2, 0.4):
                rows, y = copy(rng.random(len(texts)) < share, rng)
                found = TargetPMIVectorizer(1).fit_transform(texts[rows], y)
                scores.append(roc_auc_score(y, found[:, -1]))
            print_row(name, copy.__name__, *scores)


if __name__ == "__main__":
    parts = {x.__name__: x for x in (order_lines, copied_tables, chance_labels)}
    arguments = parse_arguments(__doc__, parts)
    for part in arguments.only:
        parts[part](arguments.data)
