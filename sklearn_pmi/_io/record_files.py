"""The chosen values of each record of a JSON or Parquet file."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from .._runtime.extras import import_extra
from .files import suffix_of
from .lines import check_line_size, text_blocks
from .tables import find_name

_SPACE = re.compile(r"[\s\ufeff]")
_GAP = re.compile(r"[\s\ufeff,\[\]]*")  # what may stand between records
# By whether the records are in an array, which is None before the first.
_MARKS_BEFORE = {None: ("", "["), True: (",",), False: ("",)}
_MARKS_AT_END = {None: ("", "[]"), True: ("]",), False: ("",)}
_LONGEST_ATOM = len("-Infinity")  # an error so near the end may only be a cut


def is_parquet(path: str) -> bool:
    """Go by the first bytes too, since pandas and Hive name such files otherwise."""
    if path == "-" or not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(5) == b"PAR1\x15" or suffix_of(path) in (".parquet", ".pq")


def parquet_values(
    path: str, columns: Sequence[str], kept: Sequence[str]
) -> Iterator[Sequence[Any]]:
    """The kept values stay Arrow scalars, so that they can be written in their type."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with open(path, "rb") as source:
        try:
            file = parquet.ParquetFile(source)
            names, chosen = file.schema_arrow.names, []
            for name in [*columns, *kept] or [""]:
                if (place := find_name(names, name, path)) is None:
                    raise ValueError(
                        f"{path} has no --column {name}; name one of {names[:20]}."
                    )
                chosen.append(names[place])
            for batch in file.iter_batches(4096, columns=list(dict.fromkeys(chosen))):
                values = [batch[x].to_pylist() for x in chosen[: len(columns)]]
                values += [batch[x] for x in chosen[len(columns) :]]
                yield from zip(*values, strict=True)
        except (OSError, import_extra("pyarrow", "parquet").ArrowException) as error:
            raise ValueError(f"{path} is damaged, or not Parquet ({error}).") from error


def json_values(path: str, encoding: str, fields: Sequence[str]) -> Iterator[list[Any]]:
    """A field that a record lacks is a missing value, as Spark writes one."""
    names: dict[str, None] = {}  # some of those in the file, for the error
    lacking: Counter[str] = Counter()
    number, is_doubtful = 0, False
    for number, (record, is_in_array) in enumerate(_json_records(path, encoding), 1):
        keys = list(record)
        places = {x: find_name(keys, x, f"{path}, record {number}") for x in fields}
        lacking.update(name for name in places if places[name] is None)
        if len(names) < 20:
            names.update(dict.fromkeys(keys))
        row = [None if (i := places[x]) is None else record[keys[i]] for x in fields]
        is_doubtful = number == 1 and not is_in_array and _has_columns(record, row[0])
        yield row
    if is_doubtful:
        raise ValueError(
            f"{path} is one object, whose list may be a column of texts. Write "
            "a record for each, as pandas does with orient='records'. If it is one "
            "list of tokens, put the object within [ and ]."
        )
    for name, count in lacking.items():
        if count == number:
            raise ValueError(f"{path} has no field {name!r}, only {list(names)[:20]}.")
        message = f"{count:,} of {number:,} records lack the field {name!r}"
        warnings.warn(f"{path}: {message}, which is left blank.", stacklevel=1)


def _has_columns(record: dict[str, Any], value: Any) -> bool:
    """Tell if a value is a list with spaces in it, or beside a list of its length."""
    sizes = [len(x) for x in record.values() if isinstance(x, list)]
    return isinstance(value, list) and (
        sizes.count(len(value)) > 1 or any(" " in str(x) for x in value)
    )


def _json_records(path: str, encoding: str) -> Iterator[tuple[dict[str, Any], bool]]:
    """Stream a file's objects, and tell whether they are within an array."""
    blocks, decode = text_blocks(path, encoding), json.JSONDecoder().raw_decode
    text, first_line, is_array = "", 1, None

    def error_at(place: int, problem: object) -> ValueError:
        number = first_line + text.count("\n", 0, place)
        return ValueError(
            f"{path}, line {number}: --field needs one JSON object on each line, or "
            f"one array of objects ({problem})."
        )

    # The longer an unfinished record is, the more is read, so the time is linear.
    while more := "".join(islice(blocks, 1 + len(text) // 2**20)):
        text, start = text + more, 0
        while gap := _GAP.match(text, start):
            try:
                record, end = decode(text, gap.end())
            except json.JSONDecodeError as error:
                if error.pos + _LONGEST_ATOM > len(text) or "Unterminated" in error.msg:
                    problem = f"it is cut short, or wrong near its end: {error.msg}"
                    break
                raise error_at(error.pos, error.msg) from None
            except (ValueError, RecursionError) as error:
                raise error_at(gap.end(), error) from None
            marks = _SPACE.sub("", gap[0])
            if marks not in _MARKS_BEFORE[is_array] or not isinstance(record, dict):
                raise error_at(gap.end(), f"found {text[start:end].strip()[:20]!r}")
            start, is_array = end, bool(marks)
            yield record, is_array
        text, first_line = text[start:], first_line + text.count("\n", 0, start)
        check_line_size(len(text), path, first_line)
    if _SPACE.sub("", text) not in _MARKS_AT_END[is_array]:
        raise error_at(len(text.rstrip()), problem)
