"""What the two steps that can pool have in common: a table, and counts as its input."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._linalg.csr import CSRArrays
from .._model.model import Function, Model
from .._model.table import Table
from .._runtime.checks import UnavailableError
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.tokenize import Tokenizer
from .._word_vectors.vectors import WordVectors, aligned, reference_vectors
from .base import Transformer


class PoolingStep(Transformer):
    """A transformer that pools by a Table, unless it leaves that to another step."""

    pooling: str | None
    _takes_text = False
    _fitted: Table | None
    _pooled_by: str | None  # the pooling that the table was made for
    _columns: Array | None = None  # those of X that have a row, once it is compressed

    @property
    def term_vectors_(self) -> WordVectors:
        """The weighted row that each known word adds to a document.

        A document of distinct known words is the sum of their rows, scaled. Keep them
        to pass as `align_to` when you retrain.
        """
        check_is_fitted(self)
        require_sum(self.pooling)
        return WordVectors._of(self._model.term_vectors())

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    @property
    def _model(self) -> Model:
        """The table, under the parameters that need no new fit."""
        if self._pooling_name() != self._pooled_by:
            raise UnavailableError(
                f"This step was fitted with pooling={self._pooled_by!r}, and now has "
                f"pooling={self.pooling!r}. Fit it again."
            )
        if (table := self._fitted) is None:
            raise UnavailableError(
                f"This {type(self).__name__} pools nothing, so it has no term_vectors_ "
                "and takes no align_to. Use those of the step that pools."
            )
        if table.unit != bool(self.norm):
            table = replace(table, unit=bool(self.norm))
        return Model(self._tokenizer(), table)

    def _pooling_name(self) -> str | None:
        return "focused" if self.pooling == "auto" else self.pooling

    def _tokenizer(self) -> Tokenizer:
        return Tokenizer()  # which counts do not need

    def _function(self) -> Function:
        return None

    def _reference(self, align_to: Any, width: int) -> WordVectors | None:
        """Read and check `align_to`, so that a bad one is refused before the work."""
        if align_to is not None:
            require_sum(self.pooling)
        return reference_vectors(align_to, width)

    def _keep(
        self, table: Table | None, reference: WordVectors | None, workers: Workers
    ) -> None:
        """End a fit."""
        if table is not None:
            table = aligned(replace(table, unit=bool(self.norm)), reference, workers)
        self._fitted, self._pooled_by, self._columns = table, self._pooling_name(), None

    def _pool(self, counts: CSRArrays, workers: Workers) -> Array:
        if self._columns is not None:
            kept = counts.to_scipy(self.n_features_in_)[:, self._columns]
            counts = CSRArrays.of(kept)
        return self._model.table.pool(counts, workers)

    def _shrink(self, model: Model) -> None:
        """Take a compressed table, and note which columns of X still have a row."""
        if not self._takes_text:
            # A table of short keys finds a key by its upper half.
            keys = self._model.table.keys
            keys = keys.astype(np.uint64) << np.uint64(64 - 8 * keys.itemsize)
            found = model.table.index.find(keys)
            rows, kept = np.unique(found, return_index=True)
            kept = kept[rows < len(model.table.keys)]
            self._columns = kept if self._columns is None else self._columns[kept]
        self._fitted = replace(model.table, outside=None)
        self._function()  # which says if this step cannot do with such a table

    def _store(self, state: dict[str, Any]) -> None:
        if table := state.get("_fitted"):
            state["_fitted"] = Model(Tokenizer(), table).fields()

    def _restore(self) -> None:
        if fields := vars(self).get("_fitted"):
            self._fitted = Model.of(fields, Tokenizer()).table


def require_sum(pooling: str | None) -> None:
    if pooling == "max":
        raise UnavailableError(
            "pooling='max' takes no sum of rows, so it has no term_vectors_ and "
            "cannot be explained, aligned or exported. Use another pooling."
        )
