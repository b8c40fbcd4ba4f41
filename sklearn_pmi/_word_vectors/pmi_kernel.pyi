from .._runtime.types import Array

def margins(
    indptr: Array,
    indices: Array,
    values: Array,
    rows: Array,
    columns: Array,
    row_sums: Array,
    column_sums: Array,
) -> None: ...
def scale(
    indptr: Array,
    indices: Array,
    values: Array,
    rows: Array,
    columns: Array,
    out: Array,
) -> None: ...
