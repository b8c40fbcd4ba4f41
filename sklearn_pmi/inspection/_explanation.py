"""An explanation, and how it shows in a terminal and in a notebook."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._runtime.types import Array
from .._text.escape import printable
from ._shading import mark, shaded, shades_of

UNNAMED = "text"  # the column of a text that came in no table
_SHOWN = 12  # rows of the table
_WIDTH = 60  # characters of a name in it, which may be a whole text


class _Passage(NamedTuple):
    """What pickles of release 0.2 name for each text that was explained."""

    text: str
    tokens: list[str]
    shares: list[float]


class _Row(NamedTuple):
    share: float
    column: str
    name: str
    is_shaded: bool = True


@dataclass(frozen=True, repr=False)
class Explanation:
    """The result of :func:`explain`. It prints as a table, and shows as shaded text.

    Attributes
    ----------
    label : object
        The class that is explained, or None for a regressor with one target.
    intercept : float
        The part of the decision that does not depend on the text.
    contributions : dict of str to float
        The share of each word or pair of words, from the one that speaks most for the
        label to the one that speaks most against it. A word's shares in several text
        columns are added up, and each column that is not text has one share.
    by_column : dict of dicts of str to float
        For each text column, the shares of its own words, in the same order. A text
        that came in no table is under ``"text"``.
    """

    label: Any
    intercept: float
    contributions: dict[str, float]
    by_column: dict[Hashable, dict[str, float]] = field(default_factory=dict)
    _others: Mapping[str, float] = field(default_factory=dict, compare=False)
    # A column, its text, the tokens that a step found there, and the share of each.
    _passages: Sequence[tuple[Hashable, str, list[str], list[float]]] = field(
        default=(), compare=False
    )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "by_column" not in state:  # as release 0.2 pickled it
            passages = [(UNNAMED, *passage) for passage in state["_passages"]]
            by_column = {UNNAMED: state["contributions"]}
            state |= {"by_column": by_column, "_others": {}, "_passages": passages}
        vars(self).update(state)

    def __repr__(self) -> str:
        rows = self._rows()
        width = max(len(row.column) + 2 if row.name else 0 for row in rows)
        lines = [
            f"{share:+9.3f}  {column.ljust(width) if column else ''}{name}".rstrip()
            for share, column, name, _ in rows
        ]
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        rows = self._rows()
        largest = max((abs(row.share) for row in rows if row.is_shaded), default=0) or 1
        cells = "".join(_html_row(row, largest) for row in rows)
        key = f"{mark('for', largest, largest)}, {mark('against', -largest, largest)}"
        title = f"<p><b>{mark(self._title(), 0, 1)}</b> ({key})</p>"
        table = f'<table style="color: inherit">{cells}</table>'
        return f"<div>{title}{self._html_texts(largest)}{table}</div>"

    @property
    def _shows_columns(self) -> bool:
        return bool(self._others) or list(self.by_column) != [UNNAMED]

    def _title(self) -> str:
        name = "Prediction" if self.label is None else printable(str(self.label))
        return f"{name}: {self.intercept + sum(self.contributions.values()):+.3f}"

    def _rows(self) -> list[_Row]:
        """List the largest shares, each column's apart, and then what is left."""
        named = self._shows_columns
        entries = [
            (share, str(column) if named else "", name)
            for column, shares in (self.by_column or {"": self.contributions}).items()
            for name, share in shares.items()
        ]
        if self.by_column:
            entries += [(share, name, "") for name, share in self._others.items()]
        entries.sort(key=lambda entry: -abs(entry[0]))
        rows = [
            _Row(share, _shorten(column), _shorten(name))
            for share, column, name in sorted(entries[:_SHOWN], key=lambda x: -x[0])
        ]
        if rest := [share for share, _, _ in entries[_SHOWN:]]:
            rows.append(_Row(sum(rest), "", f"({len(rest)} more)", False))
        return [*rows, _Row(self.intercept, "", "(intercept)", False)]

    def _html_texts(self, largest: float) -> str:
        layers = defaultdict[tuple[Hashable, str], list[Array]](list)
        for column, text, tokens, values in self._passages:
            layers[column, text].append(shades_of(text, tokens, values))
        paragraphs = []
        for (column, text), shades in layers.items():
            if self._shows_columns:
                name = mark(_shorten(str(column)), 0, 1)
                total = sum(self.by_column[column].values())
                paragraphs.append(
                    f'<p style="margin-bottom: 0"><b>{name}</b> {total:+.3f}</p>'
                )
            paragraphs.append(
                '<p dir="auto" style="white-space: pre-wrap; line-height: 1.7; '
                f'margin-top: 0">{shaded(text, np.sum(shades, axis=0), largest)}</p>'
            )
        return "".join(paragraphs)


def _shorten(name: str) -> str:
    return printable(name if len(name) <= _WIDTH else f"{name[: _WIDTH - 3]}...")


def _html_row(row: _Row, largest: float) -> str:
    *first, last = [text for text in (row.column, row.name) if text] or [""]
    cell = '<td colspan="{}" style="text-align: {}; padding-right: 1em">{}</td>'.format
    cells = [
        cell(1, "right", f"{row.share:+.3f}"),
        *(cell(1, "left", mark(text, 0, 1)) for text in first),
        cell(2 - len(first), "left", mark(last, row.share * row.is_shaded, largest)),
    ]
    return f"<tr>{''.join(cells)}</tr>"
