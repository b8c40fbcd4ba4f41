"""A first look at the library, on a corpus that is already installed."""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._pmi_classifier import PMIClassifier
from .._pmi_svd_embedder import PMISVDEmbedder
from .._runtime.types import Array
from ..datasets import load_docstrings
from ..inspection import explain


def demo_lines() -> Iterator[str]:
    """Yield each line as soon as its figures are known."""
    yield "Reading the docstrings of NumPy, SciPy and scikit-learn..."
    corpus = load_docstrings()
    texts, labels = corpus.data, np.array(corpus.target_names)[corpus.target]
    yield from _classifier(texts, labels)
    yield from _word_vectors(texts)


def _classifier(texts: list[str], labels: Array) -> Iterator[str]:
    train, test, y_train, y_test = train_test_split(texts, labels, random_state=0)
    yield f"\nWhich of {len(set(labels))} subpackages is a docstring from?"
    model = PMIClassifier().fit(train, y_train)
    yield f"  PMIClassifier         accuracy {model.score(test, y_test):.3f}"
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
    peer.fit(train, y_train)
    yield f"  TF-IDF and LinearSVC  accuracy {peer.score(test, y_test):.3f}"

    yield "\nHow sure is it? Text that it does not know gets a low probability."
    examples = ["Design a lowpas butterworth filter", "qwzx vbnk jjrt"]
    for text, row in zip(examples, model.predict_proba(examples), strict=True):
        yield f"  {text:<36} {row.max():.2f} for {model.classes_[row.argmax()]}"

    yield f"\nWhy does {examples[0]!r}, typo and all, get its label?"
    yield from (f"  {line}" for line in repr(explain(model, examples[0])).splitlines())


def _word_vectors(texts: list[str]) -> Iterator[str]:
    start = time.perf_counter()
    counts = CooccurrenceVectorizer().fit(texts).counts_
    vectors = PMISVDEmbedder().fit(counts).word_vectors_
    yield (
        f"\nLearned {len(vectors):,} word vectors from {len(texts):,} documents "
        f"({counts.term_counts.sum():,} words) in {time.perf_counter() - start:.1f} s."
    )

    yield "\nNearest words"
    for word in ["sparse", "gaussian", "cluster", "eigenvalues", "error"]:
        nearest = [other for other, _ in vectors.most_similar(word, topn=7)]
        yield f"  {word:<12} {', '.join(nearest)}"

    yield "\nPairs with the highest PMI"
    for first, second, pmi in counts.top_pairs(8, min_count=15):
        yield f"  {first + ', ' + second:<28} {pmi:.1f}"
