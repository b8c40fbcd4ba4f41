"""Refuse work that cannot fit, before the system ends the process for it."""

import ctypes
import math
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from .types import Array

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_SURELY_FITS = 2**28  # bytes, below which the system is not asked


class NoRoomError(MemoryError):
    """A lack of memory whose message names the cure."""


class MappedFile(mmap.mmap):
    """A file of our own that is mapped for reading, so `release` can lose nothing."""


def fits(n_bytes: float) -> bool:
    return n_bytes < _SURELY_FITS or n_bytes < memory_budget()


def require_memory(n_bytes: float, what: str, cure: str) -> None:
    if not fits(n_bytes):
        raise NoRoomError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB of memory, and this "
            f"process can spare {memory_budget() / 1e9:,.1f} GB. {cure}"
        )


def release(*arrays: Array) -> None:
    """Give back the pages of those arrays that lie in a MappedFile.

    The system would take them when it ran short. They return as they are read.
    """
    for array in arrays:
        owner: object = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        pages = owner.obj if isinstance(owner, memoryview) else None
        if sys.platform != "win32" and isinstance(pages, MappedFile):
            pages.madvise(mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """Give back what glibc keeps of freed memory, which no large array can reuse."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(ctypes.c_size_t(0))


def memory_budget() -> float:
    """Give 80% of the memory of the machine, the container or the process's limit."""
    if sys.platform == "win32":  # which fails an allocation instead of killing
        return math.inf
    import resource

    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        _address_space_left(resource.getrlimit(resource.RLIMIT_AS)[0]),
    ]
    for path in _limit_files():
        with suppress(OSError, ValueError):
            limits.append(int(path.read_bytes()))
    return 0.8 * min(limit for limit in limits if limit > 0)


def _limit_files() -> Iterator[Path]:
    """Name the limits of this process's control group, and of each group above it.

    A container may see its own group as the root, so many of the files do not exist.
    """
    lines = []
    with suppress(OSError):
        lines = os.fsdecode(_OWN_GROUPS.read_bytes()).splitlines()
    for line in lines:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # version 2 has one tree for all of them
                yield _GROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _GROUPS / "memory" / folder / "memory.limit_in_bytes"


def _address_space_left(limit: int) -> int:
    """Take from ``ulimit -v`` what is mapped already, by libraries above all."""
    with suppress(OSError):
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        return (
            max(limit - pages * os.sysconf("SC_PAGE_SIZE"), 1) if limit > 0 else limit
        )
    return limit
