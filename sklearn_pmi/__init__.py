"""Word and document vectors from your own text, as scikit-learn estimators."""

__version__ = "0.4.0"

from . import _runtime  # noqa: F401  (checks that the kernels are built)
from ._cooccurrence_vectorizer import CooccurrenceVectorizer
from ._corpus_counts import CorpusCounts
from ._document_averager import DocumentAverager
from ._estimator import outputs as _outputs
from ._estimator.compress import compress
from ._estimator.drop_counts import drop_counts
from ._io import upgrade as _upgrade
from ._phrase_joiner import PhraseJoiner
from ._pmi_classifier import PMIClassifier
from ._pmi_svd_embedder import PMISVDEmbedder
from ._pmi_vectorizer import PMIVectorizer
from ._target_pmi_vectorizer import TargetPMIVectorizer
from ._word_vectors.pmi import pmi_matrix
from ._word_vectors.vectors import WordVectors

__all__ = [
    "CooccurrenceVectorizer",
    "CorpusCounts",
    "DocumentAverager",
    "PMIClassifier",
    "PMISVDEmbedder",
    "PMIVectorizer",
    "PhraseJoiner",
    "TargetPMIVectorizer",
    "WordVectors",
    "compress",
    "drop_counts",
    "pmi_matrix",
]

# Pickles then hold the public names, and never say which file a class is in.
for _name in __all__:
    globals()[_name].__module__ = __name__
_upgrade.register_old_modules(
    *map(globals().get, __all__), _outputs.TermCounts, _outputs.TokenLists
)
