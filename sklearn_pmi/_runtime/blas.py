"""Hold BLAS to one thread, because its rounding depends on how many it has.

With MKL and with OpenBLAS on OpenMP, each thread has a limit of its own. With other
builds the limit is the process's: the first fit sets it and the last one lifts it.
The libraries' own functions are called where threadpoolctl would ignore a thread that
did not set the current limit, or would change the kind of limit between its releases.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

# Sets a limit, and returns the value that restores the one before it.
Swap: TypeAlias = Callable[[int], int]


class _Limits:
    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self.of_thread: list[Swap] = []
        self.of_process: list[Swap] = []
        for library in self.libraries:
            swap, is_local = _swap_of(library)
            (self.of_thread if is_local else self.of_process).append(swap)
        self.reset()
        if hasattr(os, "register_at_fork"):  # a child has none of its parent's fits
            os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.lock, self.n_users = threading.Lock(), 0
        self.before: list[int] = []


_FOUND: dict[str, _Limits] = {}


def _limits() -> _Limits:
    # Threads that race here must all get the same object, which `cache` does not give.
    return _FOUND.get("blas") or _FOUND.setdefault("blas", _Limits())


def allowed_threads() -> int | None:
    """Give the number of threads that BLAS may use, or None if nothing limits it."""
    limits = _limits()
    if limits.n_users and limits.before:  # look past the limit of a running fit
        return min(limits.before)
    allowed = [library.num_threads for library in limits.libraries]
    if not any(allowed):  # joblib's workers also get their share in this variable
        text = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        allowed = [int(text)] if text.isdecimal() else []
    return min(filter(None, allowed), default=None)


def limit_this_thread() -> list[int]:
    """Set the limits that are this thread's own, and give the earlier ones."""
    return [swap(1) for swap in _limits().of_thread]


@contextmanager
def serial_blas() -> Iterator[None]:
    limits = _limits()
    own = limit_this_thread()
    with limits.lock:
        before = [swap(1) for swap in limits.of_process]
        limits.before = limits.before if limits.n_users else before
        limits.n_users += 1
    try:
        yield
    finally:
        for swap, value in zip(limits.of_thread, own, strict=True):
            swap(value)
        with limits.lock:
            limits.n_users -= 1
            if not limits.n_users:
                for swap, value in zip(limits.of_process, limits.before, strict=True):
                    if (changed := swap(value)) != 1:  # by someone else: theirs stays
                        swap(changed)


def _swap_of(library: Any) -> tuple[Swap, bool]:
    """Give the function that sets a library's limit, and whether it is a thread's."""
    if library.internal_api == "mkl":
        return library.dynlib.MKL_Set_Num_Threads_Local, True
    getter, setter, is_local = library.get_num_threads, library.set_num_threads, False
    if library.internal_api == "openblas":
        names = [
            f"{prefix}openblas_set_num_threads{suffix}"
            for prefix in ("", "scipy_")
            for suffix in ("", "64_", "_64")
        ]
        found = [name for name in names if hasattr(library.dynlib, name)]
        if library.threading_layer == "openmp" and hasattr(
            library.dynlib, "omp_set_num_threads"
        ):
            getter = library.dynlib.omp_get_max_threads
            setter, is_local = library.dynlib.omp_set_num_threads, True
        elif found:
            setter = getattr(library.dynlib, found[0])

    def swap(n_threads: int) -> int:
        before = getter() or 1
        if before != n_threads:
            setter(n_threads)
        return int(before)

    return swap, is_local
