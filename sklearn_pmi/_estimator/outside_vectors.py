"""The parameter `vectors`: word vectors from elsewhere, in whatever form they come."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, TypeVar

from .._runtime.types import FilePath
from .._word_vectors.vectors import WordVectors

Estimator = TypeVar("Estimator")

_CURE = (
    "Check that `vectors` is for this language, and that lowercase and the other "
    "tokenising options match how it was made."
)


def as_word_vectors(estimator: Any) -> WordVectors:
    """Give an estimator's `vectors`, which is a WordVectors, a mapping or a path."""
    vectors = estimator.vectors
    if isinstance(vectors, str | os.PathLike):
        vectors = _load(vectors, vars(estimator).get("_files", {}))
    elif isinstance(vectors, Mapping) and vectors:
        try:
            vectors = WordVectors(vectors.keys(), list(vectors.values()))
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"vectors must map words to vectors of one length ({error})"
            ) from error
    if not isinstance(vectors, WordVectors) or not len(vectors):
        raise TypeError(
            "vectors must be a non-empty WordVectors or mapping, or a path; got "
            f"{repr(vectors)[:60]}. Build one with WordVectors(words, array)."
        )
    return vectors


def share_files(original: Any, twin: Estimator) -> Estimator:
    """Let a clone use the files that its family has read, as in a grid search."""
    if isinstance(original.vectors, str | os.PathLike):
        vars(twin)["_files"] = vars(original).setdefault("_files", {})
    return twin


def _load(path: FilePath, files: dict[str, tuple[Any, WordVectors]]) -> WordVectors:
    """Read a file, unless `files` has this version of it."""
    name, file = os.path.abspath(path), os.stat(path)
    version = (file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns)
    if name not in files or files[name][0] != version:
        files[name] = version, WordVectors.load(name)
    return files[name][1]


def check_known(known: int, total: int) -> None:
    """Check how many of a text's tokens have a vector."""
    if total and not known:
        raise ValueError(f"`vectors` knows no word of this text. {_CURE}")
    warn_if_few_known(known, total)


def warn_if_few_known(known: int, total: int) -> None:
    if known < total / 2:
        problem = f"Few tokens are known: only {known / total:.0%} have a vector."
        warnings.warn(f"{problem} {_CURE}", stacklevel=5)
