"""The running total behind ``partial_fit``."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ._corpus import BLOCK_SIZE, Corpus
from ._corpus_counts import CorpusCounts, combine
from ._drop_counts import is_dropping
from ._threads import Workers
from ._tokenize import Chunk
from ._vocabulary import Limits
from ._window import Window


@dataclass(frozen=True)
class Batches:
    """Uncut counts, and the tokens of the batches that are not in them yet.

    Adding to a table costs as much as the table is large, so tokens wait until there
    is a block of them. Every change makes a new object: a failed batch leaves no mark.
    """

    window: Window
    limits: Limits
    workers: Workers
    counted: tuple[CorpusCounts, ...] = ()  # none or one
    waiting: tuple[Chunk, ...] = ()
    waiting_size: int = 0  # in tokens; a distinct word takes as much as 16

    def add(self, chunks: Iterable[Chunk]) -> "Batches":
        total = self
        for chunk in chunks:
            size = total.waiting_size + len(chunk.ids) + 16 * chunk.n_words
            trimmed = chunk._replace(ids=chunk.ids.copy())  # a view of a larger array
            total = replace(total, waiting=(*total.waiting, trimmed), waiting_size=size)
            if size > 2 * BLOCK_SIZE:
                total = total._settled()
        return total

    @cached_property
    def cut(self) -> CorpusCounts:
        """The counts that one ``fit`` on all the batches would have given."""
        return self._combine(self.limits)

    def _combine(self, limits: Limits | None) -> CorpusCounts:
        with Corpus(self.waiting) as corpus:
            return combine(self.counted, corpus, self.window, limits, self.workers)

    def _settled(self) -> "Batches":
        if not self.waiting:
            return self
        return Batches(self.window, self.limits, self.workers, (self._combine(None),))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Batches | CorpusCounts":
        return self.cut.__deepcopy__(memo) if is_dropping(memo) else self

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds counts alone, never tokens from which the text could be read.
        workers = Workers(self.workers.n_jobs, self.workers.verbose)
        return Batches, (self.window, self.limits, workers, self._settled().counted)
