"""Write rows of features or predictions as they are made, without holding them all."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, TypeAlias

import numpy as np

from .._runtime.extras import import_extra
from .._runtime.types import Array, FilePath
from .files import is_compressed, suffix_of, writing

# Some rows of a table: the first cells of each, and the float32 that follow them.
Part: TypeAlias = tuple[Sequence[Sequence[Any]], Array]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!([\d.,]*|[\d.]+[eE][-+]?\d+)%?\s*\Z))")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def check_row_format(path: FilePath, *, has_cells: bool) -> None:
    binary = [".parquet"] if has_cells else [".parquet", ".npy"]
    if suffix_of(path) not in [*_SEPARATORS, *([] if is_compressed(path) else binary)]:
        raise ValueError(
            f"Cannot write these rows as {path}. End its name in .csv, .tsv, "
            f"{' or '.join(binary)}; CSV and TSV may add .gz, .bz2 or .xz."
        )
    if suffix_of(path) == ".parquet":
        import_extra("pyarrow.parquet", "parquet")


def write_rows(path: FilePath, names: list[str], parts: Iterable[Part]) -> int:
    """Write rows in the format of the suffix, and give their number."""
    suffix, n_rows = suffix_of(path), 0

    def counted() -> Iterator[Part]:
        nonlocal n_rows
        for part in parts:
            n_rows += len(part[1])
            yield part

    with writing(path) as file:
        if suffix == ".npy":
            _write_npy_header(file, (0, len(names)))
            file.writelines(rows.astype("<f4").tobytes() for _, rows in counted())
            file.seek(0)
            _write_npy_header(file, (n_rows, len(names)))
        elif suffix == ".parquet":
            _write_parquet(file, names, counted())
        else:
            for line in csv_lines(names, counted(), _SEPARATORS[suffix]):
                file.write(line.encode(errors="backslashreplace") + b"\n")
    return n_rows


def csv_lines(
    names: list[str], parts: Iterable[Part], separator: str = ","
) -> Iterator[str]:
    yield separator.join(map(_csv_cell, names))
    for cells, rows in parts:
        pattern = f"{separator}%.9g" * rows.shape[1]  # exact for float32
        for first, row in zip(cells, rows, strict=True):
            line = separator.join(map(_csv_cell, first)) + pattern % tuple(row.tolist())
            yield line if first else line[1:]


def _csv_cell(value: Any) -> str:
    """Write a value so that it stays text, also where a spreadsheet opens the file."""
    text = (_text(value) or "").replace("\0", r"\x00")
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _text(value: Any) -> str | None:
    value = value.as_py() if hasattr(value, "as_py") else value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def _write_parquet(file: IO[bytes], names: list[str], parts: Iterator[Part]) -> None:
    arrow = import_extra("pyarrow", "parquet")

    def column(cells: Sequence[Any]) -> Any:
        """The cells of CSV and JSON become text, since the next may be of any type."""
        if isinstance(cells[0], arrow.Scalar | np.floating):
            return arrow.array(cells)
        return arrow.array(map(_text, cells), arrow.string())

    tables = (
        arrow.table([*map(column, zip(*cells, strict=True)), *rows.T.copy()], names)
        for cells, rows in parts
    )
    first = next(tables, arrow.table([[]] * len(names), names))
    parquet = import_extra("pyarrow.parquet", "parquet")
    with parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_npy_header(file: IO[bytes], shape: tuple[int, int]) -> None:
    """Its size is the same for any number of rows, since NumPy pads it."""
    fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, fields)
