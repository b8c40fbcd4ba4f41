"""What the two one-step vectorizers share: giving rows, and naming their columns."""

from typing import Any, TypeVar

import numpy as np
from sklearn.utils import Tags

from .._runtime.checks import check_workers
from .._runtime.types import Array
from .._text.containers import read_documents
from .._text.distinct import Distinct
from .base import Transformer
from .saved_model import SavedModel

Self = TypeVar("Self", bound="OneStep")


class OneStep(Transformer, SavedModel):
    """A transformer from strings to dense rows."""

    def transform(self, X: Any) -> Any:
        """Give an array with a row for each document, in float32."""
        self = self.__copy__()  # which a fit in another thread does not change
        model, workers = self._model, check_workers(self.n_jobs)
        documents = read_documents(self, X, reset=False)
        if type(X) is list and len(X) == 1:  # as a server sends it, with no repeats
            one = list(model.tokenizer.chunks(list(documents), workers))
            return self._wrap(model.transform(one, self._function(), workers), X)
        distinct = Distinct(documents)
        chunks = model.tokenizer.chunks(distinct, workers)
        rows = model.transform(chunks, self._function(), workers)
        return self._wrap(distinct.expand(rows), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the features after the column, if it has a name, as in title_0."""
        model, name = self._model, self._column_name
        if hasattr(self, "n_features_in_"):
            self._check_input_features(input_features)
        elif name is None and input_features is not None and len(input_features) == 1:
            name = input_features[0]
        prefix = type(self).__name__.lower() if name is None else f"{name}_"
        names = [f"{prefix}{i}" for i in range(model.table.width)]
        if scores := model.scores:
            has_name = scores.labels != [""] or scores.classes is not None
            prefix = f"{prefix.removesuffix('_')}_score{'_' * has_name}"
            names += [prefix + name for name in scores.names]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _file_fields(self) -> dict[str, Any]:
        return super()._file_fields() | {"output": self._container}

    @classmethod
    def _from_file(
        cls: type[Self], fields: dict[str, Any], functions: dict[str, Any]
    ) -> Self:
        self = super()._from_file(fields, functions)
        return self.set_output(transform=fields["output"])
