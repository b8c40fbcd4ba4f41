"""Run the kernels on Python threads.

Work is cut into pieces by the data alone, and results are combined in order, so the
number of threads never changes a bit of the outcome. Pieces are short, so Ctrl-C is
heard, and no thread outlives its call, so forking is safe.
"""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import TypeVar

import joblib
import numpy as np

from .blas import allowed_threads, limit_this_thread, serial_blas
from .types import Array

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_THIS_THREAD = threading.local()


@dataclass(frozen=True)
class Workers:
    """How an estimator wants its work run: its `n_jobs` and `verbose`."""

    n_jobs: int | None = None
    verbose: bool = False

    @functools.cached_property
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
        is_nested = hasattr(_THIS_THREAD, "is_worker")
        serial = len(first) < 2 or is_nested or self.n_threads == 1
        pieces = chain(first, pieces)
        if serial:
            yield from map(function, pieces)
            return
        running: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(self.n_threads, initializer=_start_worker)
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
        """Hold BLAS to one thread, so that these workers can take its place."""
        _ = self.n_threads  # settled while BLAS still has its own limit
        return serial_blas()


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
