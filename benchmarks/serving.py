"""The ONNX export: how close its rows are to ours, and how large and quick it is."""

import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
import skl2onnx
from common import parse_arguments, print_header, print_row, read_lines
from skl2onnx.common.data_types import StringTensorType
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tasks import read_split, with_typos

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi.export import to_onnx

N_FITTED, N_COMPARED = 2000, 1000  # texts of each set; as many again have typos
TOLERANCE = 1e-4


def onnx_bytes(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        to_onnx(model, Path(folder, "model.onnx"))
        return Path(folder, "model.onnx").read_bytes()


def serve(graph: bytes) -> Callable[[list[str]], Any]:
    """Give a function from texts to the graph's last output, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    return lambda texts: session.run(None, {"text": np.array(texts, object)})[-1]


def every_set(data: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted([*data.glob("*/*.csv*"), *data.glob("*/*.txt.gz")]):
        if path.name.endswith(".txt.gz") or path.name == "groceries.csv":
            texts = (
                read_lines(path)
                if path.suffix == ".gz"
                else path.read_text("utf-8").splitlines()
            )
        else:
            table = pd.read_csv(path, keep_default_na=False, dtype=str)
            prose = [name for name in table if name != "url"]
            texts = list(table[max(prose, key=lambda x: table[x].str.len().sum())])
        yield path.name.partition(".")[0], texts


def agreement(data: Path) -> None:
    """Compare rows on new texts, their typos, an empty text and a very long one."""
    print_header("Set", "Characters", "Unsupervised", "With labels", "Compressed")
    worst = 0.0
    for name, texts in every_set(data):
        order = np.random.default_rng(0).permutation(len(texts))
        texts = [texts[i][:5000] for i in order[: N_FITTED + N_COMPARED]]
        fitted, new = texts[: 2 * len(texts) // 3], texts[2 * len(texts) // 3 :]
        new = [*new, *with_typos(new), "", " ".join(new)]
        labelled = TargetPMIVectorizer()
        labelled.fit_transform(fitted, [len(text) % 3 for text in fitted])
        composed = [unicodedata.normalize("NFC", text) for text in new]
        errors = [
            np.abs(serve(onnx_bytes(model))(composed) - model.transform(new)).max()
            for model in (PMIVectorizer().fit(fitted), labelled, labelled.compress(1))
        ]
        print_row(name, f"{sum(map(len, new)):,}", *(f"{x:.0e}" for x in errors))
        worst = np.max([worst, *errors])
    if not worst <= TOLERANCE:
        raise SystemExit(f"A row differs by {worst:.1e}.")


def milliseconds(function: Callable[[list[str]], Any], batches: list[list[str]]) -> str:
    """Give the median CPU time of a call."""
    times = []
    for batch in batches:
        start = time.process_time()
        function(batch)
        times.append(time.process_time() - start)
    return f"{1000 * np.median(times):.2f}"


def speed(data: Path) -> None:
    """Time whole pipelines, which end in logistic regression."""
    print_header("Set", "Pipeline", "MB", "Accuracy", "One text, ms", "1,000 texts, ms")
    for name in ("banking77", "r8"):
        train, labels, test, truth = read_split(data, name)
        # TF-IDF's graph needs a system locale to lower case, so that is done here.
        train, test = ([text.lower() for text in texts] for texts in (train, test))
        ours, tfidf = (
            make_pipeline(first, LogisticRegression(C=c, max_iter=300)).fit(
                train, labels
            )
            for first, c in [
                (TargetPMIVectorizer(n_jobs=1), 1),
                (TfidfVectorizer(sublinear_tf=True, lowercase=False), 10),
            ]
        )
        small = make_pipeline(ours[0].compress(4), ours[1])
        theirs = skl2onnx.to_onnx(
            tfidf,
            initial_types=[("text", StringTensorType([None]))],
            options={"zipmap": False},
        )
        graphs = {
            "Ours, ONNX": onnx_bytes(ours),
            "Ours, compressed, ONNX": onnx_bytes(small),
            "TF-IDF, ONNX": theirs.SerializeToString(),
        }
        rows = [(title, f"{len(x) / 1e6:.2f}", serve(x)) for title, x in graphs.items()]
        rows += [
            ("Ours, transform alone", "", ours[0].transform),
            ("Ours, Python", "", ours.predict_proba),
            ("TF-IDF, Python", "", tfidf.predict_proba),
        ]
        for title, size, function in rows:
            chosen = ours.classes_[function(test).argmax(axis=1) % len(ours.classes_)]
            print_row(
                name,
                title,
                size,
                "" if "alone" in title else float(np.mean(chosen == truth)),
                milliseconds(function, [[text] for text in test[:300]]),
                milliseconds(function, [test[:1000]] * 5),
            )


if __name__ == "__main__":
    parts = {"agreement": agreement, "speed": speed}
    options = parse_arguments(__doc__, parts)
    for part in options.only:
        parts[part](options.data)
