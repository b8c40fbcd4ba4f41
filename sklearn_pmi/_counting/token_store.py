"""A tokenised corpus, read once and kept as ids for the passes that follow."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text import numbering_kernel as kernel
from .._text import tokenize_kernel
from .._text.tokenize import END, Chunk, Forms, warn_if_unspaced
from .._text.vocabulary import WordCounts
from .document_counts import count_documents
from .sample import Sample, choose

# Tokens counted at once. A larger corpus waits in a temporary file, which costs 4
# bytes a token and spares reading and tokenising the text a second time.
BLOCK_SIZE = 2**25
_MOST_CANDIDATES = 2**17  # for the sample, before those that have lost are let go
_LONGEST = 2 * 10**9  # tokens of a document: positions within a block have 32 bits


class TokenStore:
    """The words of some chunks, and their tokens in blocks of whole documents.

    Use it in a ``with`` statement, which frees the tokens.
    """

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._ids = tempfile.SpooledTemporaryFile(4 * BLOCK_SIZE)  # noqa: SIM115
        self._blocks: list[int] = []  # their sizes
        self._numbers: dict[str, int] = {}
        self._forms = tokenize_kernel.Forms()
        self._form_numbers = np.zeros(0, np.int32)  # of the word that each form spells
        self._totals = np.zeros(
            (0, 3), np.int64
        )  # as the kernel's `count_words` keeps them
        self._hashes = np.zeros(0, np.uint64)
        self._n_documents = 0
        # Rows of key, length and position, for the documents that may be sampled.
        self._candidates = [np.zeros((0, 3), np.int64)]
        self._n_candidates = 0
        try:
            for chunk in chunks:
                self._append(chunk)
        except BaseException:
            self._ids.close()
            raise
        counts, document_counts = self._totals[: len(self._numbers), :2].T
        self.word_counts = WordCounts(
            list(self._numbers), counts, document_counts, self._n_documents
        )
        self.native = bool(self._forms.count)  # the built-in tokeniser split some of it
        del self._numbers, self._forms, self._hashes

    def __enter__(self) -> "TokenStore":
        return self

    def __exit__(self, *_: Any) -> None:
        self._ids.close()

    def warn_if_unspaced(self) -> None:
        if self.native:
            warn_if_unspaced(self.word_counts.words, self.word_counts.counts)

    def blocks(self, numbers: Array) -> Iterator[Array]:
        """Yield token arrays for the kernels, with word i written as numbers[i]."""
        start = 0
        for size in self._blocks:
            pieces = [(start + s.start, s.stop - s.start) for s in spans(size, 2**15)]
            yield self._read(pieces, numbers)
            start += size

    def sample(self, numbers: Array, n_terms: int, workers: Workers) -> Sample:
        keys, lengths, starts = self._choose().T
        pieces = list(zip(starts.tolist(), (lengths + 1).tolist(), strict=True))
        tokens = self._read(pieces, numbers)
        return Sample(keys, lengths, count_documents(tokens, n_terms, workers))

    def _append(self, chunk: Chunk) -> None:
        if len(chunk.ids) > _LONGEST:
            raise ValueError(
                f"A document has more than {_LONGEST:,} tokens. Split it into several."
            )
        ids = np.empty_like(chunk.ids)
        kernel.renumber(chunk.ids, self._number(chunk.spellings), ids)
        documents = kernel.count_words(
            ids, self._n_documents, self._totals, self._hashes
        )
        self._n_documents += len(documents)

        documents[:, 2] += sum(self._blocks)
        self._candidates.append(documents)
        self._n_candidates += len(documents)
        if self._n_candidates > _MOST_CANDIDATES:
            self._candidates = [self._choose()]
            self._n_candidates = len(self._candidates[0])
        self._ids.write(ids.data)
        if not self._blocks or self._blocks[-1] + len(ids) > BLOCK_SIZE:
            self._blocks.append(0)
        self._blocks[-1] += len(ids)

    def _number(self, words: list[str] | Forms) -> Array:
        """Give each of a chunk's words its number in the corpus."""
        if isinstance(words, Forms):
            known = self._forms.count
            ids = self._forms.merge(words.table)
            unseen = Forms(self._forms, words.fold).spell(known)
            if self._forms.count > len(self._form_numbers):
                self._form_numbers = np.pad(self._form_numbers, (0, self._forms.count))
            self._form_numbers[known : self._forms.count] = self._number(unseen)
            return np.asarray(self._form_numbers[ids])
        numbers, new = kernel.number(words, self._numbers)
        size = len(self._numbers)
        if size > len(self._totals):
            self._totals = np.pad(self._totals, [(0, size), (0, 0)])
            self._hashes = np.pad(self._hashes, (0, size))
        self._hashes[size - len(new) : size] = kernel.hash_words(new)
        return np.asarray(numbers)

    def _choose(self) -> Array:
        candidates = np.concatenate(self._candidates)
        return np.asarray(candidates[choose(candidates[:, 0], candidates[:, 1])])

    def _read(self, pieces: list[tuple[int, int]], numbers: Array) -> Array:
        """Lay (position, size) pieces end to end, after a first END."""
        tokens = np.empty(1 + sum(size for _, size in pieces), np.int32)
        tokens[0], start = END, 1
        for position, size in pieces:
            self._ids.seek(4 * position)
            ids = np.frombuffer(self._ids.read(4 * size), np.int32)
            kernel.renumber(ids, numbers, tokens[start : start + size])
            start += size
        return tokens
