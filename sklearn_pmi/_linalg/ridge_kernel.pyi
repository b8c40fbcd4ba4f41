from .._runtime.types import Array

def step(
    direction: Array,
    change: Array,
    penalty: Array,
    solution: Array,
    residual: Array,
    size: float,
) -> float: ...
