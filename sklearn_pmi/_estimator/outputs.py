"""Outputs that look ordinary, and bring along what the next step needs."""

from typing import Any

from scipy import sparse

from .._features.pooling import PoolingModel
from .._io.upgrade import upgrade_output
from .._text.containers import row_labels_of as row_labels_of


class TermCounts(sparse.csr_array):  # type: ignore[misc]
    """Document-term counts that refer to what was learned from the corpus.

    Some of the rows, or a copy, still know which terms the columns stand for. They are
    no longer the corpus, so they leave its counts and its row labels behind.
    """

    corpus_counts: Any = None  # the vectorizer's CorpusCounts
    pooling_model: PoolingModel | None = None  # from PMISVDEmbedder(pooling=None)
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
        counts = self.corpus_counts
        return vars(self) | {"bare_counts": counts and counts._bare}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if old := upgrade_output(state):
            state["pooling_model"] = PoolingModel(**old)
        if bare := state.pop("bare_counts", None):
            # Pipeline(memory=) pickles an output and then its vectorizer, together.
            state["corpus_counts"]._stand_behind(bare)
        self.__dict__.update(state)

    def _pass_on(self, other: Any) -> Any:
        if isinstance(other, TermCounts) and other.shape[1:] == self.shape[1:]:
            other.fingerprint, other.align_to = self.fingerprint, self.align_to
            other.pooling_model = self.pooling_model
        return other


class TokenLists(list[list[str]]):
    """The output of PhraseJoiner."""

    row_labels: Any = None
