"""All that is known of the terms besides their word vectors."""

from typing import NamedTuple

import numpy as np

from .._counting.weights import sublinear
from .._linalg.csr import CSRArrays
from .._linalg.dense import median_nonzero
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.vocabulary import WordCounts
from .documents import Documents, weigh_terms
from .subwords import Subwords, find_subwords


class Evidence(NamedTuple):
    terms: WordCounts
    keys: Array
    weights: Array  # how much each term counts in a document
    subwords: Subwords
    documents: Documents

    @classmethod
    def of(cls, terms: WordCounts, forms: list[str], sample: CSRArrays) -> "Evidence":
        """`forms` give the terms' pieces, and `sample` has some documents' counts."""
        sample = sublinear(sample)
        weights = weigh_terms(terms, sample)
        subwords = find_subwords(forms, terms, weights)
        return cls(
            terms,
            hash_words(list(terms.words)),
            (weights.idf * weights.burstiness).astype(np.float32),
            subwords,
            Documents.of(sample, subwords.squares),
        )

    @property
    def rare_weight(self) -> float:
        """The weight of a rare term, which an unseen word gets too."""
        return median_nonzero(self.weights[len(self.weights) // 2 :])
