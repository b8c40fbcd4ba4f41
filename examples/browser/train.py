"""Fit a classifier of docstrings, and write what index.html needs beside it."""

import json
from pathlib import Path

import numpy as np

from sklearn_pmi import PMIClassifier
from sklearn_pmi.datasets import load_docstrings
from sklearn_pmi.export import to_onnx

corpus = load_docstrings()
labels = np.array(corpus.target_names)[corpus.target]
small = PMIClassifier().fit(corpus.data, labels).compress(megabytes=2)

folder = Path(__file__).parent / "model"
folder.mkdir(exist_ok=True)
to_onnx(small, folder / "model.onnx")
# onnxruntime-web does not read the metadata, in which the graph lists its classes.
(folder / "classes.json").write_text(json.dumps(small.classes_.tolist()), "utf-8")

# test.mjs compares what JavaScript gives for these with what Python gives.
texts = [
    "Design a buterworth filter",
    "Precision and recall of a classifier",
    "xqzv wkjh brrpt",
    "",
    "nai\u0308ve Bayes 😀 $$$ 1,200.5 ΟΔΟΣ 今天天气 한국어 l'école",
    *corpus.data[::40],
]
expected = dict(zip(texts, small.predict_proba(texts).tolist(), strict=True))
(folder / "expected.json").write_text(json.dumps(list(expected.items())), "utf-8")
print(f"Wrote {folder}")
