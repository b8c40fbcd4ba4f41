"""Delimited text, as spreadsheets and scripts write it: its header and its rows."""

import csv
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from .files import suffix_of

Line: TypeAlias = tuple[int, str]

QUOTINGS = ("auto", "csv", "none")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines, which leaves room for a title and notes above it
_SURELY_ROWS = 200  # lines that look like rows, after which an open quote is a stray
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")


class _Layout(NamedTuple):
    start: int  # lines before the first row
    delimiter: str
    places: list[int]  # of the chosen columns
    width: int


def read_cells(
    path: str, lines: Iterator[Line], columns: list[str], header: bool, quoting: str
) -> Iterator[list[str] | None]:
    """Yield the chosen cells of each record, or None if it has none of them."""
    head = list(islice(lines, _HEADER_WITHIN))
    find = _find_header if header else _find_columns
    start, delimiter, places, width = find(path, [x for _, x in head], columns, quoting)
    rows = _rows(path, chain(head[start:], lines), delimiter, width, quoting)
    n_blank = 0
    for number, row in rows:
        if not row or (len(row) == 1 < width and not row[0].strip()):
            n_blank += 1
        elif width == 1:
            # Spreadsheets write an empty cell of a lone column as an empty line, and
            # a delimiter in it needs no quotes.
            yield from [[""]] * n_blank + [[delimiter.join(row)]]
            n_blank = 0
        elif any(cell.strip() for cell in row[width:]):
            raise ValueError(
                f"{path}, line {number}: {len(row)} cells in a table of {width} "
                f"columns. Put double quotes around a cell that holds {delimiter!r}."
            )
        else:
            yield [row[place] for place in places if place < len(row)] or None


def read_baskets(path: str, lines: Iterator[Line], quoting: str) -> Iterator[list[str]]:
    """Yield the items on each line."""
    head = list(islice(lines, _HEADER_WITHIN))
    head = head[bool(head and re.fullmatch(r"sep=.\s*", head[0][1])) :]  # from Excel
    delimiter = item_delimiter([line for _, line in head])
    if delimiter is None:
        yield from (line.split() for _, line in chain(head, lines))
        return
    way = "csv" if quoting == "auto" else quoting
    for _, items in _rows(path, chain(head, lines), delimiter, 2, way):
        yield [item.strip() for item in items if item.strip()]


def item_delimiter(baskets: list[str]) -> str | None:
    """Choose what parts the items of some baskets, or None for spaces."""
    holding = {d: sum(d in basket for basket in baskets) for d in reversed(_DELIMITERS)}
    delimiter = max(holding, key=holding.__getitem__)
    spaced = sum(" " in basket.strip() for basket in baskets)
    return None if spaced > 2 * holding[delimiter] else delimiter


def find_name(names: list[str], name: str, where: str) -> int | None:
    """Find a name as it was typed, or else whatever its case and spacing."""

    def plain(text: str) -> list[str]:
        return text.strip().strip('"').casefold().split()

    places = [i for i, other in enumerate(names) if other == name] or [
        i for i, other in enumerate(names) if plain(other) == plain(name)
    ]
    if len(places) > 1:
        raise ValueError(f"{where}: {name!r} is there twice; rename one of them.")
    return places[0] if places else None


def _find_header(
    path: str, head: list[str], columns: list[str], quoting: str
) -> _Layout:
    """Find the first record that holds every name, under the delimiter that fits it."""
    found = list(_headers(path, head, columns, quoting))
    if not found:
        first = next((line.strip() for line in head if line.strip()), "")
        names = " and ".join(map(repr, columns))
        raise ValueError(
            f"{path} has no column {names}; it starts {first[:120]!r}. Set --column to "
            "a name from its header. If it has none, give --no-header and a number "
            "from 1."
        )
    layout = found[0]
    # The name alone on a line is a title, if a wider table follows closely.
    if len(found) > 1 and layout.width == 1 and found[1].start <= layout.start + 3:
        start, delimiter, _, width = found[1]
        fits = [n == width for n in _widths(head[start:], delimiter, quoting)]
        layout = found[1] if width > 1 and 2 * sum(fits) > len(fits) else layout
    if layout.width > 1 and _widths(head[: layout.start], layout.delimiter, quoting)[
        -2:-1
    ] == [layout.width]:
        *_, above, _ = filter(
            any, _parse(head[: layout.start], layout.delimiter, quoting)
        )
        if sum(map(bool, above)) > 1:  # a spreadsheet pads a title with empty cells
            if any(map(str.isdecimal, columns)):
                raise ValueError(
                    f"{path}: {columns[0]!r} is found only in a row of data. If the "
                    "table has no header, give --no-header."
                )
            warnings.warn(
                f"{path}: line {layout.start} is taken as the header, though the line "
                "above it is as wide. If the header is further up, set --column to one "
                "of its names. If there is none, give --no-header.",
                stacklevel=2,
            )
    return layout


def _headers(
    path: str, head: list[str], columns: list[str], quoting: str
) -> Iterator[_Layout]:
    # With one column nothing shows the delimiter, so the suffix breaks the tie.
    delimiters = "\t" + _DELIMITERS if suffix_of(path) == ".tsv" else _DELIMITERS
    for i in range(len(head)):
        records = {d: _record(head[i:], d, quoting) for d in delimiters}
        for delimiter in sorted(records, key=lambda d: -len(records[d][0])):
            cells, n_lines = records[delimiter]
            found = [
                find_name(cells, name, f"{path}, line {i + 1}") for name in columns
            ]
            places = [place for place in found if place is not None]
            if len(places) < len(columns):
                continue
            # A number in a column of numbers is data, whatever --column it equals.
            nearby = islice(_parse(head[i:], delimiter, quoting), 4)
            column = [
                row[places[0]].strip() for row in nearby if len(row) == len(cells)
            ]
            column = list(filter(None, column))
            if not (len(column) > 1 and all(map(_NUMBER.fullmatch, column))):
                yield _Layout(i + n_lines, delimiter, places, len(cells))
                break


def _find_columns(
    path: str, head: list[str], columns: list[str], quoting: str
) -> _Layout:
    """Find the delimiter that gives most rows one width, and pass over a title."""
    if not all(name.isdecimal() and int(name) for name in columns):
        raise ValueError(
            f"With --no-header, --column is a number from 1; got {', '.join(columns)}."
        )
    places = [int(name) - 1 for name in columns]
    usual = "\t" if suffix_of(path) == ".tsv" else ","
    fits = {d: _fit(head, d, quoting) for d in _DELIMITERS}
    # Commas are common in text, so they must part most rows, and never part a TSV.
    least = {",": 2 if usual == "\t" else 0.8}
    fitting = [
        d for d, (share, n) in fits.items() if n > 1 and share >= least.get(d, 0.5)
    ]
    best = [d for d in fitting if fits[d][0] == max(fits[x][0] for x in fitting)]
    if len(best) > 1 and "\t" not in best:
        raise ValueError(
            f"{path}: both {best[0]!r} and {best[1]!r} could part the columns. Add a "
            "header line and leave out --no-header, or put the text in double quotes."
        )
    delimiter = "\t" if "\t" in best else best[0] if best else usual
    width = fits[delimiter][1] if best else 1
    if max(places) >= width:
        raise ValueError(
            f"{path} has {width} column(s), so there is no --column {max(places) + 1}."
        )
    sizes = (len(_record(head[i:], delimiter, quoting)[0]) for i in range(len(head)))
    start = next((i for i, size in enumerate(sizes) if size > 1), 0) if width > 1 else 0
    if titles := [line.strip() for line in head[:start] if line.strip()]:
        warnings.warn(
            f"{path}: {len(titles)} line(s) above the table are skipped, from "
            f"{titles[0][:60]!r}.",
            stacklevel=2,
        )
    return _Layout(start, delimiter, places, width)


def _fit(head: list[str], delimiter: str, quoting: str) -> tuple[float, int]:
    """Give the share of the rows that have the commonest width, and that width."""
    fits = [(0.0, 0)]
    for way in (quoting, "none" if delimiter == "\t" else quoting):
        sizes = _widths(head, delimiter, way)
        # A few narrow lines at the top are a title, and count for nothing.
        title = next((i for i, n in enumerate(sizes[: len(sizes) // 2]) if n > 1), 0)
        widths = Counter(sizes[title:])
        fits += [(n / widths.total(), width) for width, n in widths.items()]
    return max(fits)


def _parse(
    lines: Iterable[str], delimiter: str, quoting: str, **options: Any
) -> Iterator[list[str]]:
    """Yield records of any size, and leave the process's limit on it as it was."""
    way: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, quoting=way, **options)
    while True:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            row = next(reader, None)
        finally:
            csv.field_size_limit(limit)
        if row is None:
            return
        yield row


def _record(lines: list[str], delimiter: str, quoting: str) -> tuple[list[str], int]:
    """Give the first record, and the number of lines that it takes."""
    rest = iter(lines)
    try:
        row = next(
            _parse(rest, delimiter, quoting, strict=True, skipinitialspace=True), []
        )
        return row, len(lines) - len(list(rest))
    except csv.Error:
        return next(_parse(lines[:1], delimiter, quoting), []), 1


def _widths(lines: list[str], delimiter: str, quoting: str) -> list[int]:
    rows = _parse(lines, delimiter, quoting, skipinitialspace=True)
    return [len(row) for row in rows if "".join(row).strip()]


def _rows(
    path: str, lines: Iterator[Line], delimiter: str, width: int, quoting: str
) -> Iterator[tuple[int, list[str]]]:
    again: deque[Line] = deque()
    taken: list[Line] = []  # the lines of the row being read

    def swallows_rows() -> bool:
        return quoting == "auto" and _look_like_rows(
            [x for _, x in taken], delimiter, width
        )

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            if len(taken) == _SURELY_ROWS and width > 1 and swallows_rows():
                raise csv.Error("a quote is never closed")
            yield line[1]

    while True:
        try:
            for row in _parse(
                feed(), delimiter, quoting, strict=True, skipinitialspace=width > 1
            ):
                if len(taken) > 1 and swallows_rows():
                    raise ValueError(
                        f"{path}, lines {taken[0][0]} to {taken[-1][0]}: quotes make "
                        "these one row, but each looks like a row. Give --quoting none "
                        "to read a row a line, or --quoting csv to obey the quotes."
                    )
                yield taken[0][0], row
                taken.clear()
            return
        except csv.Error as error:
            number, line = taken[0]
            if delimiter != "\t" or quoting != "auto":
                raise ValueError(
                    f"{path}, line {number}: the quotes do not pair up ({error}). Put "
                    'the cell in double quotes, and write a quote within it as "". If '
                    "the file quotes nothing, give --quoting none."
                ) from None
            # Many TSV files quote nothing, so that a quote in them is only text.
            yield number, line.rstrip("\r\n").split("\t")
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _look_like_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Tell if the lines of one quoted record could each be a row of the table."""
    rows = [line.strip("\r\n").split(delimiter) for line in lines if line.strip()]
    full = [row for row in rows if len(row) == width]
    if delimiter == "\t" and width > 1 and all(1 < len(row) <= width for row in rows):
        return len(rows) > 1  # such files often leave out empty cells at the end
    if len(rows[0]) != width or len(full) < max(2, (len(rows) + 1) / 2):
        return False
    if delimiter == "\t" or (width > 1 and delimiter == "|"):
        return True
    # Prose has commas too, so look also for a column of ids or labels.
    return width > 1 and any(
        all(map(_NUMBER.fullmatch, column))
        or (len(column) > 2 and all(re.fullmatch(r"[\w.:/-]+", x) for x in column))
        for column in zip(*full, strict=True)
    )
