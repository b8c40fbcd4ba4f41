"""Documents from the files and folders that the command takes."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._text.documents import Document, as_document
from .baskets import as_baskets
from .files import suffix_of
from .lines import check_line_size, numbered_lines, plain_lines
from .record_files import is_parquet, json_values, parquet_values
from .tables import EXCEL_HINT, Table

_JSON, _TABLES = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv")
_ARCHIVES = (".tar", ".tgz", ".tbz2", ".txz", ".zip", ".7z", ".rar", ".zst")
_OTHERS = (".npz", ".npy", ".bin", ".vec", ".xlsx", ".xls", ".ods", ".docx", ".pdf")
# What systems, office programs and Spark leave in a folder.
_NO_DOCUMENT = re.compile(
    r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|_success|_temporary|_delta_log"
    r"|_(common_|spark_)?metadata|_(committed|started)_.*",
    re.IGNORECASE,
)
_FASTTEXT_LABEL = re.compile(r"(?<![^\s,\"])__label__[^\s,]*[\s,]*")


@dataclass(frozen=True)
class CorpusReader:
    """The command's flags for reading a corpus."""

    columns: Sequence[str] = ()
    fields: Sequence[str] = ()
    encoding: str = "utf-8"
    header: bool = True
    quoting: str = "auto"
    baskets: bool = False
    separator: str | None = None
    item_separator: str | None = None
    skip_lines: int = 0
    short_rows: bool = False

    def read(self, paths: Iterable[str]) -> Iterator[Document]:
        """Stream a document for each line, record or file, blank ones too."""
        has_records = bool(self.columns or self.fields or self.baskets)
        for path in paths:
            if path == "-" or not os.path.isdir(path):
                yield from self._read_file(path)
            elif not (files := files_in(path, has_records)):
                raise ValueError(f"The folder {path} holds no files to read.")
            elif has_records:  # an empty part has no header, and no records
                yield from self.read(filter(os.path.getsize, files))
            else:
                yield from map(self._read_whole, files)

    def _read_whole(self, path: str) -> str:
        _refuse_other_kinds(path)
        if suffix_of(path) in (*_JSON, *_TABLES) or is_parquet(path):
            raise ValueError(
                f"{path} holds records. Name their text with --column or --field, or "
                "move the file out of the folder."
            )
        lines, size = [], 0
        for _, line in numbered_lines(path, self.encoding):
            check_line_size(size := size + len(line), path, 1)
            lines.append(line)
        return _without_labels("".join(lines[self.skip_lines :]))

    def _read_file(self, path: str) -> Iterator[Document]:
        values = self._values(path)
        if not (self.columns or self.fields or self.baskets):
            return (_without_labels(line) for [line] in values)
        records = self._cells(path, values)
        if self.baskets:
            return as_baskets(path, records, self.item_separator, self.quoting)
        return map(_joined, records)

    def _values(self, path: str) -> Iterator[Sequence[Any]]:
        if is_parquet(path):
            return parquet_values(path, [*self.columns, *self.fields])
        _refuse_other_kinds(path)
        suffix = suffix_of(path)
        if self.fields and suffix in _TABLES:
            raise ValueError(
                f"{path} is a table; name its text with --column, not --field."
            )
        if self.fields:
            return json_values(path, self.encoding, self.fields)
        if suffix in _JSON:
            raise ValueError(f"{path} is JSON; name each record's text with --field.")
        read = numbered_lines if self.columns else plain_lines
        lines = islice(read(path, self.encoding), self.skip_lines, None)
        if self.columns:
            table = Table(
                path, self.header, self.separator, self.quoting, self.short_rows
            )
            return table.cells(lines, self.columns)
        if suffix in _TABLES and not self.baskets:
            raise ValueError(
                f"{path} is a table that starts {next(lines, (0, ''))[1][:80]!r}; name "
                "its text with --column, or give --baskets if each line lists items. "
                "To take each line as a document, pass it on standard input."
            )
        return ([x] for _, x in lines if not (self.baskets and EXCEL_HINT.fullmatch(x)))

    def _cells(
        self, path: str, records: Iterator[Sequence[Any]]
    ) -> Iterator[list[Document]]:
        for number, values in enumerate(records, 1):
            try:
                yield [x for x in map(as_document, map(self._decoded, values)) if x]
            except UnicodeError:
                raise ValueError(
                    f"{path}, record {number}: the bytes are not {self.encoding} text. "
                    "Give their encoding with --encoding."
                ) from None
            except TypeError:
                raise ValueError(
                    f"{path}, record {number}: the value is neither a text nor a list "
                    "of tokens. Give a file with a record for each document, as pandas "
                    "writes with orient='records', whose text is not nested."
                ) from None

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, list) and bytes in map(type, value):
            return list(map(self._decoded, value))
        return value.decode(self.encoding) if isinstance(value, bytes) else value


def is_blank(document: Document) -> bool:
    return not document or (isinstance(document, str) and document.isspace())


def files_in(folder: str, has_records: bool = False) -> list[str]:
    """List the files at any depth, with the numbers in their names in order."""

    def order(entry: Path) -> tuple[list[Any], str]:
        parts = re.split("([0-9]+)", entry.name)
        return [int(x) if i % 2 else x for i, x in enumerate(parts)], entry.name

    found = []
    for entry in sorted(Path(folder).iterdir(), key=order):
        # Among the parts of a table, Arrow too leaves out a name that starts with _.
        if _NO_DOCUMENT.fullmatch(entry.name) or (has_records and entry.name[0] == "_"):
            continue
        if not entry.is_dir():
            found.append(str(entry))
        elif not Path(folder).resolve().is_relative_to(entry.resolve()):  # a link up
            found += files_in(str(entry), has_records)
    return found


def _refuse_other_kinds(path: str) -> None:
    if suffix_of(path) in _ARCHIVES:
        raise ValueError(
            f"{path} is an archive, and no corpus. Unpack it, and give the folder."
        )
    if suffix_of(path) in _OTHERS:
        raise ValueError(
            f"{path} is no corpus that can be read; give a text, CSV, JSON or Parquet "
            "file. Text may be compressed as .gz, .bz2 or .xz."
        )


def _joined(cells: list[Document]) -> Document:
    if cells and all(isinstance(cell, list) for cell in cells):
        return [x for x in chain(*cells) if not x.startswith("__label__")]
    texts = (cell if isinstance(cell, str) else " ".join(cell) for cell in cells)
    return _without_labels("\n".join(texts))


def _without_labels(text: str) -> str:
    """Drop fastText's labels, which as words would put the answer in the features."""
    return _FASTTEXT_LABEL.sub("", text) if "__label__" in text else text
