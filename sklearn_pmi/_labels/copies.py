"""Tell copies of a row from texts that honestly recur."""

import numpy as np
from scipy import sparse

from .._model.bags import Bags, select_documents
from .._runtime.types import Array
from .._text.rules import UNSPACED
from .._text.tokenize import END
from .targets import Target

_SENTENCE = 5  # words, from which equal free texts are copies and no coincidence
_PLENTY = 1 / 5  # a share of the rows that is too large to be an accident
_TOKENS_A_WORD = 4  # in a script without spaces: two characters, and their pairs


def find_originals(bags: Bags, texts: Array, target: Target, groups: object) -> Array:
    """Give a number that each row shares with its copies. Row i has text texts[i]."""
    is_copied = _copied_texts(bags, texts, target)
    return np.where(is_copied[texts], texts, len(is_copied) + np.arange(len(texts)))


def _copied_texts(bags: Bags, texts: Array, target: Target) -> Array:
    """Mark the texts whose rows are copies of one, and not a category that recurs.

    Row i has text texts[i]. Sentences do not recur in free text, which is a column with
    plenty of lone texts. A long tail of categories has those too, but the rows of a
    category differ in their targets, whereas copies cannot. That is decided once for
    the column, since folds that followed each text's labels would leak them.
    """
    n_rows = np.bincount(texts)
    n_lone = np.count_nonzero(n_rows == 1)
    if 2 * n_lone < len(n_rows) and n_lone < _PLENTY * len(texts):
        return np.zeros(len(n_rows), bool)
    is_copied = n_rows > 1
    is_copied[n_rows > 1] = _count_words(bags, n_rows > 1) >= _SENTENCE
    mixed = n_rows[is_copied & _have_mixed_targets(texts, target)]
    # No one text may decide, be it a form letter or a row with a wrong label.
    if mixed.sum() - mixed.max(initial=0) > _PLENTY * n_rows[is_copied].sum():
        is_copied[:] = False
    return np.asarray(is_copied)


def _have_mixed_targets(texts: Array, target: Target) -> Array:
    used, values = target.weights > 0, sparse.csr_array(target.values)
    marks = (values @ np.random.default_rng(0).random(values.shape[1]))[used]
    one = np.zeros(texts.max() + 1)
    one[texts[used]] = marks
    return np.bincount(texts[used], marks != one[texts[used]], len(one)) > 0


def _count_words(texts: Bags, chosen: Array) -> Array:
    ids, sizes = select_documents(texts.ids, chosen), np.zeros(len(texts.words) + 1)
    for i in np.unique(ids[ids >= 0]).tolist():
        word = texts.words[i]
        sizes[i] = 1 / _TOKENS_A_WORD if UNSPACED.match(word) else word[:1].isalnum()
    return np.asarray(np.diff(np.cumsum(sizes[ids])[ids == END], prepend=0))
