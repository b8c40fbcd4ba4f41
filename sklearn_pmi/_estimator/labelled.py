"""What the estimators that take labels share: learning a table, and scores on it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from sklearn.frozen import FrozenEstimator

from .._counting.token_store import TokenStore
from .._labels.fit import Layer, learn_scores
from .._labels.scales import rescale
from .._labels.targets import Target
from .._model.model import Model
from .._model.scores import LabelScores
from .._pmi_vectorizer import PMIVectorizer
from .._runtime.checks import check_seed, check_workers
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.vocabulary import VocabularyOptions
from .._word_vectors.vectors import WordVectors, aligned, reference_vectors
from .drop_counts import drop_counts
from .pretrained import read_pretrained, settings_of
from .recipe import Recipe
from .saved_model import SavedModel
from .text_model import TextModel

Self = TypeVar("Self", bound="Labelled")


class Labelled(SavedModel):
    """A SavedModel with scores, on a table that it learns or that is `pretrained`."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "groups": True,
        "sample_weight": True,
    }
    _pretrained: PMIVectorizer | None = None  # unfitted, with the settings that apply

    @property
    def _scores(self) -> LabelScores:
        scores = self._model.scores
        assert scores is not None
        return scores

    @property
    def _source(self) -> TextModel:
        return self._pretrained or self

    def _learn(
        self, X: Any, target: Target, groups: Any, *, scaled: bool
    ) -> tuple[Model, Layer, Callable[[], Array]]:
        """Give the unlabelled model, its scores, and a way to the unit rows of X."""
        check_seed(self.random_state)
        workers = check_workers(self.n_jobs, self.verbose)
        base, reference = self._base()
        earlier = {} if reference is None else reference._of_scores
        if "labels" in earlier:
            target = target.in_order_of(earlier["target_type"], earlier["labels"])
        distinct = self._distinct(X)
        with TokenStore(base.tokenizer.chunks(distinct, workers)) as store:
            numbers = distinct.numbers()
            target.check_length(len(numbers))
            model = _unlabelled(base, store, numbers, reference, workers)
            chunk = store.whole(workers)
        with workers.serial_blas():
            bags, splitting = model.read(chunk), (self.cv, groups, self.random_state)
            options = VocabularyOptions.of(self._source)
            layer = learn_scores(
                model, bags, numbers, target, splitting, options, workers
            )
            if scaled:  # for another estimator; a head finds its own scales
                layer = rescale(layer, earlier)

        def unit_rows() -> Array:
            asked = model.ask([chunk], self._function())[1]
            return distinct.expand(model.table.embed(bags, workers, asked)[0])

        return model, layer, unit_rows

    def _base(self) -> tuple[Recipe | Model, WordVectors | None]:
        """Give the unlabelled model or the way to it, and the vectors of `align_to`."""
        self._pretrained = None
        if self.pretrained is None:
            recipe = Recipe.of(self)
            return recipe, recipe.reference
        features = read_pretrained(self)
        self._pretrained, self._rules = settings_of(features), features._rules
        model = features._model
        return model, reference_vectors(self.align_to, model.table.width)

    def _store(self, state: dict[str, Any]) -> None:
        super()._store(state)
        # A streamed model's counts spell every word that it saw. An unfitted estimator
        # drops them too, since a fitted search or ColumnTransformer keeps one.
        if isinstance(self.pretrained, FrozenEstimator):
            bare = drop_counts(self.pretrained.estimator)
            state["pretrained"] = FrozenEstimator(bare)

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        twin = super().__deepcopy__(memo)
        # FrozenEstimator hands the copying on to its estimator, which comes back bare.
        if isinstance(self.pretrained, FrozenEstimator):
            twin.pretrained = FrozenEstimator(deepcopy(self.pretrained.estimator, memo))
        return twin

    def _file_fields(self) -> dict[str, Any]:
        settings = self._pretrained and self._pretrained._plain_parameters()
        return super()._file_fields() | {"pretrained": settings}

    @classmethod
    def _from_file(
        cls: type[Self], fields: dict[str, Any], functions: dict[str, Any]
    ) -> Self:
        if fields["pretrained"] is None:
            self = super()._from_file(fields, functions)
        else:
            unlabelled = {"parameters": fields["pretrained"], "output": None}
            unlabelled |= {"scores": None, "held_out": None, "head": None}
            features = PMIVectorizer._from_file(fields | unlabelled, functions)
            self = super()._from_file(fields, {})
            self.set_params(vectors=None, pretrained=FrozenEstimator(features))
            self._pretrained = settings_of(features)
            self._fitted = replace(self._fitted, tokenizer=features._model.tokenizer)
        if self._fitted.scores is None:
            raise ValueError("it has no scores")
        return self


def _unlabelled(
    base: Recipe | Model,
    store: TokenStore,
    numbers: Array,
    reference: WordVectors | None,
    workers: Workers,
) -> Model:
    """Give the model under the scores."""
    if isinstance(base, Model):
        return replace(base, table=aligned(base.table, reference, workers))
    counts, rule = base.count(store, numbers)
    return base.learn(counts, rule, store.word_counts.words)
