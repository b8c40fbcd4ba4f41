"""All that is counted of a corpus, and how such totals are made and added up."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._linalg.csr import CSRArrays
from .._runtime.checks import UnavailableError
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.vocabulary import (
    Selection,
    VocabularyOptions,
    WordCounts,
    columns_of,
    look_up,
    merge_word_counts,
)
from .pairs import count_pairs
from .sample import Sample, merge_samples, renumber_sample
from .tables import table_source
from .token_store import TokenStore
from .window import Window


class TermChooser(Protocol):
    def require(self, word_counts: WordCounts, /) -> Selection:
        """Pick the terms and the contexts from all the words, or raise."""


class Totals(NamedTuple):
    """What a CorpusCounts holds. The pairs and the sample may have been dropped."""

    selection: Selection
    window: Window
    settings: dict[str, Any]  # of the tokeniser
    pairs: CSRArrays | None = None
    sample: Sample | None = None

    def require_counts(self) -> tuple[CSRArrays, Sample]:
        if self.pairs is None or self.sample is None:
            raise UnavailableError(
                "The pair counts are gone: a pickle of a vectorizer that was made by "
                "fit leaves them out, as does drop_counts. Fit it again, or store a "
                "vectorizer that keeps them: CooccurrenceVectorizer.from_counts("
                "fitted.counts_, **fitted.get_params())."
            )
        return self.pairs, self.sample

    def without_counts(self) -> "Totals":
        return self._replace(pairs=None, sample=None)


def combine(
    counted: Sequence[Totals],
    store: TokenStore,
    window: Window,
    settings: dict[str, Any],
    options: TermChooser | None,
    workers: Workers,
) -> Totals:
    """Add up earlier totals and the pairs in a store, for the terms of `options`.

    With no options, the table is one that will be added to again. It is then float64,
    so that a large count still grows by a small one.
    """
    parts = [totals.selection.terms for totals in counted]
    words = merge_word_counts([*parts, store.word_counts])
    selection = options.require(words) if options else VocabularyOptions().select(words)
    terms = selection.terms.words
    columns, n_terms = columns_of(terms if counted else ()), len(terms)

    sources, samples = [], []
    for totals in counted:
        pairs, sample = totals.require_counts()
        numbers = look_up(totals.selection.terms.words, columns)
        sources.append(table_source(pairs, numbers, n_terms))
        samples.append(renumber_sample(sample, numbers, n_terms, workers))
        selection = _within(selection, totals.selection, numbers)
    pairs, sample = count_store(
        store,
        terms,
        selection.n_contexts,
        window,
        workers,
        plus=sources,
        dtype=np.float32 if options else np.float64,
    )
    sample = merge_samples([*samples, sample], n_terms, workers)
    return Totals(selection, window, settings, pairs, sample)


def count_store(
    store: TokenStore,
    terms: Sequence[str],
    n_contexts: int,
    window: Window,
    workers: Workers,
    *,
    plus: Sequence[Any] = (),
    dtype: Any = np.float32,
) -> tuple[CSRArrays, Sample]:
    """Count the pairs of the given terms in a store, and sample its documents."""
    numbers = store.numbers_in(terms)
    sample = store.sample(numbers, len(terms), workers)
    shape = len(terms), n_contexts
    pairs = count_pairs(store, numbers, shape, window, workers, plus=plus, dtype=dtype)
    return pairs, sample


def _within(new: Selection, old: Selection, numbers: Array) -> Selection:
    """Narrow a cut to what an earlier cut left: a lost context cannot come back."""
    if not old.is_cut:
        return new
    n_contexts = int(numbers[old.n_contexts :].min(initial=new.n_contexts))
    if not n_contexts:
        raise ValueError(
            "These limits drop every context of the counts. Loosen stop_words, max_df "
            "or vocabulary, or count again with a larger max_contexts."
        )
    return new._replace(
        n_contexts=n_contexts, min_count=max(new.min_count, old.min_count), is_cut=True
    )


def adjacent_pairs(
    store: TokenStore, terms: WordCounts, min_count: int, workers: Workers
) -> tuple[Array, Array, Array]:
    """Give the first term, the second and the count of frequent adjacent pairs."""
    window = Window(1, "uniform", both_sides=False)
    numbers = store.numbers_in(terms.words)
    shape = len(terms.words), len(terms.words)
    table = count_pairs(store, numbers, shape, window, workers, dtype=np.float64)
    entries = np.flatnonzero(table.data >= min_count)
    first = np.searchsorted(table.indptr, entries, side="right") - 1
    return first, table.indices[entries], table.data[entries]
