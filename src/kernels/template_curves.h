/* Piecewise-linear curves of each column, and the gates on a network's inputs. */

#define CURVE_ROWS (LANES == 8 ? 2 : 4)  /* rows that share each load of a ramp */
#define CURVE_RAMPS (LANES == 8 ? 2 : 4) /* ramps that share each load of a row */

static void squash(const miniml_cells *given, const float *from, size_t from_step) {
    const miniml_cells to = *given;
    for (size_t r = 0; r < to.rows; r++) {
        for (size_t j = 0; j < miniml_padded(to.width); j += LANES) {
            const vec z = vec_min(vec_splat(1e6F),
                                  vec_max(vec_splat(-1e6F), vec_load(from + r * from_step + j)));
            const vec share = vec_mul(z, vec_splat(1.0F / MINIML_SQUASH));
            vec_store(to.values + r * to.stride + j,
                      vec_div(z, vec_sqrt(vec_fma(share, share, vec_splat(1)))));
        }
    }
}

/* How far x has come along a ramp is min(x, its end) - min(x, its start). Returns the curves'
 * heights at one vector of columns of `rows` rows. */
INLINED void trace_rows(const miniml_ramps *ramps, const float *rises, const float *x,
                        size_t x_step, vec heights[CURVE_ROWS][2], size_t column,
                        const size_t rows) {
    const size_t step = ramps->stride;
    vec cells[CURVE_ROWS];
    vec passed[CURVE_ROWS];
    vec means[2] = {vec_zero(), vec_zero()};
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        cells[r] = vec_load(x + r * x_step + column);
        passed[r] = vec_min(cells[r], vec_load(ramps->knots + column));
        heights[r][0] = heights[r][1] = vec_zero();
    }
    for (size_t at = column; at < MINIML_RAMPS * step; at += step) {
        const vec end = vec_load(ramps->knots + at + step);
        vec slopes[2];
        UNROLLED
        for (size_t c = 0; c < 2; c++) {
            const vec rise = vec_load(rises + c * MINIML_RAMPS * step + at);
            slopes[c] = vec_mul(rise, vec_load(ramps->slopes + at));
            means[c] = vec_fma(rise, vec_load(ramps->means + at), means[c]);
        }
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            const vec next = vec_min(cells[r], end);
            const vec along = vec_sub(next, passed[r]);
            passed[r] = next;
            heights[r][0] = vec_fma(along, slopes[0], heights[r][0]);
            heights[r][1] = vec_fma(along, slopes[1], heights[r][1]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < 2 * rows; i++)
        heights[i / 2][i % 2] = vec_sub(heights[i / 2][i % 2], means[i % 2]);
}

INLINED void trace_block(const miniml_ramps *ramps, const float *rises, const miniml_cells *x,
                         float *to, size_t to_step, size_t row, size_t column, const size_t rows) {
    vec heights[CURVE_ROWS][2];
    trace_rows(ramps, rises, x->values + row * x->stride, x->stride, heights, column, rows);
    UNROLLED
    for (size_t i = 0; i < 2 * rows; i++) {
        float *at = to + (row + i / 2) * to_step + i % 2 * x->width + column;
        if (column + LANES <= x->width)
            vec_store(at, heights[i / 2][i % 2]);
        else
            vec_store_part(at, heights[i / 2][i % 2], x->width - column);
    }
}

static void trace(const miniml_ramps *given, const float *rises, const miniml_cells *given_x,
                  float *to, size_t to_step) {
    const miniml_ramps ramps = *given;
    const miniml_cells x = *given_x;
    for (size_t column = 0; column < x.width; column += LANES) {
        size_t r = 0;
        for (; r + CURVE_ROWS <= x.rows; r += CURVE_ROWS)
            trace_block(&ramps, rises, &x, to, to_step, r, column, CURVE_ROWS);
        for (; r < x.rows; r++)
            trace_block(&ramps, rises, &x, to, to_step, r, column, 1);
    }
}

/* The gradient of a few ramps' rises, from `first` on, at one vector of columns. */
INLINED void retrace_ramps(const miniml_ramps *ramps, float *gradient, const miniml_cells *x,
                           const float *deltas, size_t deltas_step, size_t first, size_t column) {
    const size_t step = ramps->stride;
    vec knots[CURVE_RAMPS + 1];
    vec sums[CURVE_RAMPS + 1][2]; /* the last are those of the deltas alone */
    UNROLLED
    for (size_t k = 0; k <= CURVE_RAMPS; k++) {
        knots[k] = vec_load(ramps->knots + (first + k) * step + column);
        sums[k][0] = sums[k][1] = vec_zero();
    }
    for (size_t r = 0; r < x->rows; r++) {
        const vec cell = vec_load(x->values + r * x->stride + column);
        const vec delta[2] = {vec_load(deltas + r * deltas_step + column),
                              vec_load(deltas + r * deltas_step + x->width + column)};
        vec passed = vec_min(cell, knots[0]);
        UNROLLED
        for (size_t k = 0; k < CURVE_RAMPS; k++) {
            const vec next = vec_min(cell, knots[k + 1]);
            const vec along = vec_sub(next, passed);
            passed = next;
            sums[k][0] = vec_fma(along, delta[0], sums[k][0]);
            sums[k][1] = vec_fma(along, delta[1], sums[k][1]);
        }
        sums[CURVE_RAMPS][0] = vec_add(sums[CURVE_RAMPS][0], delta[0]);
        sums[CURVE_RAMPS][1] = vec_add(sums[CURVE_RAMPS][1], delta[1]);
    }
    UNROLLED
    for (size_t i = 0; i < 2 * CURVE_RAMPS; i++) {
        const size_t at = (first + i / 2) * step + column;
        const vec sum = vec_sub(vec_mul(sums[i / 2][i % 2], vec_load(ramps->slopes + at)),
                                vec_mul(sums[CURVE_RAMPS][i % 2], vec_load(ramps->means + at)));
        vec_store(gradient + i % 2 * MINIML_RAMPS * step + at,
                  within(column, x->width, sum, vec_zero()));
    }
}

static void retrace(const miniml_ramps *given, float *gradient, const miniml_cells *given_x,
                    const float *deltas, size_t deltas_step) {
    const miniml_ramps ramps = *given;
    const miniml_cells x = *given_x;
    for (size_t column = 0; column < x.width; column += LANES)
        for (size_t first = 0; first < MINIML_RAMPS; first += CURVE_RAMPS)
            retrace_ramps(&ramps, gradient, &x, deltas, deltas_step, first, column);
}

static void gate(const miniml_cells *given, const float *from, const float *gates) {
    const miniml_cells to = *given;
    for (size_t j = 0; j < miniml_padded(to.width); j += LANES) {
        const vec factor = vec_load(gates + j);
        for (size_t at = j; at < to.rows * to.stride; at += to.stride)
            vec_store(to.values + at,
                      within(j, to.width, vec_mul(vec_load(from + at), factor), vec_zero()));
    }
}

static void ungate(const miniml_cells *given, const float *inputs, const float *gates,
                   float *gradient) {
    const miniml_cells deltas = *given;
    for (size_t j = 0; j < miniml_padded(deltas.width); j += LANES) {
        const vec factor = vec_load(gates + j);
        vec sum = vec_zero();
        for (size_t at = j; at < deltas.rows * deltas.stride; at += deltas.stride) {
            const vec delta = vec_load(deltas.values + at);
            sum = vec_fma(delta, vec_load(inputs + at), sum);
            vec_store(deltas.values + at, vec_mul(delta, factor));
        }
        vec_store(gradient + j, within(j, deltas.width, sum, vec_zero()));
    }
}
