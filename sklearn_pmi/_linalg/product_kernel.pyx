"""Sparse times dense products: thin wrappers of the loops in product_loops.h.

`indptr` is int64 and may be a slice of the table's: the rows that it covers are
multiplied. `variant` indexes VARIANTS, whose last entry is the fastest.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint16_t

import numpy as np

cdef extern from "product_variants.h" nogil:
    const int C_STRIP "STRIP"
    const int C_GROUP "GROUP"
    const int FAR_AHEAD

    ctypedef struct Sparse:
        int64_t n_rows
        const int64_t* indptr
        const void* indices
        const float* values

    ctypedef struct Rounded:
        int64_t n_rows
        const int64_t* indptr
        const void* indices
        const int8_t* codes
        const float* steps
        const int64_t* head_starts
        const int8_t* heads
        float* scratch

    ctypedef struct Variant:
        const char* name
        void (*gram[2])(Sparse, const float*, float*, float*) noexcept nogil
        void (*gram_rounded[2])(Rounded, const float*, float*, float*) noexcept nogil
        void (*multiply[2])(Sparse, const float*, int64_t, float*) noexcept nogil

    int list_variants(Variant* found)

ctypedef fused index:
    int32_t
    uint16_t

cdef Variant LOOPS[3]

STRIP, GROUP = C_STRIP, C_GROUP
VARIANTS = [LOOPS[i].name.decode() for i in range(list_variants(LOOPS))]


def gram(
    const int64_t[::1] indptr, const index[::1] indices, const float[::1] values,
    const float[:, ::1] x, float[:, ::1] image, float[:, ::1] out, int variant,
):
    """Write A x to `image`, and add A'(A x) to `out`. All are STRIP columns wide."""
    cdef Sparse a = Sparse(indptr.shape[0] - 1, &indptr[0], &indices[0], &values[0])
    with nogil:
        LOOPS[variant].gram[sizeof(index) == 2](a, &x[0, 0], &image[0, 0], &out[0, 0])


def gram_rounded(
    const int64_t[::1] indptr, const index[::1] indices, const int8_t[::1] codes,
    const float[::1] steps, const int64_t[::1] head_starts, const int8_t[:, ::1] heads,
    const float[:, ::1] x, float[:, ::1] image, float[:, ::1] out, int variant,
):
    """Do as `gram` does, for a band of a RoundedTable."""
    cdef float[::1] scratch = np.empty(x.shape[0] + FAR_AHEAD, np.float32)
    cdef Rounded a = Rounded(
        steps.shape[0], &indptr[0], &indices[0], &codes[0], &steps[0], &head_starts[0],
        &heads[0, 0], &scratch[0],
    )
    with nogil:
        LOOPS[variant].gram_rounded[sizeof(index) == 2](
            a, &x[0, 0], &image[0, 0], &out[0, 0]
        )


def multiply(
    const int64_t[::1] indptr, const index[::1] indices, const float[::1] values,
    const float[:, ::1] x, float[:, ::1] out, int variant,
):
    """Write A x to `out`."""
    cdef Sparse a = Sparse(indptr.shape[0] - 1, &indptr[0], &indices[0], &values[0])
    with nogil:
        LOOPS[variant].multiply[sizeof(index) == 2](a, &x[0, 0], x.shape[1], &out[0, 0])
