"""Sixteen linear models on one CSR table: a thin wrapper of solver_loops.h.

Every dense array is float32, and its last axis has a place for each model. Example i
stands for all the rows that equal row i of the table. `examples[i]` holds their total
weight, their weighted sum of targets, and the squared length of the scaled row.
`scales` has the square of each feature's weight. A score past `margin` on the side of
its target has no loss. A model whose `running` is 0 does not change. To `sums` are added,
by weight, the squared changes of the scores, the scores and their squares.
"""

from libc.stdint cimport int32_t, int64_t

cdef extern from * nogil:
    """
    #define N_MODELS 16
    typedef struct {
        const int64_t *indptr;
        const int32_t *indices;
        const float *values, *examples, *scales, *offsets, *running;
        float margin, *duals, *weights;
        double *sums;
    } Problem;
    #define SIMD_LOOPS "solver_loops.h"
    #include "simd.h"
    static void (*const DESCEND[])(Problem, const int64_t *, int64_t) = EACH_SET(descend);
    """
    ctypedef struct Problem:
        const int64_t* indptr
        const int32_t* indices
        const float* values
        const float* examples
        const float* scales
        const float* offsets
        const float* running
        float margin
        float* duals
        float* weights
        double* sums

    void (*DESCEND[])(Problem, const int64_t*, int64_t) noexcept nogil


def descend(
    const int64_t[::1] indptr, const int32_t[::1] indices, const float[::1] values,
    const int64_t[::1] order, const float[:, :, ::1] examples, const float[:, ::1] scales,
    const float[::1] offsets, const float[::1] running, float margin,
    float[:, ::1] duals, float[:, ::1] weights, double[:, ::1] sums, int variant,
):
    """Visit the examples in `order`, and update `duals`, `weights` and `sums`."""
    cdef Problem problem = Problem(
        &indptr[0], &indices[0], &values[0], &examples[0, 0, 0], &scales[0, 0],
        &offsets[0], &running[0], margin, &duals[0, 0], &weights[0, 0], &sums[0, 0],
    )
    with nogil:
        DESCEND[variant](problem, &order[0], order.shape[0])
