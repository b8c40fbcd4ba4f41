"""Our own file format: a NumPy archive with a JSON header. See docs/files.md."""

import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import numpy as np

from .._runtime.types import FilePath
from .files import is_compressed, writing
from .upgrade import file_version, upgrade_file

Loaded = TypeVar("Loaded")


def kind_of(path: FilePath) -> str | None:
    """Name the class that wrote a file, or give None and leave the error to loading."""
    with suppress(Exception), np.load(path, allow_pickle=False) as archive:
        return str(json.loads(archive["header"].tobytes())["kind"])
    return None


def save_archive(path: FilePath, kind: str, fields: dict[str, Any]) -> None:
    """Store the fields that are arrays as arrays, and the others in the header."""
    if is_compressed(path):
        raise ValueError(f"Cannot write {path}: name an archive .npz, with no more.")
    with writing(path) as file:
        write_archive(file, kind, fields)


def write_archive(file: IO[bytes], kind: str, fields: dict[str, Any]) -> None:
    arrays = {name: x for name, x in fields.items() if isinstance(x, np.ndarray)}
    for name, array in arrays.items():
        if array.dtype.kind in "OT":  # which would need pickle
            arrays[name] = np.array(list(map(str, array)))
    header = {"kind": kind, "version": file_version(kind)}
    header.update((name, fields[name]) for name in fields if name not in arrays)
    text = np.frombuffer(json.dumps(header).encode("ascii"), np.uint8)
    # This is numpy.savez, which in NumPy 1 leaves the archive open after an error.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in {"header": text, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_archive(
    path: FilePath, kind: str, build: Callable[[dict[str, Any]], Loaded]
) -> Loaded:
    """Read the fields and pass them to `build`, which raises if they are unsound."""
    problems = (ValueError, KeyError, TypeError, IndexError, AttributeError, EOFError)
    unreadable = (OSError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
    with open(path, "rb") as file:
        try:
            if not zipfile.is_zipfile(file):
                raise ValueError("not a whole .npz archive")
            # NumPy trusts an array's header, and may stop before the checksum.
            with zipfile.ZipFile(file) as whole:
                if name := whole.testzip():
                    raise ValueError(f"{name} fails its checksum")
                for member in whole.infolist():
                    _check_size(whole, member)
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                found, version = header.pop("kind"), header.pop("version")
                if version <= file_version(kind) and found == kind:
                    arrays = {n: archive[n] for n in archive.files if n != "header"}
                    return build(upgrade_file(kind, version, header | arrays))
        except (*problems, *unreadable) as error:
            raise ValueError(
                f"{path} is damaged, or was not written by {kind}.save ({error}). If "
                "it is in another format, give it that format's suffix."
            ) from error
    if found == kind:
        raise ValueError(
            f"{path} has format version {version}, which is newer than this release "
            f"can read ({file_version(kind)}). Upgrade sklearn-pmi."
        )
    raise ValueError(f"{path} holds {found}, not {kind}; open it with {found}.load.")


def _check_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """Refuse an array that promises more than it has, before it is allocated."""
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"{member.filename} has an unknown header")
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        size = file.tell() + math.prod(shape) * dtype.itemsize
        if size > member.file_size and not dtype.hasobject:  # which NumPy refuses
            raise ValueError(f"{member.filename} is shorter than it says")
