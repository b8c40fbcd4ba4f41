"""Counts to pointwise mutual information."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_non_negative

from .._linalg.csr import CSRArrays, canonical, check_structure, offsets
from .._linalg.product import multiply, strip
from .._runtime.checks import check_choice, check_real
from .._runtime.memory import release
from .._runtime.threads import SERIAL, Workers, bands
from .._runtime.types import Array
from . import pmi_kernel

# Each turns ratio / shift into the weight, in place.
SCHEMES: dict[str, Callable[[Array], object]] = {
    "soft": lambda x: np.log(np.add(x, 1, out=x), out=x),
    "positive": lambda x: np.log(np.maximum(x, 1, out=x), out=x),
    "raw": lambda x: np.log(x, out=x),
}
_BAND = 2**19  # entries, which stay in cache through their passes


class WeightedTable(NamedTuple):
    """A table of counts whose weights are worked out as they are needed.

    ratio / shift = count * term_ratio[term] * context_ratio[context]
    weight = scheme(ratio / shift) * term_emphasis[term] * context_emphasis[context]
    """

    counts: CSRArrays
    scheme: Callable[[Array], object]
    term_ratio: Array
    context_ratio: Array
    term_emphasis: Array
    context_emphasis: Array

    @property
    def width(self) -> int:
        return len(self.context_ratio)

    def whole(self, workers: Workers) -> CSRArrays:
        """Give all the weights, in a table that shares the indices of the counts."""
        out = self.counts._replace(data=self._room(self.counts.size))

        def fill(rows: slice) -> None:
            self._weigh(self.counts.view_of(rows), rows, out.view_of(rows).data)

        workers.run(fill, out.bands(_BAND), "Weighting")
        return out

    def take(self, rows: Array, workers: Workers) -> CSRArrays:
        """Give the weights of some rows."""
        indptr = offsets(np.diff(self.counts.indptr)[rows])
        indices = np.empty(indptr[-1], self.counts.indices.dtype)
        out = CSRArrays(indptr, indices, self._room(len(indices)))

        def fill(band: slice) -> None:
            counts, part = self.counts.take(rows[band]), out.view_of(band)
            part.indices[:] = counts.indices
            self._weigh(counts, rows[band], part.data)

        workers.run(fill, bands(indptr, _BAND), "Weighting")
        return out

    def times(self, x: Array, workers: Workers) -> Array:
        """Return ``weights @ x``, holding only a band of the weights at a time."""
        out = np.empty((self.counts.n_rows, x.shape[1]), np.float32)
        padded = strip(x)

        def fill(rows: slice) -> None:
            counts = self.counts.view_of(rows)
            weights = counts._replace(data=self._room(counts.size))
            self._weigh(counts, rows, weights.data)
            out[rows] = multiply(weights, padded, SERIAL)[:, : x.shape[1]]

        size = min(_BAND, self.counts.size / 8 + 2**14)  # so that threads have shares
        workers.run(fill, self.counts.bands(size), "Projecting")
        return out

    def _room(self, size: int) -> Array:
        return np.empty(size, self.term_ratio.dtype)

    def _weigh(self, counts: CSRArrays, rows: slice | Array, out: Array) -> None:
        """Write the weights of `counts`, which are those rows of the table."""
        indptr, indices, data = counts
        ratios = self.term_ratio[rows], self.context_ratio
        emphases = self.term_emphasis[rows], self.context_emphasis
        data = data.astype(out.dtype, copy=False)
        pmi_kernel.scale(indptr, indices, data, *ratios, out)
        self.scheme(out)
        pmi_kernel.scale(indptr, indices, out, *emphases, out)
        release(*self.counts)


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

    def of(
        self,
        table: CSRArrays,
        term_counts: Array,
        context_counts: Array,
        workers: Workers,
        dtype: Any = np.float32,
    ) -> WeightedTable:
        """Find the factors that weight the rows and the columns of a table."""
        total = max(term_counts.sum(dtype=np.float64), np.finfo(np.float64).tiny)
        keep_term = self._kept(term_counts / total)
        keep_context = self._kept(context_counts / total)
        row_sums, column_sums = margins(table, keep_term, keep_context, workers)
        smoothed = np.where(column_sums > 0, column_sums**self.context_smoothing, 0)
        factors = (
            _divide(keep_term, row_sums * self.shift),
            _divide(keep_context * smoothed.sum(), smoothed),
            (term_counts * keep_term) ** self.frequency_power,
            (context_counts * keep_context) ** (self.frequency_power / 2),
        )
        return WeightedTable(
            table, SCHEMES[self.pmi], *(x.astype(dtype) for x in factors)
        )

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
    sums = plain_margins(table, width, workers)
    weights = weighting.of(table, *sums, workers, np.float64).whole(workers)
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
