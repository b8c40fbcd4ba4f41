"""Tell copies of a row from texts that honestly recur.

A row must not be scored by a model that saw its copy, since new rows will have none.
But a product that sold twice will sell again, so its rows may teach each other. This is
decided once for the column, because folds that followed each text's labels would leak
them.
"""

import numpy as np
from scipy import sparse

from .._model.bags import Bags
from .._runtime.types import Array
from .._text.key_table import KeyTable
from .._text.rules import UNSPACED
from .folds import group_numbers
from .near_copies import cluster_near_copies
from .targets import Target

_SENTENCE = 5  # words, from which equal texts are no coincidence
_TOKENS_A_WORD = 4  # in a script without spaces: two characters, and their pairs
_OFTEN = 0.25  # a share of a class's texts that repeat
_SPIKE = 0.4  # of the repeated rows; in a bootstrap, the pairs hold 0.58
_AUGMENTED = 0.3  # of all rows; paraphrases and offers of one product reach 0.2
_MOST_COPIES = 20  # a text with more rows is a category or a form letter
_NOISE = 0.25  # of the copies may differ; 0.18 do where a tenth of the labels are wrong


def find_originals(bags: Bags, texts: Array, target: Target, groups: object) -> Array:
    """Give a number that each row shares with its copies. Row i has text texts[i]."""
    is_used, alone = target.weights > 0, np.arange(len(texts))
    if groups is not None:
        pairs = group_numbers(groups, is_used) * bags.counts.n_rows + texts
        return KeyTable().add(pairs.astype(np.uint64))
    if _is_short(bags):  # as ids are, which may well occur three times each
        return texts if _is_oversampled(texts, target) else alone
    clusters = cluster_near_copies(bags)[texts]
    equal, near = _spike(texts[is_used]), _spike(clusters[is_used])
    # Any text has a few near-copies, so they count only if they are many.
    is_augmented = near > max(equal, _AUGMENTED * is_used.sum())
    for units, has_spike in [(clusters, is_augmented), (texts, equal > 0)]:
        is_copied = has_spike and not _is_panel(units, target)
        if is_copied or _is_oversampled(units, target):
            return units
    return alone


def _is_short(bags: Bags) -> bool:
    """Tell if the typical text, of about a hundred, is a name and no sentence."""
    indptr, indices, _ = bags.counts
    starts = np.arange(len(indptr) - 1)[:: len(indptr) // 100 + 1]
    samples = [indices[indptr[i] : indptr[i + 1]][:50].tolist() for i in starts]
    sizes = [sum(_size(bags.words[i]) for i in sample) for sample in samples]
    return bool(np.median(sizes) < _SENTENCE)


def _size(token: str) -> float:
    return 1 / _TOKENS_A_WORD if UNSPACED.match(token) else token[:1].isalnum()


def _is_oversampled(units: Array, target: Target) -> bool:
    """Tell if a class repeats far more than the one with the most units does."""
    if not target.is_exclusive:
        return False
    n_classes, units = len(target.labels), units[target.weights > 0].astype(np.int64)
    pairs = units * n_classes + target.values.indices
    pairs, n_rows = np.unique(pairs, return_counts=True)
    n_units = np.bincount(pairs % n_classes).clip(1)
    shares = np.bincount(pairs % n_classes, n_rows > 1) / n_units
    natural = shares[n_units.argmax()]
    margin = _OFTEN + 3 * np.sqrt(0.25 / n_units)  # three standard errors of a share
    # Where that one often repeats too, these are categories, such as shops' names.
    return bool(natural < _OFTEN and (shares > natural + margin).any())


def _spike(units: Array) -> int:
    """Count the rows of the commonest number of repeats, if the repeats crowd there.

    They do after doubling or a bootstrap, whereas sales spread over many numbers.
    """
    n_rows = np.bincount(units).clip(max=_MOST_COPIES + 1)
    by_count = np.bincount(n_rows, n_rows)
    spike = int(by_count[2 : _MOST_COPIES + 1].max(initial=0))
    return spike if spike > _SPIKE * by_count[2:].sum() else 0


def _is_panel(units: Array, target: Target) -> bool:
    """Tell if repeats differ in their targets more than noisy labels would make them.

    Each unit has one say, by its first and last row, however many it has.
    """
    is_used, values = target.weights > 0, target.values
    marks = sparse.csr_array(values) @ np.random.default_rng(0).random(values.shape[1])
    units, marks = units[is_used], marks[is_used]
    firsts = np.unique(units, return_index=True)[1]
    lasts = len(units) - 1 - np.unique(units[::-1], return_index=True)[1]
    differ = np.mean((marks[firsts] != marks[lasts])[firsts < lasts])
    shares = np.unique(marks, return_counts=True)[1] / len(marks)
    chance = 1 - shares @ shares  # that two rows differ; it is low with a rare class
    return bool(differ > np.clip(_NOISE, 0.5 * chance, 0.8 * chance))
