"""Checks of parameters, whose errors name the parameter and what it may be."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from .threads import Workers


def check_integer(name: str, value: Any, low: int, *others: str | None) -> None:
    """Require an integer of at least `low`, or one of `others`."""
    if _is_one_of(value, others):
        return
    message = _must_be(name, value, f"an integer of at least {low}", others)
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise (ValueError if isinstance(value, str) and others else TypeError)(message)
    if int(value) < low:
        raise ValueError(message)


def check_real(
    name: str,
    value: Any,
    *others: str | None,
    low: float = 0,
    high: float = math.inf,
    open_low: bool = False,
) -> None:
    """Require a finite number from `low` to `high`, or one of `others`."""
    if _is_one_of(value, others):
        return
    kind = f"a number {'above' if open_low else 'of at least'} {low:g}"
    kind += f" and at most {high:g}" if high < math.inf else ""
    message = _must_be(name, value, kind, others)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(message)
    number = float(value)
    if not low <= number <= high or math.isinf(number) or (open_low and number == low):
        raise ValueError(message)


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not _is_one_of(value, choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(_must_be(name, value, f"one of {listed}"))


def check_bool(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(_must_be(name, value, "True or False"))


def check_callable(name: str, value: Any, *others: str) -> None:
    if not (callable(value) or _is_one_of(value, [*others, None])):
        raise TypeError(_must_be(name, value, "a function", [*others, None]))


def check_seed(seed: Any) -> None:
    if not isinstance(seed, np.random.RandomState):
        check_integer("random_state", seed, 0, None)
        check_real("random_state", seed, None, high=2**32 - 1)


def check_workers(n_jobs: Any, verbose: Any = False) -> Workers:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(_must_be("n_jobs", n_jobs, "a non-zero integer", [None]))
    if not isinstance(verbose, Integral):
        check_bool("verbose", verbose)
    return Workers(None if n_jobs is None else int(n_jobs), bool(verbose))


def _is_one_of(value: Any, choices: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in choices


def _must_be(
    name: str, value: Any, kind: str, others: Collection[str | None] = ()
) -> str:
    allowed = " or ".join([kind, *map(repr, others)])
    return f"{name} must be {allowed}; got {value!r}."


class UnavailableError(ValueError, AttributeError):
    """A fitted attribute has no value. ``hasattr`` and ``dir`` go on working."""
