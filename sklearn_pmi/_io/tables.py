"""CSV and its kin. The csv module parses, and the names asked for show the header."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeAlias

from .._text.documents import MAX_DOCUMENT_SIZE
from .files import suffix_of
from .lines import Line, check_line_size

Row: TypeAlias = list[str]

QUOTINGS = ("auto", "csv", "none")
EXCEL_HINT = re.compile(r"sep=(.)\s*")
_HEAD = 100  # lines, which leaves room for a title and notes above the header
_SURELY_ROWS = 200  # lines that look like rows, after which an open quote is a stray
_ESCAPES = "MySQL's backslash escapes are not read."
_ROW_NAMES = "If R wrote row names, leave them out with row.names=FALSE."


@dataclass(frozen=True)
class Table:
    """A file of delimited text, and the flags that say how it is laid out."""

    path: str
    header: bool = True
    separator: str | None = None
    quoting: str = "auto"
    short_rows: bool = False

    def cells(self, lines: Iterator[Line], columns: Sequence[str]) -> Iterator[Row]:
        """Yield the chosen cells of each record."""
        head = list(islice(lines, _HEAD))
        hint = EXCEL_HINT.fullmatch(head[0][1]) if head else None
        head = head[bool(hint) :]
        # For a first look, a stray line end within a line is only a space.
        sample = [re.sub("[\r\n]", " ", x.rstrip("\r\n")) + "\n" for _, x in head]
        likeliest_first = "\t|;," if suffix_of(self.path) == ".tsv" else ",\t|;"
        separators = self.separator or (hint[1] if hint else likeliest_first)
        find = self._find_header if self.header else self._find_columns
        separator, start, header, usual = find(sample, separators, columns)
        places = [find_name(header, name, self.path) or 0 for name in columns]
        width, least = len(header), _filled_width(header)
        # A space after a separator is part of the cell, unless the table is typed so.
        is_padded = separator == " " or f"{separator} " in "".join(sample[: start or 1])
        is_padded |= any(re.search(re.escape(separator) + r' +"\w', x) for x in sample)
        lines = chain(head[start:], lines)
        for number, row in self._rows(lines, separator, width, is_padded):
            if width == 1:  # an empty cell is an empty line, and none needs quotes
                row = [separator.join(row)]
            elif row[:1] == ["sep="] or (len(row) < 2 and not _filled_width(row)):
                continue
            if self.header and self._is_header_again(number, row, header, places[0]):
                continue
            if any(row) and (len(row) > max(width, usual) or any(row[width:])):
                raise self._error(
                    number,
                    f"{len(row)} cells in a table of {width} columns. Put double quotes"
                    f" around a cell that holds {separator!r}. {_ESCAPES} {_ROW_NAMES}",
                )
            if len(row) < least and any(row) and not self.short_rows:
                raise self._error(
                    number,
                    f"{len(row)} cell(s) in a table of {width} columns. Put double "
                    f"quotes around a cell that holds a line break. {_ESCAPES} For a "
                    "title, give --skip-lines; if rows lack last cells, --short-rows.",
                )
            yield [row[place] if place < len(row) else "" for place in places]

    def _find_header(
        self, sample: list[str], separators: str, columns: Sequence[str]
    ) -> tuple[str, int, Row, int]:
        """Give the separator, the header's last line, its names and the rows' width."""
        found, tops, wanted = [], [], set(map(_plain, columns))
        for separator in separators:
            records = list(parse(sample, separator, self.quoting))
            rows = [row for _, row in records]
            tops += rows[:5]
            for i, (end, row) in enumerate(records):
                if wanted <= set(map(_plain, row)) and _is_header(rows, i, wanted):
                    usual, _ = _usual_width(rows[i + 1 :])
                    if usual == len(row) + 1 and _are_numbered(rows[i:], columns[0]):
                        raise self._error(
                            end + 1,
                            f"the rows have a cell more than the header. {_ROW_NAMES} "
                            "If each ends in a separator, add one to the header.",
                        )
                    fits = usual >= _filled_width(row) > 1
                    if fits or len(row) == 1 or not any(map(any, rows[:i])):
                        # A name alone is a title, if a table with that name follows.
                        rank = (not fits, i, -len(row))
                        found.append((rank, (separator, end, row, usual)))
        if not found:
            top = [name[:40] for name in max(tops, key=_filled_width, default=[])[:20]]
            missing = [x for x in columns if _plain(x) not in map(_plain, top)]
            raise ValueError(
                f"{self.path} has no column {(missing or columns)[0]!r}; its columns "
                f"seem to be {top}. If that is not the header, give --skip-lines or "
                "--separator; if there is none, give --no-header and a number from 1."
            )
        return min(found, key=lambda pair: pair[0])[1]

    def _find_columns(
        self, sample: list[str], separators: str, columns: Sequence[str]
    ) -> tuple[str, int, Row, int]:
        """Give the same for a table with no header, whose names are numbers."""
        # Commas are common in text, so most rows must have them, and not in a TSV.
        least = {",": 2 if suffix_of(self.path) == ".tsv" else 0.75}
        widths = {}
        for separator in separators:
            rows = (row for _, row in parse(sample, separator, self.quoting))
            width, share = _usual_width(rows)
            is_likely = width > 1 and share >= least.get(separator, 0.5)
            if is_likely or len(separators) == 1:
                widths[separator] = width
        if len(widths) > 1 and "\t" not in widths:
            raise ValueError(
                f"{self.path}: each of {list(widths)} could separate the columns. Name "
                "one with --separator."
            )
        separator = "\t" if "\t" in widths else [*widths, *separators][0]
        names = [str(i + 1) for i in range(widths.get(separator, 1))]
        if missing := set(columns) - set(names):
            raise ValueError(
                f"{self.path} has {len(names)} column(s), so with --no-header there is "
                f"no --column {min(missing)}. Give a number from 1, or --separator."
            )
        return separator, 0, names, len(names)

    def _is_header_again(self, number: int, row: Row, header: Row, place: int) -> bool:
        """Tell where a second file starts, in files that were joined end to end."""
        name = header[place]
        if name not in row and _plain(name) not in map(_plain, row[place : place + 1]):
            return False
        cells, names = list(map(_plain, row)), list(map(_plain, header))
        if cells == names and len(names) > 1:
            return True
        if 2 * len(set(cells) & set(names)) > len(names):
            raise self._error(
                number,
                "this may be a second header. If files were joined, give them one by "
                "one. If it is data, give --skip-lines 1 --no-header and a number.",
            )
        return False

    def _rows(
        self, lines: Iterator[Line], separator: str, width: int, is_padded: bool
    ) -> Iterator[tuple[int, Row]]:
        """Yield each record after its line's number, and let no quote lose rows."""
        again: deque[Line] = deque()
        taken: list[Line] = []  # the lines of the record being read

        def hides_rows() -> bool:
            return self.quoting == "auto" and _are_rows(taken, separator, width)

        def feed() -> Iterator[str]:
            size = 0
            while line := (again.popleft() if again else next(lines, None)):
                size = len(line[1]) + (size if taken else 0)
                taken.append(line)
                check_line_size(size, self.path, taken[0][0])
                if len(taken) == _SURELY_ROWS and hides_rows():
                    raise csv.Error("a quote is never closed")
                yield line[1]

        options = {"strict": True, "skipinitialspace": is_padded and width > 1}
        while True:
            try:
                for _, row in parse(feed(), separator, self.quoting, **options):
                    if len(taken) > 1 and hides_rows():
                        raise ValueError(
                            f"{self.path}, lines {taken[0][0]} to {taken[-1][0]}: "
                            "quotes make these one row, but each looks like a row. Give"
                            " --quoting none to read a row a line, or --quoting csv to "
                            "obey the quotes."
                        )
                    yield taken[0][0], row
                    taken.clear()
                return
            except csv.Error as error:
                number, line = taken[0]
                if "new-line" in str(error):
                    raise self._error(
                        taken[-1][0],
                        "a stray CR or LF is within the line. Remove it, or put double "
                        "quotes around its cell.",
                    ) from None
                if separator != "\t" or self.quoting != "auto":
                    raise self._error(
                        number,
                        f"the quotes do not pair up ({error}). Put the cell in double "
                        'quotes, and write a quote within it as "". If the file quotes '
                        "nothing, give --quoting none. " + _ESCAPES,
                    ) from None
                # Many TSV files quote nothing, so that a quote in them is only text.
                yield number, line.rstrip("\r\n").split("\t")
                again.extendleft(reversed(taken[1:]))
                taken.clear()

    def _error(self, number: int, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {number}: {problem}")


def parse(
    lines: Iterable[str], separator: str, quoting: str = "csv", **options: Any
) -> Iterator[tuple[int, Row]]:
    """Yield each record after the number of lines read so far."""
    way: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    options = {"skipinitialspace": True} | options
    reader = csv.reader(lines, delimiter=separator, quoting=way, **options)
    while True:
        # The limit is the whole process's, so it is raised only while we read.
        limit = csv.field_size_limit(2 * MAX_DOCUMENT_SIZE)
        try:
            row = next(reader, None)
        finally:
            csv.field_size_limit(limit)
        if row is None:
            return
        yield reader.line_num, row


def find_name(names: Sequence[str], name: str, where: str) -> int | None:
    """Find a name as it was typed, or else whatever its case and spacing."""
    places = [i for i, other in enumerate(names) if other == name] or [
        i for i, other in enumerate(names) if _plain(other) == _plain(name)
    ]
    if len(places) > 1:
        raise ValueError(f"{where}: {name!r} is there twice; rename one of them.")
    return places[0] if places else None


def _plain(name: str) -> str:
    return " ".join(name.casefold().split(maxsplit=50)).strip('"')


def _filled_width(row: Row) -> int:
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _usual_width(rows: Iterable[Row]) -> tuple[int, float]:
    """Give the commonest width of the rows that are not empty, and its share."""
    widths = Counter(len(row) for row in rows if _filled_width(row))
    n, width = max(((n, width) for width, n in widths.items()), default=(0, 1))
    return width, n / (widths.total() or 1)


def _is_header(rows: list[Row], i: int, wanted: set[str]) -> bool:
    """Tell a header from a row of data that happens to hold the wanted names."""
    row, above = rows[i], list(filter(_filled_width, rows[:i]))
    numbers = list(map(str, range(len(row) + 1)))
    if wanted & set(numbers[1:]) and row not in (numbers[:-1], ["", *numbers[:-2]]):
        return False  # that is a column's place, unless pandas numbered the columns
    if all(_filled_width(title) < _filled_width(row) for title in above):
        return True
    # What is as wide as the table is a title only if it is short and stands apart.
    is_apart = not any(rows[i - 1]) and all(map(any, rows[i + 1 : i + 2]))
    if len(row) == 1:
        return len(above) == 1 and (is_apart or " " in "".join(above[0]))
    return len(above) <= 5 and is_apart


def _are_numbered(rows: list[Row], column: str) -> bool:
    """Tell if the rows start with numbers like R's, which the header does not name."""
    header, *body = filter(any, rows)
    numbers = {row[0] for row in body if re.fullmatch("[1-9][0-9]*", row[0])}
    place = list(map(_plain, header)).index(_plain(column))
    has_text = not all("".join(row[place : place + 1]).isdigit() for row in body)
    return len(numbers) == len(body) and not (has_text and "id" in _plain(header[0]))


def _are_rows(lines: list[Line], separator: str, width: int) -> bool:
    """Tell if the lines of one quoted record could each be a row of the table."""
    rows = [line.strip("\r\n").split(separator) for _, line in lines if line.strip()]
    if separator == "\t" and width > 1 and all(1 < len(row) <= width for row in rows):
        return len(rows) > 1  # such files often leave out empty cells at the end
    full = [row for row in rows if len(row) == width > 1]
    if len(rows[0]) != width or len(full) < max(2, (len(rows) + 1) / 2):
        return False
    # Prose has commas too, so look also for a column of ids or labels.
    pattern = r"[\w.:/-]+" if len(full) > 2 else r"[-+]?[\d.]+"
    return separator in "\t|" or any(
        all(re.fullmatch(pattern, cell) for cell in column)
        for column in zip(*full, strict=True)
    )
