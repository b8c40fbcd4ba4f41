"""What PMIVectorizer holds between batches: their counts, and a model on demand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._corpus_counts import CorpusCounts
from .._counting.batches import Batches
from .._counting.running_total import RunningTotal
from .._counting.totals import Totals
from .._model.model import Model
from .._runtime.caching import cached_property
from .._runtime.checks import UnavailableError
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.tokenize import merge_settings
from .._text.vocabulary import WordCounts
from .drop_counts import is_dropping
from .recipe import Recipe


@dataclass(frozen=True, eq=False)
class BatchState:
    """The counts that ``partial_fit`` can add to."""

    total: RunningTotal
    is_stored: bool = True  # those that a plain fit leaves stay in memory

    @classmethod
    def empty(cls, recipe: Recipe) -> "BatchState":
        batches = Batches(recipe.window, recipe.tokenizer.settings(), recipe.workers)
        return cls(RunningTotal(batches, np.zeros(0, np.uint64), ()))

    @classmethod
    def of_counts(
        cls, counts: Totals, seen: Array, tally: WordCounts, *, is_stored: bool
    ) -> "BatchState":
        batches = Batches(counts.window, counts.settings, Workers(), (counts,))
        return cls(RunningTotal(batches, np.sort(seen), (tally,)), is_stored)

    def resumed(self, recipe: Recipe) -> RunningTotal:
        """Give the total to add to, if the parameters still count as they did."""
        batches = self.total.batches
        if batches.window != recipe.window:
            raise ValueError(
                f"The earlier batches were counted with window={batches.window.size}, "
                f"and it is now {recipe.window.size}. Keep it, or start again with a "
                "clone."
            )
        merge_settings(batches.settings, recipe.tokenizer.settings())
        return replace(self.total, batches=replace(batches, workers=recipe.workers))

    def state(self) -> dict[str, Any] | None:
        """Give counts alone, never tokens that spell out the text."""
        if not (self.is_stored and self.total.tallies):
            return None
        (counts,) = self.total.batches.settled().counted
        tally = self.total.tally()
        tally = tally.take(np.argsort(np.array(tally.words, object)))
        return {
            "counts": CorpusCounts(counts),
            "seen": self.total.seen,
            "tally": [*tally],
        }

    @classmethod
    def of_state(cls, state: dict[str, Any]) -> "BatchState":
        counts, tally = state["counts"]._totals, WordCounts(*state["tally"])
        return cls.of_counts(counts, state["seen"], tally, is_stored=True)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BatchState | None":
        return None if is_dropping(memo) else self


@dataclass(frozen=True, eq=False)
class LazyModel:
    """A model that is learned when it is first needed, and not after every batch."""

    total: RunningTotal
    recipe: Recipe
    parameters: dict[str, Any]  # from which the recipe was made

    @cached_property
    def model(self) -> Model:
        rule = self.recipe.rule(self.total.tally())
        try:
            with self.recipe.workers.serial_blas():
                return self.recipe.learn(self.total.batches.totals(rule), rule)
        except ValueError as error:
            raise UnavailableError(
                f"{error} Or add text. New settings apply from the next partial_fit, "
                "which may be given an empty list."
            ) from error

    def __deepcopy__(self, memo: dict[int, Any]) -> "LazyModel | Model":
        return self.model if is_dropping(memo) else self
