"""Words with their vectors, and the queries on them."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._io.archive import kind_of, load_archive, save_archive
from .._io.vector_files import DECODING_ERRORS, format_of, read_vectors, write_vectors
from .._linalg.csr import read_only
from .._linalg.dense import lengths, unit_rows
from .._linalg.rotation import find_rotation, rotate
from .._model.alignment import rotated_on_to, shortened
from .._model.model import Model
from .._model.table import Table
from .._runtime.caching import cached_property
from .._runtime.checks import check_choice, check_integer
from .._runtime.threads import Workers
from .._runtime.types import Array, FilePath
from .._text.documents import as_text
from .._text.numbering_kernel import hash_words
from .._text.piece_index import PieceIndex
from .._text.tokenize import Tokenizer
from .._text.vocabulary import look_up

# min_count="auto" in queries: this floor, lowered until this many words reach it.
_FLOOR, _ENOUGH = 5, 100
_HIDDEN = ("hidden_keys", "hidden_vectors")
_INTEGERS = (
    "Integers are taken as item ids, unless there are as many as a vector has "
    "components and some are unknown. Give ids as strings, and a vector as floats."
)


class UnknownWordError(KeyError):
    """Looks for close spellings only if it is shown, since that takes a while."""

    def __init__(self, word: str, known: Sequence[str]) -> None:
        super().__init__(word)
        self._known = known

    def __str__(self) -> str:
        word = self.args[0]
        close = difflib.get_close_matches(word.lower(), self._known[:100_000])
        hint = f" Did you mean {', '.join(map(repr, close))}?" if close else ""
        rule = f" {_INTEGERS}" if word.lstrip("-").isdigit() else ""
        return f"{word!r} is not in the vocabulary.{hint}{rule}"

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, (str(self),)


class _FixedList(list[str]):
    """A list that cannot be changed, since its order is that of the rows."""

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError(
            "words cannot be changed, because each belongs to a row of vectors. Take "
            "a copy with list(words) or sorted(words), or make a new WordVectors."
        )

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __delitem__ = __iadd__ = __imul__ = __setitem__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class WordVectors:
    """Words and their vectors, to query, save and load.

    ``vectors["cat"]`` gives a vector and ``vectors[["cat", "dog"]]`` a matrix;
    ``in``, ``len`` and iteration are over the words. An unknown word raises a
    ``KeyError`` that suggests close spellings.

    Parameters
    ----------
    words : sequence of str
        Distinct words, most frequent first.
    vectors : array-like of shape (n_words, n_components)
        A row for each word. A float32 array is not copied: do not change it later.
    counts : array-like of shape (n_words,) or None, default=None
        How often each word occurred, which lets queries leave out rare words.

    Attributes
    ----------
    vectors : ndarray of shape (n_words, n_components)
        Read-only, in float32.
    counts : ndarray of shape (n_words,) or None

    Examples
    --------
    >>> from sklearn_pmi import WordVectors
    >>> vectors = WordVectors(["cat", "dog", "car"], [[4, 3], [3, 4], [4, -3]])
    >>> round(vectors.similarity("cat", "dog"), 2)
    0.96
    >>> [word for word, cosine in vectors.most_similar("cat")]
    ['dog', 'car']
    """

    def __init__(
        self, words: Iterable[Any], vectors: Any, *, counts: Any = None
    ) -> None:
        if isinstance(words, str):
            raise TypeError("words is one string; pass a list of words.")
        self._words = _FixedList([w if type(w) is str else as_text(w) for w in words])
        # A pickle stores this once, even if an estimator holds it too; not so a view.
        array = np.ascontiguousarray(vectors)
        self._array = array.astype(np.float32, copy=False)
        self.vectors = read_only(self._array)
        self.counts = None if counts is None else read_only(np.asarray(counts, float))
        # Only a model's term_vectors_ have these two, which `align_to` needs.
        self._hidden: dict[str, Array] = {}  # the keys and vectors of unnamed terms
        self._of_scores: dict[str, Any] = {}  # the classes and scales of its scores
        self._rows = dict(zip(self.words, range(len(self.words)), strict=True))
        shape = self.vectors.shape
        if len(shape) != 2 or shape[0] != len(self.words) or not shape[1]:
            raise ValueError(
                f"vectors must have a row for each of the {len(self.words)} words; "
                f"got shape {shape}."
            )
        if self.counts is not None and not (
            self.counts.shape == shape[:1] and (self.counts >= 0).all()
        ):
            raise ValueError("counts must have one non-negative number for each word.")
        if len(self._rows) < len(self.words):
            word = next(w for row, w in enumerate(self.words) if self._rows[w] != row)
            raise ValueError(f"words holds {word!r} twice; remove the duplicate.")
        if not np.isfinite(self.vectors).all():
            raise ValueError("vectors holds NaN or infinity; mend or drop those rows.")

    @property
    def words(self) -> list[str]:
        """The words in the order of the rows, as a list that cannot be changed."""
        return self._words

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str | Real) and self._term(word) in self._rows

    def __getitem__(self, words: Any) -> Array:
        if isinstance(words, str | Real):
            return np.array(self.vectors[self._row(words)])
        return self.vectors[[self._row(word) for word in words]]

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.vectors.shape[1]} components>"

    def most_similar(
        self,
        positive: Any,
        negative: Any = (),
        topn: int = 10,
        *,
        min_count: int | str = "auto",
    ) -> list[tuple[str, float]]:
        """Find the words nearest to a word, or to a sum and difference of words.

        Parameters
        ----------
        positive, negative : word, vector or list of them
            Each is scaled to unit length, then added or subtracted. The words given
            are not among the results. Integers are item ids, unless there are as
            many of them as a vector has components and some are not known ids: then
            they are one vector. Ids as strings and vectors as floats leave no doubt.
        topn : int, default=10
            How many words to give at most.
        min_count : int or "auto", default="auto"
            Leave out words that occurred fewer times, whose vectors are mostly
            noise. "auto" is 5, or less if that would leave fewer than 100 (or
            `topn`) words. It has no effect where `counts` is None.

        Returns
        -------
        list of (str, float)
            Words and cosines, nearest first. A query of length zero has none.
        """
        check_integer("topn", topn, 0)
        check_integer("min_count", min_count, 0, "auto")
        added, subtracted = self._items(positive), self._items(negative)
        if not (items := added + subtracted):
            raise ValueError("The query is empty; give a word or a vector as positive.")
        signs = np.repeat(np.array([1, -1], np.float32), [len(added), len(subtracted)])
        query = signs @ unit_rows(np.array([self._vector(item) for item in items]))
        if not query.any():  # every word would be equally near
            return []
        cosines = self.vectors @ unit_rows(query[None])[0] / self._lengths

        given = [self._row(item) for item in items if np.ndim(item) == 0]
        allowed = self._frequent(min_count, max(_ENOUGH, topn + len(given)))
        allowed[given] = False
        rows = np.flatnonzero(allowed)
        if 0 < topn < len(rows):
            rows = rows[cosines[rows] >= np.partition(cosines[rows], -topn)[-topn]]
        rows = rows[np.argsort(-cosines[rows], kind="stable")[:topn]]
        return [(self.words[row], float(np.clip(cosines[row], -1, 1))) for row in rows]

    def similarity(self, a: Any, b: Any) -> float:
        """Give the cosine of two words or vectors, or 0 if either vector is zero."""
        first, second = unit_rows(np.array([self._vector(a), self._vector(b)]))
        return float(np.clip(first @ second, -1, 1))

    def analogy(
        self, a: Any, b: Any, c: Any, topn: int = 10, *, min_count: int | str = "auto"
    ) -> list[tuple[str, float]]:
        """Complete "a is to b as c is to ...", as :meth:`most_similar` to b - a + c."""
        a, b, c = (as_text(x) if np.ndim(x) == 0 else x for x in (a, b, c))
        return self.most_similar([b, c], [a], topn, min_count=min_count)

    def infer(self, word: str) -> Array:
        """Guess the vector of an unseen word from the words that are spelt like it.

        A known word gets its own vector, and a word like no other a zero vector.
        """
        return self[word] if word in self else self._infer([as_text(word)])[0]

    def align(self, reference: "WordVectors | FilePath") -> "WordVectors":
        """Give a copy that is rotated on to the axes of other vectors.

        The rotation brings the shared words closest to their places in `reference`,
        with frequent words counting most. It changes no length and no cosine, and makes
        vectors from two fits comparable. `reference`, which may be a path, must have as
        many components as these vectors, and many of their words.
        """
        reference = _as_reference(reference, self.vectors.shape[1], "reference")
        rows = look_up(self.words, reference._rows)
        rotation = find_rotation(
            self.vectors, reference.vectors, rows, self.counts, "reference"
        )
        rotated = rotate(self.vectors, rotation, Workers())
        return WordVectors(self.words, rotated, counts=self.counts)

    def save(self, path: FilePath, format: str | None = None) -> None:
        """Write a file. A failure leaves an earlier file at `path` whole.

        Parameters
        ----------
        path : str or path
            The suffix picks the format: ``.npz`` is ours, and alone keeps `counts`;
            ``.txt`` and ``.vec`` are word2vec text; ``.bin`` is word2vec binary;
            ``.tsv`` is the Embedding Projector's, with the words in
            ``NAME_metadata.tsv``. Text and binary may add ``.gz``, ``.bz2`` or ``.xz``.
        format : {"npz", "word2vec", "word2vec-binary", "glove", "projector"} or None
            Overrides the suffix.
        """
        format = format_of(path, format)
        if format == "npz":
            save_archive(path, "WordVectors", self.__getstate__())
        else:
            write_vectors(path, format, self.words, self.vectors)

    @classmethod
    def load(
        cls,
        path: FilePath,
        format: str | None = None,
        *,
        limit: int | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> "WordVectors":
        """Read a file of ours, or one in word2vec, GloVe or fastText ``.vec`` format.

        Parameters
        ----------
        path : str or path
            The suffix picks the format, as in :meth:`save`. A text file may have a
            header (word2vec, fastText) or none (GloVe).
        format : {"npz", "word2vec", "word2vec-binary", "glove"} or None
            Overrides the suffix.
        limit : int or None, default=None
            Read only the first so many words.
        encoding : str, default="utf-8"
            The encoding of the words, in formats other than ours.
        errors : {"strict", "replace", "ignore", "backslashreplace"}, default="strict"
            What becomes of bytes that are not in that encoding, as in ``bytes.decode``.
            word2vec cuts long words short, even within a character.
        """
        check_integer("limit", limit, 1, None)
        check_choice("errors", errors, DECODING_ERRORS)
        format = format_of(path, format)
        if format != "npz":
            return cls(*read_vectors(path, format, limit, encoding, errors))
        return load_archive(path, "WordVectors", cls._of)._first(limit)

    def __getstate__(self) -> dict[str, Any]:
        state = {"words": list(self), "vectors": self._array, "counts": self.counts}
        return state | self._hidden | self._of_scores

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        words, vectors, counts = map(state.pop, ["words", "vectors", "counts"])
        WordVectors.__init__(self, words, vectors, counts=counts)
        self._hidden = {name: state.pop(name) for name in _HIDDEN if name in state}
        self._of_scores = state

    @classmethod
    def _of(cls, state: dict[str, Any]) -> "WordVectors":
        self = cls.__new__(cls)
        self.__setstate__(state)
        return self

    def _first(self, limit: int | None) -> "WordVectors":
        """Give the first words, in a copy that lets the others be freed."""
        if limit is None:
            return self
        counts = None if self.counts is None else self.counts[:limit]
        return type(self)(self.words[:limit], self._array[:limit].copy(), counts=counts)

    def _by_hash(self) -> tuple[Array, Array]:
        """Give every term's key and vector, which is all that a rotation needs."""
        keys, vectors = hash_words(list(self)), self._array
        if self._hidden and len(hidden := self._hidden["hidden_keys"]):
            keys = np.concatenate([shortened(keys, hidden.itemsize), hidden])
            vectors = np.concatenate([vectors, self._hidden["hidden_vectors"]])
        return keys, vectors

    def _without_words(self) -> "WordVectors":
        """Give a copy that serves as `align_to`, and names no word."""
        twin = WordVectors([], self._array[:0].copy())
        twin._hidden = dict(zip(_HIDDEN, self._by_hash(), strict=True))
        twin._of_scores = self._of_scores
        return twin

    def __sklearn_clone__(self) -> "WordVectors":
        return self  # it never changes, so a grid search need not copy it

    def _term(self, word: Any) -> str:
        """Give a word as it is if it is known, and else in the tokens' normal form."""
        text = as_text(word)
        is_plain = text in self._rows or text.isascii()
        return text if is_plain else Tokenizer(lowercase=False).fold(text)

    def _row(self, word: Any) -> int:
        word = self._term(word)
        if word not in self._rows:
            raise UnknownWordError(word, self.words)
        return self._rows[word]

    def _items(self, query: Any) -> list[Any]:
        """List a query's words and vectors. Numbers are ids, or else one vector."""
        if isinstance(query, str | Real):
            return [query]
        items = [] if query is None else list(query)
        if all(isinstance(x, Integral) for x in items) and (
            len(items) != self.vectors.shape[1] or all(x in self for x in items)
        ):
            return items
        return [items] if all(isinstance(x, Real) for x in items) else items

    def _vector(self, item: Any) -> Array:
        if np.ndim(item) == 0:
            return self[as_text(item)]
        vector = np.asarray(item, np.float32)
        if vector.shape != self.vectors.shape[1:] or not np.isfinite(vector).all():
            raise ValueError(
                f"A query vector must hold {self.vectors.shape[1]} finite numbers; got "
                f"shape {vector.shape}. {_INTEGERS}"
            )
        return vector

    def _frequent(self, min_count: Any, enough: int) -> Array:
        if self.counts is None:
            return np.ones(len(self), bool)
        floors = range(_FLOOR, -1, -1) if min_count == "auto" else [min_count]
        for floor in floors:
            if (allowed := self.counts >= floor).sum() >= enough:
                break
        return np.asarray(allowed)

    def _infer(self, words: Sequence[str]) -> Array:
        """Infer many vectors at once, each of its closest words' mean length."""
        closest = self._spelling.closest(words)
        directions = unit_rows((closest * (1 / self._lengths)).tocsr() @ self.vectors)
        return np.asarray(directions * (closest @ self._lengths)[:, None], np.float32)

    @cached_property
    def _lengths(self) -> Array:
        return lengths(self.vectors)

    @cached_property
    def _spelling(self) -> PieceIndex:
        return PieceIndex(self.words, self._rows)


def reference_vectors(align_to: Any, width: int) -> WordVectors | None:
    """Read and check `align_to`, so that a bad one is refused before the work."""
    return None if align_to is None else _as_reference(align_to, width, "align_to")


def aligned(table: Table, reference: WordVectors | None, workers: Workers) -> Table:
    """Rotate a table on to the axes of an earlier model's term vectors, if any."""
    if reference is None:
        return table
    return rotated_on_to(table, *reference._by_hash(), workers)


def _as_reference(reference: Any, width: int, name: str) -> WordVectors:
    if isinstance(reference, str | os.PathLike):
        reference = _load_term_vectors(reference)
    if not isinstance(reference, WordVectors):
        raise TypeError(
            f"{name} must be a WordVectors, such as an earlier model's "
            f"term_vectors_, or the path of one; got {type(reference).__name__}."
        )
    if reference.vectors.shape[1] != width:
        raise ValueError(
            f"{name} has {reference.vectors.shape[1]} components, and these vectors "
            f"have {width}. Fit both with the same n_components."
        )
    return reference


def _load_term_vectors(path: FilePath) -> WordVectors:
    """Read a file of vectors, or the term vectors within a saved one-step estimator."""
    kind = kind_of(path)
    if kind not in ("PMIVectorizer", "TargetPMIVectorizer", "PMIClassifier"):
        return WordVectors.load(path)

    def build(fields: dict[str, Any]) -> WordVectors:
        model = Model.of(fields, Tokenizer())
        model.check()
        return WordVectors._of(model.term_vectors())

    return load_archive(path, kind, build)
