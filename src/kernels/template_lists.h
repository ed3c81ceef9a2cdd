/* Products whose left side is lists of cells. Each gives the bits of its dense twin. */

#define LISTED_LEAD 8 /* how many entries ahead a row of `b` is fetched */

INLINED void listed_rows(const miniml_cells *c, const miniml_lists *a, const float *b,
                         size_t b_step, const size_t vectors) {
    const uint32_t *columns = a->columns;
    const float *values = a->values;
    const size_t last = a->starts[c->rows] - 1;
    for (size_t r = 0; r < c->rows; r++) {
        vec sums[ROW_VECTORS];
        clear_sums(sums, vectors);
        for (size_t e = a->starts[r], end = a->starts[r + 1]; e < end; e++) {
            const vec cell = vec_splat(values[e]);
            const float *row = b + columns[e] * b_step;
            const size_t ahead = columns[miniml_min(e + LISTED_LEAD, last)] * b_step;
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                if (v % LINE_VECTORS == 0)
                    miniml_prefetch(b, ahead + v * LANES);
                sums[v] = vec_fma(cell, vec_load(row + v * LANES), sums[v]);
            }
        }
        store_sums(sums, c->values + r * c->stride, LANES, vectors);
    }
}

static void multiply_lists(const miniml_cells *c, const miniml_lists *a, const float *b,
                           size_t b_step) {
    const size_t width = miniml_padded(c->width);
    for (size_t column = 0; column < width; column += ROW_VECTORS * LANES) {
        const miniml_cells part = miniml_cells_part(c, 0, c->rows, column, 0);
#define CALL(n) listed_rows(&part, a, b + column, b_step, n)
        WITH_CONSTANT(CALL, miniml_min((width - column) / LANES, ROW_VECTORS), ROW_VECTORS)
#undef CALL
    }
}

/* vec_fma for one lane. */
INLINED float lane_fma(float a, float b, float c) {
    float lanes[LANES];
    vec_store(lanes, vec_fma(vec_splat(a), vec_splat(b), vec_splat(c)));
    return lanes[0];
}

static void dot_lists(const miniml_cells *c, const miniml_lists *a, const miniml_cells *b) {
    const uint32_t *columns = a->columns;
    const float *values = a->values;
    const size_t last = a->starts[c->rows] - 1;
    for (size_t j = 0; j < c->width; j++) {
        const float *right = b->values + j * b->stride;
        for (size_t r = 0; r < c->rows; r++) {
            float lanes[MINIML_LINE] = {0};
            for (size_t e = a->starts[r], end = a->starts[r + 1]; e < end; e++) {
                miniml_prefetch(right, columns[miniml_min(e + 4 * LISTED_LEAD, last)]);
                float *lane = lanes + columns[e] % MINIML_LINE;
                *lane = lane_fma(values[e], right[columns[e]], *lane);
            }
            vec line[LINE_VECTORS];
            UNROLLED
            for (size_t v = 0; v < LINE_VECTORS; v++)
                line[v] = vec_load(lanes + v * LANES);
            c->values[r * c->stride + j] = line_sum(line);
        }
    }
}
