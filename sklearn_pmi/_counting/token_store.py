"""A tokenised corpus, read once and kept as ids for the passes that follow."""

import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, pairwise
from typing import Any

import numpy as np

from .._linalg.csr import offsets
from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .._text import numbering_kernel as kernel
from .._text import tokenize_kernel
from .._text.distinct import are_new
from .._text.key_table import KeyTable
from .._text.mistakes import require_spaced
from .._text.tokenize import END, Chunk, Forms, Scanned
from .._text.vocabulary import WordCounts
from . import sum_kernel
from .document_counts import count_documents
from .sample import Sample, choose
from .spool import explaining_no_room

# Tokens counted at once. From a quarter of that they wait in a temporary file, which
# costs 4 bytes a token and spares reading and tokenising the text a second time.
BLOCK_SIZE = 2**25
_MOST_CANDIDATES = 2**17  # for the sample, before those that have lost are let go
_LONGEST_SAMPLED = 10_000  # tokens of one document that the sample takes
_STRETCH = 2**20  # tokens that are read at once for the sample, or by one thread
_PART = 2**17  # tokens that stay in cache from being read until they are used
_LONGEST = 2 * 10**9  # tokens of a document: positions within a block have 32 bits


class TokenStore:
    """The words of some chunks, and their tokens in blocks of whole documents.

    Use it in a ``with`` statement, which frees the tokens.
    """

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._ids = tempfile.SpooledTemporaryFile(BLOCK_SIZE)  # noqa: SIM115
        self._reading = threading.Lock()
        self.block_spans: list[slice] = []
        self._chunk_starts = [0]
        # As in the models, a word is known by its 64-bit hash, which is quick to find.
        self._numbers, self._words = KeyTable(), list[str]()
        self._forms = tokenize_kernel.Forms()
        self._form_numbers = np.zeros(0, np.int32)  # of the word that each form spells
        self._totals = np.zeros((0, 3), np.int64)  # as `count_words` keeps them
        self._hashes = np.zeros(0, np.uint64)
        self._n_documents = 0
        self.native = False  # whether the built-in tokeniser split some of it
        self.longest = 0  # the tokens of the longest document
        # Rows of key, length and position, for the documents that may be sampled.
        self._candidates = [np.zeros((0, 3), np.int64)]
        self._n_candidates = 0
        try:
            for chunk in chunks:
                self._append(chunk)
        except BaseException:
            with suppress(OSError):  # closing tries the failed write again
                self._ids.close()
            raise
        counts, document_counts = self._totals[: len(self._words), :2].T.copy()
        self.word_counts = WordCounts(
            self._words, counts, document_counts, self._n_documents
        )
        self.native |= bool(self._forms.count)
        del self._numbers, self._forms, self._form_numbers, self._totals

    def __enter__(self) -> "TokenStore":
        return self

    def __exit__(self, *_: Any) -> None:
        self._ids.close()

    def require_spaced(self) -> None:
        if self.native:
            require_spaced(*self.word_counts[:2])

    def numbers_in(self, terms: Sequence[str]) -> Array:
        """Give each word's position among some distinct terms, or their number."""
        table = KeyTable(kernel.hash_words(list(terms)))
        return table.find(self._hashes[: len(self._words)])

    def blocks(self, numbers: Array, workers: Workers) -> Iterator[Array]:
        """Yield token arrays for the kernels, with word i written as numbers[i]."""
        return (self.tokens(block, numbers, workers) for block in self.block_spans)

    def tokens(self, block: slice, numbers: Array, workers: Workers) -> Array:
        """Give one of the blocks."""
        tokens = np.empty(1 + block.stop - block.start, np.int32)
        tokens[0] = END

        def fill(share: slice) -> None:
            for at, ids in self.read_in_parts(block, share):
                kernel.renumber(ids, numbers, tokens[1 + at :])

        workers.run(fill, spans(len(tokens) - 1, _STRETCH))
        return tokens

    def read_in_parts(self, block: slice, share: slice) -> Iterator[tuple[int, Array]]:
        """Yield the ids of a share of a block, each part after its place in that."""
        for at in range(share.start, share.stop, _PART):
            yield at, self._read(block.start + at, min(_PART, share.stop - at))

    def chunks(self) -> Iterator[Chunk]:
        """Yield the documents again, in the chunks in which they came."""
        words = self.word_counts.words
        for start, stop in pairwise(self._chunk_starts):
            ids = self._read(start, stop - start)
            # The last cell is that of END, and takes no number.
            is_used = np.zeros(len(words) + 1, bool)
            is_used[ids] = True
            local = np.empty_like(ids)
            kernel.renumber(ids, np.cumsum(is_used, dtype=np.int32) - 1, local)
            yield Chunk(
                local, [words[i] for i in np.flatnonzero(is_used[:-1]).tolist()]
            )

    def whole(self, workers: Workers) -> Chunk:
        """Give all the documents as one chunk."""
        words = list(self.word_counts.words)
        blocks = self.blocks(np.arange(len(words), dtype=np.int32), workers)
        return Chunk(np.concatenate([block[1:] for block in blocks]), words)

    def sample(self, numbers: Array, n_terms: int, workers: Workers) -> Sample:
        keys, lengths, starts = self._choose().T
        # Of a long document, evenly spaced tokens back from its END.
        steps = -(-lengths // _LONGEST_SAMPLED)
        sizes = lengths // steps + 1
        places = offsets(sizes) + 1
        tokens = np.full(places[-1], END, np.int32)
        order = np.argsort(starts)
        # One read serves all the documents that start in a stretch of the file.
        stretches = np.flatnonzero(np.diff(starts[order] // _STRETCH)) + 1
        for some in filter(len, np.split(order, stretches)):
            first, last = starts[some[0]], starts[some[-1]] + lengths[some[-1]]
            ids = self._read(int(first), int(last - first) + 1)
            sources = starts[some] - first + lengths[some] % steps[some]
            sum_kernel.copy_runs(
                ids, sources, steps[some], sizes[some], places[some], tokens
            )
        kernel.renumber(tokens, numbers, tokens)
        return Sample(keys, lengths, count_documents(tokens, n_terms, workers))

    def _append(self, chunk: Chunk) -> None:
        if len(chunk.ids) > _LONGEST:
            raise ValueError(
                f"A document has more than {_LONGEST:,} tokens. Split it into several."
            )
        self.native |= isinstance(chunk.distinct, Scanned)
        ids = np.empty_like(chunk.ids)
        kernel.renumber(chunk.ids, self._number(chunk.distinct), ids)
        documents = kernel.count_words(
            ids, self._n_documents, self._totals, self._hashes
        )
        self._n_documents += len(documents)
        self.longest = int(documents[:, 1].max(initial=self.longest))

        documents[:, 2] += self._chunk_starts[-1]
        self._candidates.append(documents)
        self._n_candidates += len(documents)
        if self._n_candidates > _MOST_CANDIDATES:
            self._candidates = [self._choose()]
            self._n_candidates = len(self._candidates[0])
        with explaining_no_room("The tokens of this corpus", "4 bytes a token"):
            self._ids.write(ids.data)
            self._ids.flush()
        start, stop = self._chunk_starts[-1], self._chunk_starts[-1] + len(ids)
        self._chunk_starts.append(stop)
        if self.block_spans and stop - self.block_spans[-1].start <= BLOCK_SIZE:
            start = self.block_spans.pop().start
        self.block_spans.append(slice(start, stop))

    def _number(self, words: list[str] | Forms) -> Array:
        """Give each of a chunk's words its number in the corpus."""
        if isinstance(words, Forms):
            known = self._forms.count
            ids = self._forms.merge(words.table)
            unseen = Forms(self._forms, words.fold).words(known)
            if self._forms.count > len(self._form_numbers):
                self._form_numbers = np.pad(self._form_numbers, (0, self._forms.count))
            self._form_numbers[known : self._forms.count] = self._number(unseen)
            return np.asarray(self._form_numbers[ids])
        hashes, known = kernel.hash_words(list(words)), len(self._words)
        numbers = self._numbers.add(hashes)
        self._words += compress(words, are_new(numbers, known).tolist())
        if (size := len(self._words)) > len(self._totals):
            self._totals = np.pad(self._totals, [(0, size), (0, 0)])
            self._hashes = np.pad(self._hashes, (0, size))
        self._hashes[numbers] = hashes
        return numbers

    def _choose(self) -> Array:
        candidates = np.concatenate(self._candidates)
        return np.asarray(candidates[choose(candidates[:, 0], candidates[:, 1])])

    def _read(self, start: int, size: int) -> Array:
        with self._reading:
            self._ids.seek(4 * start)
            return np.frombuffer(self._ids.read(4 * size), np.int32)


def with_repeats(store: TokenStore, numbers: Array, workers: Workers) -> WordCounts:
    """Count the words as if stored document i came as often as i is in `numbers`."""
    once, extra = store.word_counts, np.bincount(numbers) - 1
    if not extra.any():
        return once
    n_words, start = len(once.words), 0
    counts, document_counts = once.counts.copy(), once.document_counts.copy()
    for tokens in store.blocks(np.arange(n_words, dtype=np.int32), workers):
        sizes = np.diff(np.flatnonzero(tokens == END))
        times, start = extra[start : start + len(sizes)], start + len(sizes)
        repeated = tokens[np.append(True, np.repeat(times > 0, sizes))]
        table = count_documents(repeated, n_words, workers)
        times = np.repeat(times[times > 0], np.diff(table.indptr))
        counts += np.bincount(table.indices, times * table.data, n_words).astype(int)
        document_counts += np.bincount(table.indices, times, n_words).astype(int)
    return WordCounts(once.words, counts, document_counts, len(numbers))
