"""Strings to code points, with no table of characters.

No operator gives a character's number, and a table of them all would take megabytes.
But onnxruntime can split a string into characters and take the MurmurHash3 of each, and
on four bytes or fewer every step of that hash can be undone.
"""

import numpy as np

from .builder import Tensor

END = 0x110000  # stands between texts, and is beyond any character
_LOW = 2**32 - 1


def code_points(texts: Tensor) -> Tensor:
    """Give the code points of some texts in one vector, with END around each text."""
    graph = texts.graph
    nothing = graph.constant([""], object)

    def hashes(characters: Tensor) -> Tensor:
        first, second = (
            characters.apply("MurmurHash3", dtype=np.uint32, seed=seed).column()
            for seed in (0, 1)
        )
        return first.join(second, axis=1)

    def add_text(i: Tensor, go_on: Tensor, so_far: Tensor) -> list[Tensor]:
        # One at a time, since the operator would pad them all to the longest.
        characters = texts[i.reshape(1)].apply(
            "Tokenizer", mark=0, mincharnum=1, pad_value="", separators=[""]
        )
        return [go_on, so_far.join(hashes(characters.reshape(-1).join(nothing)))]

    (both,) = graph.loop(texts.size(), add_text, hashes(nothing))
    states = _before_finish(both.cast(np.int64).apply("Transpose"))
    return _decode(*_utf8(states[0], states[1])).unless(states[0].equals(0), END)


def _before_finish(hashes: Tensor) -> Tensor:
    """Undo the last mixing, which leaves the state XOR the number of bytes."""
    hashes = _divide(hashes ^ hashes >> 16, 0xC2B2AE35)
    hashes = _divide(hashes ^ hashes >> 13 ^ hashes >> 26, 0x85EBCA6B)
    return hashes ^ hashes >> 16


def _utf8(state: Tensor, under_seed_1: Tensor) -> tuple[Tensor, Tensor]:
    """Give each character's bytes, the first lowest, and how many they are."""
    # Four bytes are a whole block, which is mixed with the seed. Fewer leave it as is.
    is_short = (state ^ under_seed_1).equals(1)
    block = _rotate_right(_divide((state ^ 4) - 0xE6546B64, 5), 13)
    scrambled = (state ^ [[1], [2]]).join(
        (state ^ 3).where(is_short, block).reshape(1, -1)
    )
    tried = _divide(_rotate_right(_divide(scrambled, 0x1B873593), 15), 0xCC9E2D51)
    # Only the true length gives valid UTF-8, as a test of every character shows.
    one, two, more = tried[0], tried[1], tried[2]
    is_one, is_two = is_short & (one < 0x80), is_short & (two & ~0x3F1F).equals(0x80C0)
    sizes = ((~is_short).cast(np.int64) + 3).unless(is_two, 2).unless(is_one, 1)
    return more.unless(is_two, two).unless(is_one, one), sizes


def _decode(utf8: Tensor, sizes: Tensor) -> Tensor:
    codes = utf8 & utf8.like([0, 0x7F, 0x1F, 0x0F, 0x07])[sizes]
    for bits in (8, 16, 24):
        codes = codes * 64 + (utf8 >> bits & 63)
    return codes >> utf8.like([0, 18, 12, 6, 0])[sizes]


def _divide(numbers: Tensor, factor: int) -> Tensor:
    """Undo a multiplication modulo 2**32."""
    return numbers * pow(factor, -1, 2**32) & _LOW


def _rotate_right(numbers: Tensor, bits: int) -> Tensor:
    return numbers * (2**32 + 1) >> bits & _LOW
