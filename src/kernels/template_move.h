/* Copying, transposing and marking cells. */

static void copy_cells(const miniml_cells *given, const float *from, size_t from_step) {
    const miniml_cells to = *given;
    const size_t whole = to.width / MINIML_LINE * MINIML_LINE;
    for (size_t r = 0; r < to.rows; r++) {
        const float *source = from + r * from_step;
        float *row = to.values + r * to.stride;
        for (size_t j = 0; j < whole; j += MINIML_LINE) {
            miniml_prefetch(source, 16 * from_step + j);
            UNROLLED
            for (size_t v = j; v < j + MINIML_LINE; v += LANES)
                vec_store(row + v, vec_load(source + v));
        }
        for (size_t j = whole; j < miniml_padded(to.width); j += LANES)
            vec_store(row + j, load_within(source, j, to.width));
    }
}

/* Fills `rows` rows of a square from `columns` rows of `from`; the other columns become zero. */
INLINED void transpose_square(float *to, size_t to_step, const float *from, size_t from_step,
                              size_t rows, size_t columns) {
    vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] =
            rows >= LANES && columns >= LANES
                ? vec_load(from + i * from_step)
                : vec_load_part(from + (i < columns ? i : 0) * from_step, i < columns ? rows : 0);
    vec_transpose(square);
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        if (i < rows)
            vec_store(to + i * to_step, square[i]);
}

static void transpose_cells(const miniml_cells *given, const float *from, size_t from_step) {
    const miniml_cells to = *given;
    const bool far = to.width * from_step > 32768; /* spread too wide to be in a near cache */
    for (size_t j = 0; j < miniml_padded(to.width); j += LANES) {
        const size_t columns = j < to.width ? to.width - j : 0;
        const float *source = from + (columns ? j * from_step : 0);
        for (size_t r = 0; r < to.rows; r += LANES) {
            float *corner = to.values + r * to.stride + j;
            for (size_t i = 0; far && r % MINIML_LINE == 0 && i < LANES; i++)
                miniml_prefetch(source, (LANES + i) * from_step + r);
            if (r + LANES <= to.rows && columns >= LANES)
                transpose_square(corner, to.stride, source + r, from_step, LANES, LANES);
            else
                transpose_square(corner, to.stride, source + r, from_step,
                                 miniml_min(to.rows - r, LANES), columns);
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

static size_t list_marks(uint32_t *columns, miniml_mask mask, size_t width) {
    size_t marks = 0;
    for (size_t w = 0; w * MINIML_WORD < width; w++)
        for (uint64_t word = mask.words[w * mask.step]; word; word &= word - 1)
            columns[marks++] = (uint32_t)(w * MINIML_WORD + lowest_bit(word));
    return marks;
}
