"""Time and peak memory, each in a process of its own. Needs Linux."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any


def seconds(function: Callable[..., Any], *args: Any, **kwargs: Any) -> float:
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def paired(*works: Callable[[], Any], runs: int = 5) -> list[float]:
    """Give the median seconds of some functions, run in turn."""
    times = [list(map(seconds, works)) for _ in range(runs)]
    return [median(column) for column in zip(*times, strict=True)]


def apart(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """Give a function's result in a new process, and that process's peak in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *args).result()


def _with_peak(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    return function(*args), peak_gigabytes()


def peak_gigabytes() -> float:
    # Unlike getrusage's figure, this one is not inherited from the parent.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    assert peak
    return int(peak[1]) * 1024 / 1e9
