"""The chosen values of each record of a JSON or Parquet file."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .._runtime.extras import import_extra
from .files import suffix_of
from .lines import check_line_size, text_blocks
from .tables import find_name

_GAP = re.compile(r"[\s\ufeff,\[\]]*")  # what may stand between records
_LONGEST_ATOM = len("-Infinity")  # an error so near the end may only be a cut


def is_parquet(path: str) -> bool:
    """Go by the first bytes too, since pandas and Hive name such files otherwise."""
    if path == "-" or not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(5) == b"PAR1\x15" or suffix_of(path) in (".parquet", ".pq")


def parquet_values(path: str, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    parquet = import_extra("pyarrow.parquet", "parquet")
    with open(path, "rb") as source:
        try:
            file = parquet.ParquetFile(source)
            names = file.schema_arrow.names
            found = [find_name(names, name, path) for name in columns]
            chosen = [names[place] for place in found if place is not None]
            if not columns or len(chosen) < len(columns):
                raise ValueError(f"{path}: set --column to one of {names[:20]}.")
            for batch in file.iter_batches(4096, columns=list(dict.fromkeys(chosen))):
                yield from zip(*(batch[x].to_pylist() for x in chosen), strict=True)
        except (OSError, import_extra("pyarrow", "parquet").ArrowException) as error:
            raise ValueError(
                f"{path} is damaged, or is not Parquet ({error})."
            ) from error


def json_values(path: str, encoding: str, fields: Sequence[str]) -> Iterator[list[Any]]:
    """A field that a record lacks is a missing value, as Spark writes one."""
    names: dict[str, None] = {}  # some of those in the file, for the error
    missing, n_records = set(fields), 0
    for n_records, record in enumerate(_json_records(path, encoding), 1):
        keys = list(record)
        places = {x: find_name(keys, x, f"{path}, record {n_records}") for x in fields}
        found = {name: keys[i] for name, i in places.items() if i is not None}
        missing.difference_update(found)
        if missing and len(names) < 20:
            names.update(dict.fromkeys(keys))
        yield [record[key] for key in found.values()]
    if n_records and missing:
        raise ValueError(
            f"{path} has no field {min(missing)!r}; set --field to one of "
            f"{list(names)[:20]}."
        )


def _json_records(path: str, encoding: str) -> Iterator[dict[str, Any]]:
    """Stream objects that follow one another, or those of the array that a file is."""
    blocks, decode = text_blocks(path, encoding), json.JSONDecoder().raw_decode
    text, start, first_line, is_whole = "", 0, 1, False
    is_array: bool | None = None  # known after the first record

    def error_at(place: int, problem: object) -> ValueError:
        number = first_line + text.count("\n", 0, place)
        return ValueError(
            f"{path}, line {number}: --field needs one JSON object on each line, or "
            f"one array of objects ({problem})."
        )

    while True:
        gap = _GAP.match(text, start)
        assert gap
        marks = re.sub(r"[\s\ufeff]", "", gap[0])
        if is_whole and gap.end() == len(text):
            if marks not in {None: ("", "[]"), True: ("]",), False: ("",)}[is_array]:
                raise error_at(len(text), "it is cut short, or its brackets are wrong")
            return
        try:
            record, end = decode(text, gap.end())
        except json.JSONDecodeError as error:
            is_cut = (
                error.pos + _LONGEST_ATOM > len(text) or "Unterminated" in error.msg
            )
            if is_whole or not is_cut:
                raise error_at(error.pos, error.msg) from None
            first_line += text.count("\n", 0, start)
            parts = [text[start:]]
            size = len(parts[0])
            check_line_size(size, path, first_line)
            while size <= 2 * len(parts[0]) and not is_whole:  # so the time is linear
                parts.append(next(blocks, ""))
                size, is_whole = size + len(parts[-1]), not parts[-1]
            text, start = "".join(parts), 0
            continue
        except (ValueError, RecursionError) as error:
            raise error_at(gap.end(), error) from None
        allowed = {None: ("", "["), True: (",",), False: ("",)}[is_array]
        if marks not in allowed or not isinstance(record, dict):
            raise error_at(gap.end(), f"found {marks + text[gap.end() : end][:20]!r}")
        start, is_array = end, bool(marks)
        yield record
