from collections.abc import Sequence

from .._runtime.types import Array
from .key_table import KeyTable

def hash_pieces(
    words: Sequence[str], prefixes: bool, syllables: bool
) -> tuple[Array, Array]: ...
def word_or_pieces(
    words: list[str], keys: Array, numbers: Array, table: KeyTable
) -> tuple[Array, Array, Array]: ...
