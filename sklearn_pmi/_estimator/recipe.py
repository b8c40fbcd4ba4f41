"""A one-step estimator's parameters, checked, and the path from counts to a model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._counting.token_store import TokenStore, with_repeats
from .._counting.totals import Totals, combine
from .._counting.window import Window
from .._features.fit import learn_table
from .._features.terms import TermRule
from .._linalg.rotation import find_rotation
from .._model.model import Model
from .._model.outside import KeyedVectors, Source, ask
from .._model.table import Table
from .._runtime.checks import check_integer, check_real, check_workers
from .._runtime.threads import Workers
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.tokenize import Tokenizer
from .._text.vocabulary import VocabularyOptions, WordCounts
from .._word_vectors.vectors import WordVectors, reference_vectors
from .outside_vectors import as_word_vectors, check_known


@dataclass(frozen=True, eq=False)
class Recipe:
    """``fit``, ``partial_fit`` and Dask differ only in how they come by the counts."""

    tokenizer: Tokenizer
    window: Window
    options: VocabularyOptions
    n_components: int
    exact_weight: float
    vectors: Any  # a WordVectors, a function or None
    reference: WordVectors | None
    workers: Workers

    @classmethod
    def of(cls, estimator: Any) -> "Recipe":
        """Check the parameters and read their files, before any text is read."""
        check_integer("n_components", estimator.n_components, 1)
        check_real("exact_weight", estimator.exact_weight)
        k, vectors = int(estimator.n_components), estimator.vectors
        return cls(
            estimator._tokenizer(),
            # Features gain from distant words, which tell of the subject.
            Window.of(estimator.window, "uniform"),
            VocabularyOptions.of(estimator),
            k,
            float(estimator.exact_weight),
            vectors
            if vectors is None or callable(vectors)
            else as_word_vectors(estimator),
            reference_vectors(estimator.align_to, k),
            check_workers(estimator.n_jobs, estimator.verbose),
        )

    def rule(self, tally: WordCounts) -> TermRule:
        return TermRule(self.options, self.tokenizer, tally)

    def count(self, store: TokenStore, numbers: Array) -> tuple[Totals, TermRule]:
        """Count the distinct documents of a store, which are rows by `numbers`."""
        rule = self.rule(with_repeats(store, numbers, self.workers))
        settings = self.tokenizer.settings()
        return combine([], store, self.window, settings, rule, self.workers), rule

    def learn(self, counts: Totals, rule: TermRule, seen: Iterable[str] = ()) -> Model:
        """Learn from counts. A function of words is asked for those `seen`, too."""
        source = self._outside(counts.selection.terms, set(seen) - rule.ignored)
        with self.workers.serial_blas():
            table = learn_table(
                counts, rule, self.n_components, self.exact_weight, source, self.workers
            )
            return Model(self.tokenizer, aligned(table, self.reference, self.workers))

    def _outside(self, terms: WordCounts, seen: set[str]) -> Source | None:
        if self.vectors is None or not terms.words:
            return None
        if callable(self.vectors):
            rare = sorted(seen.difference(terms.words))
            answers = ask(self.vectors, [*terms.words, *rare])
            own, others = np.split(answers, [len(terms.words)])
            kept = KeyedVectors.of(rare, others)
        else:
            words, vectors = list(self.vectors), self.vectors._array
            kept = KeyedVectors.of_table(words, vectors, self.tokenizer)
            own = kept.find(hash_words(list(terms.words)))
        is_word = np.array([any(map(str.isalnum, word)) for word in terms.words])
        counts = terms.counts * (is_word if is_word.any() else 1)
        check_known(counts[own.any(axis=1)].sum(), counts.sum())
        return Source(own, kept)


def aligned(table: Table, reference: WordVectors | None, workers: Workers) -> Table:
    """Turn a table on to the axes of an earlier model's term vectors."""
    if reference is None:
        return table
    keys = table.keys[: table.n_terms]
    places, vectors = reference._find_keys(keys)
    rows = table.take(np.arange(len(keys)))
    if (places < len(vectors)).all() and np.array_equal(vectors[places], rows):
        return table  # it is that model
    counts = np.pad(table.counts, (0, len(keys) - len(table.counts)), constant_values=1)
    return table.turned(
        find_rotation(rows, vectors, places, counts, "align_to"), workers
    )
