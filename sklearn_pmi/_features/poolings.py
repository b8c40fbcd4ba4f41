"""The table behind each `pooling` of the parts."""

import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._counting.weights import inverse_frequency
from .._linalg.csr import CSRArrays
from .._linalg.dense import descending_eigh, lengths, norms
from .._linalg.sketch import add_random_rows
from .._model.outside import KeyedVectors, Outside
from .._model.table import Table
from .._runtime.threads import Workers
from .._runtime.types import Array, fields_of
from .._text.numbering_kernel import hash_words
from .._text.vocabulary import WordCounts
from .evidence import Evidence
from .fit import learn_table

POOLINGS = ("auto", "focused", "idf", "mean", "sif", "max")
_SIF_SMOOTHING = 1e-3  # the constant a of Arora, Liang and Ma (2017)


class Embedding(NamedTuple):
    """What an embedder has learned, and the step that pools makes its table from."""

    words: list[str]
    counts: Array
    document_counts: Array
    n_documents: int
    vectors: Array
    has_subwords: bool  # whether the pieces of the words may count

    @property
    def terms(self) -> WordCounts:
        return WordCounts(*self[:4])

    def checksum(self) -> int:
        """Tell the vectors of one fit from those of another."""
        return zlib.crc32(self.vectors[:: len(self.vectors) // 64 + 1].tobytes())


def learn_pooling(
    name: str, embedding: Embedding, sample: CSRArrays, workers: Workers
) -> Table:
    """Give the table for an embedder's vectors. Hold BLAS to one thread."""
    terms, vectors = embedding.terms, embedding.vectors
    if name != "focused":
        return weigh_vectors(name, terms, _without_gaps(embedding), sample, workers)
    forms = embedding.words if embedding.has_subwords else [""] * len(embedding.words)
    evidence = Evidence.of(terms, forms, sample)
    table = learn_table(evidence, vectors.copy(), vectors.shape[1], workers)
    # Counts have no column for an unseen word, so the pieces need no rows of their own.
    rows = table.take(np.arange(table.n_terms)) * (terms.counts > 0)[:, None]
    return replace(table, keys=evidence.keys, rows=rows)


def weigh_vectors(
    name: str, terms: WordCounts, vectors: Array, sample: CSRArrays, workers: Workers
) -> Table:
    """Give a table that pools word vectors as they are, each times its term's weight.

    Counts that go one past the vectors are those of an unseen word.
    """
    weights = None
    if name == "idf":
        weights = inverse_frequency(terms.document_counts, terms.n_documents)
    elif name == "sif":
        frequencies = terms.counts / (terms.counts.sum() or 1)
        weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)
    table = table_of(name, list(terms.words), terms.counts, vectors, weights)
    if name == "sif":
        pooled = replace(table, unit=False).pool(sample, workers)
        table = without_direction(table, _common_direction(pooled))
    return table


def table_of(
    name: str, words: list[str], counts: Array, vectors: Array, weights: Array | None
) -> Table:
    """Put word vectors into a table as they are. See `weigh_vectors`."""
    n_terms, width = vectors.shape
    outside = None
    if len(counts) > n_terms:  # an unseen word may be given a vector
        nothing = fields_of(KeyedVectors.of([], vectors[:0]))
        axes = np.eye(width) * (1 if weights is None else weights[-1])
        mean = np.zeros(width, np.float32)
        outside = Outside(**nothing, mean=mean, axes=axes.astype("f4"), is_unit=False)
    return Table(
        keys=hash_words(words),
        rows=vectors,
        n_terms=n_terms,
        words=words,
        counts=counts[:n_terms],
        ignored=[],
        outside=outside,
        pooling={"mean": "mean", "sif": "mean", "max": "max"}.get(name, "sublinear"),
        weights=None if weights is None else weights[:n_terms].astype(np.float32),
    )


def without_direction(table: Table, direction: Array) -> Table:
    """Remove a unit vector from every row, and so from every document."""

    def remove(rows: Array) -> Array:
        along = rows @ direction
        rows = np.asarray(rows - np.outer(along, direction))
        rows[lengths(rows) < 1e-5 * np.abs(along)] = 0  # only rounding is left
        return rows

    outside = table.outside and replace(table.outside, axes=remove(table.outside.axes))
    return replace(table, rows=remove(table.take_all()), weights=None, outside=outside)


def _common_direction(rows: Array) -> Array:
    """Give the first singular vector, or zeros if it is the only one."""
    direction = np.zeros(rows.shape[1], np.float32)
    used = np.flatnonzero(rows.any(axis=0))  # not the padding
    if len(used) > 1:
        values, axes = descending_eigh((rows[:, used].T @ rows[:, used]).astype(float))
        direction[used] = axes[:, 0] * (values[1] > 1e-6 * values[0])
    return direction


def _without_gaps(embedding: Embedding) -> Array:
    """Give each term that met no other a random vector, so that it still counts."""
    is_isolated = (norms(embedding.vectors) == 0) & (embedding.counts > 0)
    if not is_isolated.any():
        return embedding.vectors
    vectors = embedding.vectors.copy()
    add_random_rows(vectors, hash_words(embedding.words), is_isolated)
    return vectors
