"""The counts of the distinct documents so far, which ``partial_fit`` adds to."""

from dataclasses import dataclass, replace

import numpy as np

from .._model.bags import select_documents
from .._runtime.types import Array
from .._text.distinct import Distinct
from .._text.tokenize import END, Chunk, Tokenizer
from .._text.vocabulary import WordCounts, merge_word_counts
from .batches import Batches
from .token_store import TokenStore, with_repeats


@dataclass(frozen=True, eq=False)
class RunningTotal:
    """Repeats do not add up, so they are left out before the pairs are counted.

    Every change makes a new object, so a failed batch leaves no mark.
    """

    batches: Batches
    seen: Array  # the hash of each distinct document, in order
    tallies: tuple[WordCounts, ...]  # whose sum counts a repeated document every time

    def add(self, distinct: Distinct, tokenizer: Tokenizer) -> "RunningTotal":
        workers = self.batches.workers
        with TokenStore(tokenizer.chunks(distinct, workers)) as store:
            if not store.word_counts.n_documents:
                return self
            keys = distinct.keys()
            is_new = ~is_among(keys, self.seen)
            flags = iter(is_new.tolist())

            def without_repeats(chunk: Chunk) -> Chunk:
                keep = np.fromiter(flags, bool, np.count_nonzero(chunk.ids == END))
                return chunk._replace(ids=select_documents(chunk.ids, keep))

            batches = self.batches.add(map(without_repeats, store.chunks()))
            tallies = (*self.tallies, with_repeats(store, distinct.numbers(), workers))
        # Merging costs as much as the sum is large, so it waits for as many new words.
        if sum(len(tally.words) for tally in tallies) > 2 * len(tallies[0].words):
            tallies = (merge_word_counts(tallies),)
        keys = np.sort(keys[is_new])
        seen = np.insert(self.seen, np.searchsorted(self.seen, keys), keys)
        return replace(self, batches=batches, seen=seen, tallies=tallies)

    def tally(self) -> WordCounts:
        return merge_word_counts(self.tallies)


def is_among(keys: Array, ordered: Array) -> Array:
    """Do ``numpy.isin`` without sorting the second array again."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return np.asarray(ordered[np.searchsorted(ordered[:-1], keys)] == keys)
