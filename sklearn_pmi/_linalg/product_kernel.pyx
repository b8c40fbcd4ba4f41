"""Sparse times dense products: thin wrappers of the loops in product_loops.h.

`indptr` is int64 and may be a slice of the table's: the rows that it covers are
multiplied. `variant` indexes VARIANTS, whose last entry is the fastest.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t

cdef extern from "product_variants.h" nogil:
    const int C_STRIP "STRIP"

    ctypedef struct Sparse:
        int64_t n_rows
        const int64_t* indptr
        const void* indices
        const float* values

    ctypedef void (*Gram)(Sparse, const float*, float*, float*) noexcept nogil
    ctypedef void (*Multiply)(Sparse, const float*, int64_t, float*) noexcept nogil
    Gram** GRAM
    Multiply** MULTIPLY
    const char** SET_NAMES
    int count_sets()

ctypedef fused index:
    int32_t
    uint16_t

STRIP = C_STRIP
VARIANTS = [SET_NAMES[i].decode() for i in range(count_sets())]


def gram(
    const int64_t[::1] indptr, const index[::1] indices, const float[::1] values,
    const float[:, ::1] x, float[:, ::1] image, float[:, ::1] out, int variant,
):
    """Write A x to `image`, and add A'(A x) to `out`. All are STRIP columns wide."""
    cdef Sparse a = Sparse(indptr.shape[0] - 1, &indptr[0], &indices[0], &values[0])
    with nogil:
        GRAM[sizeof(index) == 2][variant](a, &x[0, 0], &image[0, 0], &out[0, 0])


def multiply(
    const int64_t[::1] indptr, const index[::1] indices, const float[::1] values,
    const float[:, ::1] x, float[:, ::1] out, int variant,
):
    """Write A x to `out`."""
    cdef Sparse a = Sparse(indptr.shape[0] - 1, &indptr[0], &indices[0], &values[0])
    with nogil:
        MULTIPLY[sizeof(index) == 2][variant](a, &x[0, 0], x.shape[1], &out[0, 0])
