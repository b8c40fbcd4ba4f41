"""The running total behind ``partial_fit``."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._runtime.threads import Workers
from .._runtime.types import Immutable
from .._text.tokenize import Chunk, merge_settings
from .token_store import BLOCK_SIZE, TokenStore
from .totals import TermChooser, Totals, combine
from .window import Window

# What a waiting chunk costs beside its tokens, in the memory of one token.
_WORD_SIZE, _CHUNK_SIZE = 16, 100


class _Waiting(NamedTuple):
    """A linked list of chunks, latest first, so that adding one copies nothing."""

    chunk: Chunk
    earlier: "_Waiting | None"


@dataclass(frozen=True)
class RunningTotal(Immutable):
    """Uncut counts, and the tokens of the batches that are not in them yet.

    Adding to a table costs as much as the table is large, so tokens wait until there
    is a block of them. Every change makes a new object: a failed batch leaves no mark.
    """

    window: Window
    settings: dict[str, Any]
    workers: Workers
    counted: tuple[Totals, ...] = ()  # none or one
    waiting: _Waiting | None = field(default=None, repr=False)
    waiting_size: int = 0

    def resuming(self, earlier: "RunningTotal | Totals") -> "RunningTotal":
        """Go on from earlier counts, if they were made as this total makes them."""
        if earlier.window != self.window:
            raise ValueError(
                f"The counts were made with {earlier.window}, and cannot be used with "
                f"{self.window}. Keep the window, or count the text again."
            )
        settings = merge_settings(earlier.settings, self.settings)
        if isinstance(earlier, Totals):
            return replace(self, settings=settings, counted=(earlier,))
        return replace(earlier, settings=settings, workers=self.workers)

    @property
    def is_empty(self) -> bool:
        return not (self.counted or self.waiting)

    def add(self, chunks: Iterable[Chunk]) -> "RunningTotal":
        total = self
        for chunk in chunks:
            size = len(chunk.ids) + _WORD_SIZE * chunk.n_words + _CHUNK_SIZE
            total = replace(
                total,
                waiting=_Waiting(chunk.compact(), total.waiting),
                waiting_size=total.waiting_size + size,
            )
            if total.waiting_size > 2 * BLOCK_SIZE:
                total = total.settled()
        return total

    def totals(self, options: TermChooser | None, *, spaced: bool = False) -> Totals:
        """Give the counts that one ``fit`` on all the batches would have given.

        With `spaced`, refuse unsegmented text as it would, if most of the text waits.
        """
        chunks, link = [], self.waiting
        while link:
            chunk, link = link
            chunks.append(chunk)
        with TokenStore(reversed(chunks)) as store:
            n_counted = sum(x.selection.terms.n_documents for x in self.counted)
            if spaced and store.word_counts.n_documents > n_counted:
                store.require_spaced()
            return combine(
                self.counted, store, self.window, self.settings, options, self.workers
            )

    def settled(self) -> "RunningTotal":
        """Give the same total with no tokens waiting."""
        if not self.waiting:
            return self
        return RunningTotal(
            self.window, self.settings, self.workers, (self.totals(None),)
        )
