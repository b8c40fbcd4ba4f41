from .._runtime.types import Array

STRIP: int
GROUP: int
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
def gram_rounded(
    indptr: Array,
    indices: Array,
    codes: Array,
    steps: Array,
    head_starts: Array,
    heads: Array,
    x: Array,
    image: Array,
    out: Array,
    variant: int,
) -> None: ...
def multiply(
    indptr: Array, indices: Array, values: Array, x: Array, out: Array, variant: int
) -> None: ...
