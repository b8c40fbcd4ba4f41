"""Large tables live in temporary files, which are mapped into memory.

A table of pairs is written once and read only twice, so it need not take room from the
arrays that are made of it. Its arrays look like any others, but the system may drop
their pages at any time. The files have no name, and go when the arrays do.
"""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from .._linalg.csr import CSRArrays, offsets
from .._runtime.memory import MappedFile
from .._runtime.types import Array


def spool(parts: Iterable[CSRArrays]) -> CSRArrays:
    """Join tables row after row, in files."""
    sizes = []
    with (
        explaining_no_room("The pair counts of this corpus", "up to 12 bytes a pair"),
        tempfile.TemporaryFile() as indices,
        tempfile.TemporaryFile() as data,
    ):
        for part in parts:
            sizes.append(np.diff(part.indptr))
            indices.write(part.indices.data)
            data.write(part.data.data)
        return CSRArrays(
            offsets(np.concatenate(sizes)),
            _mapped(indices, part.indices.dtype),
            _mapped(data, part.data.dtype),
        )


def _mapped(file: IO[bytes], dtype: Any) -> Array:
    if not file.tell():  # an empty file cannot be mapped
        return np.zeros(0, dtype)
    file.flush()
    return np.frombuffer(MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)


@contextmanager
def explaining_no_room(what: str, room: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            error.errno,
            f"{what} do not fit in {tempfile.gettempdir()} ({error.strerror}). Set "
            f"TMPDIR to a folder with room for {room}.",
        ) from error
