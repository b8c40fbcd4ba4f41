"""Make a document's row from the rows of its terms."""

import numpy as np

from .._counting.weights import sublinear
from .._linalg.csr import CSRArrays, row_sums, scale
from .._runtime.threads import Workers, bands
from .._runtime.types import Array
from .keyed_rows import KeyedRows
from .maximum_kernel import maxima

POOLINGS = ("sublinear", "mean", "max")


def pool(counts: CSRArrays, terms: KeyedRows, pooling: str, workers: Workers) -> Array:
    """Give a row for each row of document-term counts; zeros for an empty one."""
    if pooling != "max":
        return terms.add_up(multiples(counts, pooling), workers)
    rows = terms.rows if isinstance(terms.rows, np.ndarray) else terms.take_all()
    out = np.zeros((counts.n_rows, terms.width), np.float32)
    workers.run(
        lambda band: maxima(*counts.band(band)[:2], rows, out[band]),
        bands(counts.indptr, 2**18),
    )
    return out


def multiples(counts: CSRArrays, pooling: str) -> CSRArrays:
    """Give how many times each term's row is in each document's sum."""
    if pooling == "sublinear":
        return sublinear(counts)
    totals = row_sums(counts, counts.data)
    return scale(counts, 1 / np.where(totals, totals, 1))
