"""Learn a Table from word vectors: meaning and subwords on one set of axes."""

import numpy as np

from .._linalg.dense import median_nonzero, norms, product, unit_rows
from .._linalg.sketch import add_random_rows
from .._model.outside import Outside, Source, centre
from .._model.table import Table
from .._runtime.memory import require_memory
from .._runtime.threads import Workers
from .._runtime.types import Array, fields_of
from .evidence import Evidence
from .joint_axes import FAINT, joint_axes
from .meaning import add_documents, add_isolated
from .placing import place, sketch_the_rest

# The length of a typical document in each block, beside 1 for its subwords. The mean of
# many outside vectors says less, so theirs is divided by the root of their number.
_MEANING, _OUTSIDE = 0.5, 4
_FEWEST = 100  # components of meaning, however few the features have
_EXACT_SHARE = 3 / 4  # of the components, which go to the sketch under exact_weight


def meaning_width(n_terms: int, k: int, exact_weight: float) -> int:
    """Give how many components the word vectors for k features need, if they fit."""
    width = max(min(k - _exact_width(k, exact_weight), n_terms), _FEWEST)
    cure = "Set a smaller n_components or max_features."
    require_memory(4 * (6 * k * n_terms + 3 * width**2), f"{k:,} components", cure)
    return width


def learn_table(
    evidence: Evidence,
    vectors: Array,
    k: int,
    workers: Workers,
    exact_weight: float = 0,
    source: Source | None = None,
) -> Table:
    """Give a table of k components, overwriting the unit word `vectors`.

    Hold BLAS to one thread.
    """
    terms, keys, _, subwords, _ = evidence
    n_terms, n_own = vectors.shape
    exact_width = _exact_width(k, exact_weight)

    dense = _meaning(evidence, vectors, _MEANING / (1 + exact_weight) ** 2, workers)
    if source is not None:
        from_outside, mean, factor = _outside_meaning(evidence, source, workers)
        dense = np.hstack([dense, from_outside])
    axes = joint_axes(evidence, dense, k - exact_width, workers)

    rows = np.zeros((n_terms + len(subwords.keys), k), np.float32)
    on_axes = rows[:, : axes.terms.shape[1]]
    meaning = product(dense[:, :n_own], axes.dense[:n_own], workers)
    place(evidence, axes.terms, meaning, on_axes, workers)
    if exact_width:
        sketch = sketch_the_rest(evidence, axes.terms, on_axes, exact_width, workers)
        rows[:, -exact_width:] = exact_weight * sketch
    outside = None
    if source is not None:
        on_axes[:n_terms] += product(from_outside, axes.dense[n_own:], workers)
        padding = [(0, 0), (0, k - on_axes.shape[1])]
        to_axes = np.pad(axes.dense[n_own:] * np.float32(factor), padding)
        outside = Outside(**fields_of(source.kept), mean=mean, axes=to_axes)
    signature = FAINT * median_nonzero(norms(rows[: n_terms : n_terms // 1024 + 1]))
    add_random_rows(rows[:n_terms], keys, np.full(n_terms, signature))

    unknown = exact_weight * float(subwords.idf[-1])
    return Table(
        keys=np.concatenate([keys, subwords.keys]),
        rows=rows,
        n_terms=n_terms,
        words=list(terms.words),
        counts=terms.counts,
        ignored=[],
        signature=signature,
        exact_width=exact_width,
        exact_word=unknown,
        exact_piece=unknown,
        outside=outside,
    )


def _exact_width(k: int, exact_weight: float) -> int:
    return int(k * _EXACT_SHARE) if exact_weight else 0


def _meaning(
    evidence: Evidence, vectors: Array, length: float, workers: Workers
) -> Array:
    """Add documents to the vectors as wider contexts, and weight each by its term."""
    add_isolated(vectors, evidence, workers)
    add_documents(vectors, evidence, workers)
    evidence.documents.weigh(vectors, evidence.weights, length, workers)
    return vectors


def _outside_meaning(
    evidence: Evidence, source: Source, workers: Workers
) -> tuple[Array, Array, float]:
    """Give centred, weighted vectors, their mean, and a new word's weight."""
    terms, _, weights, _, documents = evidence
    mean, vectors = centre(unit_rows(source.of_terms), terms.document_counts * weights)
    length = _OUTSIDE / np.sqrt(median_nonzero(np.diff(documents.by_document.indptr)))
    factor = documents.weigh(vectors, weights, length, workers)
    return vectors, mean, evidence.rare_weight * factor
