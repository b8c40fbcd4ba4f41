"""A one-step estimator's parameters, checked, and the path from counts to a model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from .._counting.distinct_total import DistinctTotal
from .._counting.token_store import TokenStore, with_repeats
from .._counting.totals import Totals, combine
from .._counting.window import Window
from .._features.evidence import Evidence
from .._features.fit import learn_table, meaning_width
from .._features.meaning import pmi_vectors
from .._features.terms import TermRule
from .._model.model import Model
from .._model.outside import KeyedVectors, Source, ask_for_vectors
from .._runtime.checks import check_integer, check_real, check_workers
from .._runtime.threads import Workers
from .._runtime.types import Array, Immutable
from .._text.numbering_kernel import hash_words
from .._text.tokenize import Tokenizer
from .._text.vocabulary import VocabularyOptions, WordCounts
from .._word_vectors.vectors import WordVectors, aligned, reference_vectors
from .outside_vectors import as_word_vectors, check_known


@dataclass(frozen=True, eq=False)
class Recipe(Immutable):
    """``fit``, ``partial_fit`` and Dask differ only in how they come by the counts."""

    tokenizer: Tokenizer
    window: Window
    options: VocabularyOptions
    n_components: int
    exact_weight: float
    vectors: Any  # a WordVectors, a function or None
    reference: WordVectors | None
    workers: Workers
    is_labelled: bool

    @classmethod
    def of(cls, estimator: Any) -> "Recipe":
        """Check the parameters and read their files, before any text is read."""
        check_integer("n_components", estimator.n_components, 1)
        check_real("exact_weight", estimator.exact_weight)
        k, vectors = int(estimator.n_components), estimator.vectors
        is_table = not (vectors is None or callable(vectors))
        return cls(
            estimator._tokenizer(),
            # Features gain from distant words, which tell of the subject.
            Window.of(estimator.window, "uniform"),
            VocabularyOptions.of(estimator),
            k,
            float(estimator.exact_weight),
            as_word_vectors(estimator) if is_table else vectors,
            reference_vectors(estimator.align_to, k),
            check_workers(estimator.n_jobs, estimator.verbose),
            get_tags(estimator).target_tags.required,
        )

    def rule(self, tally: WordCounts) -> TermRule:
        return TermRule(self.options, self.tokenizer, tally, self.is_labelled)

    def count(self, store: TokenStore, numbers: Array) -> tuple[Totals, TermRule]:
        """Count the distinct documents of a store, which are rows by `numbers`."""
        settings, workers = self.tokenizer.settings(), self.workers
        with workers.serial_blas():
            rule = self.rule(with_repeats(store, numbers, workers))
            return combine([], store, self.window, settings, rule, workers), rule

    def learn(self, counts: Totals, rule: TermRule, seen: Iterable[str] = ()) -> Model:
        """Learn from counts. A function of words is asked for those `seen`, too."""
        source = self._outside(counts.selection.terms, seen, rule)
        terms, workers = counts.selection.terms, self.workers
        k, n_named = self.n_components, rule.n_named(terms)
        width = meaning_width(len(terms.words), k, self.exact_weight)
        forms = self.tokenizer.unaccented(list(terms.words))
        evidence = Evidence.of(terms, forms, counts.require_counts()[1].terms)
        with workers.serial_blas():
            vectors = pmi_vectors(counts, evidence, width, workers)
            table = replace(
                learn_table(evidence, vectors, k, workers, self.exact_weight, source),
                words=list(terms.words[:n_named]),
                counts=terms.counts[:n_named].copy(),
                ignored=sorted(rule.ignored),
            ).in_bytes(workers)
            return Model(self.tokenizer, aligned(table, self.reference, workers))

    def learn_from_total(self, total: DistinctTotal) -> Model:
        rule = self.rule(total.tally())
        with self.workers.serial_blas():
            return self.learn(total.pairs.totals(rule), rule)

    def _outside(
        self, terms: WordCounts, seen: Iterable[str], rule: TermRule
    ) -> Source | None:
        if self.vectors is None or not terms.words:
            return None
        if callable(self.vectors):
            rare = sorted(rule.without_ids(seen).difference(terms.words, rule.ignored))
            answers = ask_for_vectors(self.vectors, [*terms.words, *rare])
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
