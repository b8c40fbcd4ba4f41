from .._runtime.types import Array

FIRST: int
SECOND: int
HARD: int

class Respeller:
    table: dict[str, str]
    def __init__(self, table: dict[str, str]) -> None: ...
    def replace(self, text: str) -> str: ...

class Shifts:
    def __init__(self, table: Array) -> None: ...
    def apply(self, text: str) -> str | None: ...
