"""The one model: a tokeniser, a table of terms, and any scores for labels.

Whatever transforms text, explains a row, compresses or exports does so through it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from .._linalg.csr import row_sums, scale
from .._linalg.dense import join_rows, lengths
from .._runtime.threads import Workers
from .._runtime.types import Array, Immutable
from .._text.pieces_kernel import hash_pieces
from .._text.tokenize import END, Chunk, Tokenizer
from .bags import Bags
from .head import Head
from .held_out import HeldOutScores
from .keyed_rows import Parts, check_shapes
from .outside import KeyedVectors, Outside, ask_for_vectors
from .pooling import multiples
from .quantised import Quantised
from .scores import LabelScores
from .table import Table

# The user's function from words to outside vectors, if there is one.
Function: TypeAlias = Callable[[list[str]], Any] | None


@dataclass(frozen=True, eq=False)
class Model(Immutable):
    tokenizer: Tokenizer
    table: Table
    scores: LabelScores | None = None
    held_out: HeldOutScores | None = None
    head: Head | None = None

    @property
    def width(self) -> int:
        return self.table.width + (self.scores.width if self.scores else 0)

    def read(self, chunk: Chunk) -> Bags:
        if aliases := self.table.aliases:
            chunk = Chunk(chunk.ids, [aliases.get(x, x) for x in chunk.words()])
        return Bags.of(chunk, self.tokenizer, self.table.ignored_set)

    def transform(
        self, chunks: Iterable[Chunk], function: Function, workers: Workers
    ) -> Array:
        """Give a row for each document."""
        chunks, asked = self.ask(chunks, function)
        only = chunks[0] if isinstance(chunks, list) and len(chunks) == 1 else None
        # One text is no training set, so a server need not pay for its key.
        is_one_text = only is not None and np.count_nonzero(only.ids == END) == 1
        held_out = None if is_one_text else self.held_out
        keys: list[Array] = []

        def embed(chunk: Chunk) -> tuple[Array, Bags]:
            bags = self.read(chunk)
            rows, words = self.table.embed(bags, workers, asked)
            if self.scores is not None:
                scores = self.scores.of_documents(bags, rows, words.is_found, workers)
                rows = self.scores.join(rows, scores)
            return rows, bags

        def note_keys(part: tuple[Array, Bags]) -> Array:
            if held_out and self.scores:
                keys.append(held_out.keys_of(part[1], self.scores))
            return part[0]

        parts = workers.map(embed, chunks) if only is None else map(embed, chunks)
        rows = _join(map(note_keys, parts), self.width)
        if held_out and keys:
            held_out.recall(np.concatenate(keys), rows[:, self.table.width :])
        return rows

    def coverage(self, chunk: Chunk) -> Array:
        """Give each document's mean, over its words, of how well they are known."""
        bags = self.read(chunk)
        n_pieces = np.maximum(np.diff(hash_pieces(bags.unaccented, False, True)[0]), 1)
        known = np.zeros(len(bags.words))
        for table in filter(None, [self.table, self.scores]):
            numbers, selection = table.select(bags)
            # Any string has a few known pieces, but only a near miss has most of them.
            share = np.diff(selection.indptr) / (n_pieces + 1)
            known = np.maximum(known, np.where(numbers < len(table.keys), 1, share**2))
        if (outside := self.table.outside) is not None:
            known[outside.find(bags.keys).any(axis=1)] = 1
        # Punctuation and symbols decide only where there is nothing else.
        is_word = np.array([any(map(str.isalnum, word)) for word in bags.words], bool)
        weights = np.append(np.where(is_word, 1, 1e-12) * (bags.keys > 0), 0)[bags.ids]
        indptr = np.append(0, np.flatnonzero(bags.ids == END) + 1)
        tokens = bags.counts._replace(indptr=indptr)
        total = row_sums(tokens, weights)
        found = row_sums(tokens, weights * np.append(known, 0)[bags.ids])
        return np.asarray((found / np.where(total, total, 1)).round(9))

    def parts(self, chunk: Chunk, function: Function) -> Parts:
        """Take apart the row of the only document of a chunk."""
        (chunk,), asked = self.ask([chunk], function)
        bags, table = self.read(chunk), self.table
        rows, _, is_found = table.word_rows(bags, Workers(1), asked)
        counts = scale(bags.plain_counts(), columns=is_found)
        rows = rows * multiples(counts, table.pooling).data[:, None].astype(float)
        rows /= lengths(rows.sum(axis=0, keepdims=True)) if table.unit else 1
        if self.scores is not None:
            return self.scores.parts(bags, rows, is_found)
        names = [bags.words[i] for i in np.flatnonzero(is_found).tolist()]
        return Parts(names, rows[is_found], np.zeros(self.width))

    def term_rows(self) -> Array:
        """Give what each named term adds to the output, in a typical document."""
        words = self.table.words
        rows = self.table.take(np.arange(len(words)))
        if self.scores is None:
            return rows
        terms = self.read(Chunk(np.zeros(0, np.int32), words))
        return self.scores.term_rows(terms, rows)

    def term_vectors(self) -> dict[str, Any]:
        """Give the state of a WordVectors, with all that `align_to` needs."""
        table, n_named = self.table, len(self.table.words)
        state = {
            "words": table.words,
            "vectors": table.take(np.arange(n_named)),
            "counts": table.counts,
            "hidden_keys": table.keys[n_named : table.n_terms],
            "hidden_vectors": table.take(np.arange(n_named, table.n_terms)),
        }
        names = ["target_type", "labels", "dense_scale", "score_scale"]
        return state | {x: getattr(self.scores, x) for x in names if self.scores}

    def fields(self) -> dict[str, Any]:
        """Give builtins and arrays, under the names of the file format."""
        return {
            key: x for name in _PARTS for key, x in _flat(name, getattr(self, name))
        }

    @classmethod
    def of(cls, fields: dict[str, Any], tokenizer: Tokenizer) -> "Model":
        """Build it again from its fields."""
        return cls(tokenizer, *(_nested(name, fields) for name in _PARTS))

    def check(self) -> None:
        """Raise unless the arrays, which may be from a file, fit each other."""
        self.table.check()
        if (scores := self.scores) is not None:
            scores.check()
            if scores.dense_scores is not None:
                check_shapes(scores, {"dense_scores": (self.table.width, scores.width)})
        if self.held_out is not None:
            self.held_out.check(self.width - self.table.width)
        if self.head is not None:
            self.head.check(self.table.width, self.width - self.table.width)

    def ask(
        self, chunks: Iterable[Chunk], function: Function
    ) -> tuple[Iterable[Chunk], KeyedVectors | None]:
        """Ask a function once for the new words of all the chunks."""
        outside = self.table.outside
        if outside is None or function is None:
            return chunks, None
        chunks = [chunk.compact() for chunk in chunks]
        words = sorted({word for chunk in chunks for word in chunk.words()})
        bags = self.read(Chunk(np.zeros(0, np.int32), words))
        is_new = bags.keys > 0
        for index in (self.table.index, outside.index):
            is_new &= index.find(bags.keys) == index.count
        new = [bags.words[i] for i in np.flatnonzero(is_new).tolist()]
        if not new:
            return chunks, None
        vectors = ask_for_vectors(function, new, len(outside.mean))
        return chunks, KeyedVectors.of(new, vectors)


_PARTS = ("table", "scores", "held_out", "head")
_SECTIONS: dict[str, Any] = {
    "table": Table,
    "table.rows": Quantised,
    "table.outside": Outside,
    "scores": LabelScores,
    "scores.rows": Quantised,
    "held_out": HeldOutScores,
    "head": Head,
}


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not is_dataclass(value):
        yield name, value
        return
    for field in fields(value):
        yield from _flat(f"{name}.{field.name}", getattr(value, field.name))


def _nested(name: str, flat: dict[str, Any]) -> Any:
    if name in flat or name not in _SECTIONS:
        return flat[name]
    names = [field.name for field in fields(_SECTIONS[name])]
    return _SECTIONS[name](**{n: _nested(f"{name}.{n}", flat) for n in names})


def _join(parts: Iterator[Array], width: int) -> Array:
    """Stack rows, with no copy where they came in one part."""
    first = list(islice(parts, 2))
    return first[0] if len(first) == 1 else join_rows(chain(first, parts), width)
