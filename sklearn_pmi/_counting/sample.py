"""A bounded sample of a corpus's documents, which adds up as counts do.

Each document has a key, a hash of its words. The sample is the distinct documents with
the lowest keys that fit a budget, so it is the same in whatever order or parts the
corpus arrives: the sample of a union is within the union of the samples.
"""

from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, stack
from .._runtime.threads import Workers
from .._runtime.types import Array
from .tables import gather_rows

# In tokens. A document costs its length, but within these bounds, so the sample has
# from about 2,000 to 21,000 documents unless the corpus has fewer.
_BUDGET = 2**21
_CHEAPEST, _DEAREST = 100, 1000


class Sample(NamedTuple):
    """Documents in order of key. Keys and lengths are from before any word is cut."""

    keys: Array
    lengths: Array
    terms: CSRArrays  # document-term counts


def choose(keys: Array, lengths: Array) -> Array:
    """Give the positions of the documents that make up the sample."""
    order = np.unique(keys, return_index=True)[1]
    order = order[lengths[order] > 0]
    costs = np.clip(lengths[order], _CHEAPEST, _DEAREST)
    return np.asarray(order[np.cumsum(costs) <= _BUDGET])


def merge_samples(samples: list[Sample], n_terms: int, workers: Workers) -> Sample:
    """Give the sample of several corpora, from theirs over the same terms."""
    if len(samples) == 1:
        return samples[0]
    keys = np.concatenate([sample.keys for sample in samples])
    lengths = np.concatenate([sample.lengths for sample in samples])
    rows, same = choose(keys, lengths), np.arange(n_terms, dtype=np.int32)
    terms = stack([sample.terms for sample in samples], workers)
    terms = gather_rows(terms, rows, same, n_terms, workers)
    return Sample(keys[rows], lengths[rows], terms)


def renumber_sample(
    sample: Sample, numbers: Array, n_terms: int, workers: Workers
) -> Sample:
    every = np.arange(len(sample.keys))
    terms = gather_rows(sample.terms, every, numbers, n_terms, workers)
    return sample._replace(terms=terms)
