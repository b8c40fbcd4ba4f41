"""Refuse rows that would pass for tokens, but are indicators or sentences."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._runtime.types import Array
from .documents import Document
from .rules import UNSPACED

_BITS = {"0": 0, "1": 1, "False": 0, "True": 1}
_WIDEST_CHECKED = 10  # columns, in the tables of 0 and 1 that check_estimator fits
_STOPS = tuple(".!?。！？।؟")
_MANY = 50  # tokens, among which the items of baskets would repeat
_SHORTEST_SENTENCE = 15  # characters
_MOSTLY = 0.9


def refuse_indicators(table: Array, *, named: bool = False) -> None:
    """Raise if the columns of a table are its items, and the cells mark them."""
    if table.shape[1] < 3 or not np.isin(table, (0, 1)).all():
        return
    is_one_hot = (table.sum(axis=1) == 1).all()
    if is_one_hot or named or table.dtype == bool or table.shape[1] > _WIDEST_CHECKED:
        raise ValueError(
            "X is a one-hot or indicator matrix, and its only terms would be 0 and 1. "
            "Pass the texts or categories that it was made from. If its columns are "
            "the items, give it straight to PMISVDEmbedder(context='row')."
        )


def refuse_indicator_lists(rows: list[list[str]]) -> None:
    """Raise if the first lists of a corpus are the rows of such a table."""
    if len(set(map(len, rows))) == 1 and set().union(*rows) <= _BITS.keys():
        refuse_indicators(np.array([[_BITS[x] for x in row] for row in rows]))


def refusing_sentences(documents: Iterable[Document]) -> Iterator[Document]:
    """Pass the documents on, and raise at the end if their tokens were sentences."""
    long: set[str] = set()
    n_tokens = n_lists = 0
    for document in documents:
        if document and isinstance(document, list):
            n_tokens, n_lists = n_tokens + len(document), n_lists + 1
            text = "".join(document)
            if len(text) >= _SHORTEST_SENTENCE * len(document) and (
                text.count(" ") >= 2 * len(document) or UNSPACED.match(text)
            ):
                long.update(document)
        yield document
    # The names of products are as long, but they recur.
    if len(long) > _MOSTLY * n_tokens and (
        n_tokens == n_lists
        or n_tokens >= _MANY
        or 2 * sum(token.rstrip().endswith(_STOPS) for token in long) > len(long)
    ):
        raise ValueError(
            "A list is taken as the tokens of a document, but these are sentences, "
            f"such as {min(long)[:60]!r}, and each would become one term. Pass each "
            "document as a string, as ' '.join(sentences) gives. If they are the names "
            "of items, write them with underscores for their spaces, or as ids."
        )
