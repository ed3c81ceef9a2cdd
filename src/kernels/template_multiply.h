/* The matrix product. Cells of `a` are broadcast, and rows of `b` are vectors, so each sum stays in
 * one lane and runs down the depth in order, however the work is cut and whatever is skipped. */

#define ROW_VECTORS 8   /* sums in flight that it takes to keep two FMA units busy */
#define DENSE_DEPTH 256 /* rows of a panel that fit any level 2 cache, with the next ones */

/* A part of a block that fits the registers. */
typedef struct tile {
    const miniml_block *block;
    const float *a, *b;
    float *c;
    size_t depth;
    size_t last_lanes; /* of the last vector of each row of c */
    bool accumulate;
    size_t ahead; /* how far on from each row of b to fetch a line */
} tile;

INLINED void load_sums(vec *sums, const tile *t, const float *c, const size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        if (!t->accumulate)
            sums[v] = vec_zero();
        else if (v + 1 < vectors || t->last_lanes == LANES)
            sums[v] = vec_load(c + v * LANES);
        else
            sums[v] = vec_load_part(c + v * LANES, t->last_lanes);
    }
}

/* Adding +0 turns -0 into +0, the one difference that skipping a zero could make. */
INLINED void store_sums(const vec *sums, const tile *t, float *c, const size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        if (v + 1 < vectors || t->last_lanes == LANES)
            vec_store(c + v * LANES, vec_add(sums[v], vec_zero()));
        else
            vec_store_part(c + v * LANES, vec_add(sums[v], vec_zero()), t->last_lanes);
    }
}

INLINED void dense_tile(const tile *given, const size_t rows, const size_t vectors) {
    const tile t = *given;
    const miniml_block block = *t.block;
    vec sums[TILE_ROWS][ROW_VECTORS];
    UNROLLED
    for (size_t r = 0; r < rows; r++)
        load_sums(sums[r], &t, t.c + r * block.c_step, vectors);

    for (size_t k = 0; k < t.depth; k++) {
        const float *a = t.a + k * block.a_depth_step;
        const float *b = t.b + k * block.b_step;
        vec row[ROW_VECTORS];
        if (rows > 1)
            miniml_prefetch(b, t.ahead);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            row[v] = vec_load(b + v * LANES);
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            const vec cell = vec_splat(a[r * block.a_row_step]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] = vec_fma(cell, row[v], sums[r][v]);
        }
    }

    UNROLLED
    for (size_t r = 0; r < rows; r++)
        store_sums(sums[r], &t, t.c + r * block.c_step, vectors);
}

INLINED void dense_tile_of_rows(const tile *t, const size_t rows, size_t vectors) {
#define CALL(n) dense_tile(t, rows, n)
    WITH_CONSTANT(CALL, vectors, rows == 1 ? ROW_VECTORS : TILE_VECTORS)
#undef CALL
}

static void any_dense_tile(const tile *t, size_t rows, size_t vectors){
#define CALL(n) dense_tile_of_rows(t, n, vectors)
    WITH_CONSTANT(CALL, rows, TILE_ROWS)
#undef CALL
}

/* Points a tile at up to `most` vectors from `column` on, and returns how many there are. */
INLINED size_t place_tile(tile *t, size_t row, size_t k, size_t column, size_t most) {
    const miniml_block *block = t->block;
    const size_t width = miniml_min(block->width - column, most * LANES);
    const size_t vectors = (width + LANES - 1) / LANES;
    t->a = block->a + row * block->a_row_step + k * block->a_depth_step;
    t->b = block->b + k * block->b_step + column;
    t->c = block->c + row * block->c_step + column;
    t->last_lanes = width - (vectors - 1) * LANES;
    t->accumulate = block->accumulate || k > 0;
    return vectors;
}

static void multiply_dense(const miniml_block *block) {
    const size_t most = block->rows == 1 ? ROW_VECTORS : TILE_VECTORS;
    tile t = {.block = block};
    for (size_t k = 0; k < block->depth; k += t.depth) {
        t.depth = block->depth - k < DENSE_DEPTH * 3 / 2 ? block->depth - k : DENSE_DEPTH;
        size_t fetched = block->cold ? 0 : block->width; /* columns of the next rows of b */
        for (size_t row = 0, rows = 0; row < block->rows; row += rows) {
            const size_t left = block->rows - row; /* two middling tiles beat a full and a thin */
            rows = left <= TILE_ROWS ? left : left < 2 * TILE_ROWS ? (left + 1) / 2 : TILE_ROWS;
            for (size_t column = 0; column < block->width; column += most * LANES) {
                const size_t vectors = place_tile(&t, row, k, column, most);
                t.ahead = fetched < block->width ? t.depth * block->b_step + fetched - column : 0;
                fetched += MINIML_LINE;
                any_dense_tile(&t, rows, vectors);
            }
        }
    }
}

/* Every row's marked cells among `t.depth` rows of b, which start at the mask's word `first`. */
INLINED void masked_tile(const tile *given, size_t first, const size_t vectors) {
    const tile t = *given;
    const miniml_block block = *t.block;
    const size_t words = (t.depth + MINIML_WORD - 1) / MINIML_WORD;
    const uint64_t *mask = block.mask.words + first * block.mask.step;
    const size_t fetches = t.ahead ? (MINIML_WORD + block.rows - 1) / block.rows : 0;
    for (size_t r = 0; r < block.rows; r++) {
        for (size_t k = r * fetches; k < miniml_min((r + 1) * fetches, MINIML_WORD); k++) {
            UNROLLED
            for (size_t v = 0; v < vectors; v += LINE_VECTORS)
                miniml_prefetch(t.b, t.ahead + k * block.b_step + v * LANES);
        }
        vec sums[ROW_VECTORS];
        load_sums(sums, &t, t.c + r * block.c_step, vectors);
        for (size_t w = 0; w < words; w++) {
            const float *a = t.a + r * block.a_row_step + w * MINIML_WORD * block.a_depth_step;
            const float *b = t.b + w * MINIML_WORD * block.b_step;
            for (uint64_t word = mask[w * block.mask.step + r]; word; word &= word - 1) {
                const size_t k = lowest_bit(word);
                const vec cell = vec_splat(a[k * block.a_depth_step]);
                const float *row = b + k * block.b_step;
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    sums[v] = vec_fma(cell, vec_load(row + v * LANES), sums[v]);
            }
        }
        store_sums(sums, &t, t.c + r * block.c_step, vectors);
    }
}

static void multiply_masked(const miniml_block *block) {
    /* Where rows of b are used several times each, take 64 at a time, which stay in the level 1
     * cache. Otherwise keep each row's sums in registers all the way down. */
    size_t marks = 0;
    const size_t last_whole = block->depth / MINIML_WORD / 2;
    for (size_t r = 0; r < block->rows && block->rows > 3; r++)
        marks += count_bits(block->mask.words[last_whole * block->mask.step + r]);
    const bool reused = marks > 3 * MINIML_WORD && marks > 3 * block->rows;

    tile t = {.block = block, .ahead = reused && block->cold ? MINIML_WORD * block->b_step : 0};
    for (size_t k = 0; k < block->depth; k += t.depth) {
        t.depth = reused ? MINIML_WORD : block->depth;
        for (size_t column = 0; column < block->width; column += ROW_VECTORS * LANES) {
#define CALL(n) masked_tile(&t, k / MINIML_WORD, n)
            WITH_CONSTANT(CALL, place_tile(&t, 0, k, column, ROW_VECTORS), ROW_VECTORS)
#undef CALL
        }
    }
}

static void multiply(const miniml_block *block) {
    assert(block->depth > 0 && block->width <= PANEL);
    if (block->mask.words)
        multiply_masked(block);
    else
        multiply_dense(block);
}
