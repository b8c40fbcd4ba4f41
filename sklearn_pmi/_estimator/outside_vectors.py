"""The parameter `vectors`: word vectors from elsewhere, in whatever form they come."""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from .._runtime.types import Array, FilePath
from .._word_vectors import WordVectors

Estimator = TypeVar("Estimator")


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


def warn_if_few_known(known: int, total: int) -> None:
    if known < total / 2:
        warnings.warn(
            f"Few tokens are known: only {known / total:.0%} have a vector. Check that "
            "`vectors` is for this language, and that lowercase and the other "
            "tokenising options match how it was made.",
            stacklevel=5,
        )


def ask(
    function: Callable[[list[str]], Any], words: list[str], width: int | None = None
) -> Array:
    """Get the vectors of some words from a user's function, and check them."""
    answer = function(list(words))
    expected = f"an array of shape ({len(words)}, {width or 'n_dimensions'})"
    try:
        with np.errstate(over="ignore"):
            vectors = np.asarray(answer, np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The function given as vectors must return {expected} of numbers, a row "
            f"for each word; it returned a {type(answer).__name__} ({error})."
        ) from error
    if vectors.ndim != 2 or vectors.shape != (
        len(words),
        width or vectors.shape[1] or 1,
    ):
        raise ValueError(
            f"The function given as vectors must return {expected}, a row for each "
            f"word; it returned shape {vectors.shape}."
        )
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise ValueError(
            f"The function given as vectors returned NaN or infinity for "
            f"{words[finite.argmin()]!r}. Return zeros for a word that has no vector."
        )
    return vectors
