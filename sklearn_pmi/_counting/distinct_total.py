"""A running total that counts the pairs of a repeated document once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .._model.bags import select_documents
from .._runtime.threads import Workers
from .._runtime.types import Array, Immutable
from .._text.distinct import Distinct
from .._text.tokenize import END, Chunk, Tokenizer
from .._text.vocabulary import WordCounts, merge_word_counts
from .running_total import RunningTotal
from .token_store import TokenStore, with_repeats
from .totals import Totals

Run = TypeVar("Run")


@dataclass(frozen=True, eq=False)
class DistinctTotal(Immutable):
    """Every change makes a new object, so a failed batch leaves no mark."""

    pairs: RunningTotal
    seen: tuple[Array, ...] = ()  # sorted runs of the hashes of the documents
    tallies: tuple[WordCounts, ...] = ()  # whose sum counts every repeat

    @classmethod
    def of(cls, counts: Totals, seen: Array, tally: WordCounts) -> "DistinctTotal":
        pairs = RunningTotal(counts.window, counts.settings, Workers(), (counts,))
        return cls(pairs, (np.sort(seen),), (tally,))

    def add(self, distinct: Distinct, tokenizer: Tokenizer) -> "DistinctTotal":
        workers = self.pairs.workers
        with TokenStore(tokenizer.chunks(distinct, workers)) as store:
            if not store.word_counts.n_documents:
                return self
            keys = distinct.keys()
            is_new = ~_is_among(keys, self.seen)
            flags = iter(is_new.tolist())

            def without_repeats(chunk: Chunk) -> Chunk:
                keep = np.fromiter(flags, bool, np.count_nonzero(chunk.ids == END))
                return chunk._replace(ids=select_documents(chunk.ids, keep))

            pairs = self.pairs.add(map(without_repeats, store.chunks()))
            tally = with_repeats(store, distinct.numbers(), workers)
        return DistinctTotal(
            pairs,
            _with_run(self.seen, np.sort(keys[is_new]), _merge_keys, len),
            _with_run(self.tallies, tally, merge_word_counts, lambda x: len(x.words)),
        )

    def tally(self) -> WordCounts:
        return merge_word_counts(self.tallies)

    def settled(self) -> tuple[Totals, Array, WordCounts]:
        """Give the arguments of `of`, in orders that tell nothing of the text."""
        (counts,), tally = self.pairs.settled().counted, self.tally()
        order = np.argsort(np.array(tally.words, object))
        return counts, _merge_keys(self.seen), tally.take(order)


def _is_among(keys: Array, runs: tuple[Array, ...]) -> Array:
    is_found = np.zeros(len(keys), bool)
    for run in filter(len, runs):
        is_found |= run[np.searchsorted(run[:-1], keys)] == keys
    return is_found


def _merge_keys(runs: Sequence[Array]) -> Array:
    return np.sort(np.concatenate(runs))


def _with_run(
    runs: tuple[Run, ...],
    run: Run,
    merge: Callable[[list[Run]], Run],
    size: Callable[[Run], int],
) -> tuple[Run, ...]:
    """Merge only runs of like size: they stay few, and no entry is copied often."""
    while runs and size(runs[-1]) <= 2 * size(run):
        runs, run = runs[:-1], merge([runs[-1], run])
    return (*runs, run)
