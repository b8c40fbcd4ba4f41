from .._runtime.types import Array

def add_up(
    indptr: Array,
    indices: Array,
    values: Array,
    codes: Array,
    starts: Array,
    bits: Array,
    scales: Array,
    column_scales: Array,
    levels: Array,
    out: Array,
) -> None: ...
def to_bytes(
    rows: Array, column_scales: Array, codes: Array, scales: Array
) -> None: ...
