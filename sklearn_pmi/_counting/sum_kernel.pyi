from .._linalg.csr import CSRArrays
from .._runtime.types import Array

class Source:
    @property
    def work(self) -> Array: ...

class Windows(Source):
    def __init__(
        self,
        tokens: Array,
        positions: Array,
        starts: Array,
        weights: Array,
        both_sides: bool,
    ) -> None: ...

class Documents(Source):
    def __init__(self, tokens: Array, ends: Array) -> None: ...

class WholeDocuments(Source):
    def __init__(self, rows: CSRArrays, columns: CSRArrays, work: Array) -> None: ...

class Table(Source):
    def __init__(
        self, starts: Array, stops: Array, columns: Array, values: Array, numbers: Array
    ) -> None: ...

def sum_rows(
    sources: list[Source],
    start: int,
    width: int,
    indptr: Array,
    columns: Array,
    values: Array,
) -> None: ...
def tally_terms(
    ids: Array, numbers: Array, width: int, counts: Array, tokens: Array
) -> None: ...
def place_terms(
    ids: Array, numbers: Array, offset: int, cursors: Array, positions: Array
) -> None: ...
def copy_runs(
    tokens: Array, starts: Array, steps: Array, sizes: Array, places: Array, out: Array
) -> None: ...
