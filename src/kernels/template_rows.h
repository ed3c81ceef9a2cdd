/* Kernels on a user's rows, which have no padding and may hold anything. */

static bool all_finite(const float *values, size_t count) {
    vec trouble[4] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    size_t j = 0;
    for (; j + 4 * LANES <= count; j += 4 * LANES) {
        UNROLLED
        for (size_t v = 0; v < 4; v++)
            trouble[v] = watch(trouble[v], vec_load(values + j + v * LANES));
    }
    for (; j < count; j += LANES)
        trouble[0] = watch(trouble[0], load_within(values, j, count));
    return !vec_nonzero(vec_add(vec_add(trouble[0], trouble[1]), vec_add(trouble[2], trouble[3])));
}

INLINED vec scale_vector(float *to, vec x, const float *offsets, const float *factors) {
    x = vec_mul(vec_sub(x, vec_load(offsets)), vec_load(factors));
    vec_store(to, x);
    return x;
}

static bool scale_row(float *to, const float *from, const float *offsets, const float *factors,
                      size_t count) {
    vec trouble = vec_zero();
    size_t j = 0;
    for (; j + LANES <= count; j += LANES)
        trouble =
            watch(trouble, scale_vector(to + j, vec_load(from + j), offsets + j, factors + j));
    for (; j % MINIML_LINE != 0 || j < count; j += LANES)
        trouble = watch(
            trouble, scale_vector(to + j, load_within(from, j, count), offsets + j, factors + j));
    return !vec_nonzero(trouble);
}

static bool mend_row(float *to, const float *from, const float *fills, const float *lows,
                     const float *highs, size_t count) {
    vec trouble = vec_zero();
    for (size_t j = 0; j < miniml_padded(count); j += LANES) {
        vec x = load_within(from, j, count);
        if (fills) /* only NaN is neither below 1 nor above 0 */
            x = vec_if_less(x, vec_splat(1), x, vec_if_less(vec_zero(), x, x, vec_load(fills + j)));
        trouble = watch(trouble, x);
        vec_store(to + j, lows ? vec_min(vec_load(highs + j), vec_max(vec_load(lows + j), x)) : x);
    }
    return !vec_nonzero(trouble);
}

static bool combine(float *to, const float *a, const float *b, float number,
                    miniml_operation operation, size_t count) {
    vec trouble = vec_zero();
    for (size_t j = 0; j < count; j += LANES) {
        const vec left = load_within(a, j, count);
        const vec right = operation == MINIML_SCALE ? vec_splat(number) : load_within(b, j, count);
        const vec added = operation == MINIML_BLEND ? vec_sub(right, left) : right;
        const vec x = operation <= MINIML_BLEND ? vec_fma(added, vec_splat(number), left)
                                                : vec_mul(left, right);
        trouble = watch(trouble, x);
        if (to && j + LANES <= count)
            vec_store(to + j, x);
        else if (to)
            vec_store_part(to + j, x, count - j);
    }
    return !vec_nonzero(trouble);
}

/* The vector header has no doubles, so this leaves its fixed-length loop to the compiler. */
static void tally(miniml_totals *totals, const float *const *rows, const float *weights,
                  size_t row_count, size_t column, size_t end) {
    for (; column < end; column += MINIML_LINE, totals++) {
        miniml_totals line = *totals;
        for (size_t r = 0; r < row_count; r++) {
            float cells[MINIML_LINE];
            float present[MINIML_LINE];
            UNROLLED
            for (size_t j = 0; j < MINIML_LINE; j += LANES) {
                const vec x = load_within(rows[r], column + j, end);
                vec_store(cells + j, x);
                vec_store(present + j,
                          vec_if_less(vec_zero(), vec_abs(x), vec_splat(weights[r]), vec_zero()));
            }
            miniml_prefetch(rows[r], column + 4 * MINIML_LINE);
            for (size_t j = 0; j < MINIML_LINE; j++)
                miniml_totals_add(&line, j, cells[j], present[j]);
        }
        *totals = line;
    }
}
