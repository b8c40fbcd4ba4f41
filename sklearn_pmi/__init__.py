"""Word and document vectors from your own text, as scikit-learn estimators."""

__version__ = "0.1.0"

from ._averager import DocumentAverager
from ._corpus_counts import CorpusCounts
from ._drop_counts import drop_counts
from ._embedder import PMISVDEmbedder
from ._phrases import PhraseJoiner
from ._vectorizer import CooccurrenceVectorizer
from ._weight import pmi_matrix
from ._word_vectors import WordVectors

__all__ = [
    "CooccurrenceVectorizer",
    "CorpusCounts",
    "DocumentAverager",
    "PMISVDEmbedder",
    "PhraseJoiner",
    "WordVectors",
    "drop_counts",
    "pmi_matrix",
]
