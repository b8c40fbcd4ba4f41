"""Open files, compressed or not, and replace them atomically."""

import bz2
import gzip
import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any

from .._runtime.types import FilePath

_COMPRESSORS: dict[str, Callable[..., Any]] = {
    # With no name and no time in its header, the same content gives the same file.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": partial(lzma.open, format=lzma.FORMAT_XZ),
}
_HIDDEN = ".tmp"
_drafts: ContextVar[dict[Path, Path]] = ContextVar("drafts")  # each with its target


def is_compressed(path: FilePath) -> bool:
    return Path(path).suffix.lower() in _COMPRESSORS


def suffix_of(path: FilePath) -> str:
    """Give the suffix in lower case, looking past that of a compression."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


@contextmanager
def reading(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a file for its bytes, decompressed if its suffix says so."""
    with open(path, "rb") as file:
        if not is_compressed(path):
            yield file
            return
        try:
            with _COMPRESSORS[Path(path).suffix.lower()](file, "rb") as content:
                yield content
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(
                f"{path} cannot be decompressed ({error}). It is damaged, or its "
                "suffix is wrong."
            ) from error


def check_writable(path: FilePath) -> None:
    """Raise now the error that a later save would meet."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"{path} is a folder or a device; give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(
            f"Cannot write {path}: there is no folder {target.parent}. Make it first."
        )
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"{path} is read-only; choose another name.")
    with _naming(path):
        (probe := _hidden_beside(target)).touch()
        probe.unlink()


@contextmanager
def writing(path: FilePath) -> Iterator[IO[bytes]]:
    """Write to a draft that takes the place of `path` only once it is whole."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    with all_or_nothing(), _naming(path):
        draft = _hidden_beside(target)
        _drafts.get()[draft] = target
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            compressor = _COMPRESSORS.get(Path(path).suffix.lower())
            with compressor(file, "wb") if compressor else nullcontext(file) as content:
                yield content
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Hold back each `writing` in the block, and replace all the files or none.

    An error in writing one of them must leave the block, and not be caught within it.
    """
    if _drafts.get(None) is not None:  # the outermost block does the replacing
        yield
        return
    drafts: dict[Path, Path] = {}
    token = _drafts.set(drafts)
    try:
        yield
        _replace(drafts)
    finally:
        _drafts.reset(token)
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _replace(drafts: dict[Path, Path]) -> None:
    # One rename is atomic. Of several files, the old ones first step aside, so that
    # they can come back, and so that not even a kill leaves old beside new.
    several = drafts.values() if len(drafts) > 1 else ()
    aside = {target: _hidden_beside(target) for target in several}
    try:
        for target in filter(Path.exists, aside):
            with _naming(target):
                os.replace(target, aside[target])
        for draft, target in drafts.items():
            with _naming(target):
                os.replace(draft, target)
    except BaseException:
        for draft, target in drafts.items():
            if aside and aside[target].exists():
                os.replace(aside[target], target)
            elif aside and not draft.exists():
                target.unlink()
        raise
    for old in aside.values():
        old.unlink(missing_ok=True)


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    """Put the user's name for a file in an error that has none, or has a draft's."""
    try:
        yield
    except OSError as error:
        if error.errno and str(error.filename or _HIDDEN).endswith(_HIDDEN):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def _hidden_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:12]}{_HIDDEN}")
