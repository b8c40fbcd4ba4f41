"""Which words become terms of a one-step estimator, and which are stored by name."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from .._runtime.caching import cached_property
from .._runtime.types import Array
from .._text.ids import have_digits
from .._text.key_table import KeyTable
from .._text.numbering_kernel import hash_words
from .._text.pieces import find_pieces
from .._text.pieces_kernel import word_or_pieces
from .._text.rules import UNSPACED
from .._text.tokenize import Tokenizer
from .._text.vocabulary import (
    Selection,
    VocabularyOptions,
    WordCounts,
    auto_min_count,
    columns_of,
    look_up,
)

# A rare word's vector is poor, but it ties together the few documents that hold it. So
# it takes this many times the text to drop it as it does in CooccurrenceVectorizer.
_PATIENCE = 10
_LEAST_COVERED = 0.7  # of the documents' words; below it they are mostly ids or names
_MOST_HIDDEN = 2**16  # terms that one row holds, which bounds the size of the model
_CONTEXTS = 4000


@dataclass(frozen=True)
class TermRule:
    """Cuts the words of the distinct documents, by their tally over all the rows.

    It stands where the parts have their VocabularyOptions. With min_count="auto", the
    terms that only one row holds are *hidden*: they come last, and a model keeps just
    their hashes. A labelled model drops those with a digit, which may be ids.
    """

    options: VocabularyOptions
    tokenizer: Tokenizer
    tally: WordCounts  # with repeated documents counted every time
    is_labelled: bool

    @cached_property
    def ignored(self) -> frozenset[str]:
        """The words that count for nothing, and so get no row from their pieces."""
        most = self.options.most_documents(self.tally.n_documents)
        common = self.tally.take(np.flatnonzero(self.tally.document_counts > most))
        return self.options.stop_words.union(common.words)

    def without_ids(self, words: Iterable[str]) -> set[str]:
        """Give those of the tally's words that a model may keep in any form."""
        tally = self.tally.take(look_up(list(words), self._columns))
        return set(compress(tally.words, ~self._is_id(tally)))

    def require(self, words: WordCounts) -> Selection:
        """Pick the terms. A column with no text at all has none."""
        words.require_documents()
        tally = self._tally_of(words)
        least = self._min_count(words, tally)
        counts = np.array([word not in self.ignored for word in words.words], bool)
        keep = counts & (tally.counts >= least)
        if words.words and not keep.any():  # this names the setting that is to blame
            replace(self.options, min_count=least).require(tally)
        if (
            self.options.min_count == "auto"
            and not self.options.max_features
            and least > 1
        ):
            keep[self._without_pieces(words, keep, counts & ~keep)] = True
        keep &= ~self._is_id(tally)
        is_hidden = self._is_hidden(tally)
        order = np.lexsort([hash_words(list(words.words)), -tally.counts, is_hidden])
        order = order[keep[order]]
        most = self.options.max_features or _MOST_HIDDEN + (keep & ~is_hidden).sum()
        terms = words.take(order[:most])
        n_contexts = min(len(terms.words), _CONTEXTS)
        return Selection(terms, n_contexts, least, n_contexts < len(words.words))

    def n_named(self, terms: WordCounts) -> int:
        """Count the first terms, which are not hidden."""
        return int(np.count_nonzero(~self._is_hidden(self._tally_of(terms))))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return columns_of(self.tally.words)

    def _tally_of(self, words: WordCounts) -> WordCounts:
        if words.words is self.tally.words:
            return self.tally
        return self.tally.take(look_up(words.words, self._columns))

    def _is_hidden(self, tally: WordCounts) -> Array:
        is_auto = self.options.min_count == "auto"
        return np.asarray((tally.document_counts < 2) & is_auto)

    def _is_id(self, tally: WordCounts) -> Array:
        is_id = self._is_hidden(tally) & self.is_labelled
        is_id[is_id] = have_digits(compress(tally.words, is_id.tolist()))
        return np.asarray(is_id)

    def _min_count(self, words: WordCounts, tally: WordCounts) -> int:
        if self.options.min_count != "auto":
            return int(self.options.min_count)
        least = auto_min_count(int(words.counts.sum()) // _PATIENCE)
        # Each document counts a word once, so that one huge row cannot cover the rest.
        held = words.document_counts
        covered = held[(tally.counts >= least) & (tally.document_counts > 1)].sum()
        return least if covered >= _LEAST_COVERED * held.sum() else 1

    def _without_pieces(self, words: WordCounts, terms: Array, rare: Array) -> Array:
        """Find the rare words that share no piece with a term, such as emoji."""
        known, others = (
            self.tokenizer.unaccented(list(words.take(np.flatnonzero(x)).words))
            for x in (terms, rare)
        )
        pieces = KeyTable(find_pieces(known, syllables=True).keys)
        keys = np.ones(len(others), np.uint64)  # which no piece has
        indptr = word_or_pieces(others, keys, pieces.find(keys), pieces)[0]
        lacking = np.flatnonzero(np.diff(indptr) == 0)
        # A pair of unspaced characters is described by the two of them.
        alone = [
            i for i in lacking if not (others[i][1:] and UNSPACED.match(others[i]))
        ]
        return np.flatnonzero(rare).take(np.array(alone, np.intp))
