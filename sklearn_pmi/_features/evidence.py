"""All that is known of the terms besides their word vectors."""

import string
from typing import NamedTuple

import numpy as np

from .._counting.weights import inverse_frequency, sublinear
from .._linalg.csr import CSRArrays
from .._linalg.dense import median_nonzero
from .._runtime.types import Array
from .._text.numbering_kernel import hash_words
from .._text.vocabulary import WordCounts
from .documents import Documents
from .subwords import Subwords, find_subwords

_PUNCTUATION = 0.5  # the weight of an ASCII mark, beside a word


class Evidence(NamedTuple):
    terms: WordCounts
    keys: Array
    weights: Array  # how much each term counts in a document
    subwords: Subwords
    documents: Documents

    @classmethod
    def of(cls, terms: WordCounts, forms: list[str], sample: CSRArrays) -> "Evidence":
        """`forms` give the terms' pieces, and `sample` has some documents' counts."""
        sample, n_terms = sublinear(sample), len(terms.words)  # so no row can sway it
        idf = inverse_frequency(terms.document_counts, terms.n_documents)
        is_mark = [not word.strip(string.punctuation) for word in terms.words]
        idf = np.where(is_mark, _PUNCTUATION, 1) * idf
        # A word that comes back within a document is what that is about.
        totals = np.bincount(sample.indices, sample.data, n_terms)
        burstiness = (totals + 1) / (np.bincount(sample.indices, None, n_terms) + 1)
        subwords = find_subwords(forms, terms, idf, burstiness)
        keys, weights = hash_words(list(terms.words)), (idf * burstiness).astype("f4")
        documents = Documents.of(sample, subwords.squares)
        return cls(terms, keys, weights, subwords, documents)

    @property
    def rare_weight(self) -> float:
        """The weight of a rare term, which an unseen word gets too."""
        return median_nonzero(self.weights[len(self.weights) // 2 :])
