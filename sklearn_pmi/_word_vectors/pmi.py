"""Counts to pointwise mutual information."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_non_negative

from .._linalg.csr import CSRArrays, canonical, check_structure
from .._linalg.rounded import RoundedTable
from .._runtime.checks import check_choice, check_real
from .._runtime.memory import release
from .._runtime.threads import Workers
from .._runtime.types import Array
from . import pmi_kernel

# Each turns ratio / shift into the weight, in place.
SCHEMES: dict[str, Callable[[Array], object]] = {
    "soft": lambda x: np.log(np.add(x, 1, out=x), out=x),
    "positive": lambda x: np.log(np.maximum(x, 1, out=x), out=x),
    "raw": lambda x: np.log(x, out=x),
}
_BAND = 2**19  # entries, which stay in cache through their passes


@dataclass(frozen=True)
class Weighting:
    """The options of `pmi_matrix`, checked."""

    pmi: str = "raw"
    shift: float = 1
    context_smoothing: float = 1
    frequency_threshold: float | None = None
    frequency_power: float = 0

    def __post_init__(self) -> None:
        check_choice("pmi", self.pmi, SCHEMES)
        check_real("shift", self.shift, open_low=True)
        check_real("context_smoothing", self.context_smoothing, high=1)
        check_real("frequency_threshold", self.frequency_threshold, None, open_low=True)
        check_real("frequency_power", self.frequency_power, high=1)

    def apply(
        self,
        table: CSRArrays,
        term_counts: Array,
        context_counts: Array,
        workers: Workers,
    ) -> CSRArrays:
        """Weight a table. The result shares its indices and has its type."""
        out = table._replace(data=np.empty_like(table.data))
        weigh = self._weigher(table, term_counts, context_counts, workers)
        workers.run(
            lambda rows: weigh(rows, out.view_of(rows).data),
            table.bands(_BAND),
            "Weighting",
        )
        return out

    def apply_rounded(
        self,
        table: CSRArrays,
        term_counts: Array,
        context_counts: Array,
        workers: Workers,
    ) -> RoundedTable:
        """Weight a table into a quarter of the room, never holding all the weights."""
        out = RoundedTable.like(table)
        weigh = self._weigher(table, term_counts, context_counts, workers)

        def fill(rows: slice) -> None:
            band = table.view_of(rows)
            weights = np.empty_like(band.data)
            weigh(rows, weights)
            out.put(rows, band._replace(data=weights.astype(np.float32, copy=False)))
            release(*table)

        workers.run(fill, out.bands(_BAND), "Weighting")
        return out

    def _weigher(
        self,
        table: CSRArrays,
        term_counts: Array,
        context_counts: Array,
        workers: Workers,
    ) -> Callable[[slice, Array], None]:
        """Give a function that writes the weights of some rows to an array."""
        total = max(term_counts.sum(dtype=np.float64), np.finfo(np.float64).tiny)
        keep_term = self._kept(term_counts / total)
        keep_context = self._kept(context_counts / total)
        row_sums, column_sums = margins(table, keep_term, keep_context, workers)
        smoothed = np.where(column_sums > 0, column_sums**self.context_smoothing, 0)
        # ratio / shift = count * term_ratio[term] * context_ratio[context]
        term_ratio, context_ratio, term_emphasis, context_emphasis = (
            factors.astype(table.data.dtype)
            for factors in (
                _divide(keep_term, row_sums * self.shift),
                _divide(keep_context * smoothed.sum(), smoothed),
                (term_counts * keep_term) ** self.frequency_power,
                (context_counts * keep_context) ** (self.frequency_power / 2),
            )
        )

        def weigh(rows: slice, out: Array) -> None:
            indptr, indices, counts = table.view_of(rows)
            pmi_kernel.scale(
                indptr, indices, counts, term_ratio[rows], context_ratio, out
            )
            SCHEMES[self.pmi](out)
            pmi_kernel.scale(
                indptr, indices, out, term_emphasis[rows], context_emphasis, out
            )

        return weigh

    def _kept(self, frequency: Array) -> Array:
        """Give the share of a word's tokens that word2vec's subsampling would keep."""
        threshold = self.frequency_threshold
        if threshold is None:
            return np.ones(len(frequency))
        return np.asarray(np.sqrt(threshold / np.maximum(frequency, threshold)))


def pmi_matrix(
    counts: Any,
    *,
    pmi: str = "raw",
    shift: float = 1,
    context_smoothing: float = 1,
    frequency_threshold: float | None = None,
    frequency_power: float = 0,
) -> sparse.csr_array:
    """Weight a table of counts by pointwise mutual information.

    The defaults give the textbook log P(term, context) / (P(term) P(context)) for
    each observed pair. Pairs that were never observed stay zero.

    Parameters
    ----------
    counts : {sparse matrix, array-like} of shape (n_terms, n_contexts), or CorpusCounts
        Non-negative counts, such as a vectorizer's ``cooccurrence_``. The frequency
        of a term or a context is taken from the sum of its row or column.
    pmi : {"raw", "positive", "soft"}, default="raw"
        See :class:`PMISVDEmbedder`, as for the other options.
    shift : float, default=1
    context_smoothing : float, default=1
    frequency_threshold : float or None, default=None
    frequency_power : float, default=0

    Returns
    -------
    scipy.sparse.csr_array of shape (n_terms, n_contexts)
        The weights, in float64.

    Examples
    --------
    >>> from sklearn_pmi import pmi_matrix
    >>> pmi_matrix([[0, 2, 1], [2, 0, 0], [1, 0, 0]]).toarray().round(3)
    array([[0.   , 0.693, 0.693],
           [0.693, 0.   , 0.   ],
           [0.693, 0.   , 0.   ]])
    """
    weighting = Weighting(
        pmi, shift, context_smoothing, frequency_threshold, frequency_power
    )
    counts = getattr(counts, "cooccurrence", counts)
    check_structure(counts, "counts")
    counts = check_array(counts, accept_sparse="csr", dtype=float, input_name="counts")
    check_non_negative(counts, "pmi_matrix")
    table, width = CSRArrays.of(canonical(counts), np.float64), counts.shape[1]
    workers = Workers()
    weights = weighting.apply(table, *plain_margins(table, width, workers), workers)
    result = weights._replace(indices=table.indices.copy()).to_scipy(width)
    if pmi == "positive":
        result.eliminate_zeros()
    return result


def margins(
    table: CSRArrays, rows: Array, columns: Array, workers: Workers
) -> tuple[Array, Array]:
    """Sum the rows and the columns of a table scaled on both sides, in float64."""
    row_sums = np.empty(table.n_rows)

    def add_up(band: slice) -> Array:
        sums = np.zeros(len(columns))
        pmi_kernel.margins(*table.band(band), rows[band], columns, row_sums[band], sums)
        release(*table)
        return sums

    parts = workers.map(add_up, table.bands(max(2**21, 8 * len(columns))))
    return row_sums, sum(parts, np.zeros(len(columns)))


def plain_margins(
    table: CSRArrays, width: int, workers: Workers
) -> tuple[Array, Array]:
    return margins(table, np.ones(table.n_rows), np.ones(width), workers)


def _divide(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, np.zeros(len(below)), where=below > 0))
