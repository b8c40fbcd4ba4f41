"""TargetPMIVectorizer beside tuned fastText, TF-IDF and a transformer, with times."""

import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from encoders import ENCODERS
from tasks import TEXTS, classify, read_split

from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._text.tokenize import Tokenizer, token_lists

# Each of fastText's threads initialises a tenth of its table. With fewer than eleven
# the rest is left unset, and training can stop on a NaN.
FIXED = {"thread": 11, "dim": 50, "bucket": 500_000, "verbose": 0}


def write_splits(data: Path, name: str, folder: Path, *, tuning: bool = False) -> None:
    """Write the files fit and held. `tuning` holds a tenth of the training rows."""
    train, labels, test, truth = read_split(data, name)
    chunks = Tokenizer(tokenizer="cjk").chunks(train + test, Workers())
    lines = [" ".join(tokens) for chunk in chunks for tokens in token_lists(chunk)]
    codes = np.unique(np.append(labels, truth), return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(train))
    held, fit = np.split(order, [len(train) // 10 * tuning])
    for part, rows in [
        ("fit", fit),
        ("held", held if tuning else range(len(train), len(lines))),
    ]:
        text = "".join(f"__label__{codes[i]} {lines[i]}\n" for i in rows)
        (folder / part).write_text(text, "utf-8")


def fast_text(data: Path, name: str) -> dict[str, float]:
    """Choose settings on a tenth of the training rows. Only the last fit is timed."""
    import fasttext

    def accuracy(settings: dict[str, Any], *, tuning: bool = True) -> float:
        with tempfile.TemporaryDirectory() as folder:
            write_splits(data, name, Path(folder), tuning=tuning)
            model = fasttext.train_supervised(f"{folder}/fit", **FIXED, **settings)
            return float(model.test(f"{folder}/held")[1])

    epochs = [5, 15] if name == "imdb" else [25, 75]
    grid = [
        {"epoch": n, "wordNgrams": size, "lr": 0.7}
        for n, size in product(epochs, [1, 2])
    ]
    best = max(grid, key=accuracy)
    start = time.perf_counter()
    score = accuracy(best, tuning=False)
    return {"all": score, "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, TEXTS)
    print_header("Accuracy, and seconds", *arguments.only)
    for name in ["TargetPMIVectorizer", "TF-IDF with pairs", "fastText", "MiniLM"]:
        run = (
            fast_text
            if name == "fastText"
            else partial(classify, partial(ENCODERS[name], 256))
        )
        scores = [run(arguments.data, task) for task in arguments.only]
        print_row(name, *(f"{x['all']:.3f} in {x['seconds']:.1f}" for x in scores))
