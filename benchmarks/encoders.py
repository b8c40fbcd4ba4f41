"""The encoders that are compared, each as a function of the number of components."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import our_pipeline
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, TargetEncoder
from sklearn.svm import LinearSVC

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer


def tfidf(**settings: Any) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, **settings)


@cache
def word_llama() -> Any:
    import wordllama

    folder = Path(wordllama.__file__).parent
    return wordllama.WordLlama.load(cache_dir=folder, disable_download=True).embed


@cache
def mini_lm() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode


def string_encoder(k: int) -> Any:
    from skrub import StringEncoder

    return make_pipeline(
        FunctionTransformer(lambda x: pd.Series(x, name="x")),
        StringEncoder(k, random_state=0),
    )


def target_encoder(_: int) -> Any:
    as_column = FunctionTransformer(lambda x: np.array(x, object)[:, None])
    return make_pipeline(
        as_column, TargetEncoder(cv=KFold(shuffle=True, random_state=0))
    )


class NBSVM(ClassifierMixin, BaseEstimator):
    """NB-SVM at the settings of Wang and Manning (2012), each class against all."""

    def fit(self, X: Any, y: Any) -> "NBSVM":
        self.classes_, totals, models = np.unique(y), np.asarray(X.sum(axis=0))[0], []
        for label in self.classes_[int(len(self.classes_) == 2) :]:
            inside = np.asarray(X[y == label].sum(axis=0))[0]
            p, q = 1 + inside, 1 + totals - inside
            ratio = np.log(p / p.sum() / (q / q.sum()))
            svm = LinearSVC(dual=True, tol=0.1, random_state=0)
            svm.fit(X.multiply(ratio).tocsr(), y == label)
            weights = 0.75 * np.abs(svm.coef_).mean() + 0.25 * svm.coef_[0]
            models.append(np.append(weights * ratio, 0.25 * svm.intercept_))
        self.weights_ = np.transpose(models)
        return self

    def predict(self, X: Any) -> Any:
        scores = X @ self.weights_[:-1] + self.weights_[-1]
        scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
        return self.classes_[scores.argmax(axis=1)]


def feeding(encoder: Any, classifier: Any) -> Any:
    """Give an encoder a classifier of its own."""
    encoder.classifier = classifier
    return encoder


ENCODERS: dict[str, Callable[[int], Any]] = {
    "PMIVectorizer": PMIVectorizer,
    "TargetPMIVectorizer": TargetPMIVectorizer,
    "PMIVectorizer, exact": lambda k: PMIVectorizer(k, exact_weight=1),
    "PMIVectorizer, WordLlama": lambda k: PMIVectorizer(k, vectors=word_llama()),
    "The parts": lambda k: our_pipeline(n_components=min(k, 100)),
    "TF-IDF": lambda _: tfidf(),
    "TF-IDF with pairs": lambda _: tfidf(ngram_range=(1, 2)),
    "TF-IDF of characters": lambda _: tfidf(analyzer="char_wb", ngram_range=(2, 5)),
    "TF-IDF of both": lambda _: feeding(
        make_union(
            tfidf(ngram_range=(1, 2)), tfidf(analyzer="char_wb", ngram_range=(2, 5))
        ),
        LinearSVC(C=0.5, random_state=0),
    ),
    "NB-SVM": lambda _: feeding(
        CountVectorizer(ngram_range=(1, 2), binary=True), NBSVM()
    ),
    "TF-IDF of short pieces": lambda _: tfidf(analyzer="char_wb", ngram_range=(1, 3)),
    "LSA": lambda k: make_pipeline(
        tfidf(), TruncatedSVD(k, random_state=0), Normalizer()
    ),
    "StringEncoder": string_encoder,
    "TargetEncoder": target_encoder,
    "WordLlama": lambda _: FunctionTransformer(word_llama()),
    "MiniLM": lambda _: FunctionTransformer(mini_lm()),
}
