/* Sparse x dense products, compiled for each instruction set and type of index.
 *
 * The including file defines NAME(x), TARGET, INDEX and LANES, the floats in one
 * vector. The sparse matrix A is n_rows of CSR. Dense arrays are row-major float32
 * with no alignment required. Each sum runs in an order set by the entries alone.
 */
#if LANES == 1
typedef float NAME(vector);
#else
typedef float NAME(vector)
    __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
#endif
#define VECTOR NAME(vector)
#define PARTS (STRIP / LANES)

/* Wide tables, which have int32 indices, reach more rows of a dense array than the
 * cache holds. So those are sent for AHEAD entries early, if the table has so many. */
#define SEND_FOR(array, stride, p) \
    if (sizeof(INDEX) == 4 && left >= n + AHEAD) \
        prefetch((array) + (int64_t)indices[(p) + AHEAD] * stride)

/* sum = one sparse row times STRIP columns of x, whose rows are `stride` apart.
 * Four running sums hide the latency of the additions. */
TARGET static inline void NAME(gather)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride, VECTOR *sum)
{
    VECTOR sums[4][PARTS] = {0};
    int64_t p = 0;
    for (; p + 4 <= n; p += 4) {
        if (left >= n + FAR) prefetch(values + p + FAR), prefetch(indices + p + FAR);
        for (int u = 0; u < 4; u++) {
            SEND_FOR(x, stride, p + u);
            const VECTOR *row = (const VECTOR *)(x + indices[p + u] * stride);
            for (int v = 0; v < PARTS; v++) sums[u][v] += values[p + u] * row[v];
        }
    }
    for (; p < n; p++) {
        SEND_FOR(x, stride, p);
        const VECTOR *row = (const VECTOR *)(x + indices[p] * stride);
        for (int v = 0; v < PARTS; v++) sums[0][v] += values[p] * row[v];
    }
    for (int v = 0; v < PARTS; v++)
        sum[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
}

/* The same for WIDE columns, which are enough running sums as they are. Each entry
 * then reads adjacent cache lines, and the lines of a later entry are sent for. */
TARGET static inline void NAME(gather_wide)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride, VECTOR *sum)
{
    VECTOR sums[WIDE / LANES] = {0};
    for (int64_t p = 0; p < n; p++) {
        const VECTOR *row = (const VECTOR *)(x + indices[p] * stride);
        const float *later = x + indices[p + 8 < left ? p + 8 : p] * stride;
        for (int line = 0; line < WIDE; line += STRIP) prefetch(later + line);
        for (int v = 0; v < WIDE / LANES; v++) sums[v] += values[p] * row[v];
    }
    for (int v = 0; v < WIDE / LANES; v++) sum[v] = sums[v];
}

/* out[j] += a[j] * sum * scales[j], for each entry j of one sparse row. `scales` may be
 * NULL. Some processors hold a load back until they know where all earlier stores go,
 * so a BATCH of indices is read before any is written to. */
#define ADD(p, column) \
    SEND_FOR(scales ? scales : out, STRIP, p); \
    for (int v = 0; v < PARTS; v++) { \
        const int64_t at = (int64_t)(column) * PARTS + v; \
        if (scales) ((VECTOR *)out)[at] += values[p] * held[v] * ((const VECTOR *)scales)[at]; \
        else ((VECTOR *)out)[at] += values[p] * held[v]; \
    }

TARGET static inline void NAME(scatter)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const VECTOR *sum, const float *scales, float *out)
{
    VECTOR held[PARTS];
    for (int v = 0; v < PARTS; v++) held[v] = sum[v];
    int64_t p = 0;
    for (; p + BATCH <= n; p += BATCH) {
        int64_t columns[BATCH];
        for (int u = 0; u < BATCH; u++) columns[u] = indices[p + u];
        for (int u = 0; u < BATCH; u++) { ADD(p + u, columns[u]) }
    }
    for (; p < n; p++) { ADD(p, indices[p]) }
}

/* A row's size, the entries from its start to the table's end, and its arrays. */
#define ROW(i) a.indptr[i + 1] - a.indptr[i], a.indptr[a.n_rows] - a.indptr[i], \
               (const INDEX *)a.indices + a.indptr[i], a.values + a.indptr[i]

/* image = A x and out += A' image, all STRIP columns wide. A is read from memory
 * once: a tile of it stays in cache, while x and out take turns beside it. */
TARGET static void NAME(gram)(Sparse a, const float *x, float *image, float *out)
{
    for (int64_t start = 0, stop = 0; start < a.n_rows; start = stop) {
        for (; stop < a.n_rows && a.indptr[stop] - a.indptr[start] < TILE; stop++)
            NAME(gather)(ROW(stop), x, STRIP, (VECTOR *)(image + stop * STRIP));
        for (int64_t i = start; i < stop; i++)
            NAME(scatter)(ROW(i), (const VECTOR *)(image + i * STRIP), NULL, out);
    }
}

/* One sparse row times a single column of x, summed in the order of `gather`. */
TARGET static inline float NAME(dot)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride)
{
    float sums[4] = {0};
    int64_t p = 0;
    for (; p + 4 <= n; p += 4)
        for (int u = 0; u < 4; u++) sums[u] += values[p + u] * x[indices[p + u] * stride];
    for (; p < n; p++) sums[0] += values[p] * x[indices[p] * stride];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* out = A x, where x and out are `width` columns wide. The last strip overlaps the
 * one before it when the width is not a multiple of STRIP. */
TARGET static void NAME(multiply)(Sparse a, const float *x, int64_t width, float *out)
{
    for (int64_t i = 0; i < a.n_rows; i++) {
        for (int64_t column = 0; width < STRIP && column < width; column++)
            out[i * width + column] = NAME(dot)(ROW(i), x + column, width);
        int64_t column = 0;
        for (; column + WIDE <= width; column += WIDE)
            NAME(gather_wide)(ROW(i), x + column, width, (VECTOR *)(out + i * width + column));
        for (; width >= STRIP && column < width; column += STRIP) {
            const int64_t first = column + STRIP <= width ? column : width - STRIP;
            NAME(gather)(ROW(i), x + first, width, (VECTOR *)(out + i * width + first));
        }
    }
}

/* One pass of dual coordinate descent for STRIP linear models at once; see Problem. */
TARGET static void NAME(descend)(Sparse a, Problem problem)
{
    for (int64_t step = 0; step < problem.n_steps; step++) {
        const int64_t example = problem.order[step], i = problem.rows[example];
        const float *target = problem.targets + example * STRIP;
        const float *rate = problem.rates + example * STRIP;
        float *dual = problem.duals + example * STRIP;
        union { VECTOR parts[PARTS]; float lanes[STRIP]; } score, change;
        int moved = 0;
        NAME(gather)(ROW(i), problem.weights, STRIP, score.parts);
        for (int j = 0; j < STRIP; j++) {
            const float gap = target[j] - score.lanes[j] - problem.diagonal * dual[j];
            float next = dual[j] + rate[j] * gap;
            if (problem.hinge && next * target[j] < 0) next = 0;
            change.lanes[j] = next - dual[j];
            moved |= next != dual[j];
            dual[j] = next;
        }
        if (moved) NAME(scatter)(ROW(i), change.parts, problem.scales, problem.weights);
    }
}

#undef ADD
#undef ROW
#undef SEND_FOR
#undef VECTOR
#undef PARTS
#undef NAME
#undef INDEX
