"""Accuracy against size: `compress`, beside fastText's `quantize`."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from supervised import FIXED, write_splits
from tasks import LANGUAGES, TEXTS, classifier_for, read_split

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer

MEGABYTES = [0.5, 1, 2, 4, 8]
CUTOFFS = [10_000, 30_000, 100_000]  # of fastText's rows
SETS = TEXTS + LANGUAGES


def megabytes_of(save: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        save(f"{folder}/model.npz")
        return Path(folder, "model.npz").stat().st_size / 1e6


def ours(kind: type, data: Path, name: str) -> list[list[float]]:
    """Give for each size, and then for the original: its size, accuracy and costs."""
    train, labels, test, truth = read_split(data, name)
    features, start = kind(), time.process_time()
    X = features.fit_transform(train, labels)
    fitting = time.process_time() - start
    model, rows = classifier_for(features, X).fit(X, labels), []
    for megabytes in [*MEGABYTES, None]:
        start = time.process_time()
        small = features.compress(megabytes) if megabytes else features
        fits, start = (time.process_time() - start) / fitting, time.process_time()
        X_test = small.transform(test)
        taken = time.process_time() - start
        rows.append([megabytes_of(small.save), model.score(X_test, truth), fits, taken])
    return (np.array(rows) / [1, 1, 1, rows[-1][-1]]).tolist()


def fast_text(data: Path, name: str) -> list[list[float]]:
    """Give sizes and accuracies. Unlike ours, these sizes include the classifier."""
    import fasttext

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write_splits(data, name, Path(folder))
        settings = {"epoch": 5 if name == "imdb" else 25, "wordNgrams": 2, "lr": 0.7}
        whole = fasttext.train_supervised(f"{folder}/fit", **FIXED, **settings)
        whole.save_model(f"{folder}/model.bin")
        for cutoff in [*CUTOFFS, None]:
            model = fasttext.load_model(f"{folder}/model.bin")
            if cutoff:
                model.quantize(qnorm=True, cutoff=cutoff)
            rows.append(
                [megabytes_of(model.save_model), model.test(f"{folder}/held")[1]]
            )
    return rows


def draw(results: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    ax = Figure((6.5, 3.8), layout="constrained").subplots()
    for name, rows in results.items():
        sizes, accuracies = np.mean(rows, axis=0).T[:2]
        (line,) = ax.plot(sizes[:-1], accuracies[:-1], "o-", label=name)
        ax.plot(
            sizes[-2:],
            accuracies[-2:],
            "o:",
            color=line.get_color(),
            markevery=[1],
            mfc="w",
        )
    ax.set(xscale="log", xlabel="Megabytes (a hollow point is the whole model)")
    ax.set(ylabel=f"Mean accuracy on {len(SETS)} sets")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.grid(alpha=0.3)
    ax.legend()
    ax.figure.savefig(path, dpi=110)


if __name__ == "__main__":
    RUNS = {
        "TargetPMIVectorizer": lambda *task: ours(TargetPMIVectorizer, *task),
        "PMIVectorizer": lambda *task: ours(PMIVectorizer, *task),
        "fastText": fast_text,
    }
    options = parse_arguments(__doc__, RUNS)
    print_header(
        "", "Megabytes", "Accuracy", "Fits to compress", "Times as long to transform"
    )
    for title in options.only:
        found = [RUNS[title](options.data, name) for name in SETS]
        (options.cache / f"size-{title}.json").write_text(json.dumps(found), "utf-8")
        for mean, worst in zip(np.mean(found, 0), np.max(found, 0), strict=True):
            print_row(title, *mean[:2], *(f"at most {x:.1f}" for x in worst[2:]))
    kept = {title: options.cache / f"size-{title}.json" for title in RUNS}
    kept = {k: json.loads(x.read_text("utf-8")) for k, x in kept.items() if x.exists()}
    draw(kept, options.cache / "size.png")
