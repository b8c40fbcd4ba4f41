"""Write rows of features as they are made, without holding them all."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._runtime.extras import import_extra
from .._runtime.types import Array, FilePath
from .files import is_compressed, suffix_of, writing

_SUFFIXES = (".npy", ".csv", ".tsv", ".parquet")


def check_row_format(path: FilePath) -> None:
    suffix = suffix_of(path)
    if suffix not in _SUFFIXES or (
        is_compressed(path) and suffix not in (".csv", ".tsv")
    ):
        raise ValueError(
            f"Cannot tell the format of {path}. End its name in "
            f"{', '.join(_SUFFIXES)}; CSV and TSV may add .gz, .bz2 or .xz."
        )
    if suffix == ".parquet":
        import_extra("pyarrow.parquet", "parquet")


def write_rows(path: FilePath, names: list[str], parts: Iterable[Array]) -> int:
    """Write float32 rows in the format of the suffix, and give their number."""
    suffix, n_rows = suffix_of(path), 0

    def counted() -> Iterator[Array]:
        nonlocal n_rows
        for part in parts:
            n_rows += len(part)
            yield part

    with writing(path) as file:
        if suffix == ".npy":
            file.write(_npy_header(0, len(names)))
            file.writelines(part.astype("<f4").tobytes() for part in counted())
            file.seek(0)
            file.write(_npy_header(n_rows, len(names)))
        elif suffix == ".parquet":
            arrow = import_extra("pyarrow", "parquet")
            schema = arrow.schema([(name, arrow.float32()) for name in names])
            with import_extra("pyarrow.parquet", "parquet").ParquetWriter(
                file, schema
            ) as writer:
                for part in counted():
                    writer.write_table(arrow.table(list(part.T.copy()), schema=schema))
        else:
            delimiter = "," if suffix == ".csv" else "\t"
            file.write(_csv_header(names, delimiter))
            for part in counted():
                np.savetxt(file, part, "%.9g", delimiter)  # exact for float32
    return n_rows


def _csv_header(names: list[str], delimiter: str) -> bytes:
    """Write names so that they stay text, also where a spreadsheet opens the file."""
    names = [f"'{name}" if re.match(r"\s*[-+=@]", name) else name for name in names]
    is_plain = all(re.fullmatch(r"[\w.-]+", name) for name in names)
    quoting: Any = csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL
    line = io.StringIO()
    writer = csv.writer(line, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow(name.replace("\0", r"\x00") for name in names)
    return line.getvalue().encode(errors="backslashreplace")


def _npy_header(n_rows: int, width: int) -> bytes:
    """Give a header whose size is the same for any number of rows: NumPy pads it."""
    header = io.BytesIO()
    fields = {"descr": "<f4", "fortran_order": False, "shape": (n_rows, width)}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()
