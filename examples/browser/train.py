"""Fit a classifier of docstrings, and write what index.html needs beside it."""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_pmi import TargetPMIVectorizer
from sklearn_pmi.datasets import load_docstrings
from sklearn_pmi.export import to_onnx

corpus = load_docstrings()
labels = np.array(corpus.target_names)[corpus.target]
model = make_pipeline(TargetPMIVectorizer(), LogisticRegression(max_iter=1000))
model.fit(corpus.data, labels)
small = make_pipeline(model[0].compress(megabytes=2), model[1])

folder = Path(__file__).parent / "model"
folder.mkdir(exist_ok=True)
to_onnx(small, folder / "model.onnx")
(folder / "classes.json").write_text(json.dumps(small.classes_.tolist()), "utf-8")

# test.mjs compares what JavaScript gives for these with what Python gives.
texts = [
    "Design a buterworth filter",
    "Precision and recall of a classifier",
    "",
    "nai\u0308ve Bayes 😀 $$$ 1,200.5 ΟΔΟΣ 今天天气 한국어 l'école",
    *corpus.data[::40],
]
expected = dict(zip(texts, small.predict_proba(texts).tolist(), strict=True))
(folder / "expected.json").write_text(json.dumps(list(expected.items())), "utf-8")
print(f"Wrote {folder}")
