import pytest
import reference
from hypothesis import settings
from sklearn.pipeline import make_pipeline

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=500, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def texts():
    return reference.topic_corpus()[0]


@pytest.fixture(scope="session")
def topics():
    return reference.topic_corpus()[1]


@pytest.fixture
def model():
    """An unfitted pipeline from texts to vectors of eight components."""
    return make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(8))


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a small corpus span many chunks and blocks, as a large one does."""
    monkeypatch.setattr("sklearn_pmi._text.tokenize._CHUNK_SIZE", 300)
    monkeypatch.setattr("sklearn_pmi._counting.token_store.BLOCK_SIZE", 100)
    monkeypatch.setattr("sklearn_pmi._counting.running_total.BLOCK_SIZE", 400)
    monkeypatch.setattr("sklearn_pmi._counting.tables._BAND_ENTRIES", 200)
    monkeypatch.setattr("sklearn_pmi._counting.sample._BUDGET", 2000)
    monkeypatch.setattr("sklearn_pmi._linalg.ridge._SMALL", 0)
