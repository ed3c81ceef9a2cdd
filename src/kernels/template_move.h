/* Copying, transposing and marking cells. */

static void copy_cells(const miniml_cells *given, const float *from, size_t from_step) {
    const miniml_cells to = *given;
    for (size_t r = 0; r < to.rows; r++) {
        for (size_t j = 0; j < miniml_padded(to.width); j += LANES) {
            miniml_prefetch(from, (r + 8) * from_step + j);
            vec_store(to.values + r * to.stride + j,
                      load_within(from + r * from_step, j, to.width));
        }
    }
}

/* Fills `rows` rows of a square from `columns` rows of `from`; the other columns become zero. */
INLINED void transpose_square(float *to, size_t to_step, const float *from, size_t from_step,
                              size_t rows, size_t columns) {
    vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] = i < columns ? load_within(from + i * from_step, 0, rows) : vec_zero();
    vec_transpose(square);
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        if (i < rows)
            vec_store(to + i * to_step, square[i]);
}

static void transpose_cells(const miniml_cells *given, const float *from, size_t from_step) {
    const miniml_cells to = *given;
    for (size_t j = 0; j < miniml_padded(to.width); j += LANES) {
        const size_t columns = j < to.width ? to.width - j : 0;
        const float *source = from + (columns ? j * from_step : 0);
        for (size_t r = 0; r < to.rows; r += LANES) {
            float *corner = to.values + r * to.stride + j;
            if (r + LANES <= to.rows && columns >= LANES)
                transpose_square(corner, to.stride, source + r, from_step, LANES, LANES);
            else
                transpose_square(corner, to.stride, source + r, from_step, to.rows - r, columns);
        }
    }
}

static void mark(const miniml_cells *given, miniml_mask mask) {
    const miniml_cells cells = *given;
    for (size_t first = 0; first < cells.width; first += MINIML_WORD) {
        const size_t width = cells.width - first;
        for (size_t r = 0; r < cells.rows; r++) {
            const float *row = cells.values + r * cells.stride + first;
            uint64_t word = 0;
            UNROLLED
            for (size_t j = 0; j < MINIML_WORD; j += LANES)
                if (j < width)
                    word |= (uint64_t)vec_nonzero(vec_load(row + j)) << j;
            mask.words[first / MINIML_WORD * mask.step + r] = word;
        }
    }
}

static size_t count_marks(miniml_mask mask, size_t rows, size_t width) {
    size_t marks = 0;
    for (size_t w = 0; w * MINIML_WORD < width; w++)
        for (size_t r = 0; r < rows; r++)
            marks += count_bits(mask.words[w * mask.step + r]);
    return marks;
}
