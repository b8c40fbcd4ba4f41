"""Cluster texts that share most of their words, in linear time (Broder, 1997)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._counting.weights import inverse_frequency
from .._model.bags import Bags
from .._model.maximum_kernel import maxima
from .._runtime.types import Array
from .._text.distinct import are_new
from .._text.key_table import KeyTable

_HASHES = 32
_NEAR = 0.6  # the share of their words, by weight, that near-copies have in common


def cluster_near_copies(bags: Bags) -> Array:
    """Give each text a number that it shares with its near-copies, and with theirs."""
    hashes, n_texts = _min_hashes(bags), bags.counts.n_rows
    halves, links = hashes.view(np.uint64).T, []
    # Texts that agree on a band of four hashes are compared with the first of them.
    for band in halves[::2] + 3 * halves[1::2]:
        buckets = KeyTable().add(np.ascontiguousarray(band))
        is_first = are_new(buckets)
        later = np.flatnonzero(~is_first)
        links.append([later, np.flatnonzero(is_first)[buckets[later]]])
    ends = np.hstack(links)
    ends = ends[:, (hashes[ends[0]] == hashes[ends[1]]).mean(axis=1) > _NEAR]
    graph = sparse.coo_array((np.ones(ends.shape[1]), ends), (n_texts, n_texts))
    return np.asarray(connected_components(graph, directed=False)[1])


def _min_hashes(bags: Bags) -> Array:
    """Give hashes on which two texts agree as often as their words do, by weight."""
    frequencies = np.bincount(bags.counts.indices, minlength=len(bags.words))
    idf = inverse_frequency(frequencies, bags.counts.n_rows).astype(np.float32)
    odd = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | 1
    # Each word draws log(uniform) / idf, and so wins in proportion to its idf.
    draws = ((bags.keys.astype(np.uint32) | 1)[:, None] * odd).astype(np.float32)
    draws /= 2**32
    np.log(draws, out=draws)
    draws /= idf[:, None]
    hashes = np.zeros((bags.counts.n_rows, _HASHES), np.float32)
    maxima(*bags.counts[:2], draws, hashes)
    return hashes
