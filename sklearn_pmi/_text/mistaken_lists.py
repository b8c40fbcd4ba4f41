"""Refuse rows that would pass for tokens, but are indicators or sentences."""

import numpy as np

from .._runtime.types import Array
from .rules import UNSPACED

_BITS = {"0": 0, "1": 1, "False": 0, "True": 1}
_WIDEST_CHECKED = 10  # columns, in the tables of 0 and 1 that check_estimator fits
_STOPS = tuple(".!?。！？।؟")
_MANY = 50  # tokens, among which the items of baskets would repeat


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


def refuse_mistaken_lists(documents: list[list[str]]) -> None:
    """Raise if the first token lists of a corpus cannot be meant as tokens."""
    tokens = [token for document in documents for token in document[:99]]
    if len(set(map(len, documents))) == 1 and set().union(*documents) <= _BITS.keys():
        refuse_indicators(np.array([[_BITS[x] for x in row] for row in documents]))
    long = [
        token
        for token in tokens
        if len(token) >= 15 and (token.count(" ") >= 2 or UNSPACED.match(token))
    ]
    if not long or 2 * len(long) < len(tokens):
        return
    # The names of products are as long, but come several to a list, and again.
    if (
        max(map(len, documents)) == 1
        or 2 * sum(token.rstrip().endswith(_STOPS) for token in long) > len(long)
        or len(set(long)) == len(long) >= _MANY
    ):
        raise ValueError(
            "A list is taken as the tokens of a document, but these are sentences, "
            f"such as {long[0][:60]!r}, and each would become one term. Pass each "
            "document as a string, as ' '.join(sentences) gives. If they are the names "
            "of items, write them with underscores for their spaces, or as ids."
        )
