from .._runtime.types import Array

def plan(
    indptr: Array, indices: Array, group: int, cells_per_entry: int
) -> tuple[Array, Array]: ...
def round_rows(
    indptr: Array,
    indices: Array,
    values: Array,
    rest_indptr: Array,
    rest_indices: Array,
    codes: Array,
    steps: Array,
    head_starts: Array,
    heads: Array,
) -> None: ...
