"""Find the stop words that are several tokens: the twin of ``without_runs``."""

from functools import reduce
from itertools import chain

import numpy as np

from ..._text.numbering_kernel import hash_words
from ..._text.rules import Role
from ..._text.token_runs import Runs
from .builder import Tensor
from .hashes import mix
from .strings import Strings

_FACTOR = 1_000_003  # any odd number serves


def in_runs(tokens: Strings, keys: Tensor, runs: Runs, roles: Tensor) -> Tensor:
    """Mark the tokens of each run, and the pairs and repeats that overlap it."""
    wanted: dict[int, list[int]] = {}
    for run in chain.from_iterable(runs.values()):
        code = reduce(lambda x, key: x * _FACTOR + key, hash_words(run).tolist())
        wanted.setdefault(len(run), []).append((code + 2**63) % 2**64 - 2**63)

    # +1 where a run starts, and -1 just after it.
    codes, opened = keys, keys * 0
    closed = opened
    for size in range(1, max(wanted) + 1):
        if size in wanted:
            starts = codes.is_in(wanted[size]).cast(np.int64)
            opened += starts
            closed += starts.like([0] * size).join(starts)[:-size]
        codes = codes * _FACTOR + keys.after(size)
    is_pair, is_repeat = _overlaps(tokens, roles)
    is_within = (opened - closed).cumsum() > 0
    is_before, is_after = opened.after() > 0, closed > 0
    return is_within | (is_pair & is_before) | ((is_pair | is_repeat) & is_after)


def _overlaps(tokens: Strings, table: Tensor) -> tuple[Tensor, Tensor]:
    """Mark each token that joins its neighbours, or repeats the symbol before it."""
    codes, owners, places = tokens.unpack()
    sizes, n, roles = tokens.sizes, tokens.sizes.size(), table[codes].cast(np.int32)
    sums = mix(codes).totals(owners, n)  # which add up as tokens are joined
    is_unspaced = (places.equals(0) & roles.equals(Role.UNSPACED)).totals(owners, n) > 0
    is_pair = is_unspaced & sums.equals(sums.before() + sums.after())
    is_pair &= (sizes.before() > 0) & (sizes.after() > 0)
    is_symbol = ((roles > Role.UNSPACED) | codes.equals(ord("_"))).totals(owners, n) > 0
    times = sizes // sizes.before().at_least(1)
    is_repeat = is_symbol.before() & (times > 1) & sums.equals(sums.before() * times)
    return is_pair, is_repeat
