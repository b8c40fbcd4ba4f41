"""Score word vectors on word-similarity and analogy files.

Words are matched without regard to case, and the most frequent of several spellings
stands for them all. Items with an unknown word are skipped, so compare two sets of
vectors only where their coverage is alike.
"""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from ._io.files import numbered_lines
from ._linalg.dense import unit_rows
from ._runtime.checks import check_choice, check_integer
from ._runtime.threads import spans
from ._runtime.types import Array, FilePath
from ._text.tokenize import Tokenizer
from ._word_vectors import WordVectors

__all__ = ["AnalogyScore", "SimilarityScore", "score_analogies", "score_similarity"]

_RATING = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_HEADER = re.compile(r"(word|term|w)[ _]?[1a]", re.IGNORECASE)
_fold = Tokenizer().fold


@dataclass(frozen=True)
class SimilarityScore:
    """How well cosines follow people's ratings. NaN where that is undefined."""

    spearman: float
    pearson: float
    n_scored: int
    n_total: int

    @property
    def coverage(self) -> float:
        """The share of the pairs whose words are both known."""
        return self.n_scored / self.n_total


@dataclass(frozen=True)
class AnalogyScore:
    """How many analogies were answered rightly, in all and in each of `sections`."""

    n_correct: int
    n_scored: int
    n_total: int
    sections: dict[str, "AnalogyScore"] = field(default_factory=dict, repr=False)

    @property
    def accuracy(self) -> float:
        """The share of the scored questions that were right; NaN if there are none."""
        return self.n_correct / self.n_scored if self.n_scored else math.nan

    @property
    def coverage(self) -> float:
        """The share of the questions whose four words are known."""
        return self.n_scored / self.n_total


def score_similarity(
    vectors: WordVectors,
    path: FilePath,
    *,
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> SimilarityScore:
    """Correlate the cosines of word pairs with their ratings.

    Parameters
    ----------
    vectors : WordVectors
    path : str or path
        Lines of word, word and rating, separated by tabs, semicolons, commas or
        spaces. Of several numbers, the rating is the first after the words. Titles, a
        header and lines that start with ``#`` are skipped.
    max_words : int or None, default=None
        Treat all but the first so many words as unknown.
    encoding : str, default="utf-8"

    Returns
    -------
    SimilarityScore
    """
    rows, _ = _fold_case(vectors, max_words)
    pairs = list(_read_pairs(path, encoding))
    known = [(rows[a], rows[b], x) for a, b, x in pairs if a in rows and b in rows]
    first = unit_rows(vectors.vectors[[a for a, _, _ in known]])
    second = unit_rows(vectors.vectors[[b for _, b, _ in known]])
    cosines = (first * second).sum(axis=1, dtype=float)
    ratings = [rating for _, _, rating in known]
    if len(set(ratings)) < 2 or len(set(cosines)) < 2:
        return SimilarityScore(math.nan, math.nan, len(known), len(pairs))
    return SimilarityScore(
        float(stats.spearmanr(cosines, ratings)[0]),
        float(stats.pearsonr(cosines, ratings)[0]),
        len(known),
        len(pairs),
    )


def score_analogies(
    vectors: WordVectors,
    path: FilePath,
    *,
    method: str = "3cosadd",
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> AnalogyScore:
    """Answer questions "a is to b as c is to d", with a, b and c ruled out.

    Parameters
    ----------
    vectors : WordVectors
    path : str or path
        Lines of four words, under headings of the form ``: section``.
    method : {"3cosadd", "3cosmul"}, default="3cosadd"
        The answer maximises cos(d, b) - cos(d, a) + cos(d, c), or the same as a
        product and quotient of cosines that are moved to the range 0 to 1.
    max_words : int or None, default=None
        Treat all but the first so many words as unknown. 30,000 is usual.
    encoding : str, default="utf-8"

    Returns
    -------
    AnalogyScore
    """
    check_choice("method", method, ["3cosadd", "3cosmul"])
    rows, standard = _fold_case(vectors, max_words)
    candidates = unit_rows(vectors.vectors[:max_words])
    sections = {}
    for name, questions in _read_analogies(path, encoding).items():
        known = [[rows[w] for w in q] for q in questions if all(w in rows for w in q)]
        table = np.array(known, np.intp).reshape(-1, 4)
        right = sum(
            _count_right(candidates, standard, table[batch], method)
            for batch in spans(len(table), 1 + 2**23 // (len(candidates) + 1))
        )
        sections[name] = AnalogyScore(right, len(known), len(questions))
    return AnalogyScore(
        sum(section.n_correct for section in sections.values()),
        sum(section.n_scored for section in sections.values()),
        sum(section.n_total for section in sections.values()),
        sections,
    )


def _count_right(
    candidates: Array, standard: Array, questions: Array, method: str
) -> int:
    a, b, c = (candidates[questions[:, i]] for i in range(3))
    if method == "3cosadd":
        scores = (b - a + c) @ candidates.T
    else:
        a, b, c = ((1 + x @ candidates.T) / 2 for x in (a, b, c))
        scores = b * c / (a + 1e-6)
    np.put_along_axis(scores, questions[:, :3], -np.inf, axis=1)
    best = scores.argmax(axis=1)
    # The best may be one of the three given words in another case.
    for i in np.flatnonzero((standard[best, None] == questions[:, :3]).any(axis=1)):
        scores[i, np.isin(standard, questions[i, :3])] = -np.inf
        best[i] = scores[i].argmax()
    return int((standard[best] == questions[:, 3]).sum())


def _fold_case(
    vectors: WordVectors, max_words: int | None
) -> tuple[dict[str, int], Array]:
    """Give the row of each lower-case word, and the row that stands for each row."""
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"vectors must be a WordVectors, not {type(vectors).__name__}; take an "
            "embedder's word_vectors_, or use WordVectors.load(path)."
        )
    check_integer("max_words", max_words, 1, None)
    rows: dict[str, int] = {}
    words = vectors.words[:max_words]
    return rows, np.array([rows.setdefault(_fold(w), i) for i, w in enumerate(words)])


def _records(path: FilePath, encoding: str) -> Iterator[tuple[int, list[str]]]:
    lines = [(n, line) for n, line in numbered_lines(path, encoding) if line.strip()]
    holding = {s: sum(s in line for _, line in lines) for s in "\t;,"}
    separator = next((s for s in holding if 2 * holding[s] >= len(lines)), " ")
    texts = [" ".join(x.split()) if separator == " " else x for _, x in lines]
    rows = [
        [cell.strip() for cell in next(csv.reader([text], delimiter=separator), [])]
        for text in texts
    ]
    patterns = Counter(tuple(map(bool, cells)) for cells in rows if any(cells))
    usual = max(patterns, key=lambda p: (patterns[p], sum(p)), default=())
    for (number, _), cells in zip(lines, rows, strict=True):
        # An empty cell is padding, unless the other rows have a value in its place.
        needed = usual if len(cells) == len(usual) else [False] * len(cells)
        fields = [
            cell for cell, need in zip(cells, needed, strict=True) if cell or need
        ]
        while fields and not fields[-1]:
            fields.pop()
        if fields and not fields[0].startswith("#"):
            yield number, fields


def _read_pairs(path: FilePath, encoding: str) -> Iterator[tuple[str, str, float]]:
    expected, records = "two words and a rating", list(_records(path, encoding))
    layouts = Counter(filter(None, (_layout(fields) for _, fields in records)))
    if not layouts:
        raise ValueError(f"{path} has no line of {expected}; is it the right file?")
    (a, b, rating), started = layouts.most_common(1)[0][0], False
    for number, fields in records:
        if len(fields) > max(b, rating) and _RATING.fullmatch(fields[rating]):
            started = True
            value = float(fields[rating].replace(",", "."))
            yield _fold(fields[a]), _fold(fields[b]), value
        elif started:
            raise _bad_line(path, number, expected, fields)
        else:  # a title or the header, which only pairs may follow
            started = bool(_HEADER.fullmatch("".join(fields[a : a + 1])))


def _layout(fields: list[str]) -> tuple[int, int, int] | None:
    """Find two words, and the first number after them or else the last before."""
    numbers = [i for i, cell in enumerate(fields) if _RATING.fullmatch(cell)]
    words = [i for i, cell in enumerate(fields) if cell and i not in numbers]
    if 2 in numbers:
        return 0, 1, 2
    if len(words) < 2 or not numbers:
        return None
    return words[0], words[1], next((i for i in numbers if i > words[1]), numbers[-1])


def _read_analogies(path: FilePath, encoding: str) -> dict[str, list[list[str]]]:
    expected, name = "four words", ""
    sections: dict[str, list[list[str]]] = {}
    for number, fields in _records(path, encoding):
        if fields[0].startswith(":"):
            name = " ".join(fields).lstrip(": ")
        elif len(fields) == 4:
            sections.setdefault(name, []).append(list(map(_fold, fields)))
        elif sections or name:
            raise _bad_line(path, number, expected, fields)
    if not sections:
        raise ValueError(f"{path} has no line of {expected}; is it the right file?")
    return sections


def _bad_line(
    path: FilePath, number: int, expected: str, fields: list[str]
) -> ValueError:
    return ValueError(
        f"{path}, line {number}: expected {expected}; found {fields[:6]}. Mend the "
        "line, or start it with # to skip it."
    )
