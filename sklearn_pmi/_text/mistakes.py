"""Refuse input whose terms would mean nothing: indicators, sentences or phrases."""

import inspect
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .._runtime.types import Array
from .documents import Document
from .rules import UNSPACED

_BITS = {"0": 0, "1": 1, "False": 0, "True": 1}
_WIDEST_CHECKED = 10  # columns, in the tables of 0 and 1 that check_estimator fits
_AS_COUNTS = "If its columns are the items, give it to PMISVDEmbedder(context='row')."
_STOPS = tuple(".!?。！？।؟")
_MANY = 50  # tokens, among which the items of baskets would repeat
_SHORTEST_SENTENCE = 15  # characters
_MOSTLY = 0.9
# Longer than a word in Chinese and Japanese, or in Thai, Lao, Burmese and Khmer.
_PHRASE = re.compile(
    "[\u3040-\u30ff\u3400-\u9fff]{5}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{13}"
)
_LOANWORD = re.compile("[\u30a0-\u30ff]+")  # one word in katakana is often as long


def text_options_of(estimator: Any) -> list[str]:
    """Name the options for splitting text that the user has set."""
    parameters = inspect.signature(type(estimator)).parameters
    return [
        name
        for name in ("lowercase", "preprocessor", "token_pattern", "tokenizer")
        if getattr(estimator, name) not in (None, parameters[name].default)
    ]


def refuse_late_options(estimator: Any, applied: list[str]) -> None:
    """Raise if an option is set on a step whose input a PhraseJoiner has split."""
    if late := [name for name in text_options_of(estimator) if name not in applied]:
        raise ValueError(
            f"{late[0]} would have no effect on this {type(estimator).__name__}, as a "
            "PhraseJoiner has already split the text. Set it on the first PhraseJoiner."
        )


def check_table(ids: Array, names: list[str]) -> None:
    """Raise or warn if the rows of a numeric table are unlikely to be item ids."""
    if ids.shape[1] > 2 and np.isin(ids, (0, 1)).all():
        _refuse_indicators(ids, named=bool(names))
        # scikit-learn's checks fit every transformer on tables of these two kinds.
        warnings.warn(
            f"X holds only 0 and 1, which are taken as two item ids. {_AS_COUNTS}",
            stacklevel=2,
        )
    elif len(names) > 1:
        warnings.warn(
            f"X has the numeric columns {names[:5]}, and every number in a row is "
            "taken as an item id. If a row is one event, gather each user's items "
            f"first: X.groupby({names[0]!r})[{names[1]!r}].agg(list).",
            stacklevel=2,
        )


def refuse_indicator_lists(rows: list[list[str]]) -> None:
    """Raise if the first lists of a corpus are the rows of an indicator matrix."""
    is_table = len(set(map(len, rows))) == 1 and len(rows[0]) > 2
    if is_table and set().union(*rows) <= _BITS.keys():
        _refuse_indicators(np.array([[_BITS[x] for x in row] for row in rows]))


def _refuse_indicators(bits: Array, *, named: bool = False) -> None:
    is_one_hot = (bits.sum(axis=1) == 1).all()
    if is_one_hot or named or bits.dtype == bool or bits.shape[1] > _WIDEST_CHECKED:
        raise ValueError(
            "X is a one-hot or indicator matrix, and its only terms would be 0 and 1. "
            f"Pass the texts or categories that it was made from. {_AS_COUNTS}"
        )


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


def require_spaced(words: Sequence[str], counts: Array) -> None:
    """Raise if most of the text is whole phrases, for want of spaces to split at."""
    wide = np.flatnonzero(~np.fromiter(map(str.isascii, words), bool)).tolist()
    sizes = np.fromiter(map(len, words), np.int64)
    if 8 * (sizes * counts)[wide].sum() <= sizes @ counts:  # even at 4 bytes each
        return
    phrases = [i for i in wide if _PHRASE.search(words[i])]
    phrases = [i for i in phrases if not _LOANWORD.fullmatch(words[i])]
    # In UTF-8 a Chinese character weighs three letters, which is about what it says.
    sizes[wide] = [len(words[i].encode(errors="ignore")) for i in wide]
    if 2 * (sizes * counts)[phrases].sum() > sizes @ counts:
        raise ValueError(
            "Most of this text is in a script without spaces between words, such as "
            "Chinese, Japanese or Thai, so whole phrases would become single terms, as "
            f'in {words[phrases[0]][:20]!r}. Set tokenizer="cjk" (--tokenizer cjk), or '
            "pass a function that segments the text."
        )
