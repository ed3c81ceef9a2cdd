/* The matrix product. Cells of `a` are broadcast, and rows of `b` are vectors, so each sum stays in
 * one lane and runs down the depth in order, however the work is cut and whatever is skipped. */

#define ROW_VECTORS 8 /* sums in flight that it takes to keep two FMA units busy */
#define FETCHED_LINES (LANES == 16 ? 2 : 1) /* in each step down a tile's depth */

/* Where the fetching of memory has got to. It goes round the arrays, one a tile. */
typedef struct fetcher {
    miniml_ahead ahead;
    size_t array, at;
    size_t step; /* floats to move on in each step of depth, or for each masked row */
} fetcher;

/* Columns of a block that fit the registers, for part of its depth. */
typedef struct strip {
    const miniml_block *block;
    const float *a, *b;
    float *c;
    size_t depth;
    size_t last_lanes; /* of the last vector of each row of c */
    bool accumulate;
    fetcher fetch;
} strip;

/* Points a strip at up to `most` vectors from `column` on, and returns how many there are. */
INLINED size_t place_strip(strip *s, size_t row, size_t k, size_t column, size_t most) {
    const miniml_block *block = s->block;
    const size_t width = miniml_min(block->width - column, most * LANES);
    const size_t vectors = (width + LANES - 1) / LANES;
    s->a = block->a + row * block->a_row_step + k * block->a_depth_step;
    s->b = block->b + k * block->b_step + column;
    s->c = block->c + row * block->c_step + column;
    s->last_lanes = width - (vectors - 1) * LANES;
    s->accumulate = block->accumulate || k > 0;
    return vectors;
}

INLINED void load_sums(vec *sums, const float *c, size_t last_lanes, const size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sums[v] = v + 1 < vectors || last_lanes == LANES ? vec_load(c + v * LANES)
                                                         : vec_load_part(c + v * LANES, last_lanes);
}

INLINED void clear_sums(vec *sums, const size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sums[v] = vec_zero();
}

INLINED void store_sums(const vec *sums, float *c, size_t last_lanes, const size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        if (v + 1 < vectors || last_lanes == LANES)
            vec_store(c + v * LANES, sums[v]);
        else
            vec_store_part(c + v * LANES, sums[v], last_lanes);
    }
}

INLINED void fetch_line(const float *base, size_t at, bool claims) {
    if (claims)
        miniml_claim(base, at);
    else
        miniml_prefetch(base, at);
}

INLINED void fetch_lines(const float *base, size_t from, size_t count, bool claims) {
    for (size_t at = from; at < from + count; at += MINIML_LINE)
        fetch_line(base, at, claims);
}

/* The innermost loop: rows x vectors sums, all the way down the strip. */
INLINED void add_products(vec sums[TILE_ROWS][ROW_VECTORS], const strip *s, const float *a,
                          const size_t rows, const size_t vectors) {
    const size_t row_step = s->block->a_row_step;
    const size_t depth_step = s->block->a_depth_step;
    const size_t b_step = s->block->b_step;
    const float *fetched = s->fetch.ahead.starts[s->fetch.array];
    const size_t fetch_at = s->fetch.at;
    const size_t fetch_step = s->fetch.step;
    const bool claims = s->fetch.ahead.claims && s->fetch.array == 0;
    for (size_t k = 0; k < s->depth; k++) {
        vec row[ROW_VECTORS];
        UNROLLED
        for (size_t line = 0; line < FETCHED_LINES; line++)
            if (rows > 1 && vectors > 1)
                fetch_line(fetched, fetch_at + k * fetch_step + line * MINIML_LINE, claims);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            row[v] = vec_load(s->b + k * b_step + v * LANES);
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            const vec cell = vec_splat(a[k * depth_step + r * row_step]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] = vec_fma(cell, row[v], sums[r][v]);
        }
    }
}

INLINED void dense_tiles(strip *s, size_t tiles, const size_t rows, const size_t vectors) {
    const size_t c_step = s->block->c_step;
    const size_t last_lanes = s->last_lanes;
    vec trouble = vec_zero();
    for (size_t tile = 0; tile < tiles; tile++) {
        float *c = s->c + tile * rows * c_step;
        vec sums[TILE_ROWS][ROW_VECTORS];
        UNROLLED
        for (size_t r = 0; r < rows; r++)
            clear_sums(sums[r], vectors);
        if (s->accumulate) {
            UNROLLED
            for (size_t r = 0; r < rows; r++) {
                load_sums(sums[r], c + r * c_step, last_lanes, vectors);
                fetch_lines(c, (rows + r) * c_step, vectors * LANES, false);
            }
        }
        const size_t a_step = s->block->a_row_step;
        /* The CPU follows a long row of `a` by itself, once it has seen the start. */
        for (size_t r = 0; a_step > MINIML_DENSE_DEPTH && r < rows; r++)
            fetch_lines(s->a, ((tile + 1) * rows + r) * a_step, 6 * MINIML_LINE, false);
        add_products(sums, s, s->a + tile * rows * a_step, rows, vectors);
        UNROLLED
        for (size_t r = 0; r < rows; r++)
            store_sums(sums[r], c + r * c_step, last_lanes, vectors);

        if (s->block->overflowed) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                vec column = vec_zero(); /* stays 0 unless a sum is infinite or NaN */
                UNROLLED
                for (size_t r = 0; r < rows; r++)
                    column = vec_fma(sums[r][v], vec_zero(), column);
                trouble = vec_add(trouble, column);
            }
        }
        if (++s->fetch.array >= s->fetch.ahead.arrays) {
            s->fetch.array = 0;
            s->fetch.at += s->depth * s->fetch.step;
        }
    }
    if (s->block->overflowed && vec_nonzero(trouble))
        *s->block->overflowed = true;
}

INLINED void dense_tiles_of_rows(strip *s, size_t tiles, const size_t rows, size_t vectors) {
#define CALL(n) dense_tiles(s, tiles, rows, n)
    WITH_CONSTANT(CALL, vectors, rows == 1 ? ROW_VECTORS : TILE_VECTORS)
#undef CALL
}

static void any_dense_tiles(strip *s, size_t tiles, size_t rows, size_t vectors){
#define CALL(n) dense_tiles_of_rows(s, tiles, n, vectors)
    WITH_CONSTANT(CALL, rows, TILE_ROWS)
#undef CALL
}

/* Spreads the fetching of the block's cold weights, or else of what is ahead, over `steps`. */
INLINED fetcher fetcher_for(const miniml_block *block, bool cold, size_t lead, size_t steps) {
    fetcher fetch = {{{block->b, NULL, NULL}, 0, 0, false}, 0, 0, 0};
    if (block->ahead)
        fetch.ahead = *block->ahead;
    if (cold) {
        fetch.ahead = (miniml_ahead){{block->b}, 1, block->depth * block->b_step, false};
        fetch.at = lead * block->b_step;
    }
    if (fetch.ahead.arrays > 0)
        fetch.step = miniml_groups(fetch.ahead.floats, steps);
    return fetch;
}

/* The rows are dealt evenly to as few tiles as can hold them, since a thin tile runs slowly. */
static void multiply_dense(const miniml_block *block) {
    const size_t most = block->rows == 1 ? ROW_VECTORS : TILE_VECTORS;
    const size_t tiles = (block->rows + TILE_ROWS - 1) / TILE_ROWS;
    const size_t strips = (block->width + TILE_VECTORS * LANES - 1) / (TILE_VECTORS * LANES);
    strip s;
    s.block = block;
    s.fetch =
        fetcher_for(block, block->cold && most == TILE_VECTORS,
                    miniml_min(block->depth, MINIML_DENSE_DEPTH), tiles * strips * block->depth);
    s.fetch.step = miniml_min(s.fetch.step * s.fetch.ahead.arrays, FETCHED_LINES * MINIML_LINE);
    for (size_t k = 0; k < block->depth; k += s.depth) {
        s.depth =
            block->depth - k <= MINIML_DENSE_DEPTH * 3 / 2 ? block->depth - k : MINIML_DENSE_DEPTH;
        for (size_t row = 0, tile = 0; tile < tiles;) {
            const size_t left = block->rows - row;
            const size_t rows = tiles - tile == 1 ? left : miniml_groups(left, tiles - tile);
            const size_t alike =
                left - (rows - 1) * (tiles - tile); /* the rest get one row fewer */
            const size_t count =
                alike * s.depth <= MINIML_NEAR_DEPTH ? alike : MINIML_NEAR_DEPTH / s.depth;
            for (size_t column = 0; column < block->width; column += most * LANES)
                any_dense_tiles(&s, count, rows, place_strip(&s, row, k, column, most));
            row += count * rows;
            tile += count;
        }
    }
}

/* Every row's marked cells among the strip's rows of b, which start at the mask's word `first`. */
INLINED void masked_rows(strip *given, size_t first, const size_t vectors) {
    const strip s = *given;
    const miniml_block block = *s.block;
    const size_t words = (s.depth + MINIML_WORD - 1) / MINIML_WORD;
    const uint64_t *mask = block.mask.words + first * block.mask.step;
    for (size_t r = 0; r < block.rows; r++) {
        for (size_t i = 0; i < s.fetch.ahead.arrays; i++)
            fetch_lines(given->fetch.ahead.starts[i], s.fetch.at + r * s.fetch.step, s.fetch.step,
                        s.fetch.ahead.claims && i == 0);
        vec sums[ROW_VECTORS];
        clear_sums(sums, vectors);
        if (s.accumulate)
            load_sums(sums, s.c + r * block.c_step, s.last_lanes, vectors);
        for (size_t w = 0; w < words; w++) {
            const float *a = s.a + r * block.a_row_step + w * MINIML_WORD * block.a_depth_step;
            const float *b = s.b + w * MINIML_WORD * block.b_step;
            for (uint64_t word = mask[w * block.mask.step + r]; word; word &= word - 1) {
                const size_t k = lowest_bit(word);
                const vec cell = vec_splat(a[k * block.a_depth_step]);
                const float *row = b + k * block.b_step;
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    sums[v] = vec_fma(cell, vec_load(row + v * LANES), sums[v]);
            }
        }
        store_sums(sums, s.c + r * block.c_step, s.last_lanes, vectors);
    }
    given->fetch.at += block.rows * s.fetch.step;
}

/* How many rows of b to take from `k` on: few, so that they stay in the level 1 cache while every
 * row of `a` uses them, but enough to be worth reloading each row's sums. */
INLINED size_t span_at(const miniml_block *block, size_t k) {
    size_t end = k;
    for (size_t marks = 0; marks < MINIML_SPAN_MARKS * block->rows &&
                           end < miniml_min(block->depth, k + MINIML_DENSE_DEPTH);
         end += MINIML_WORD)
        marks +=
            count_marks((miniml_mask){block->mask.words + end / MINIML_WORD * block->mask.step, 0},
                        block->rows, 1);
    return miniml_min(end, block->depth) - k;
}

/* If most rows of b go unused, each row's sums stay in registers all the way down. */
static void multiply_masked(const miniml_block *block) {
    const bool reused =
        block->rows > 3 && count_marks(block->mask, block->rows, block->depth) > block->depth;
    strip s;
    s.block = block;
    s.fetch =
        fetcher_for(block, reused && block->cold, MINIML_DENSE_DEPTH, block->rows * block->depth);
    for (size_t k = 0; k < block->depth; k += s.depth) {
        s.depth = reused ? span_at(block, k) : block->depth;
        s.fetch.step = s.fetch.ahead.floats / block->depth * s.depth / block->rows + 1;
        for (size_t column = 0; column < block->width; column += ROW_VECTORS * LANES) {
#define CALL(n) masked_rows(&s, k / MINIML_WORD, n)
            WITH_CONSTANT(CALL, place_strip(&s, 0, k, column, ROW_VECTORS), ROW_VECTORS)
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
