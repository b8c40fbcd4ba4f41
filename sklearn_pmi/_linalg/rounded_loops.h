/* The Gram product of a table in bytes, whose layout rounded.py describes. This is a
 * part of product_loops.h. */

#define AT_ONCE (PARTS < 8 ? 8 / PARTS : 1) /* rows of c, for eight running sums */

/* c += a b, where a is n_out by n_in with the given strides, and b and c are strips. */
TARGET static inline void NAME(add_product)(
    int n_out, int n_in, const float *a, int out_stride, int in_stride,
    const float *b, float *c)
{
    for (int i = 0; i < n_out; i += AT_ONCE, c += AT_ONCE * STRIP) {
        VECTOR sums[AT_ONCE * PARTS];
        for (int v = 0; v < AT_ONCE * PARTS; v++) sums[v] = vector_load(c + v * LANES);
        for (int k = 0; k < n_in; k++)
            for (int u = 0; u < AT_ONCE; u++)
                NAME(add_row)(sums + u * PARTS, PARTS,
                              a[(i + u) * out_stride + k * in_stride], b + k * STRIP);
        for (int v = 0; v < AT_ONCE * PARTS; v++) vector_store(c + v * LANES, sums[v]);
    }
}

/* For the head H of group g: image += H x, or if `back`, out += H' image. */
TARGET static void NAME(add_head)(
    Rounded a, int64_t g, const float *x, float *image, float *out, int back)
{
    const int8_t *codes = a.heads + a.head_starts[g] * GROUP;
    const float *steps = a.steps + g * GROUP;
    float square[GROUP * GROUP];
    image += g * GROUP * STRIP;
    for (int64_t j = 0; j < a.head_starts[g + 1] - a.head_starts[g]; j += GROUP) {
        for (int k = 0; k < GROUP; k++)
            for (int i = 0; i < GROUP; i++)
                square[k * GROUP + i] = steps[i] * codes[(j + k) * GROUP + i];
        if (back) NAME(add_product)(GROUP, GROUP, square, GROUP, 1, image, out + j * STRIP);
        else NAME(add_product)(GROUP, GROUP, square, 1, GROUP, x + j * STRIP, image);
    }
}

/* For the rest r of row i: image = r x, or if `back`, out += r' image. */
TARGET static inline void NAME(add_rest)(
    Rounded a, int64_t i, const float *x, float *image, float *out, int back)
{
    const int64_t start = a.indptr[i], n = a.indptr[i + 1] - start;
    const int64_t left = a.indptr[a.n_rows] - start;
    const INDEX *indices = (const INDEX *)a.indices + start;
    const float step = a.steps[i];
    for (int64_t p = 0; p < n; p++) a.scratch[p] = step * a.codes[start + p];
    if (back) NAME(scatter)(n, left, indices, a.scratch, image + i * STRIP, out);
    else NAME(gather)(n, left, indices, a.scratch, x, STRIP, image + i * STRIP);
}

/* As `gram`: each tile of whole groups goes forth and then back. */
TARGET static void NAME(gram_rounded)(Rounded a, const float *x, float *image, float *out)
{
    for (int64_t start = 0, stop = 0; start < a.n_rows; start = stop) {
        while (stop < a.n_rows && a.indptr[stop] - a.indptr[start] < TILE)
            stop = stop + GROUP < a.n_rows ? stop + GROUP : a.n_rows;
        for (int back = 0; back < 2; back++) {
            for (int64_t i = start; i < stop; i++) NAME(add_rest)(a, i, x, image, out, back);
            for (int64_t g = start / GROUP; g < stop / GROUP; g++)
                NAME(add_head)(a, g, x, image, out, back);
        }
    }
}

#undef AT_ONCE
