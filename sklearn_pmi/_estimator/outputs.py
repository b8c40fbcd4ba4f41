"""Outputs that look ordinary, and bring along what the next step needs."""

from typing import Any

from scipy import sparse

from .._features.poolings import Embedding
from .._io.upgrade import upgrade_output


class TermCounts(sparse.csr_array):  # type: ignore[misc]
    """Document-term counts that refer to what was learned from the corpus.

    Some of the rows, or a copy, still know which terms the columns stand for. They are
    no longer the corpus, so they leave its counts and its row labels behind.
    """

    corpus_counts: Any = None  # the vectorizer's CorpusCounts
    embedding: Embedding | None = None  # from PMISVDEmbedder(pooling=None)
    fingerprint: str | None = None  # of the terms that the columns stand for
    align_to: Any = None  # that embedder's
    row_labels: Any = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        columns = key[1] if isinstance(key, tuple) and len(key) > 1 else ...
        every = range(self.shape[1])
        if columns is ... or (isinstance(columns, slice) and every[columns] == every):
            return self._pass_on(part)
        return part

    def copy(self) -> Any:
        return self._pass_on(super().copy())

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        return self._pass_on(super().astype(*args, **kwargs))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "embedding": self.embedding and list(self.embedding),
            "bare_counts": self.corpus_counts and self.corpus_counts._bare,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        bare = state.pop("bare_counts", None)
        self.__dict__.update(upgrade_output(state))
        self.embedding = self.embedding and Embedding(*self.embedding)
        # Pipeline(memory=) pickles an output together with its vectorizer, which has
        # just the bare terms. It gets its pairs back from here.
        if bare and bare is not self.corpus_counts._bare:
            bare.__init__(self.corpus_counts._totals)

    def _pass_on(self, other: Any) -> Any:
        if isinstance(other, TermCounts) and other.shape[1:] == self.shape[1:]:
            other.fingerprint, other.align_to = self.fingerprint, self.align_to
            other.embedding = self.embedding
        return other


class TokenLists(list[list[str]]):
    """The output of PhraseJoiner."""

    text_options: list[str]  # those that were set where the text was split
    row_labels: Any = None
