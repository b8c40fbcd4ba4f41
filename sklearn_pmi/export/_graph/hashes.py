"""The hashes of words, pairs and pieces, and the pseudo-random rows of keys.

Each is the twin of a kernel whose results stored models rest on.
"""

from typing import NamedTuple

import numpy as np

from .builder import Tensor
from .strings import Strings, spread

_BASE, _MIX = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9
_LONGEST = 40  # characters of a word that give pieces
_START, _END = 0x110000, 0x110001
_HANGUL = 0xAC00, 0xD7A3


class Pieces(NamedTuple):
    keys: Tensor
    words: Tensor  # the number of the word that holds each


def hash_words(words: Strings) -> Tensor:
    """Hash all the words together, a character at a time.

    Each round takes as many steps as twice the mean of what is left. So a round
    finishes half of the words or more, and one long word does not slow the others.
    """
    graph, codes = words.codes.graph, words.codes.join([0])

    def one_round(_: Tensor, __: Tensor, keys: Tensor, done: Tensor) -> list[Tensor]:
        active = (words.sizes > done).nonzero()
        left, n = words.sizes[active] - done, active.size()
        longest = left.reduce("Max", 0)
        n_steps = (left.reduce("Sum", 0) * 2 // n).at_least(16).at_most(longest)
        steps = graph.constant(0).apply("Range", n_steps, 1)
        places = steps.column() + (words.starts[active] + done)
        rows = codes[places.at_most(codes.size() - 1)]
        states = graph.scan(lambda key, x: mix(key + x), keys[active], rows)
        reached = (left.at_most(n_steps) - 1) * n + active.positions()
        keys = keys.put(active, states.reshape(-1)[reached])
        return [longest > n_steps, keys, done + n_steps]

    ones = graph.zeros(words.sizes.size()) + 1
    return graph.loop(words.codes.size(), one_round, ones, 0)[0]


def hash_pairs(keys: Tensor, is_end: Tensor, texts: Tensor, n_texts: Tensor) -> Tensor:
    """Hash each word's key after the one before it; and at an end, the whole text."""
    pairs = mix(mix(keys.before()) + keys).unless(keys.equals(0), 0)
    return pairs.unless(is_end, mix(pairs.totals(texts, n_texts) + 1)[texts])


def hash_pieces(words: Strings) -> Pieces:
    """Hash the distinct pieces of each word."""
    sizes = words.sizes.at_most(_LONGEST) + 2
    owners, places = spread(sizes)
    left = sizes[owners] - places
    is_first, is_last = places.equals(0), left.equals(1)
    codes = words.codes.like([0]).join(words.codes, [0])[words.starts[owners] + places]
    codes = codes.unless(is_first, _START).unless(is_last, _END)
    korean = (codes.between(*_HANGUL).totals(owners, sizes.size()) > 0)[owners]
    wanted = [
        korean & ~(is_first | is_last),
        korean & (left >= 2),
        left >= 3,
        ~korean & (left >= 4),
    ]
    grams = [codes + 1]
    for n in range(1, len(wanted)):
        grams.append(grams[-1] * _BASE + grams[0].after(n))
    kept = wanted[0].join(*wanted[1:]).nonzero()
    keys, owners = grams[0].join(*grams[1:])[kept], owners.join(*[owners] * 3)[kept]
    keys = (keys ^ keys >> 32) * _BASE >> 1 & ~1
    distinct, _ = (keys + owners * _MIX).unique()
    return Pieces(keys[distinct], owners[distinct])


def random_rows(keys: Tensor, width: int) -> Tensor:
    steps = np.arange(1, (width + 7) // 8 + 1, dtype=np.uint64) * np.uint64(_BASE)
    codes = keys.column() + steps.view(np.int64)
    for bits in (30, 27, 31):
        codes = (codes ^ codes >> bits) * _MIX
    codes = (codes ^ codes >> 32).column() >> np.arange(0, 64, 8) & 255
    rows = codes.reshape(0, 8 * len(steps)).part(0, width, axis=1).cast("f4") - 127.5
    return rows / rows.reduce("L2").column()


def mix(codes: Tensor) -> Tensor:
    codes = codes * _BASE
    return codes ^ codes >> 32
