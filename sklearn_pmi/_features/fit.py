"""Learn a Table from counts: meaning and spelling on one set of axes."""

import numpy as np

from .._counting.totals import Totals
from .._counting.weights import sublinear
from .._linalg.dense import median_nonzero, norms, product, unit_rows
from .._linalg.sketch import add_random_rows
from .._model.outside import Outside, Source, centre
from .._model.table import Table
from .._runtime.memory import require_memory
from .._runtime.threads import Workers
from .._runtime.types import Array, fields_of
from .._text.numbering_kernel import hash_words
from .documents import Documents, weigh_terms
from .joint_axes import FAINT, joint_axes
from .meaning import add_documents, add_isolated, pmi_vectors
from .placing import place_pieces, place_terms, predictors, sketch_the_rest
from .subwords import spell_terms
from .terms import TermRule

# The length of a typical document in each block, beside 1 for its spelling. The mean of
# many outside vectors says less, so theirs is divided by the root of their number.
_MEANING, _OUTSIDE = 0.5, 4
_FEWEST = 100  # components of meaning, however few the features have
_EXACT_SHARE = 3 / 4  # of the components, which go to the sketch under exact_weight


def learn_table(
    counts: Totals,
    rule: TermRule,
    k: int,
    exact_weight: float,
    source: Source | None,
    workers: Workers,
) -> Table:
    """Give a table of k components. Hold BLAS to one thread."""
    terms, sample = counts.selection.terms, sublinear(counts.require_counts()[1].terms)
    words, n_terms, n_spelt = list(terms.words), len(terms.words), rule.n_spelt(terms)
    cure = "Set a smaller n_components or max_features."
    require_memory(4 * k * (6 * n_terms + 3 * k), f"{k:,} components", cure)
    keys, weights = hash_words(words), weigh_terms(terms, sample)
    weight = (weights.idf * weights.burstiness).astype(np.float32)
    rare_weight = median_nonzero(weight[n_terms // 2 :])  # which an unseen word gets
    exact_width = int(k * _EXACT_SHARE) if exact_weight else 0

    spelling = spell_terms(rule.tokenizer.unaccented(words), terms, weights)
    documents = Documents.of(sample, spelling.squares)
    width = max(k - exact_width, _FEWEST)
    dense = pmi_vectors(counts, keys, weight, documents, width, workers)
    add_isolated(dense, spelling, keys, workers)
    add_documents(dense, weight, documents, workers)
    documents.weigh(dense, weight, _MEANING / (1 + exact_weight) ** 2, workers)
    n_own = dense.shape[1]
    if source is not None:
        shares = terms.document_counts * weight
        mean, vectors = centre(unit_rows(source.of_terms), shares)
        length = _OUTSIDE / np.sqrt(median_nonzero(np.diff(sample.indptr)))
        per_vector = rare_weight * documents.weigh(vectors, weight, length, workers)
        dense = np.hstack([dense, vectors])
    axes = joint_axes(documents, dense, spelling, keys, k - exact_width, workers)

    rows = np.zeros((n_terms + len(spelling.keys), k), np.float32)
    on_axes = rows[:, : axes.terms.shape[1]]
    meaning = product(dense[:, :n_own], axes.dense[:n_own], workers)
    trusted = predictors(spelling, rare_weight / weight, terms.counts)
    place_pieces(spelling, axes.terms, trusted, meaning, on_axes[n_terms:], workers)
    place_terms(spelling, axes.terms, meaning, terms.document_counts, on_axes, workers)
    if exact_width:
        sketch = sketch_the_rest(
            spelling, keys, axes.terms, on_axes, exact_width, workers
        )
        rows[:, -exact_width:] = exact_weight * sketch
    outside = None
    if source is not None:
        on_axes[:n_terms] += product(dense[:, n_own:], axes.dense[n_own:], workers)
        to_axes = _pad(axes.dense[n_own:] * np.float32(per_vector), k)
        outside = Outside(**fields_of(source.kept), mean=mean, axes=to_axes)
    signature = FAINT * median_nonzero(norms(rows[: n_terms : n_terms // 1024 + 1]))
    add_random_rows(rows[:n_terms], keys, np.full(n_terms, signature))

    unknown = exact_weight * float(spelling.idf[-1])
    return Table(
        keys=np.concatenate([keys, spelling.keys]),
        rows=rows,
        n_terms=n_terms,
        words=words[:n_spelt],
        counts=terms.counts[:n_spelt].copy(),
        ignored=sorted(rule.ignored),
        signature=signature,
        exact_width=exact_width,
        exact_word=unknown,
        exact_piece=unknown,
        outside=outside,
    )


def _pad(rows: Array, width: int) -> Array:
    return np.pad(rows, [(0, 0), (0, width - rows.shape[1])])
