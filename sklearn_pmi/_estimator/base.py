"""What the estimators share of scikit-learn's contract."""

import copy
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator

from .._io.upgrade import STATE_VERSION, upgrade_state
from .._runtime.checks import check_choice
from .._runtime.memory import NoRoomError
from .._runtime.types import Array
from .._text.containers import row_labels_of
from .._text.rules import RULES
from .._word_vectors.vectors import WordVectors
from .pending import lock_of
from .stored_parameters import as_builtins, from_builtins

Self = TypeVar("Self", bound="Estimator")
Step = TypeVar("Step", bound="Transformer")
Composite = TypeVar("Composite")


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose pickle is plain, and whose failed fit changes nothing."""

    _rules: int = RULES  # the version of the rules for text that it was fitted under

    def __getstate__(self) -> dict[str, Any]:
        """Give a version, builtins, arrays and public classes: nothing private."""
        self = copy.copy(self)  # which a batch from another thread does not change
        state: dict[str, Any] = dict(super().__getstate__())
        state.update(_version=STATE_VERSION, _rules=self._rules)
        state.pop("_files", None)  # vector files that were read in this process
        if isinstance(reference := state.get("align_to"), WordVectors):
            # The earlier model may know names that have since been erased.
            state["align_to"] = reference._without_words()
        self._store(state)
        for name in self.get_params(deep=False):
            if coded := as_builtins(state.get(name)):
                state.setdefault("_coded", {})[name], state[name] = coded, None
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        for name, coded in state.pop("_coded", {}).items():
            state[name] = from_builtins(*coded)
        super().__setstate__(upgrade_state(type(self).__name__, state))
        self._restore()

    def __copy__(self: Self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        # Not through the stored state, which would add up the batches that wait.
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__dict__.update(copy.deepcopy(vars(self), memo))
        return twin

    def _store(self, state: dict[str, Any]) -> None:
        """Replace the private objects in `state` by plain values."""

    def _restore(self) -> None:
        """Build the private objects again from the values that `_store` left."""

    def _drop_counts(self) -> None:
        """Let go of the pair counts, which only a further fit needs."""

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Leave the estimator as it was if the block raises or is interrupted."""
        before = self.__dict__.copy()
        self._rules = RULES
        try:
            yield
        except BaseException as error:
            self.__dict__ = before
            if isinstance(error, MemoryError) and not isinstance(error, NoRoomError):
                raise NoRoomError(
                    f"{type(self).__name__} ran out of memory. Set a smaller "
                    "n_components, max_features or max_contexts, or a larger min_count."
                ) from error
            raise

    @contextmanager
    def _drafting(self: Self) -> Iterator[Self]:
        """Fit a copy, whose state becomes this one's in one step, or not at all."""
        draft = copy.copy(self)
        with draft._fitting():
            yield draft
        self.__dict__ = draft.__dict__

    @contextmanager
    def _adding(self: Self) -> Iterator[Self]:
        """Draft the next batch. Threads take turns, or one would undo another's."""
        with lock_of(self), self._drafting() as draft:
            draft._rules = self._rules if self.__sklearn_is_fitted__() else RULES
            yield draft


class Transformer(TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """A transformer whose ``set_output`` applies only where its rows are dense.

    scikit-learn's own wrapper refuses sparse output, and would lose the pandas index
    across a sparse step, after which FeatureUnion misaligns rows in silence.
    """

    _container: str | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def set_output(self: Step, *, transform: str | None = None) -> Step:
        """Set the container of dense output. Counts and token lists stay as they are.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"} or None, default=None
            None leaves the setting unchanged.
        """
        check_choice("transform", transform, ["default", "pandas", "polars", None])
        if transform is not None:
            self._container = transform
        return self

    def __sklearn_clone__(self: Step) -> Step:
        twin: Step = super().__sklearn_clone__()
        return twin.set_output(transform=self._container)

    def _wrap(self, rows: Array, X: Any) -> Any:
        """Put the dense rows that were made from X in the chosen container."""
        container = self._container or get_config()["transform_output"]
        if container == "default":
            return rows
        frame = importlib.import_module(container).DataFrame
        names = self.get_feature_names_out()
        if container == "pandas":
            return frame(rows, index=row_labels_of(X), columns=names, copy=False)
        return frame(rows, schema=names.tolist(), orient="row")

    def _numbered_names(self, n: int) -> Array:
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(n)], dtype=object)

    def _check_input_features(self, input_features: Any) -> None:
        if input_features is None:
            return
        known = getattr(self, "feature_names_in_", input_features)
        if not np.array_equal(input_features, known):
            raise ValueError("input_features is not equal to feature_names_in_.")
        if len(input_features) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(input_features)}."
            )


def copy_with_parts(composite: Composite, kind: Any) -> tuple[Composite, list[Any]]:
    """Copy a pipeline or the like, and list the objects of a class within the copy.

    Our estimators share their tables with their copies, so this takes little memory.
    """
    copies: dict[int, Any] = {}
    twin = copy.deepcopy(composite, copies)
    # A FrozenEstimator hands the copying on to a step of ours, which comes back bare.
    originals = copies.get(id(copies), [])
    if frozen := [x for x in originals if isinstance(x, FrozenEstimator)]:
        copies = {}
        for step in frozen:
            copies[id(step)] = FrozenEstimator(copy.deepcopy(step.estimator, copies))
        twin = copy.deepcopy(composite, copies)
    return twin, [part for part in copies.values() if isinstance(part, kind)]
