from .._runtime.types import Array

STRIP: int
VARIANTS: list[str]

def gram(
    indptr: Array,
    indices: Array,
    values: Array,
    x: Array,
    image: Array,
    out: Array,
    variant: int,
) -> None: ...
def multiply(
    indptr: Array, indices: Array, values: Array, x: Array, out: Array, variant: int
) -> None: ...
