/* Products of rows with rows, summed in 16 logical lanes. */

#define DOT_ROWS                                                                                   \
    (LANES == 16 ? 4 : LANES == 8 ? 2 : 1) /* rows of `a` that share each load of `b` */

INLINED void dot_rows(float *c, size_t c_step, const miniml_cells *a, const float *left,
                      const float *right, const size_t rows) {
    const size_t whole = a->width / MINIML_LINE * MINIML_LINE;
    vec lines[DOT_ROWS][LINE_VECTORS];
    UNROLLED
    for (size_t r = 0; r < rows; r++)
        line_clear(lines[r]);
    for (size_t k = 0; k < whole; k += MINIML_LINE) {
        UNROLLED
        for (size_t i = 0; i < rows * LINE_VECTORS; i++) {
            const size_t r = i / LINE_VECTORS;
            const size_t v = i % LINE_VECTORS;
            lines[r][v] = vec_fma(vec_load(left + r * a->stride + k + v * LANES),
                                  vec_load(right + k + v * LANES), lines[r][v]);
        }
    }
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        UNROLLED
        for (size_t v = 0; v < LINE_VECTORS; v++)
            if (whole + v * LANES < a->width)
                lines[r][v] =
                    vec_fma(load_within(left + r * a->stride, whole + v * LANES, a->width),
                            load_within(right, whole + v * LANES, a->width), lines[r][v]);
        c[r * c_step] = line_sum(lines[r]);
    }
}

static void dots(const miniml_cells *given_c, const miniml_cells *given_a, const miniml_cells *b) {
    const miniml_cells c = *given_c;
    const miniml_cells a = *given_a;
    size_t r = 0;
    for (; r + DOT_ROWS <= c.rows; r += DOT_ROWS)
        for (size_t j = 0; j < c.width; j++)
            dot_rows(c.values + r * c.stride + j, c.stride, &a, a.values + r * a.stride,
                     b->values + j * b->stride, DOT_ROWS);
    for (; r < c.rows; r++)
        for (size_t j = 0; j < c.width; j++)
            dot_rows(c.values + r * c.stride + j, c.stride, &a, a.values + r * a.stride,
                     b->values + j * b->stride, 1);
}

INLINED void sampled_lines(const miniml_sampled_product *given, const size_t lines) {
    const miniml_sampled_product s = *given;
    const size_t fetches = s.next_b ? (MINIML_WORD + s.rows - 1) / s.rows : 0;
    float *lanes = s.lanes;
    for (size_t r = 0; r < s.rows; r++) {
        for (size_t i = r * fetches; i < miniml_min((r + 1) * fetches, MINIML_WORD); i++) {
            UNROLLED
            for (size_t l = 0; l < lines; l++)
                miniml_prefetch(s.next_b, (i * lines + l) * MINIML_LINE);
        }
        vec a[PANEL_VECTORS];
        UNROLLED
        for (size_t v = 0; v < lines * LINE_VECTORS; v++) {
            a[v] = vec_load(s.a + r * s.a_step + v * LANES);
            if (v % LINE_VECTORS == 0)
                miniml_prefetch(s.a, (r + 2) * s.a_step + v * LANES);
        }
        for (uint64_t word = s.words[r]; word; word &= word - 1, lanes += MINIML_LINE) {
            const float *b = s.b + lowest_bit(word) * lines * MINIML_LINE;
            UNROLLED
            for (size_t v = 0; v < LINE_VECTORS; v++) {
                vec sum = s.accumulate ? vec_load(lanes + v * LANES) : vec_zero();
                UNROLLED
                for (size_t l = 0; l < lines; l++)
                    sum = vec_fma(a[l * LINE_VECTORS + v],
                                  vec_load(b + l * MINIML_LINE + v * LANES), sum);
                vec_store(lanes + v * LANES, sum);
            }
        }
    }
}

static void multiply_sampled(const miniml_sampled_product *product) {
#define CALL(n) sampled_lines(product, n)
    WITH_CONSTANT(CALL, product->width / MINIML_LINE, PANEL / MINIML_LINE)
#undef CALL
}

static void collect(const miniml_cells *cells, const uint64_t *words, const float *lanes) {
    for (size_t r = 0; r < cells->rows; r++) {
        float *row = cells->values + r * cells->stride;
        for (size_t j = 0; j < miniml_padded(cells->width); j += LANES)
            vec_store(row + j, vec_zero());
        for (uint64_t word = words[r]; word; word &= word - 1, lanes += MINIML_LINE) {
            vec line[LINE_VECTORS];
            UNROLLED
            for (size_t v = 0; v < LINE_VECTORS; v++)
                line[v] = vec_load(lanes + v * LANES);
            row[lowest_bit(word)] = line_sum(line);
        }
    }
}
