from .._runtime.types import Array

def count_bags(
    ids: Array, columns: Array, width: int
) -> tuple[Array, Array, Array]: ...
def add_squares(
    indptr: Array, indices: Array, values: Array, column_squares: Array, out: Array
) -> None: ...
