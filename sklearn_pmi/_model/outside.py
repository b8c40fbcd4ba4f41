"""Word vectors from elsewhere, as a fitted table keeps them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._linalg.dense import norms, unit_rows
from .._linalg.product import multiply_dense
from .._runtime.caching import cached_property
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.numbering_kernel import hash_words
from .._text.tokenize import Tokenizer
from .._text.vocabulary import columns_of
from .keyed_rows import check_shapes


@dataclass(frozen=True, eq=False)
class KeyedVectors:
    """The word whose hash is keys[i] has vectors[numbers[i]]. Zeros mean none."""

    keys: Array
    numbers: Array
    vectors: Array
    words: list[str] | None = None  # of the vectors, if they are a table of the user's

    @staticmethod
    def of(words: list[str], vectors: Array) -> "KeyedVectors":
        """Keep some words by their hashes alone."""
        keys = hash_words(words)
        order = np.argsort(keys)
        numbers = np.arange(len(keys), dtype=np.int32)
        return KeyedVectors(keys[order], numbers, vectors[order])

    @staticmethod
    def of_table(
        words: list[str], vectors: Array, tokenizer: Tokenizer
    ) -> "KeyedVectors":
        """Keep a table, and find each word also by the token that it would become."""
        numbers = tokenizer.with_normal_forms(columns_of(words))
        rows = np.fromiter(numbers.values(), np.int32, len(numbers))
        return KeyedVectors(hash_words(list(numbers)), rows, vectors, words)

    @cached_property
    def index(self) -> KeyTable:
        return KeyTable(self.keys)

    def find(self, keys: Array) -> Array:
        """Give the vectors of some words."""
        places = self.index.find(keys)
        is_found = places < len(self.keys)
        found = np.zeros((len(keys), self.vectors.shape[1]), np.float32)
        found[is_found] = self.vectors[self.numbers[places[is_found]]]
        return found


class Source(NamedTuple):
    """The vectors of a fit's terms, and those that it keeps for other words."""

    of_terms: Array
    kept: KeyedVectors


@dataclass(frozen=True, eq=False, kw_only=True)
class Outside(KeyedVectors):
    """A word's vector, less `mean` and times `axes`, is added to that of its pieces."""

    mean: Array
    axes: Array
    is_unit: bool = True  # whether a vector is first scaled to length 1

    def rows_of(self, vectors: Array, workers: Workers) -> Array:
        vectors = unit_rows(vectors) if self.is_unit else vectors
        centred = (vectors - self.mean) * vectors.any(axis=1, keepdims=True)
        return multiply_dense(centred, self.axes, workers)

    def check(self, width: int) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        n_vectors, size = self.vectors.shape
        shapes = {"vectors": (n_vectors, size), "mean": (size,), "axes": (size, width)}
        check_shapes(self, shapes)
        if not (
            self.index.count == len(self.keys) == len(self.numbers)
            and self.numbers.dtype == np.int32
            and np.isin(self.numbers, np.arange(n_vectors)).all()
        ):
            raise ValueError("its outside vectors do not fit their words")


def aliases_of(
    rows: Mapping[str, int], tokenizer: Tokenizer, ignored: Collection[str]
) -> dict[str, str]:
    """Give each token that has no row a word that would become it, as Lisbon lisbon."""
    words, tokens = list(rows), tokenizer.with_normal_forms(rows)
    others = sorted(tokens.keys() - rows.keys() - set(ignored))
    return {token: words[tokens[token]] for token in others}


def centre(vectors: Array, shares: Array) -> tuple[Array, Array]:
    """Give the mean that documents share, and the vectors less it. Zeros stay zero.

    Even unrelated vectors have a mean, which is long if they are few. Only the products
    of different words tell of something shared, so the mean is shrunk to their level.
    """
    shares = shares * vectors.any(axis=1)
    shares = shares / (shares.sum() or 1)
    mean, alone = shares @ vectors, shares**2
    shared = mean @ mean - alone @ norms(vectors) ** 2
    most = (1 - alone.sum()) * (mean @ mean)  # if all the vectors were the same
    mean = (mean * (shared / most if min(shared, most) > 0 else 0)).astype(np.float32)
    return mean, ((vectors - mean) * (shares > 0)[:, None]).astype(np.float32)


def ask_for_vectors(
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
    width = width or (vectors.shape[1] if vectors.ndim == 2 else 0)
    if not width or vectors.shape != (len(words), width):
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
