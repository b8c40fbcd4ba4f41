from .._runtime.types import Array

FIRST: int
SECOND: int
HARD: int

class Shifts:
    def __init__(self, table: Array) -> None: ...
    def apply(self, text: str) -> str | None: ...
