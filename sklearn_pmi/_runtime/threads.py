"""Run the kernels on Python threads.

Work is cut into pieces by the data alone, and results are combined in order, so the
number of threads never changes a bit of the outcome. Pieces are short, so Ctrl-C is
heard, and no thread outlives its call or its fit, so forking is safe.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import TypeVar

import joblib
import numpy as np

from .blas import allowed_threads, limit_this_thread, serial_blas
from .caching import cached_property
from .types import Array

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.is_worker = False
        self.pools: dict[int, ThreadPoolExecutor] = {}  # by their number of threads


_THIS_THREAD = _ThreadState()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=lambda: _THIS_THREAD.pools.clear())


@dataclass(frozen=True)
class Workers:
    """How an estimator wants its work run: its `n_jobs` and `verbose`."""

    n_jobs: int | None = None
    verbose: bool = False

    @cached_property
    def n_threads(self) -> int:
        if self.n_jobs is None:
            return min(_n_cores(), allowed_threads() or _n_cores())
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

    def start(self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Begin serial work beside what follows, and give a call that waits for it.

        That is within `serial_blas`. Elsewhere, or on one thread, the call does it.
        """
        pool = _THIS_THREAD.pools.get(self.n_threads)
        return pool.submit(function).result if pool and self.n_threads > 1 else function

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
        # Within a piece, the other threads are busy with pieces of their own.
        serial = len(first) < 2 or _THIS_THREAD.is_worker or self.n_threads == 1
        pieces = chain(first, pieces)
        if serial:
            yield from map(function, pieces)
            return
        running: deque[Future[Result]] = deque()
        with self._pool() as pool:
            try:
                for piece in pieces:
                    running.append(pool.submit(function, piece))
                    if len(running) > 2 * self.n_threads:
                        yield running[0].result()
                        running.popleft()
                while running:
                    yield running[0].result()
                    running.popleft()
            finally:
                wait([future for future in running if not future.cancel()])

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        """Hold BLAS to one thread, so that these workers can take its place.

        All the calls within the block share their threads, which end with it.
        """
        # The number of threads is settled first, while BLAS still has its own limit.
        with self._pool() as pool, serial_blas():
            outer = _THIS_THREAD.pools
            _THIS_THREAD.pools = {self.n_threads: pool}
            try:
                yield
            finally:
                _THIS_THREAD.pools = outer

    def _pool(self) -> AbstractContextManager[ThreadPoolExecutor]:
        if shared := _THIS_THREAD.pools.get(self.n_threads):
            return nullcontext(shared)
        return ThreadPoolExecutor(self.n_threads, initializer=_start_worker)


SERIAL = Workers(1)  # for the work within one piece


def _start_worker() -> None:
    _THIS_THREAD.is_worker = True
    limit_this_thread()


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
