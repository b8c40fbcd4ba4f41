/* One pass of dual coordinate descent, compiled for each instruction set by simd.h. */
#define PARTS (N_MODELS / LANES)
#define AHEAD 16 /* entries by which prefetching leads */

/* scores = one sparse row times the weights. Two running sums hide the latency. */
TARGET static inline void IN_SET(predict)(Problem p, int64_t start, int64_t stop, float *scores)
{
    VECTOR even[PARTS], odd[PARTS];
    for (int v = 0; v < PARTS; v++) even[v] = odd[v] = vector_fill(0);
    for (int64_t e = start; e < stop; e += 2) {
        const int64_t next = e + 1 < stop ? e + 1 : e;
        const float *a = p.weights + (int64_t)p.indices[e] * N_MODELS;
        const float *b = p.weights + (int64_t)p.indices[next] * N_MODELS;
        const int64_t later = e + AHEAD + 1 < stop ? e + AHEAD : e;
        for (int k = 0; k <= (later > e); k++) {
            prefetch(p.weights + (int64_t)p.indices[later + k] * N_MODELS);
            prefetch(p.scales + (int64_t)p.indices[later + k] * N_MODELS);
        }
        const VECTOR x = vector_fill(p.values[e]);
        const VECTOR y = vector_fill(next > e ? p.values[next] : 0);
        for (int v = 0; v < PARTS; v++) {
            even[v] = vector_multiply_add(x, vector_load(a + v * LANES), even[v]);
            odd[v] = vector_multiply_add(y, vector_load(b + v * LANES), odd[v]);
        }
    }
    for (int v = 0; v < PARTS; v++) vector_store(scores + v * LANES, vector_add(even[v], odd[v]));
}

/* weights += one sparse row times the changes, times the scales of its features. */
TARGET static inline void IN_SET(update)(Problem p, int64_t start, int64_t stop, const float *changes)
{
    VECTOR held[PARTS];
    for (int v = 0; v < PARTS; v++) held[v] = vector_load(changes + v * LANES);
    for (int64_t e = start; e < stop; e++) {
        const int64_t at = (int64_t)p.indices[e] * N_MODELS;
        const VECTOR x = vector_fill(p.values[e]);
        for (int v = 0; v < PARTS; v++) {
            float *weights = p.weights + at + v * LANES;
            const VECTOR scales = vector_load(p.scales + at + v * LANES);
            vector_store(weights, vector_multiply_add(vector_multiply(x, held[v]), scales, vector_load(weights)));
        }
    }
}

TARGET static void IN_SET(descend)(Problem p, const int64_t *order, int64_t n_steps)
{
    float sums[3][N_MODELS] = {{0}};
    for (int64_t step = 0; step < n_steps; step++) {
        const int64_t i = order[step], start = p.indptr[i], stop = p.indptr[i + 1];
        const float *example = p.examples + i * 3 * N_MODELS;
        float scores[N_MODELS], changes[N_MODELS], duals[N_MODELS];
        int moved = 0;
        if (step + 1 < n_steps) {
            const int64_t next = order[step + 1];
            prefetch(p.indices + p.indptr[next]), prefetch(p.values + p.indptr[next]);
            for (int k = 0; k < 3; k++) prefetch(p.examples + (next * 3 + k) * N_MODELS);
            prefetch(p.duals + next * N_MODELS);
        }
        IN_SET(predict)(p, start, stop, scores);
        for (int j = 0; j < N_MODELS; j++) {
            const float total = example[j], pull = example[N_MODELS + j];
            const float square = example[2 * N_MODELS + j], dual = p.duals[i * N_MODELS + j];
            const float others = p.offsets[j] + scores[j] - square * dual;
            /* Past a margin, the rows of that side have no loss, and so no weight. */
            const float reach = others + square * pull, margin = p.margin * (1 + square * total);
            const float side = (float)((reach > margin) - (reach < -margin));
            const float spent = side * (side * total + pull) / 2;
            const float next = (pull - side * spent - (total - spent) * others) / (1 + square * (total - spent));
            const float score = others + square * next - p.offsets[j];
            changes[j] = (next - dual) * p.running[j];
            duals[j] = dual + changes[j];
            sums[0][j] += total * (score - scores[j]) * (score - scores[j]);
            sums[1][j] += total * score;
            sums[2][j] += total * score * score;
        }
        for (int j = 0; j < N_MODELS; j++) {
            p.duals[i * N_MODELS + j] = duals[j];
            moved |= changes[j] != 0;
        }
        if (moved) IN_SET(update)(p, start, stop, changes);
    }
    for (int j = 0; j < 3 * N_MODELS; j++) p.sums[j] += sums[j / N_MODELS][j % N_MODELS];
}

#undef PARTS
