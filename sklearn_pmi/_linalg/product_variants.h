/* Builds product_loops.h for each instruction set, to be picked at run time. */
#include <stddef.h>

#include "compiler.h"

#define STRIP 16 /* dense columns handled at once: one cache line */
#define WIDE 64 /* columns handled at once where there are so many */
#define AHEAD 32 /* entries by which prefetching leads */
#define FAR 1024 /* the same, for the entries themselves */
#define BATCH 8 /* entries whose indices are read together */
#define TILE 200000 /* entries of the sparse matrix that are kept in cache */

typedef struct {
    int64_t n_rows;
    const int64_t *indptr;
    const void *indices;
    const float *values;
} Sparse;

/* STRIP linear models on the rows of A. Each array of floats has a column for each. */
typedef struct {
    int64_t n_steps;
    const int64_t *order; /* the examples to visit */
    const int64_t *rows; /* the row of A of each example */
    const float *targets, *rates; /* by example; a rate of 0 holds an example out */
    const float *scales; /* by column of A: the square of the feature's weight */
    float *duals, *weights; /* by example, and by column of A */
    float diagonal; /* 1 / (2 C) */
    int hinge; /* the squared hinge loss, or else the squared error */
} Problem;

/* Each loop comes twice: [0] takes int32 indices and [1] uint16. */
typedef struct {
    const char *name;
    void (*gram[2])(Sparse, const float *, float *, float *);
    void (*multiply[2])(Sparse, const float *, int64_t, float *);
    void (*descend[2])(Sparse, Problem);
} Variant;

#define VARIANT(set) ((Variant){#set, {gram_##set##_32, gram_##set##_16}, \
                                {multiply_##set##_32, multiply_##set##_16}, \
                                {descend_##set##_32, descend_##set##_16}})

#define TARGET
#define LANES (HAVE_BUILTINS ? 4 : 1)
#define NAME(x) x##_portable_32
#define INDEX int32_t
#include "product_loops.h"
#define NAME(x) x##_portable_16
#define INDEX uint16_t
#include "product_loops.h"
#undef TARGET
#undef LANES

#if HAVE_BUILTINS && defined(__x86_64__) && !defined(_WIN32)
#define HAVE_X86 1

#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define NAME(x) x##_avx2_32
#define INDEX int32_t
#include "product_loops.h"
#define NAME(x) x##_avx2_16
#define INDEX uint16_t
#include "product_loops.h"
#undef TARGET
#undef LANES

#define TARGET __attribute__((target("avx512f")))
#define LANES 16
#define NAME(x) x##_avx512_32
#define INDEX int32_t
#include "product_loops.h"
#define NAME(x) x##_avx512_16
#define INDEX uint16_t
#include "product_loops.h"
#endif

/* Lists the variants that this processor runs, slowest first; returns how many. */
static int list_variants(Variant found[3])
{
    int n = 0;
    found[n++] = VARIANT(portable);
#ifdef HAVE_X86
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        found[n++] = VARIANT(avx2);
    if (__builtin_cpu_supports("avx512f"))
        found[n++] = VARIANT(avx512);
#endif
    return n;
}
