"""A first look at the library, on a corpus that is already installed."""

import time
from collections.abc import Iterator

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._pmi_svd_embedder import PMISVDEmbedder
from ..datasets import load_docstrings


def demo_lines() -> Iterator[str]:
    """Yield each line as soon as its figures are known."""
    yield "Reading the docstrings of NumPy, SciPy and scikit-learn..."
    texts, labels = load_docstrings(return_X_y=True)
    start = time.perf_counter()
    counts = CooccurrenceVectorizer().fit(texts).counts_
    vectors = PMISVDEmbedder().fit(counts).word_vectors_
    yield (
        f"Learned {len(vectors):,} word vectors from {len(texts):,} documents "
        f"({counts.term_counts.sum():,} words) in {time.perf_counter() - start:.1f} s."
    )

    yield "\nNearest words"
    for word in ["sparse", "gaussian", "cluster", "eigenvalues", "error"]:
        nearest = [other for other, _ in vectors.most_similar(word, topn=7)]
        yield f"  {word:<12} {', '.join(nearest)}"

    yield "\nPairs with the highest PMI"
    for first, second, pmi in counts.top_pairs(8, min_count=15):
        yield f"  {first + ', ' + second:<28} {pmi:.1f}"

    yield "\nWhich subpackage is a docstring from?"
    yield "  CooccurrenceVectorizer -> PMISVDEmbedder -> LogisticRegression"
    pipeline = make_pipeline(
        CooccurrenceVectorizer(), PMISVDEmbedder(), LogisticRegression(max_iter=300)
    )
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    accuracy = cross_val_score(pipeline, texts, labels, cv=folds).mean()
    commonest = max((labels == label).mean() for label in set(labels))
    yield (
        f"  Cross-validated accuracy {accuracy:.3f} over {len(set(labels))} classes "
        f"(always guessing the largest: {commonest:.3f})"
    )
