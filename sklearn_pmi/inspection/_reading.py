"""Read a collection of documents with the text settings of a user's vectorizer."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._estimator.saved_model import SavedModel
from .._text.containers import read_documents
from .._text.documents import Document

_SETTINGS = """tokenizer token_pattern lowercase preprocessor stop_words min_count
max_df max_features vocabulary n_jobs"""


def list_documents(documents: Any) -> list[Document]:
    return list(read_documents(CooccurrenceVectorizer(), documents, reset=True))


def counter_like(vectorizer: Any, **settings: Any) -> CooccurrenceVectorizer | None:
    """Make a counter that finds the terms as one of our vectorizers does, if it is."""
    if isinstance(vectorizer, FrozenEstimator):
        vectorizer = vectorizer.estimator
    if vectorizer is None:
        return CooccurrenceVectorizer(tokenizer="cjk", **settings)
    if not isinstance(vectorizer, CooccurrenceVectorizer | SavedModel):
        return None
    given = vectorizer.get_params(deep=False)
    shared = {name: given[name] for name in _SETTINGS.split() if name in given}
    return CooccurrenceVectorizer(**shared | settings)
