from collections.abc import Sequence

from .._runtime.types import Array

def hash_pieces(
    words: Sequence[str], prefixes: bool, syllables: bool
) -> tuple[Array, Array]: ...
