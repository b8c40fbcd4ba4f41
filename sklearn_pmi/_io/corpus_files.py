"""Documents from the files that the command takes: lines, CSV and JSON Lines."""

import csv
import json
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .._text.documents import Document, as_document
from .files import numbered_lines, suffix_of

Lines = Iterator[tuple[int, str]]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines, which leaves room for a title and notes above it


def read_corpus(
    paths: Iterable[str], column: str | None, field: str | None, encoding: str
) -> Iterator[Document]:
    """Stream the documents of each file in turn, leaving out the blank ones."""
    for path in paths:
        _check_kind(path, field)
        lines = numbered_lines(path, encoding)
        documents: Iterator[Document]
        if column is not None:
            documents = _cells(path, lines, column)
        elif field is not None:
            documents = _fields(path, lines, field)
        else:
            documents = _plain(path, lines)
        for document in documents:
            if document and not (isinstance(document, str) and document.isspace()):
                yield document


def _check_kind(path: str, field: str | None) -> None:
    suffix = suffix_of(path)
    if suffix in (".jsonl", ".ndjson", ".json") and field is None:
        raise ValueError(f"{path} is JSON; name the text in each line with --field.")
    if suffix in (".npz", ".bin", ".vec", ".xlsx", ".xls", ".parquet", ".zip"):
        raise ValueError(
            f"{path} is no corpus that can be read; give a text, CSV or JSON Lines "
            "file, plain or compressed as .gz, .bz2 or .xz."
        )


def _plain(path: str, lines: Lines) -> Iterator[str]:
    if suffix_of(path) in (".csv", ".tsv"):
        first = next(lines, (0, ""))[1].strip()
        raise ValueError(
            f"{path} is a table that starts {first[:80]!r}; name its text with "
            "--column. To take each line as a document, pass it on standard input."
        )
    return (line.rstrip("\r\n") for _, line in lines)


def _fields(path: str, lines: Lines, field: str) -> Iterator[Document]:
    names: dict[str, None] = {}  # those seen so far, while none has matched
    found = False
    for number, line in lines:
        if line.isspace():
            continue
        try:
            record = json.loads(line)
            if not isinstance(record, dict):
                raise ValueError(f"found a {type(record).__name__}")
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{path}, line {number}: --field needs one JSON object on each line "
                f"({error})."
            ) from None
        keys = list(record)
        if (place := _find(keys, field, f"{path}, line {number}")) is not None:
            found = True
            try:
                yield as_document(record[keys[place]])
            except TypeError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
        elif len(names) < 20:
            names.update(dict.fromkeys(keys))
    if names and not found:
        raise ValueError(
            f"{path} has no field {field!r}; set --field to one of {list(names)[:20]}."
        )


def _cells(path: str, lines: Lines, column: str) -> Iterator[str]:
    csv.field_size_limit(2**31 - 1)
    head = list(islice(lines, _HEADER_WITHIN))
    start, delimiter, place, width = _find_header(path, head, column)
    above = next(csv.reader([head[start - 2][1]], delimiter=delimiter), [])
    if start > 1 and 1 < width == len(above) and all(above):
        warnings.warn(
            f"{path}: line {start} is taken as the header, though the line above it is "
            "as wide. If the header is further up, set --column to one of its names.",
            stacklevel=2,
        )
    for number, row in _rows(path, chain(head[start:], lines), delimiter, width > 1):
        if width == 1:  # with one column, a delimiter needs no quotes
            yield delimiter.join(row)
        elif any(cell.strip() for cell in row[width:]):
            raise ValueError(
                f"{path}, line {number}: {len(row)} cells under a header of {width}. "
                f"Put double quotes around a cell that holds {delimiter!r}."
            )
        elif place < len(row):
            yield row[place]


def _find_header(
    path: str, head: list[tuple[int, str]], column: str
) -> tuple[int, str, int, int]:
    """Give the header's line number and delimiter, the column's place, the width."""
    headers = []
    for number, line in head:
        splits = {d: next(csv.reader([line], delimiter=d), []) for d in _DELIMITERS}
        for delimiter in sorted(splits, key=lambda d: -len(splits[d])):
            cells = splits[delimiter]
            if (place := _find(cells, column, f"{path}, line {number}")) is not None:
                headers.append((number, delimiter, place, len(cells)))
                break
    if not headers:
        first = next((line.strip() for _, line in head if line.strip()), "")
        raise ValueError(
            f"{path} has no column {column!r}; it starts {first[:120]!r}. Set --column "
            "to a name from its header."
        )
    # The name alone on a line is a title, if a wider table follows closely.
    if len(headers) > 1 and headers[0][3] == 1 and headers[1][0] <= headers[0][0] + 3:
        number, delimiter, _, width = headers[1]
        below = csv.reader((line for _, line in head[number:]), delimiter=delimiter)
        fits = [len(row) == width for row in below if row]
        if width > 1 and 2 * sum(fits) > len(fits):
            return headers[1]
    return headers[0]


def _find(names: list[str], name: str, where: str) -> int | None:
    """Find a name as it was typed, or else whatever its case and outer spaces."""
    places = [i for i, other in enumerate(names) if other == name] or [
        i
        for i, other in enumerate(names)
        if other.strip().strip('"').casefold() == name.strip().casefold()
    ]
    if len(places) > 1:
        raise ValueError(f"{where}: {name!r} is there twice; rename one of them.")
    return places[0] if places else None


def _rows(
    path: str, lines: Lines, delimiter: str, trim: bool
) -> Iterator[tuple[int, list[str]]]:
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []  # the lines of the row being read

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    while True:
        reader = csv.reader(
            feed(), delimiter=delimiter, strict=True, skipinitialspace=trim
        )
        try:
            for row in reader:
                yield taken[0][0], row
                taken.clear()
            return
        except csv.Error as error:
            number, line = taken[0]
            if delimiter != "\t":
                raise ValueError(
                    f"{path}, line {number}: the quotes do not pair up ({error}). Put "
                    'the cell in double quotes, and write a quote within it as "".'
                ) from None
            # Many TSV files quote nothing, so that a quote in them is only text.
            yield number, line.rstrip("\r\n").split("\t")
            again.extendleft(reversed(taken[1:]))
            taken.clear()
