from .._runtime.types import Array

def descend(
    indptr: Array,
    indices: Array,
    values: Array,
    order: Array,
    examples: Array,
    scales: Array,
    offsets: Array,
    running: Array,
    margin: float,
    duals: Array,
    weights: Array,
    sums: Array,
    variant: int,
) -> None: ...
