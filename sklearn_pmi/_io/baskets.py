"""Lists of items, from the lines or cells that hold them."""

import ast
import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from .._text.documents import Document, as_tokens
from .tables import parse

_SEPARATORS = "\t|;,"
_HEAD = 1000  # baskets that show what separates the items
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
# A list, tuple, set or array, as Python, NumPy, JSON, Spark or R prints it.
_PRINTED = re.compile(
    r"""(?:frozenset\(|array\()?(?:\[([^][]*)]|{([^{}]*)}|\((['"\d].*,.*)?\))"""
    r"(?:(?:, dtype=[^()]*)?\))?"
)
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", "?"}


def as_baskets(
    path: str, records: Iterator[list[Document]], separator: str | None, quoting: str
) -> Iterator[list[str]]:
    """Give the items of each record, whose cells are texts or lists already."""
    head = list(islice(records, _HEAD))
    is_guessed, separator = not separator, separator or _find_separator(path, head)

    def items(number: int, cell: Document) -> list[str]:
        if not isinstance(cell, str):
            return cell
        try:
            found = _split(cell.strip(), separator, quoting)
        except (csv.Error, SyntaxError, ValueError):
            raise ValueError(
                f"{path}, basket {number}: the quotes or brackets of {cell[:60]!r} do "
                "not pair up. Name a table's column with --column, or give --quoting "
                "none to take them as text."
            ) from None
        has_mark = is_guessed and separator == " " and set(cell) & set(_SEPARATORS)
        if has_mark and not _PRINTED.fullmatch(cell.strip()):
            raise ValueError(
                f"{path}: spaces may separate the items, or what is in {cell[:60]!r} "
                "may. Say which, as in --item-separator , or --item-separator space."
            )
        return found

    baskets = (
        [item for cell in record for item in items(number, cell)]
        for number, record in enumerate(chain(head, records), 1)
    )
    first = list(islice(baskets, _HEAD))
    flags = [[x for x in basket if x.lower() in _FLAGS] for basket in first[1:]]
    if 2 * sum(map(len, flags)) > sum(map(len, first[1:])) and any(
        len(set(row)) < len(row) or len(row) == len(first[0]) for row in flags
    ):
        raise ValueError(
            f"{path} is a table of 0 and 1, or the like, with a column for each item. "
            "--baskets needs the names of each basket's items. In Python, give this "
            "table to PMISVDEmbedder(context='row')."
        )
    yield from chain(first, baskets)


def _find_separator(path: str, records: list[list[Document]]) -> str:
    """Choose the separator that most cells hold, or else spaces."""
    cells = [x.strip() for record in records for x in record if isinstance(x, str)]
    holding = {s: [cell for cell in cells if s in cell] for s in _SEPARATORS}
    separator = max(holding, key=lambda s: len(holding[s]))
    if not holding[separator]:
        if any(len(record) > 1 for record in records):  # each column holds one item
            return ","
        # Cells that recur, and whose words are seldom alone, are names: "whole milk".
        words = {word for cell in cells if " " in cell for word in cell.split()}
        alone = [cell in words for cell in cells if cell and " " not in cell]
        if words and 2 * len(set(cells)) < len(cells) and 2 * sum(alone) < len(alone):
            raise ValueError(
                f"{path}: no basket has two items, unless spaces separate them. If so, "
                "give --item-separator space; if not, put each order's items together."
            )
        return " "
    is_rare = sum(" " in cell for cell in cells) > 2 * len(holding[separator])
    is_printed = _PRINTED.fullmatch(holding[separator][0])
    return " " if is_rare and not is_printed else separator


def _split(cell: str, separator: str, quoting: str) -> list[str]:
    # A CSV file of one column has quotes around a printed list.
    bare = cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell
    if printed := _PRINTED.fullmatch(bare):
        cell = "".join(printed.groups(""))
        if cell.startswith(("'", '"')) and not _QUOTED.sub("", cell).strip(", \r\n"):
            return as_tokens(map(ast.literal_eval, _QUOTED.findall(cell)))
        if re.fullmatch(r"[\d\s]+", cell):
            return cell.split()
        separator = "," if "," in cell else separator
    if separator == " ":
        items = cell.split()
    else:
        [(_, items)] = parse([cell], separator, quoting, strict=True)
    if quoting != "none" and any(re.match(r"""\"?[\[({]['"]""", x) for x in items):
        raise ValueError("a printed list is only part of the line")
    return as_tokens(map(str.strip, items))
