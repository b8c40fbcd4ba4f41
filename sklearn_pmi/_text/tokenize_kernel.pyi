from collections.abc import Callable

from .._runtime.types import Array
from .rules import Rules

class Forms:
    @property
    def count(self) -> int: ...
    def words(self, start: int, fold: Callable[[str], str]) -> list[str]: ...
    def merge(self, other: Forms) -> Array: ...

class Scanner:
    def __init__(self, rules: Rules) -> None: ...
    def scan(
        self,
        texts: list[str],
        lowercase: bool,
        split_unspaced: bool,
        symbols: bool,
        breaks: bool,
    ) -> tuple[Array, Forms]: ...
