"""From a file of labelled lines to predictions and a small model, beside fastText.

Each step is a process of its own, so the times include starting Python. Both read the
same file, in lower case and with spaces around punctuation, as fastText advises.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import parse_arguments, print_header, print_row
from measure import seconds
from supervised import FIXED
from tasks import read_split

SETS = ["ag_news", "banking77", "tweet_emotion"]
SETTINGS = FIXED | {"epoch": 25, "wordNgrams": 2, "lr": 0.7}
MEGABYTES, CUTOFF = 1, 25_000  # which gives fastText's file about that size

COMMAND = [sys.executable, "-m", "sklearn_pmi"]
OURS = [
    [*COMMAND, *line.split()]
    for line in (
        "train-classifier train.txt -o whole.npz",
        "predict whole.npz test.txt -o whole.csv",
        f"compress whole.npz --megabytes {MEGABYTES} -o small.npz",
        "predict small.npz test.txt -o small.csv",
    )
]
PREDICT = """
lines = open('test.txt', encoding='utf-8').read().split('\\n')[:-1]
labels, _ = fasttext.load_model('{0}.bin').predict(lines)
with open('{0}.csv', 'w') as file:
    file.write('label' + ''.join(x[0] for x in labels).replace('__label__', '\\n'))
"""
FASTTEXT = [
    [sys.executable, "-c", f"import fasttext\n{code}"]
    for code in (
        f"fasttext.train_supervised('train.txt', **{SETTINGS}).save_model('whole.bin')",
        PREDICT.format("whole"),
        "model = fasttext.load_model('whole.bin')\n"
        f"model.quantize(qnorm=True, cutoff={CUTOFF})\n"
        "model.save_model('small.bin')",
        PREDICT.format("small"),
    )
]


def write_files(data: Path, name: str, folder: Path) -> np.ndarray:
    """Write shuffled training lines and bare test lines, and give the test's labels."""
    train, labels, test, truth = read_split(data, name)
    codes = np.unique(np.append(labels, truth), return_inverse=True)[1]
    lines = [" ".join(re.findall(r"\w+|\S", text.lower())) for text in train + test]
    order = np.random.default_rng(0).permutation(len(train))
    labelled = "".join(f"__label__{codes[i]} {lines[i]}\n" for i in order)
    (folder / "train.txt").write_text(labelled, "utf-8")
    (folder / "test.txt").write_text("\n".join([*lines[len(train) :], ""]), "utf-8")
    return codes[len(train) :]


def run_job(steps: list[list[str]], suffix: str, data: Path, name: str) -> list[float]:
    """Give the accuracies, the seconds of the first three steps, and the megabytes."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, models = Path(temporary), ["whole", "small"]
        truth = write_files(data, name, folder)
        quiet = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        times = [seconds(subprocess.run, step, **quiet) for step in steps]
        found = [pd.read_csv(folder / f"{model}.csv").label for model in models]
        sizes = [(folder / (model + suffix)).stat().st_size / 1e6 for model in models]
    return [*(np.mean(labels == truth) for labels in found), *times[:3], *sizes]


if __name__ == "__main__":
    options = parse_arguments(__doc__, SETS)
    print_header(
        *("Set", "Tool", "Accuracy", "Accuracy, small"),
        *("Train, s", "Predict, s", "Compress, s", "MB", "MB, small"),
    )
    for name in options.only:
        for tool, job in {
            "sklearn-pmi": (OURS, ".npz"),
            "fastText": (FASTTEXT, ".bin"),
        }.items():
            whole, small, *costs = run_job(*job, options.data, name)
            print_row(name, tool, whole, small, *(f"{cost:.1f}" for cost in costs))
