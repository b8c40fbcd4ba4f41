"""Passes over one text's tokens: runs of them to drop, and breaks between them."""

from typing import TypeAlias

from .._runtime.types import Array
from .rules import UNSPACED, Role

Runs: TypeAlias = dict[str, list[list[str]]]  # runs of tokens, by their first

BREAK = "\x1f"  # a token that stands for punctuation
_LINKS = ("-", "\u2010", "\u2011", "'")  # alone between two words, these are no break
_REACH = 200  # characters, within which a token is looked for after the last one


def without_runs(tokens: list[str], runs: Runs) -> list[str]:
    """Drop some runs of tokens, and the tokens they overlap."""
    dropped: set[int] = set()
    for i in [i for i, token in enumerate(tokens) if token in runs]:
        for run in runs[tokens[i]]:
            start, stop = i, i + len(run)
            if tokens[start:stop] == run:
                start -= _is_pair(tokens, start - 1)
                stop += _is_pair(tokens, stop) or _is_repeat(tokens, stop)
                dropped.update(range(start, stop))
    return [token for i, token in enumerate(tokens) if i not in dropped]


def with_breaks(tokens: list[str], text: str, roles: Array) -> list[str]:
    """Put BREAK where the text has punctuation between the words of two tokens."""
    found, cursor = [], 0
    for token in tokens:
        start = text.find(token, cursor, cursor + _REACH + len(token))
        if start >= 0:  # a lemma, for one, may not be in the text
            seam = text[max(cursor - 1, 0) : start + 1]
            if text[cursor:start] not in _LINKS and any(
                is_symbol(character, roles) for character in seam
            ):
                found.append(BREAK)
            cursor = start + len(token)
        found.append(token)
    return found


def is_symbol(character: str, roles: Array) -> bool:
    return Role.APOSTROPHE <= int(roles[ord(character)]) < Role.OTHER


def _is_pair(tokens: list[str], i: int) -> bool:
    """Tell if a token is the pair of the unspaced characters on either side of it."""
    is_inner = 0 < i < len(tokens) - 1 and bool(UNSPACED.match(tokens[i]))
    return is_inner and tokens[i] == tokens[i - 1] + tokens[i + 1]


def _is_repeat(tokens: list[str], i: int) -> bool:
    """Tell if a token is the run of the symbol before it, as in $ and $$$."""
    if i == len(tokens) or tokens[i - 1].isalnum():
        return False
    return tokens[i] != tokens[i - 1] and not tokens[i].replace(tokens[i - 1], "")
