"""Documents from the files that the command takes."""

import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from .._runtime.extras import import_extra
from .._text.documents import Document, as_document, as_tokens
from .files import numbered_lines, suffix_of
from .tables import Line, find_name, item_delimiter, read_baskets, read_cells

_JSON = (".jsonl", ".ndjson", ".json")
_PARQUET = (".parquet", ".pq")
_ARCHIVES = (".tar", ".tgz", ".tbz2", ".txz", ".zip", ".7z", ".rar", ".zst")
_OTHERS = (".npz", ".npy", ".bin", ".vec", ".xlsx", ".xls", ".ods", ".docx", ".pdf")

# The chosen values of each record, or None where it has none of them.
Records: TypeAlias = Iterator[Sequence[Any] | None]


@dataclass(frozen=True)
class CorpusReader:
    """The command's flags for reading a corpus."""

    columns: Sequence[str] = ()
    fields: Sequence[str] = ()
    encoding: str = "utf-8"
    header: bool = True
    quoting: str = "auto"
    baskets: bool = False

    def read(self, paths: Iterable[str]) -> Iterator[Document]:
        """Stream a document for each line, record or file, blank ones too."""
        for path in paths:
            if path == "-" or not os.path.isdir(path):
                yield from self._read_file(path)
            elif not (files := _files_in(path)):
                raise ValueError(f"The folder {path} holds no files to read.")
            elif self.columns or self.fields or self.baskets:
                yield from self.read(files)
            else:
                yield from map(self._read_whole, files)

    def _read_whole(self, path: str) -> str:
        _refuse_other_kinds(path)
        if suffix_of(path) in (*_JSON, *_PARQUET, ".csv", ".tsv"):
            raise ValueError(
                f"{path} holds records. Name their text with --column or --field, or "
                "move the file out of the folder."
            )
        return "".join(line for _, line in numbered_lines(path, self.encoding))

    def _read_file(self, path: str) -> Iterator[Document]:
        _refuse_other_kinds(path)
        suffix, lines = suffix_of(path), numbered_lines(path, self.encoding)
        names = [*self.columns, *self.fields]
        records: Records
        if suffix in _PARQUET:
            records = _parquet_values(path, names)
        elif self.fields and suffix in (".csv", ".tsv"):
            raise ValueError(
                f"{path} is a table; name its text with --column, not --field."
            )
        elif self.fields:
            records = _json_values(path, lines, names)
        elif suffix in _JSON:
            raise ValueError(f"{path} is JSON; name each record's text with --field.")
        elif self.columns:
            records = read_cells(path, lines, names, self.header, self.quoting)
        elif self.baskets:
            return read_baskets(path, lines, self.quoting)
        elif suffix in (".csv", ".tsv"):
            first = next(lines, (0, ""))[1].strip()
            raise ValueError(
                f"{path} is a table that starts {first[:80]!r}; name its text with "
                "--column, or give --baskets if each line lists items. To take each "
                "line as a document, pass it on standard input."
            )
        else:
            return (line.rstrip("\r\n") for _, line in lines)
        documents = _join(path, records, names)
        return _as_baskets(documents) if self.baskets else documents


def is_blank(document: Document) -> bool:
    return not document or (isinstance(document, str) and document.isspace())


def _refuse_other_kinds(path: str) -> None:
    suffix = suffix_of(path)
    if suffix in _ARCHIVES:
        raise ValueError(
            f"{path} is an archive, and no corpus. Unpack it, and give the folder."
        )
    if suffix in _OTHERS:
        raise ValueError(
            f"{path} is no corpus that can be read; give a text, CSV, JSON or Parquet "
            "file. Text may be compressed as .gz, .bz2 or .xz."
        )


def _files_in(folder: str) -> list[str]:
    """List the files at any depth in order of path, but for hidden and system ones."""
    entries = [
        entry
        for entry in sorted(Path(folder).iterdir())
        if not entry.name.startswith(".")
        and entry.name.lower()
        not in (
            "thumbs.db",
            "desktop.ini",
            "__macosx",
            "_success",
            "_metadata",
            "_common_metadata",
        )
        and not Path(folder).resolve().is_relative_to(entry.resolve())  # a link back up
    ]
    found = (_files_in(str(x)) if x.is_dir() else [str(x)] for x in entries)
    return list(chain.from_iterable(found))


def _join(path: str, records: Records, names: list[str]) -> Iterator[Document]:
    """Make one document of each record's values, and say how many had none."""
    n_records = n_lacking = 0
    for n_records, values in enumerate(records, 1):
        n_lacking += values is None
        try:
            parts = [part for part in map(as_document, values or []) if part]
        except TypeError as error:
            raise ValueError(
                f"{path}, record {n_records}: the value is neither a text nor a list "
                "of tokens. Give a file with a record for each document, as pandas "
                "writes with orient='records', whose text is not nested."
            ) from error
        if parts and all(isinstance(part, list) for part in parts):
            yield list(chain.from_iterable(parts))
        else:
            yield "\n".join(x if isinstance(x, str) else " ".join(x) for x in parts)
    if n_lacking:
        warnings.warn(
            f"{path}: {n_lacking} of {n_records} records have no "
            f"{' or '.join(map(repr, names))}, so their text is skipped.",
            stacklevel=2,
        )


def _as_baskets(documents: Iterator[Document]) -> Iterator[Document]:
    """Split cells that list items, as a line does or as Python prints a list."""
    head = list(islice(documents, 50))
    delimiter = item_delimiter([cell for cell in head if isinstance(cell, str)])
    for cell in chain(head, documents):
        if isinstance(cell, str) and re.fullmatch(r"\[.*\]", cell):
            yield as_tokens(item.strip(" '\"") for item in cell[1:-1].split(","))
        elif isinstance(cell, str):
            yield as_tokens(map(str.strip, cell.split(delimiter)))
        else:
            yield cell


def _json_values(path: str, lines: Iterator[Line], fields: list[str]) -> Records:
    names: dict[str, None] = {}  # some of those in the file, for the error
    missing = set(fields)
    for where, record in _json_records(path, lines):
        if not isinstance(record, dict):
            raise ValueError(
                f"{where}: --field needs JSON objects; found a {type(record).__name__}."
            )
        keys = list(record)
        places = {name: find_name(keys, name, where) for name in fields}
        found = {name: keys[i] for name, i in places.items() if i is not None}
        missing.difference_update(found)
        if missing and len(names) < 20:
            names.update(dict.fromkeys(keys))
        yield [record[key] for key in found.values()] or None
    if names and missing:
        raise ValueError(
            f"{path} has no field {min(missing)!r}; set --field to one of "
            f"{list(names)[:20]}."
        )


def _json_records(path: str, lines: Iterator[Line]) -> Iterator[tuple[str, Any]]:
    """Yield the values on the lines, or those in the array that the file is."""

    def parse(text: str, number: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{path}, line {number + getattr(error, 'lineno', 1) - 1}: --field "
                "needs one JSON object on each line, or one array of objects "
                f"({getattr(error, 'msg', error)})."
            ) from None

    is_first = True
    for number, line in lines:
        if is_first and line.lstrip().startswith("["):
            records = parse(line + "".join(rest for _, rest in lines), number)
            yield from ((f"{path}, record {i}", x) for i, x in enumerate(records, 1))
        elif line.strip():
            is_first = False
            yield f"{path}, line {number}", parse(line.rstrip(), number)


def _parquet_values(path: str, columns: list[str]) -> Records:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(path)
    except ValueError as error:
        raise ValueError(f"{path} is damaged, or is not Parquet ({error}).") from error
    with file:
        names = file.schema_arrow.names
        found = [find_name(names, name, path) for name in columns]
        chosen = [names[place] for place in found if place is not None]
        if not columns or len(chosen) < len(columns):
            raise ValueError(f"{path}: set --column to one of {names[:20]}.")
        for batch in file.iter_batches(4096, columns=list(dict.fromkeys(chosen))):
            yield from zip(*(batch[name].to_pylist() for name in chosen), strict=True)
