"""The encoders that are compared, each as a function of the number of components."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from common import our_pipeline
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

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


ENCODERS: dict[str, Callable[[int], Any]] = {
    "PMIVectorizer": PMIVectorizer,
    "TargetPMIVectorizer": TargetPMIVectorizer,
    "PMIVectorizer, exact": lambda k: PMIVectorizer(k, exact_weight=1),
    "PMIVectorizer, WordLlama": lambda k: PMIVectorizer(k, vectors=word_llama()),
    "The parts": lambda k: our_pipeline(n_components=min(k, 100)),
    "TF-IDF": lambda _: tfidf(),
    "TF-IDF with pairs": lambda _: tfidf(ngram_range=(1, 2)),
    "TF-IDF of characters": lambda _: tfidf(analyzer="char_wb", ngram_range=(2, 4)),
    "TF-IDF of short pieces": lambda _: tfidf(analyzer="char", ngram_range=(1, 3)),
    "LSA": lambda k: make_pipeline(
        tfidf(), TruncatedSVD(k, random_state=0), Normalizer()
    ),
    "StringEncoder": string_encoder,
    "MiniLM": lambda _: FunctionTransformer(mini_lm()),
}
