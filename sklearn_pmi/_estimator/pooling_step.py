"""What the two steps that can pool have in common."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._features.pooling import Pooling, PoolingModel, require_sum
from .._runtime.checks import UnavailableError
from .._runtime.types import Array
from .._word_vectors.vectors import WordVectors, reference_vectors
from .base import Transformer


class PoolingStep(Transformer):
    """A transformer that holds a PoolingModel, and may turn its rows to older axes."""

    pooling: str | None
    _pooling_model: PoolingModel | None
    _rotation: Array | None

    @property
    def term_vectors_(self) -> WordVectors:
        """The weighted row that each known word adds to a document.

        A document of distinct known words is the sum of their rows, scaled. Keep them
        to pass as `align_to` when you retrain.
        """
        check_is_fitted(self)
        pooling, model = self._pooling(), self._pooling_model
        if model is None or model.words is None:
            raise UnavailableError(
                "This step was pickled before it kept the names of its terms. Fit it "
                "again on the embedder's output."
            )
        return WordVectors(model.words, pooling.term_rows(), counts=model.counts)

    def _pooling(self) -> Pooling:
        """Give the way of pooling that the parameters now choose."""
        raise NotImplementedError

    def _reference(self, align_to: Any, width: int) -> WordVectors | None:
        """Read and check `align_to`, so that a bad one is refused before the work."""
        if align_to is not None:
            require_sum(self.pooling)
        return reference_vectors(align_to, width)

    def _align(self, reference: WordVectors | None) -> None:
        self._rotation = None
        if reference is not None:
            self._rotation = self.term_vectors_._rotation_to(reference, "align_to")

    def _store(self, state: dict[str, Any]) -> None:
        if model := state.get("_pooling_model"):
            state["_pooling_model"] = model.state()

    def _restore(self) -> None:
        if state := vars(self).get("_pooling_model"):
            self._pooling_model = PoolingModel(**state)
