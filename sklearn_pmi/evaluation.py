"""Score word vectors on word-similarity and analogy files.

Words are matched without regard to case, and the most frequent of several spellings
stands for them all. Items with an unknown word are skipped, so compare two sets of
vectors only where their coverage is alike.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
from scipy import stats

from ._io.lines import plain_lines
from ._io.tables import find_name, parse
from ._linalg.dense import unit_rows
from ._runtime.checks import check_choice, check_integer
from ._runtime.threads import spans
from ._runtime.types import Array, FilePath
from ._text.tokenize import Tokenizer
from ._word_vectors.vectors import WordVectors

__all__ = ["AnalogyScore", "SimilarityScore", "score_analogies", "score_similarity"]

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_NO_NUMBER = re.compile(r"\W*|n/?a|nan|null|none|-?inf|#.*|.*\d\W\d.*", re.I)
# What a header calls the words, their rating, and other figures about the ratings.
_WORD = re.compile(r"(word|term|concept|w)[ _]?[12ab]$", re.IGNORECASE)
_RATING = re.compile("score|rating|sim|related|mean|average|avg|human|gold", re.I)
_SPREAD = re.compile(
    r"dev|std|varia|error|count|rank|(?<![a-z])(sd|se|var|id|n|num|min|max)(?![a-z])",
    re.I,
)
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
    column: str | int | None = None,
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> SimilarityScore:
    """Correlate the cosines of word pairs with their ratings.

    Parameters
    ----------
    vectors : WordVectors
    path : str or path
        Lines of word, word and rating, separated by tabs, semicolons, commas or
        spaces. Titles and lines that start with ``#`` are skipped.
    column : str, int or None, default=None
        The column of the ratings, by its name or its number from 1. Of several columns
        of numbers, None takes the one that the header calls a score, mean or the like.
        With no header, it takes the first after the words.
    max_words : int or None, default=None
        Treat all but the first so many words as unknown.
    encoding : str, default="utf-8"
    """
    rows, _ = _fold_case(vectors, max_words)
    pairs = list(_read_pairs(path, encoding, column))
    known = [(rows[a], rows[b], x) for a, b, x in pairs if a in rows and b in rows]
    first = unit_rows(vectors.vectors[[a for a, _, _ in known]])
    second = unit_rows(vectors.vectors[[b for _, b, _ in known]])
    cosines = (first * second).sum(axis=1, dtype=float)
    ratings = [rating for _, _, rating in known]
    if len(set(ratings)) < 2 or len(set(cosines)) < 2:
        return SimilarityScore(math.nan, math.nan, len(known), len(pairs))
    spearman = float(stats.spearmanr(cosines, ratings)[0])
    pearson = float(stats.pearsonr(cosines, ratings)[0])
    return SimilarityScore(spearman, pearson, len(known), len(pairs))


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
    """Yield the cells of each line that is neither empty nor a comment."""
    lines = [x for x in plain_lines(path, encoding) if x[1].strip()[:1] not in "#"]
    holding = {s: sum(s in line for _, line in lines) for s in "\t;|,"}
    separator = next((s for s in holding if 2 * holding[s] >= len(lines)), " ")
    for number, line in lines:
        line = re.sub(r"\s" if separator == " " else "\r", " ", line).strip(" ")
        cells = [cell.strip() for _, row in parse([line], separator) for cell in row]
        if any(cells) and not cells[0].startswith("#"):
            yield number, cells


def _read_pairs(
    path: FilePath, encoding: str, column: str | int | None
) -> Iterator[tuple[str, str, float]]:
    expected, records = "two words and a rating", list(_records(path, encoding))
    rows = [row for _, row in records if any(map(_NUMBER.fullmatch, row))]
    columns = [list(filter(None, cells)) for cells in zip_longest(*rows)]
    usual = [i for i, cells in enumerate(columns) if 2 * len(cells) >= len(rows)]
    n_numbers = [len(list(filter(_NUMBER.fullmatch, cells))) for cells in columns]
    numbers = [i for i in usual if 2 * n_numbers[i] >= len(columns[i])]
    words = [i for i in usual if i not in numbers]
    if len(words) < 2 and 2 in numbers:  # the words are ids
        words, numbers = [0, 1], [i for i in numbers if i > 1]
    start, header = _find_header([row for _, row in records], words[:2], numbers)
    if len(words) < 2 or not numbers or start == len(records):
        raise ValueError(f"{path} has no line of {expected}; is it the right file?")
    named = [i for i, name in enumerate(header) if _WORD.match(name)]
    a, b = named if len(named) == 2 else words[:2]
    # Of three columns of text side by side, one with fewer values may hold tags.
    sizes = [len(set(columns[i])) for i in words]
    if len(named) != 2 and b + 1 in words and sizes[2] > min(sizes[:2]):
        raise ValueError(
            f"{path}: cannot tell which columns hold the words, in {rows[0][:6]}. Add "
            "a header that calls them word1 and word2."
        )
    rating = _rating_column(path, header, numbers, b, column)
    for number, row in records[start:]:
        if row == header:  # where files were joined
            continue
        if len(row) <= max(b, rating) or not (
            row[a] and row[b] and _NUMBER.fullmatch(row[rating])
        ):
            raise _bad_line(path, number, expected, row)
        yield _fold(row[a]), _fold(row[b]), float(row[rating].replace(",", "."))


def _find_header(
    rows: list[list[str]], words: list[int], numbers: list[int]
) -> tuple[int, list[str]]:
    """Give the place of the first pair, and the header if one is above it."""
    header: list[str] = []
    for i, row in enumerate(rows):
        figures = [row[j] for j in numbers if j < len(row)]
        has_words = all(j < len(row) and row[j] for j in words)
        if not any(map(_RATING.search, figures)) and (
            any(map(_NUMBER.fullmatch, figures))
            or (has_words and any(map(_NO_NUMBER.fullmatch, figures)))  # a damaged pair
            or any(map(_WORD.match, header))  # which only pairs may follow
        ):
            return i, header
        header = row if any(figures) else header
    return len(rows), header


def _rating_column(
    path: FilePath,
    header: list[str],
    numbers: list[int],
    last_word: int,
    column: str | int | None,
) -> int:
    names = dict(enumerate(header))
    if isinstance(column, str):
        found = [i for i in numbers if i == find_name(header, column, str(path))]
    elif column is not None:
        found = [i for i in numbers if i + 1 == column]
    else:
        found = [i for i in numbers if not _SPREAD.search(names.get(i, ""))]
        if header and len(found) > 1:
            found = [i for i in found if _RATING.search(names.get(i, ""))]
        first_after = [i for i in numbers if i > last_word][:1]
        found = [i for i in found if i in first_after] or found
    if len(found) != 1:
        raise ValueError(
            f"{path}: cannot tell which column holds the ratings. Set column "
            f"(--rating-column) to one of {[names.get(i) or i + 1 for i in numbers]}."
        )
    return found[0]


def _read_analogies(path: FilePath, encoding: str) -> dict[str, list[list[str]]]:
    expected, name = "four words", ""
    sections: dict[str, list[list[str]]] = {}
    for number, cells in _records(path, encoding):
        fields = list(filter(None, cells))
        if fields[0].startswith(":"):
            name = " ".join(fields).lstrip(": ")
        elif len(fields) == 4:
            sections.setdefault(name, []).append(list(map(_fold, fields)))
        elif sections or name:
            raise _bad_line(path, number, expected, fields)
    if not sections:
        raise ValueError(f"{path} has no line of {expected}; is it the right file?")
    return sections


def _bad_line(path: FilePath, number: int, expected: str, row: list[str]) -> ValueError:
    return ValueError(
        f"{path}, line {number}: expected {expected}; found {row[:6]}. Mend the "
        "line, or start it with # to skip it."
    )
