"""What ``partial_fit`` puts off until it is needed, and its safety across threads."""

import os
from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from .._runtime.checks import UnavailableError
from .._runtime.types import Immutable

Value = TypeVar("Value")

# They are kept apart from their owners, which must pickle.
_LOCKS: WeakKeyDictionary[Any, RLock] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):  # the thread that holds one is not in the child
    os.register_at_fork(after_in_child=_LOCKS.clear)


def lock_of(owner: Any) -> RLock:
    return _LOCKS.setdefault(owner, RLock())


class Pending(Immutable, Generic[Value]):
    """A value that is learned from the batches so far, by the first thread to ask."""

    def __init__(self, learn: Callable[[], Value]) -> None:
        self._learn = learn
        self._learned: Value | None = None

    def get(self) -> Value:
        if self._learned is not None:
            return self._learned
        with lock_of(self):
            try:
                self._learned = self._learned or self._learn()
            except ValueError as error:
                raise UnavailableError(
                    f"{error} Or add text. New settings apply from the next "
                    "partial_fit, which may be given an empty list."
                ) from error
            return self._learned
