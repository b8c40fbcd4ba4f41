/* Builds product_loops.h for each instruction set, to be picked at run time. */
#include <stddef.h>
#include <stdint.h>

#define STRIP 16 /* dense columns handled at once: one cache line */
#define WIDE 64 /* columns handled at once where there are so many */
#define AHEAD 32 /* entries by which prefetching leads */
#define FAR_AHEAD 1024 /* the same, for the entries themselves */
#define BATCH 8 /* entries whose indices are read together */
#define TILE 200000 /* entries of the sparse matrix that are kept in cache */

typedef struct {
    int64_t n_rows;
    const int64_t *indptr;
    const void *indices;
    const float *values;
} Sparse;

typedef void (*Gram)(Sparse, const float *, float *, float *);
typedef void (*Multiply)(Sparse, const float *, int64_t, float *);

#define SIMD_LOOPS "product_loops.h"

#define NAME(x) IN_SET(x##_32)
#define INDEX int32_t
#include "simd.h"
#undef NAME
#undef INDEX

#define NAME(x) IN_SET(x##_16)
#define INDEX uint16_t
#include "simd.h"

/* By the type of index, int32 and then uint16, and by instruction set. */
static const Gram GRAM[2][N_SETS] = {EACH_SET(gram_32), EACH_SET(gram_16)};
static const Multiply MULTIPLY[2][N_SETS] = {EACH_SET(multiply_32), EACH_SET(multiply_16)};
