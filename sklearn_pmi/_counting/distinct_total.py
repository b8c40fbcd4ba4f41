"""A running total that counts the pairs of a repeated document once."""

from dataclasses import dataclass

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
            tallies = (*self.tallies, with_repeats(store, distinct.numbers(), workers))
        # Merging costs as much as the sum is large, so it waits for as many new words.
        if sum(len(tally.words) for tally in tallies) > 2 * len(tallies[0].words):
            tallies = (merge_word_counts(tallies),)
        return DistinctTotal(pairs, _with_run(self.seen, keys[is_new]), tallies)

    def tally(self) -> WordCounts:
        return merge_word_counts(self.tallies)

    def settled(self) -> tuple[Totals, Array, WordCounts]:
        """Give the arguments of `of`, in orders that tell nothing of the text."""
        (counts,), tally = self.pairs.settled().counted, self.tally()
        order = np.argsort(np.array(tally.words, object))
        return counts, np.sort(np.concatenate(self.seen)), tally.take(order)


def _is_among(keys: Array, runs: tuple[Array, ...]) -> Array:
    is_found = np.zeros(len(keys), bool)
    for run in filter(len, runs):
        is_found |= run[np.searchsorted(run[:-1], keys)] == keys
    return is_found


def _with_run(runs: tuple[Array, ...], keys: Array) -> tuple[Array, ...]:
    """Merge only runs of like size, so that each key is copied a few times in all."""
    while runs and len(runs[-1]) <= 2 * len(keys):
        runs, keys = runs[:-1], np.concatenate([runs[-1], keys])
    return (*runs, np.sort(keys))
