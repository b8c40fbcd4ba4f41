/* Sparse x dense products, compiled for each instruction set and type of index.
 *
 * The including file defines NAME(x) and INDEX, and simd.h the vectors. The sparse
 * matrix A is n_rows of CSR. Dense arrays are row-major float32 with no alignment
 * required. Each sum runs in an order set by the entries alone.
 */
#define PARTS (STRIP / LANES)

/* Wide tables, which have int32 indices, reach more rows of a dense array than the
 * cache holds. So those are sent for AHEAD entries early, if the table has so many. */
#define SEND_FOR(array, stride, p) \
    if (sizeof(INDEX) == 4 && left >= n + AHEAD) \
        prefetch((array) + (int64_t)indices[(p) + AHEAD] * stride)

/* sums += value * row, over `n` vectors. */
TARGET static inline void NAME(add_row)(VECTOR *sums, int n, float value, const float *row)
{
    const VECTOR weight = vector_fill(value);
    for (int v = 0; v < n; v++)
        sums[v] = vector_multiply_add(weight, vector_load(row + v * LANES), sums[v]);
}

#define ADD_FOUR(a, b, c, d) vector_add(vector_add(a, b), vector_add(c, d))

/* sum = one sparse row times STRIP columns of x, whose rows are `stride` apart.
 * Four running sums hide the latency of the additions. */
TARGET static inline void NAME(gather)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride, float *sum)
{
    VECTOR sums[4][PARTS] = {0};
    int64_t p = 0;
    for (; p + 4 <= n; p += 4) {
        if (left >= n + FAR_AHEAD)
            prefetch(values + p + FAR_AHEAD), prefetch(indices + p + FAR_AHEAD);
        for (int u = 0; u < 4; u++) {
            SEND_FOR(x, stride, p + u);
            NAME(add_row)(sums[u], PARTS, values[p + u], x + indices[p + u] * stride);
        }
    }
    for (; p < n; p++) {
        SEND_FOR(x, stride, p);
        NAME(add_row)(sums[0], PARTS, values[p], x + indices[p] * stride);
    }
    for (int v = 0; v < PARTS; v++)
        vector_store(sum + v * LANES, ADD_FOUR(sums[0][v], sums[1][v], sums[2][v], sums[3][v]));
}

/* The same for WIDE columns, which are enough running sums as they are. Each entry
 * then reads adjacent cache lines, and the lines of a later entry are sent for. */
TARGET static inline void NAME(gather_wide)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride, float *sum)
{
    VECTOR sums[WIDE / LANES] = {0};
    for (int64_t p = 0; p < n; p++) {
        const float *later = x + indices[p + 8 < left ? p + 8 : p] * stride;
        for (int line = 0; line < WIDE; line += STRIP) prefetch(later + line);
        NAME(add_row)(sums, WIDE / LANES, values[p], x + indices[p] * stride);
    }
    for (int v = 0; v < WIDE / LANES; v++) vector_store(sum + v * LANES, sums[v]);
}

/* out[j] += a[j] * sum, for each entry j of one sparse row. Some processors hold a load
 * back until they know where all earlier stores go, so a BATCH of indices is read before
 * any is written to. */
#define ADD(p, column) \
    SEND_FOR(out, STRIP, p); \
    const VECTOR weight = vector_fill(values[p]); \
    for (int v = 0; v < PARTS; v++) { \
        float *at = out + (int64_t)(column) * STRIP + v * LANES; \
        vector_store(at, vector_multiply_add(weight, held[v], vector_load(at))); \
    }

TARGET static inline void NAME(scatter)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *sum, float *out)
{
    VECTOR held[PARTS];
    for (int v = 0; v < PARTS; v++) held[v] = vector_load(sum + v * LANES);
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
            NAME(gather)(ROW(stop), x, STRIP, image + stop * STRIP);
        for (int64_t i = start; i < stop; i++)
            NAME(scatter)(ROW(i), image + i * STRIP, out);
    }
}

/* One sparse row times a single column of x, summed and rounded as in `gather`. A
 * compiler may or may not fuse the operations on scalars, so this too uses vectors. */
TARGET static inline float NAME(dot)(
    int64_t n, int64_t left, const INDEX *indices, const float *values,
    const float *x, int64_t stride)
{
#define ADD_TERM(sum, p) \
    sum = vector_multiply_add(vector_fill(values[p]), vector_fill(x[indices[p] * stride]), sum)
    VECTOR sums[4] = {0};
    float lanes[LANES];
    int64_t p = 0;
    for (; p + 4 <= n; p += 4)
        for (int u = 0; u < 4; u++) ADD_TERM(sums[u], p + u);
    for (; p < n; p++) ADD_TERM(sums[0], p);
    vector_store(lanes, ADD_FOUR(sums[0], sums[1], sums[2], sums[3]));
    return lanes[0];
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
            NAME(gather_wide)(ROW(i), x + column, width, out + i * width + column);
        for (; width >= STRIP && column < width; column += STRIP) {
            const int64_t first = column + STRIP <= width ? column : width - STRIP;
            NAME(gather)(ROW(i), x + first, width, out + i * width + first);
        }
    }
}

#undef ADD
#undef ADD_FOUR
#undef ADD_TERM
#undef ROW
#undef SEND_FOR
#undef PARTS
