"""Tokens to document-term counts."""

from collections.abc import Iterable, Mapping

import numpy as np

from .._linalg.csr import CSRArrays, stack
from .._runtime.threads import SERIAL, Workers
from .._runtime.types import Array
from .._text.tokenize import END, Chunk
from .._text.vocabulary import look_up
from . import sum_kernel as kernel
from .tables import sum_sources


def count_documents(tokens: Array, n_terms: int, workers: Workers) -> CSRArrays:
    """Count the terms of each document in a block of tokens."""
    ends = np.flatnonzero(tokens == END).astype(np.int64, copy=False)
    return sum_sources([kernel.Documents(tokens, ends)], n_terms, workers)


def count_terms(
    chunks: Iterable[Chunk], vocabulary: Mapping[str, int], workers: Workers
) -> CSRArrays:
    """Count the terms of each document, as the chunks arrive."""

    def count(chunk: Chunk) -> CSRArrays:
        tokens = chunk.tokens(look_up(chunk.words(), vocabulary))
        return count_documents(tokens, len(vocabulary), SERIAL)

    return stack(list(workers.map(count, chunks)), workers)
