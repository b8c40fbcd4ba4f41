"""Documents, with their labels, from the files and folders that the command takes."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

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
_BOOKKEEPING = re.compile(
    r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|_success|_temporary|_logs"
    r"|_(common_|spark_)?metadata|_(committed|started)_(vacuum)?\d+",
    re.IGNORECASE,
)
_LOGS = {
    "Delta": "_delta_log",
    "Hudi": ".hoodie",
    "Iceberg": "metadata/*.metadata.json",
}
_FASTTEXT_LABEL = re.compile(r"(?<![^\s,\"])__label__([^\s,\"]*)[^\s,]*[\s,]*")


class Record(NamedTuple):
    """A line, row or file of a corpus."""

    document: Document
    labels: list[str] | None = None  # None if they are missing
    kept: Sequence[Any] = ()


@dataclass(frozen=True)
class CorpusReader:
    """The command's flags for reading a corpus."""

    columns: Sequence[str] = ()
    fields: Sequence[str] = ()
    label: str | None = None
    keep: Sequence[str] = ()
    encoding: str = "utf-8"
    header: bool = True
    quoting: str = "auto"
    baskets: bool = False
    separator: str | None = None
    item_separator: str | None = None
    skip_lines: int = 0
    short_rows: bool = False

    def records(self, paths: Iterable[str]) -> Iterator[Record]:
        """Stream a record for each line, row or file, blank ones too."""
        for path in paths:
            if path == "-" or not os.path.isdir(path):
                yield from self._read_file(path)
            elif not (files := files_in(path)):
                raise ValueError(f"The folder {path} holds no files to read.")
            elif self.columns or self.fields or self.baskets:
                # An empty part has no header, and no records.
                yield from self.records(filter(os.path.getsize, files))
            else:
                yield from map(self._read_whole, files)

    def _read_whole(self, path: str) -> Record:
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
        return Record(*_split_labels("".join(lines[self.skip_lines :])))

    def _read_file(self, path: str) -> Iterator[Record]:
        rows = self._rows(path)
        if self.baskets:
            cells = (self._cells(path, n, row) for n, row in enumerate(rows, 1))
            baskets = as_baskets(path, cells, self.item_separator, self.quoting)
            return map(Record, baskets)
        if self.columns or self.fields:
            return (self._record(path, n, row) for n, row in enumerate(rows, 1))
        return (Record(*_split_labels(line)) for [line] in rows)

    def _rows(self, path: str) -> Iterator[Sequence[Any]]:
        """Give the values of each record: its texts, its label and what is kept."""
        used = [*self.columns, *self.fields, *filter(None, [self.label])]
        if is_parquet(path):
            return parquet_values(path, used, self.keep)
        _refuse_other_kinds(path)
        suffix = suffix_of(path)
        if self.fields and suffix in _TABLES:
            raise ValueError(f"{path} is a table; give --column, not --field.")
        if self.fields:
            return json_values(path, self.encoding, [*used, *self.keep])
        if suffix in _JSON:
            raise ValueError(f"{path} is JSON; name each record's text with --field.")
        read = numbered_lines if self.columns else plain_lines
        lines = islice(read(path, self.encoding), self.skip_lines, None)
        if self.columns:
            table = Table(
                path, self.header, self.separator, self.quoting, self.short_rows
            )
            return table.cells(lines, [*used, *self.keep])
        head = list(islice(lines, 1))
        first = head[0][1] if head else ""
        if suffix in _TABLES and not (self.baskets or first.startswith("__label__")):
            raise ValueError(
                f"{path} is a table that starts {first[:80]!r}; name its text with "
                "--column, or give --baskets if each line lists items. To take each "
                "line as a document, pass it on standard input."
            )
        texts = (text for _, text in chain(head, lines))
        return ([x] for x in texts if not (self.baskets and EXCEL_HINT.fullmatch(x)))

    def _record(self, path: str, number: int, row: Sequence[Any]) -> Record:
        n_texts, n_used = len(self.columns or self.fields), len(row) - len(self.keep)
        cells = self._cells(path, number, row[:n_used])
        document, labels = _split_labels(_joined(list(filter(None, cells[:n_texts]))))
        if self.label:
            labels = _labels_in(cells[-1])
        return Record(document, labels, row[n_used:])

    def _cells(self, path: str, number: int, row: Sequence[Any]) -> list[Document]:
        try:
            return [as_document(self._decoded(value)) for value in row]
        except UnicodeError:
            raise ValueError(
                f"{path}, record {number}: the bytes are not {self.encoding} text. "
                "Give their encoding with --encoding."
            ) from None
        except TypeError:
            raise ValueError(
                f"{path}, record {number}: a value is neither a text nor a list of "
                "tokens. Give a file with a record for each document, as pandas writes "
                "with orient='records', whose text and label are not nested."
            ) from None

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, list) and bytes in map(type, value):
            return list(map(self._decoded, value))
        return value.decode(self.encoding) if isinstance(value, bytes) else value


def is_blank(document: Document) -> bool:
    return not document or (isinstance(document, str) and document.isspace())


def files_in(folder: str) -> list[str]:
    """List the files at any depth, with the numbers in their names in order."""

    def order(entry: Path) -> tuple[list[Any], str]:
        parts = re.split("([0-9]+)", entry.name)
        return [int(x) if i % 2 else x for i, x in enumerate(parts)], entry.name

    for name, log in _LOGS.items():
        if any(Path(folder).glob(log)):
            raise ValueError(
                f"{folder} is a table in the {name} format, whose files hold deleted "
                "rows too. Export its current rows as Parquet, and give that."
            )
    found = []
    for entry in sorted(Path(folder).iterdir(), key=order):
        if _BOOKKEEPING.fullmatch(entry.name):
            continue
        if not entry.is_dir():
            found.append(str(entry))
        elif not Path(folder).resolve().is_relative_to(entry.resolve()):  # a link up
            found += files_in(str(entry))
    return found


def _refuse_other_kinds(path: str) -> None:
    if suffix_of(path) in _ARCHIVES + _OTHERS:
        raise ValueError(
            f"{path} is no corpus that can be read; give a text, CSV, JSON or Parquet "
            "file, or a folder. Unpack an archive; only .gz, .bz2 and .xz need not be."
        )


def _joined(cells: list[Document]) -> Document:
    if cells and all(isinstance(cell, list) for cell in cells):
        return list(chain(*cells))
    return "\n".join(x if isinstance(x, str) else " ".join(x) for x in cells)


def _split_labels(document: Document) -> tuple[Document, list[str] | None]:
    """Take out fastText's labels, which as words would give the answer away."""
    if isinstance(document, list):
        words = [x for x in document if not x.startswith("__label__")]
        return words, _split_labels(" ".join(document))[1]
    if "__label__" not in document:
        return document, None
    labels = list(filter(None, _FASTTEXT_LABEL.findall(document)))
    return _FASTTEXT_LABEL.sub("", document), labels or None


def _labels_in(cell: Document) -> list[str] | None:
    """A blank cell is a missing label, whereas an empty list says that none applies."""
    if isinstance(cell, list):
        return [label.strip() for label in cell if label.strip()]
    return None if is_blank(cell) else _split_labels(cell)[1] or [cell.strip()]
