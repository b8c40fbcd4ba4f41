"""One cell of a user's data, as a text or a list of tokens."""

import datetime
import os
import sys
from collections.abc import Iterable, Mapping
from numbers import Number
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np

Document: TypeAlias = str | list[str]

MAX_DOCUMENT_SIZE = 2**28  # characters: about 80 times War and Peace

FRACTIONS = (
    "X holds numbers that are not whole, so they cannot be item ids. Measurements are "
    "not text: leave them out, or use a ColumnTransformer."
)

_SCALARS = (Number, np.bool_, np.datetime64, datetime.date, datetime.time)


def as_document(cell: Any) -> Document:
    """Give a cell as a text or a token list; a missing value is an empty text."""
    if type(cell) is str:
        check_size(len(cell))
        return cell
    if hasattr(cell, "as_py"):  # an Arrow scalar
        return as_document(cell.as_py())
    if hasattr(type(cell), "columns"):
        raise TypeError(
            "A document is a whole table, as read_csv(chunksize=...) gives. Pass the "
            "cells of its text column: (t for chunk in X for t in chunk['text'])."
        )
    if is_sequence(cell):
        check_size(length_hint(cell))  # before a vast range is listed
        tokens = as_tokens(cell)
        if len(tokens) > 1 and _has_fractions(cell):
            raise ValueError(FRACTIONS)
        check_size(sum(map(len, tokens)))
        return tokens
    return as_document(as_text(cell))


def check_size(n_characters: int) -> None:
    if n_characters > MAX_DOCUMENT_SIZE:
        raise ValueError(
            f"A document has more than {MAX_DOCUMENT_SIZE:,} characters, which is the "
            "limit. Split it into several, such as its paragraphs."
        )


def as_tokens(items: Iterable[Any]) -> list[str]:
    """Give tokens or item ids as strings, leaving out the missing ones."""
    if isinstance(items, set | frozenset):  # whose order changes from run to run
        return sorted(as_tokens(list(items)))
    if hasattr(type(items), "columns"):
        raise TypeError(
            "Words must come as a list, and these are a table, which would give the "
            "names of its columns. Pass one column, such as table['word']."
        )
    tokens = list(items)
    if set(map(type, tokens)) <= {str} and all(tokens):
        return tokens
    return list(filter(None, map(as_text, tokens)))


def as_text(value: Any) -> str:
    """Write a cell or an id as text: 7, 7.0 and "7" are the same."""
    if isinstance(value, str):
        return str.__str__(value)
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, _SCALARS):
        return str(value)
    if hasattr(value, "as_py"):
        return as_text(value.as_py())
    raise TypeError(
        f"A document must be a string or a list of strings or numbers; found "
        f"{type(value).__name__} {repr(value)[:60]}. {_cure(value)}"
    )


def is_sequence(cell: Any) -> bool:
    return isinstance(cell, Iterable) and not isinstance(
        cell, str | bytes | bytearray | Mapping
    )


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and value is pandas.NA):
        return True
    return isinstance(value, _SCALARS) and bool(value != value)


def _has_fractions(row: Iterable[Any]) -> bool:
    is_numeric = all(isinstance(x, int | float | np.number) for x in row)
    return is_numeric and any(float(x) % 1 > 0 for x in row if not isinstance(x, int))


def _cure(value: Any) -> str:
    if isinstance(value, bytes | bytearray):
        return "Decode it first."
    if isinstance(value, Mapping):
        sizes = {k: len(v) for k, v in value.items() if isinstance(v, str)}
        key = max(sizes, key=sizes.__getitem__, default="text")
        return f"Pick the field that holds the text: [x[{key!r}] for x in X]."
    if isinstance(value, os.PathLike):
        return "Read the files: [path.read_text('utf-8') for path in X]."
    if hasattr(value, "iloc"):
        return "Select the text column of the table, and do not iterate over its rows."
    if isinstance(value, Iterable):
        return "Flatten it, so that each document is one list of tokens."
    if " object at 0x" in str(value) or hasattr(value, "__dataclass_fields__"):
        return "Pick the attribute that holds the text, as in [x.text for x in X]."
    return "Convert it with str."
