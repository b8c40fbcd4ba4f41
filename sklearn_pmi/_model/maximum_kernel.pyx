"""Max pooling over the rows of a CSR table, whose `indptr` may be a slice."""

from libc.stdint cimport int32_t, int64_t, uint16_t
from libc.string cimport memcpy

ctypedef fused index:
    int32_t
    uint16_t


def maxima(
    const int64_t[::1] indptr, const index[::1] indices, const float[:, ::1] vectors,
    float[:, ::1] out,
):
    """Write to out[i] the greatest of row i's vectors; leave it if the row is empty."""
    cdef Py_ssize_t i, j, p, width = vectors.shape[1]
    cdef const float* vector
    cdef float* best
    with nogil:
        for i in range(indptr.shape[0] - 1):
            best = &out[i, 0]
            for p in range(indptr[i], indptr[i + 1]):
                vector = &vectors[indices[p], 0]
                if p == indptr[i]:
                    memcpy(best, vector, width * sizeof(float))
                for j in range(width):  # with no branch, so that it is vectorised
                    best[j] = max(best[j], vector[j])
