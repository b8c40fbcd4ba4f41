"""Teach a table what a teacher's row for each of some documents says.

A ridge regression from our documents' rows to the teacher's moves every term and piece.
A second one, from the documents' terms, fits what is left. The result stands beside
the old table, and the axes on which documents differ most are kept.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._linalg.csr import CSRArrays, scale, select_columns
from .._linalg.dense import (
    descending_eigh,
    inner,
    lengths,
    norms,
    product,
    unit_rows,
    whitening,
)
from .._linalg.product import STRIP, multiply, strip
from .._linalg.ridge import Ridge
from .._model.keyed_rows import WordRows
from .._model.table import Table
from .._runtime.threads import Workers, spans
from .._runtime.types import Array

_PENALTY = 0.5  # of both regressions, whose rows have a length of about 1
_OLD = 0.5  # the weight of the old table, beside 1 for the teacher's
_STEPS = 8  # of conjugate gradients
_HELD_OUT = 5  # one document in so many judges the teacher


class _Documents(NamedTuple):
    rows: Array  # ours, of length 1
    terms: CSRArrays  # how long each term's part of that row is
    n_terms: int

    def take(self, is_taken: Array) -> "_Documents":
        terms = CSRArrays.of(self.terms.to_scipy(self.n_terms)[is_taken])
        return _Documents(self.rows[is_taken], terms, self.n_terms)


class _Lesson(NamedTuple):
    """The weights of the two regressions."""

    of_rows: Array
    of_terms: Array

    def predict(self, documents: _Documents, workers: Workers) -> Array:
        found = product(documents.rows, self.of_rows, workers)
        return np.asarray(found + multiply(documents.terms, self.of_terms, workers))


def distill(
    table: Table, counts: CSRArrays, words: WordRows, teacher: Array, workers: Workers
) -> Table:
    """Learn from documents, as damped `counts` of `words`. Hold BLAS to one thread."""
    sums = multiply(counts, words.rows, workers)
    is_term = words.numbers < table.n_terms
    sizes = norms(words.rows[is_term])
    terms = scale(select_columns(counts, is_term), 1 / lengths(sums), sizes)
    documents = _Documents(unit_rows(sums, out=sums), terms, len(sizes))
    targets = _targets(teacher, table.width, workers)

    weight = _teacher_weight(documents, targets, workers)
    lesson = _learn(documents, weight * targets, workers)
    # This takes an old row to the teacher's columns, and the old ones beside them.
    widen = np.hstack([lesson.of_rows, _OLD * np.eye(table.width, dtype=np.float32)])
    axes = _axes(table, documents, lesson, widen, workers)

    taught = table.mapped(widen @ axes, workers)
    own = product(lesson.of_terms, axes[: targets.shape[1]], workers)
    rows = taught.take_all()
    rows[words.numbers[is_term]] += sizes[:, None] * own
    return replace(taught, rows=rows).in_bytes(workers)


def _targets(teacher: Array, k: int, workers: Workers) -> Array:
    """Centre the teacher's rows, scale them, and keep about their k leading axes."""
    targets = unit_rows(teacher - teacher.mean(axis=0))
    if targets.shape[1] <= k:
        return targets
    # Two steps of subspace iteration cost in line with the teacher's width.
    axes = np.random.default_rng(0).standard_normal((targets.shape[1], k), np.float32)
    for _ in range(2):
        axes = inner(targets, product(targets, axes, workers), workers)
        axes = axes @ whitening(axes.T.astype(float) @ axes)
    return product(targets, axes, workers)


def _learn(documents: _Documents, targets: Array, workers: Workers) -> _Lesson:
    rows, terms, n_terms = documents
    moments = inner(rows, rows, workers) + _PENALTY * np.eye(rows.shape[1])
    of_rows = np.linalg.solve(moments, inner(rows, targets, workers)).astype("f4")
    rest = targets - product(rows, of_rows, workers)
    ridge = Ridge(terms, n_terms, np.ones(len(rows)), _PENALTY)
    strips = workers.map(
        lambda columns: ridge.fit(strip(rest[:, columns]), _STEPS),
        spans(rest.shape[1], STRIP),
    )
    return _Lesson(of_rows, np.hstack(list(strips))[:, : rest.shape[1]].copy())


def _teacher_weight(documents: _Documents, targets: Array, workers: Workers) -> float:
    """Give the slope of held-out targets on their predictions, which is 0 for noise."""
    is_held = np.random.default_rng(0).random(len(targets)) < 1 / _HELD_OUT
    if is_held.all() or not is_held.any():
        return 0
    targets = targets[:, :: -(-targets.shape[1] // (2 * STRIP))]  # enough to judge by
    lesson = _learn(documents.take(~is_held), targets[~is_held], workers)
    found = lesson.predict(documents.take(is_held), workers)
    slope = np.vdot(found, targets[is_held]) / (np.vdot(found, found) + 1e-30)
    return float(np.clip(slope, 0, 1))


def _axes(
    table: Table, documents: _Documents, lesson: _Lesson, widen: Array, workers: Workers
) -> Array:
    """Give the leading axes of the documents, in the teacher's and the old columns."""
    wide = np.hstack([lesson.predict(documents, workers), _OLD * documents.rows])
    # Few documents would leave most axes undecided, so the terms count as k more.
    terms = unit_rows(table.take(np.arange(min(table.n_terms, 8 * table.width))))
    prior = inner(terms, terms, workers) * (table.width / len(terms))
    moments = inner(wide, wide, workers) + widen.T @ prior @ widen
    return np.ascontiguousarray(descending_eigh(moments)[1][:, : table.width], "f4")
