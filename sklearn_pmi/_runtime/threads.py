"""Run the kernels on Python threads.

Work is cut into pieces by the data alone, and results are combined in order, so the
number of threads never changes a bit of the outcome. Pieces are short, so Ctrl-C is
heard, and no thread outlives its call, so forking is safe.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from .types import Array

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """How an estimator wants its work run: its `n_jobs` and `verbose`."""

    n_jobs: int | None = None
    verbose: bool = False

    @functools.cached_property
    def n_threads(self) -> int:
        if self.n_jobs is None:
            allowed = [library["num_threads"] for library in _blas().info()]
            return int(min([_n_cores(), *filter(None, allowed)]))
        if self.n_jobs < 0:
            return max(1, _n_cores() + 1 + self.n_jobs)
        return int(self.n_jobs)

    def map(
        self,
        function: Callable[[Piece], Result],
        pieces: Iterable[Piece],
        stage: str | None = None,
    ) -> Iterator[Result]:
        """Yield the results in order, reading only a few pieces ahead."""
        total = len(pieces) if isinstance(pieces, Sized) else None
        return self.track(self._map(function, iter(pieces)), stage, total)

    def run(
        self,
        function: Callable[[Piece], object],
        pieces: Iterable[Piece],
        stage: str | None = None,
    ) -> None:
        """Call a function that writes its own results."""
        deque(self.map(function, pieces, stage), maxlen=0)

    def track(
        self, steps: Iterable[Piece], stage: str | None, total: int | None = None
    ) -> Iterator[Piece]:
        """Pass the steps on, with a progress bar if verbose."""
        if not (self.verbose and stage):
            return iter(steps)
        from tqdm.auto import tqdm

        bar: Iterable[Piece] = tqdm(steps, desc=stage, total=total, unit=" steps")
        return iter(bar)

    def _map(
        self, function: Callable[[Piece], Result], pieces: Iterator[Piece]
    ) -> Iterator[Result]:
        first = list(islice(pieces, 2))
        serial = len(first) < 2 or self.n_threads == 1
        pieces = chain(first, pieces)
        if serial:
            yield from map(function, pieces)
            return
        running: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(self.n_threads)
        try:
            for piece in pieces:
                running.append(pool.submit(function, piece))
                if len(running) > 2 * self.n_threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def serial_blas(self) -> AbstractContextManager[None]:
        """Hold BLAS to one thread, because its rounding depends on how many it has."""
        _ = self.n_threads  # settled while BLAS still has its own limit
        return _shared_limit(os.getpid()).hold()


class _SharedLimit:
    """The limit on BLAS, which is the process's, for fits in several threads.

    Only the thread that set the limit can lift it. So that thread waits for the fits
    that joined it, and fits that come while it waits start the next round.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._users = 0
        self._closing = False

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._closing)
            limit = None if self._users else _blas().limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._changed:
                self._users -= 1
                self._changed.notify_all()
                if limit:
                    self._lift(limit)

    def _lift(self, limit: AbstractContextManager[Any]) -> None:
        self._closing = True
        try:
            with limit:  # which restores the old limit at its end
                self._changed.wait_for(lambda: not self._users)
        finally:
            self._closing = False
            self._changed.notify_all()


@functools.cache
def _shared_limit(process: int) -> _SharedLimit:
    """Give a forked child its own, since the parent's threads are not there to end."""
    return _SharedLimit()


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@functools.cache
def _n_cores() -> int:
    return int(joblib.cpu_count())


def spans(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into slices of `size`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def bands(work: Array, size: float) -> list[slice]:
    """Cut rows into slices of about `size` work; `work` is a running total from 0."""
    n_rows = len(work) - 1
    if work[-1] <= size:
        return [slice(0, n_rows)]
    inner = np.searchsorted(work, np.arange(size, work[-1], size))
    cuts = np.unique(np.concatenate([[0], inner, [n_rows]])).tolist()
    return [slice(start, stop) for start, stop in pairwise(cuts)]
