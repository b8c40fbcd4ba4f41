"""Outputs that look ordinary, and bring along what the next step needs."""

from typing import Any

from scipy import sparse

from .._embedding.pooling import PoolingModel
from .._io.upgrade import upgrade_output


class TermCounts(sparse.csr_array):  # type: ignore[misc]
    """Document-term counts that refer to what was learned from the corpus.

    SciPy builds slices and copies from the three arrays alone, so those fall back to
    the None of the class: they are "stripped".
    """

    corpus_counts: Any = None  # the vectorizer's CorpusCounts
    pooling_model: PoolingModel | None = None  # from PMISVDEmbedder(pooling=None)
    fingerprint: str | None = None  # of the terms that the columns stand for
    align_to: Any = None  # that embedder's
    row_labels: Any = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if old := upgrade_output(state):
            state["pooling_model"] = PoolingModel(**old)
        self.__dict__.update(state)


class TokenLists(list[list[str]]):
    """The output of PhraseJoiner."""

    row_labels: Any = None


def row_labels_of(X: Any) -> Any:
    """Give the pandas index that X has or carries, or None."""
    return X.index if hasattr(X, "iloc") else getattr(X, "row_labels", None)
