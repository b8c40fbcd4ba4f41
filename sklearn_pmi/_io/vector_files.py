"""Vector files in the formats of other tools: word2vec, GloVe and the Projector."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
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
    if format == "projector":
        return _write_projector(path, words, vectors)
    keys = _encode_keys(words, " ")
    header = b"" if format == "glove" else b"%d %d\n" % vectors.shape
    rows: Iterator[bytes]
    if format == "word2vec-binary":
        rows = (row.tobytes() for row in vectors.astype("<f4", copy=False))
    else:
        rows = _as_text(vectors, b" ")
    with writing(path) as file:
        file.write(header)
        file.writelines(b"%s %s\n" % pair for pair in zip(keys, rows, strict=True))


def read_vectors(
    path: FilePath, format: str, limit: int | None, encoding: str, errors: str
) -> tuple[list[str], Array]:
    if format == "projector":
        raise ValueError(
            f"{path} is taken for a Projector file, which is only written. If it is "
            f"in another format, set format to one of {', '.join(FORMATS[:-1])}."
        )
    with reading(path) as file:
        reader = _Reader(path, encoding, errors)
        if format == "word2vec-binary":
            vectors = reader.binary(file, limit)
        else:
            vectors = reader.text(file, limit, is_glove=format == "glove")
    return _first_of_each(path, reader.words, vectors)


def labels_path(path: FilePath) -> Path:
    """Name the file of words that goes with a Projector file."""
    return Path(path).with_name(f"{Path(path).stem}_metadata.tsv")


def _write_projector(path: FilePath, words: Sequence[str], vectors: Array) -> None:
    _encode_keys(words, "\t")  # which refuses what would break a line
    # The Projector skips a line that looks blank, and later labels would move up.
    keys = [printable(word).encode() for word in words]
    with all_or_nothing():
        with writing(labels_path(path)) as file:
            file.writelines(key + b"\n" for key in keys)  # one column, so no header
        with writing(path) as file:
            file.writelines(row + b"\n" for row in _as_text(vectors, b"\t"))


def _as_text(vectors: Array, separator: bytes) -> Iterator[bytes]:
    pattern = separator.join([b"%.9g"] * vectors.shape[1])  # exact for float32
    return (pattern % tuple(row.tolist()) for row in vectors)


def _encode_keys(words: Sequence[str], separator: str) -> list[bytes]:
    unwritable = re.compile(f"[{separator}\r\n\ud800-\udfff]|^\ufeff|^ *$")
    for word in words:
        if unwritable.search(word) or len(word) > _LONGEST_KEY / 4:
            raise ValueError(
                f"The word {word[:80]!r} cannot be written in this format, whose keys "
                f"are short, valid text without {separator!r} or a line break. Save as "
                ".npz, or replace that character, such as a space by '_'."
            )
    return [word.encode() for word in words]


class _Reader:
    """Reads one file, and knows where it is for the sake of its errors."""

    def __init__(self, path: FilePath, encoding: str, errors: str) -> None:
        self.path, self.encoding, self.errors = path, encoding, errors
        self.words: list[str] = []

    def text(self, file: IO[bytes], limit: int | None, *, is_glove: bool) -> Array:
        lines = self._lines(file)
        start = list(islice(lines, 2))
        if not start:
            raise ValueError(f"{self.path} is empty.")
        header = _HEADER.fullmatch(start[0][1])
        # Two integers could also be the first row of one-dimensional vectors.
        if header and not (
            is_glove and (start[0][1][:1] == b" " or _width_of(start[-1][1]) == 1)
        ):
            count, width = self._sizes(header)
            del start[0]
        else:
            first = start[0][1]
            count, width = None, _width_of(first)
            width += first[:1] == b" " and _width_of(start[-1][1]) > width  # no key
        rows = islice(chain(start, lines), limit)
        blocks, last = [], 1
        while batch := list(islice(rows, 4096)):
            blocks.append(self._parse(batch, width))
            last = batch[-1][0]
        # GloVe's header leaves out its last row.
        found = len(self.words) - (self.words[-1:] == ["<unk>"])
        if count is not None and (
            found > count or len(self.words) < min(count, limit or count)
        ):
            raise self._error(
                f"line {last}",
                f"this is row {len(self.words):,}, and the header promises {count:,}. "
                "The file is cut short or its header is wrong.",
            )
        return np.concatenate(blocks) if blocks else np.zeros((0, width), np.float32)

    def binary(self, file: IO[bytes], limit: int | None) -> Array:
        first = file.readline(100)
        self._refuse_other_files(first)
        header = _HEADER.fullmatch(first.removeprefix(codecs.BOM_UTF8))
        if not header:
            raise self._error("line 1", f"there is no header. {_IF_TEXT}")
        count, width = self._sizes(header)
        buffer, start, size, data = file.read(2**20), 0, 4 * width, bytearray()
        if _is_text(buffer, width):
            raise self._error("line 2", f"this is text. {_IF_TEXT}")
        for row in range(1, min(count, limit or count) + 1):
            while not 0 <= (space := buffer.find(b" ", start)) < len(buffer) - size:
                more = file.read(max(2**20, len(buffer) - start))
                longest = _LONGEST_KEY if space < 0 else MAX_DOCUMENT_SIZE
                if not more or len(buffer) - start > longest:
                    raise self._error(
                        f"row {row}",
                        f"the data ends, and the header promises {count:,} rows. The "
                        f"file is cut short or its header is wrong. {_IF_TEXT}",
                    )
                buffer, start = buffer[start:] + more, 0
            self._add_word(buffer[start:space].lstrip(b"\n"), f"row {row}")
            start = space + 1 + size
            data += buffer[space + 1 : start]
        rest = buffer[start:] + file.read(64)
        if rest.strip() and (limit is None or limit > count):
            raise self._error(
                f"row {count + 1}",
                f"there is more data than the header's {count:,} rows. Mend the "
                f"header. {_IF_TEXT}",
            )
        vectors = np.frombuffer(data, "<f4").reshape(len(self.words), width)
        self._check_finite(vectors, "row", range(1, len(vectors) + 1))
        return vectors

    def _lines(self, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
        read_line = partial(file.readline, MAX_DOCUMENT_SIZE + 1)
        first = read_line()
        self._refuse_other_files(first)
        check_line_size(len(first), self.path, 1)
        lines = chain([first.removeprefix(codecs.BOM_UTF8)], iter(read_line, b""))
        # A lone CR ends a line only if the first one ends so. Otherwise it is in a key.
        if re.search(rb"\d[ \t]*\r+[^\r\n]", first.partition(b" ")[2]):
            lines = chain.from_iterable(map(bytes.splitlines, lines))
        for number, line in enumerate(lines, 1):
            check_line_size(len(line), self.path, number)
            if line := line.rstrip(b" \t\r\n"):
                yield number, line

    def _parse(self, batch: list[tuple[int, bytes]], width: int) -> Array:
        numbers, values = [number for number, _ in batch], []
        for number, line in batch:
            key, _, rest = line.partition(b" ")
            if not (key and rest) or rest.count(b" ") != width - 1 or b"  " in line:
                key, rest = self._split_irregular(number, line, width)
            values.append(rest)
            self._add_word(key, f"line {number}")
        try:
            vectors = _floats(values)
        except ValueError:
            for (number, line), row in zip(batch, values, strict=True):
                try:
                    _floats([row])
                except ValueError:
                    raise self._bad_row(number, line, width) from None
            raise
        self._check_finite(vectors, "line", numbers)
        return vectors

    def _split_irregular(
        self, number: int, line: bytes, width: int
    ) -> tuple[bytes, bytes]:
        """Split a line that has runs of spaces, or spaces in its key."""
        fields = [field for field in line.split(b" ") if field]
        key = fields[: len(fields) - width]
        if line.startswith(b" ") and 0 < width == len(fields):  # an empty or blank key
            return line[: len(line) - len(line.lstrip(b" ")) - 1], b" ".join(fields)
        if not 0 < width < len(fields) or (key[1:] and _NUMBER.fullmatch(key[-1])):
            raise self._bad_row(number, line, width)
        return b" ".join(key), b" ".join(fields[-width:])

    def _bad_row(self, number: int, line: bytes, width: int) -> ValueError:
        expected = f"a word and {width or 'its'} numbers, separated by spaces"
        cure = "Mend or remove the line."
        if _CONTROL.search(line.partition(b" ")[2]):
            cure = "If the file is binary, set format='word2vec-binary'."
        elif re.search(rb"[\t,;]-?\d", line):
            cure = "Tabs, commas and semicolons are not separators or decimal marks."
        return self._error(
            f"line {number}", f"expected {expected}; found {line[:40]!r}. {cure}"
        )

    def _add_word(self, key: bytes, where: str) -> None:
        try:
            self.words.append(key.decode(self.encoding, self.errors))
        except UnicodeDecodeError:
            raise self._error(
                where,
                f"the word {key[:40]!r} is not {self.encoding}. If only a few words "
                "are damaged, set errors='replace' (--errors replace). Set encoding "
                "if the file has another; or format, if that is what is wrong.",
            ) from None

    def _check_finite(self, vectors: Array, unit: str, numbers: Sequence[int]) -> None:
        if not (finite := np.isfinite(vectors).all(axis=1)).all():
            raise self._error(
                f"{unit} {numbers[int(finite.argmin())]}",
                "a value is nan or infinite. Mend or remove that vector.",
            )

    def _sizes(self, header: re.Match[bytes]) -> tuple[int, int]:
        if not int(header[2]):
            raise self._error("line 1", "the header gives vectors of no dimensions.")
        return int(header[1]), int(header[2])

    def _refuse_other_files(self, first: bytes) -> None:
        for start, kind in _OTHER_FILES.items():
            if re.match(start, first):
                raise ValueError(f"{self.path} is {kind}")

    def _error(self, where: str, problem: str) -> ValueError:
        return ValueError(f"{self.path}, {where}: {problem}")


_IF_TEXT = "If the file is text, set format='word2vec'."


def _floats(rows: list[bytes]) -> Array:
    return np.loadtxt(rows, np.float32, comments=None, delimiter=" ", ndmin=2)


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
