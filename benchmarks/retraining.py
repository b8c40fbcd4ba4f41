"""How well stored rows and a stored classifier survive retraining and export."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row
from encoders import ENCODERS
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import Pipeline
from tasks import classifier_for, read_split, with_typos

from sklearn_pmi.export import to_model2vec

NAMES = ["PMIVectorizer", "TargetPMIVectorizer", "The parts"]


def last(features: Any) -> Any:
    return features[-1] if isinstance(features, Pipeline) else features


def retrain(data: Path) -> None:
    train, labels, test, truth = read_split(data, "ag_news")
    print_header(
        "", "Retrainings", "Own row nearest", "Mean cosine", "Accuracy before", "After"
    )
    for name, sizes in [
        *((n, [5500, 6080]) for n in NAMES),
        (NAMES[0], range(3080, 6081, 300)),
    ]:
        features, n = ENCODERS[name](256), sizes[0]
        X = features.fit_transform(train[:n], labels[:n])
        model = classifier_for(features, X).fit(X, labels[:n])
        k = last(features).n_components
        stored, before = (
            features.transform(train[:n])[:, :k],
            model.score(features.transform(test), truth),
        )
        for size in sizes[1:]:
            last(features).set_params(align_to=last(features).term_vectors_)
            features.fit(train[:size], labels[:size])
        cosines = cosine_similarity(features.transform(train[:n])[:, :k], stored)
        own = np.mean(cosines.diagonal() >= cosines.max(axis=1) - 1e-6)
        after = model.score(features.transform(test), truth)
        print_row(
            name, len(sizes) - 1, own, float(cosines.diagonal().mean()), before, after
        )


def export(data: Path) -> None:
    from model2vec import StaticModel

    train, labels, test, truth = read_split(data, "ag_news")
    print_header("", "Our rows", "model2vec's", "Ours, with typos", "model2vec's")
    for name in NAMES[::2]:
        features = ENCODERS[name](256)
        X = features.fit_transform(train)
        model = classifier_for(features, X).fit(X, labels)
        with tempfile.TemporaryDirectory() as folder:
            to_model2vec(features, folder)
            served = StaticModel.from_pretrained(folder)
        scores = [
            model.score(encode(texts), truth)
            for texts in (test, with_typos(test))
            for encode in (features.transform, served.encode)
        ]
        print_row(name, *scores)


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, ["retrain", "export"])
    for part in arguments.only:
        {"retrain": retrain, "export": export}[part](arguments.data)
