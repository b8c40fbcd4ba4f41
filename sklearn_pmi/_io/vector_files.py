"""Vector files in the formats of other tools: word2vec, GloVe and the Projector."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from .._runtime.checks import check_choice
from .._runtime.types import Array, FilePath
from .._text.documents import MAX_DOCUMENT_SIZE
from .._text.escape import printable
from .files import all_or_nothing, is_compressed, reading, suffix_of, writing
from .lines import check_line_size

FORMATS = ("npz", "word2vec", "word2vec-binary", "glove", "projector")
DECODING_ERRORS = ("strict", "replace", "ignore", "backslashreplace")
_BY_SUFFIX = {
    ".npz": "npz",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".tsv": "projector",
}
_HEADER = re.compile(rb" *(\d{1,18})\s+(\d{1,18})\s*")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f\x80-\xff]")
_OTHER_FILES = {  # by their first bytes
    rb"\xba\x16\x4f\x2f": "a fastText model; use its .vec file.",
    rb"\x80[\x02-\x05]": "a pickle, such as gensim's save writes. Load it there, and "
    "export it with save_word2vec_format.",
    rb"PK\x03\x04": "an archive; unzip it or set format='npz'.",
    rb"\xff\xfe|\xfe\xff": "in UTF-16; save it with encoding UTF-8.",
}
_LONGEST_KEY = 2**16  # bytes, in a binary file
_IF_TEXT = "If the file is text, set format='word2vec'."


def format_of(path: FilePath, format: str | None) -> str:
    check_choice("format", format, [*FORMATS, None])
    format = format or _BY_SUFFIX.get(suffix_of(path))
    if format is None:
        raise ValueError(
            f"Cannot tell the format of {path}. End its name in "
            f"{', '.join(_BY_SUFFIX)}, or set format to one of {', '.join(FORMATS)}."
        )
    if format in ("npz", "projector") and is_compressed(path):
        raise ValueError(f"{path}: the {format} format takes no compression suffix.")
    return format


def write_vectors(
    path: FilePath, format: str, words: Sequence[str], vectors: Array
) -> None:
    _check_keys(words, "\t" if format == "projector" else " ")
    if format == "projector":
        # The Projector skips a line that looks blank, and later labels would move up.
        with all_or_nothing():
            with writing(labels_path(path)) as file:  # one column, so no header
                file.writelines(printable(word).encode() + b"\n" for word in words)
            with writing(path) as file:
                file.writelines(row + b"\n" for row in _as_text(vectors, b"\t"))
        return
    rows = _as_text(vectors, b" ")
    if format == "word2vec-binary":
        rows = (row.tobytes() for row in vectors.astype("<f4", copy=False))
    with writing(path) as file:
        file.write(b"" if format == "glove" else b"%d %d\n" % vectors.shape)
        for word, row in zip(words, rows, strict=True):
            file.write(b"%s %s\n" % (word.encode(), row))


def read_vectors(
    path: FilePath, format: str, limit: int | None, encoding: str, errors: str
) -> tuple[list[str], Array]:
    if format == "projector":
        raise ValueError(
            f"{path} is taken for a Projector file, which is only written. If it is "
            f"in another format, set format to one of {', '.join(FORMATS[:-1])}."
        )
    is_binary = format == "word2vec-binary"
    reader = _Reader(path, "row" if is_binary else "line", limit, encoding, errors)
    with reading(path) as file:
        vectors = reader.binary(file) if is_binary else reader.text(file, format)
    return _first_of_each(path, reader.words, vectors)


def labels_path(path: FilePath) -> Path:
    """Name the file of words that goes with a Projector file."""
    return Path(path).with_name(f"{Path(path).stem}_metadata.tsv")


def _as_text(vectors: Array, separator: bytes) -> Iterator[bytes]:
    pattern = separator.join([b"%.9g"] * vectors.shape[1])  # exact for float32
    return (pattern % tuple(row.tolist()) for row in vectors)


def _check_keys(words: Sequence[str], separator: str) -> None:
    unwritable = re.compile(f"[{separator}\r\n\ud800-\udfff]|^\ufeff|^ *$")
    for word in words:
        if unwritable.search(word) or len(word) > _LONGEST_KEY / 4:
            raise ValueError(
                f"The word {word[:80]!r} cannot be written in this format, whose keys "
                f"are short, valid text without {separator!r} or a line break. Save as "
                ".npz, or replace that character, such as a space by '_'."
            )


@dataclass
class _Reader:
    """Reads one file. Its errors give the number of a `unit`, a line or a row."""

    path: FilePath
    unit: str
    limit: int | None
    encoding: str
    errors: str
    words: list[str] = field(default_factory=list)

    def text(self, file: IO[bytes], format: str) -> Array:
        lines = self._lines(file)
        if not (start := list(islice(lines, 2))):
            raise ValueError(f"{self.path} is empty.")
        first, second = start[0][1], start[-1][1]
        count, width = None, _width_of(first)
        # Two integers could also be the first row of one-dimensional vectors.
        is_row = format == "glove" and (first[:1] == b" " or _width_of(second) == 1)
        if _HEADER.fullmatch(first) and not is_row:
            count, width = self._header(start.pop(0)[1])
        elif first[:1] == b" " and _width_of(second) > width:  # its key is blank
            width += 1
        rows = islice(chain(start, lines), self.limit)
        blocks, last = [], 1
        while batch := list(islice(rows, 4096)):
            blocks.append(self._parse(batch, width))
            last = batch[-1][0]
        n_rows = len(self.words)
        n_counted = n_rows - (self.words[-1:] == ["<unk>"])  # GloVe leaves that out
        if count is not None and (n_counted > count or n_rows < self._wanted(count)):
            raise self._miscounted(last, f"this is row {n_rows:,}", count)
        return np.concatenate(blocks) if blocks else np.zeros((0, width), np.float32)

    def binary(self, file: IO[bytes]) -> Array:
        count, width = self._header(self._first_line(file, 100))
        buffer, start, size, data = file.read(2**20), 0, 4 * width, bytearray()
        if _is_text(buffer, width):
            raise self._error(1, f"this is text. {_IF_TEXT}")
        rows = range(1, self._wanted(count) + 1)
        for row in rows:
            while not 0 <= (space := buffer.find(b" ", start)) < len(buffer) - size:
                more = file.read(max(2**20, len(buffer) - start))
                longest = _LONGEST_KEY if space < 0 else MAX_DOCUMENT_SIZE
                if not more or len(buffer) - start > longest:
                    raise self._miscounted(row, "the data ends", count)
                buffer, start = buffer[start:] + more, 0
            self._add_word(row, buffer[start:space].lstrip(b"\n"))
            start = space + 1 + size
            data += buffer[space + 1 : start]
        is_whole = self.limit is None or self.limit > count
        if is_whole and (buffer[start:] + file.read(64)).strip():
            raise self._miscounted(count + 1, "there is more data", count)
        return self._finite(np.frombuffer(data, "<f4").reshape(len(rows), width), rows)

    def _wanted(self, count: int) -> int:
        return min(count, self.limit or count)

    def _first_line(self, file: IO[bytes], size: int) -> bytes:
        line = file.readline(size)
        for start, kind in _OTHER_FILES.items():
            if re.match(start, line):
                raise ValueError(f"{self.path} is {kind}")
        check_line_size(len(line), self.path, 1)
        return line.removeprefix(codecs.BOM_UTF8)

    def _header(self, line: bytes) -> tuple[int, int]:
        if not (header := _HEADER.fullmatch(line)):
            raise ValueError(f"{self.path} has no header. {_IF_TEXT}")
        if not int(header[2]):
            raise ValueError(f"{self.path}: the header gives vectors of no dimensions.")
        return int(header[1]), int(header[2])

    def _lines(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        first = self._first_line(file, MAX_DOCUMENT_SIZE + 1)
        lines = chain([first], iter(lambda: file.readline(MAX_DOCUMENT_SIZE + 1), b""))
        # A lone CR ends a line only if the first one ends so. Otherwise it is in a key.
        if re.search(rb"\d[ \t]*\r+[^\r\n]", first.partition(b" ")[2]):
            lines = chain.from_iterable(map(bytes.splitlines, lines))
        for number, line in enumerate(lines, 1):
            check_line_size(len(line), self.path, number)
            if line := line.rstrip(b" \t\r\n"):
                yield number, line

    def _parse(self, batch: list[tuple[int, bytes]], width: int) -> Array:
        values = []
        for number, line in batch:
            key, rest = self._split(number, line, width)
            self._add_word(number, key)
            values.append(rest)
        try:
            rows = np.loadtxt(values, np.float32, comments=None, delimiter=" ", ndmin=2)
        except ValueError:
            if len(batch) > 1:  # one at a time, until the bad one raises
                for row in batch:
                    self._parse([row], width)
            raise self._bad_row(*batch[0], width) from None
        return self._finite(rows, [number for number, _ in batch])

    def _split(self, number: int, line: bytes, width: int) -> tuple[bytes, bytes]:
        """Give a line's key and its numbers. A few have runs of spaces, or odd keys."""
        key, _, rest = line.partition(b" ")
        if key and rest and rest.count(b" ") == width - 1 and b"  " not in line:
            return key, rest
        cells = list(filter(None, line.split(b" ")))
        if line.startswith(b" ") and 0 < width == len(cells):  # an empty or blank key
            return line[: len(line) - len(line.lstrip(b" ")) - 1], b" ".join(cells)
        parts = cells[: len(cells) - width]
        if not 0 < width < len(cells) or (parts[1:] and _NUMBER.fullmatch(parts[-1])):
            raise self._bad_row(number, line, width)
        return b" ".join(parts), b" ".join(cells[-width:])

    def _bad_row(self, number: int, line: bytes, width: int) -> ValueError:
        expected = f"a word and {width or 'its'} numbers, separated by spaces"
        cure = "Mend or remove the line."
        if _CONTROL.search(line.partition(b" ")[2]):
            cure = "If the file is binary, set format='word2vec-binary'."
        elif re.search(rb"[\t,;]-?\d", line):
            cure = "Tabs, commas and semicolons are not separators or decimal marks."
        return self._error(number, f"expected {expected}; found {line[:40]!r}. {cure}")

    def _add_word(self, number: int, key: bytes) -> None:
        try:
            self.words.append(key.decode(self.encoding, self.errors))
        except UnicodeDecodeError:
            raise self._error(
                number,
                f"the word {key[:40]!r} is not {self.encoding}. If only a few words "
                "are damaged, set errors='replace' (--errors replace). Set encoding "
                "if the file has another; or format, if that is what is wrong.",
            ) from None

    def _finite(self, vectors: Array, numbers: Sequence[int]) -> Array:
        if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
            problem = "a value is nan or infinite. Mend or remove that vector."
            raise self._error(numbers[int(is_finite.argmin())], problem)
        return vectors

    def _miscounted(self, number: int, found: str, count: int) -> ValueError:
        return self._error(
            number,
            f"{found}, and the header promises {count:,} rows. The file is cut short "
            "or its header is wrong." + f" {_IF_TEXT}" * (self.unit == "row"),
        )

    def _error(self, number: int, problem: str) -> ValueError:
        return ValueError(f"{self.path}, {self.unit} {number}: {problem}")


def _width_of(line: bytes) -> int:
    return sum(map(bool, line.split(b" "))) - 1


def _is_text(start: bytes, width: int) -> bool:
    """Judge by two lines, since binary values may spell one row by chance."""
    lines = islice(filter(bytes.strip, start.splitlines()), 2)
    rows = [line.split()[1:] for line in lines]
    return bool(rows) and all(
        len(row) == width and all(map(_NUMBER.fullmatch, row)) for row in rows
    )


def _first_of_each(
    path: FilePath, words: list[str], vectors: Array
) -> tuple[list[str], Array]:
    if len(set(words)) == len(words):
        return words, vectors
    rows: dict[str, int] = {}
    repeats = [w for row, w in enumerate(words) if rows.setdefault(w, row) != row]
    warnings.warn(
        f"{path} has {len(repeats)} duplicate key(s), such as {repeats[0]!r}; the "
        "first vector of each is kept.",
        stacklevel=4,
    )
    return list(rows), vectors[list(rows.values())]
