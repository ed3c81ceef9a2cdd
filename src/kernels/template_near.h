/* The product of operands that are small enough to be in a near cache, where they lie. It gives the
 * bits of template_multiply.h, but packs nothing and fetches nothing ahead.
 *
 * No sum goes on from an earlier one, so edges are met by working some cells out twice: the last
 * tile ends at the last row, and a strip's last vector at the last column. */

#define NEAR_ROWS 8 /* the tallest tile, for strips that leave it the registers */

/* Columns of the result. Only one that is narrower than a vector is `partial`. */
typedef struct near_strip {
    const miniml_block *block;
    size_t column, tail; /* where it starts, and from there its last vector */
    size_t row;          /* the first that is not done */
    vec trouble;         /* 0 until a sum is not finite */
} near_strip;

INLINED void store_near(near_strip *s, vec sums[NEAR_ROWS][ROW_VECTORS], float *c,
                        const size_t rows, const size_t vectors, const bool partial) {
    const size_t c_step = s->block->c_step, width = s->block->width,
                 tail = vectors > 1 ? s->tail : 0;
    vec checks[ROW_VECTORS];
    clear_sums(checks, vectors);
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            checks[v] = vec_fma(sums[r][v], vec_zero(), checks[v]);
            if (partial)
                vec_store_part(c + r * c_step, sums[r][v], width);
            else
                vec_store(c + r * c_step + (v + 1 < vectors ? v * LANES : tail), sums[r][v]);
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        s->trouble = vec_add(s->trouble, checks[v]);
}

INLINED void near_tile(near_strip *s, const size_t rows, const size_t vectors, const bool partial) {
    const miniml_block *block = s->block;
    const size_t row = miniml_min(s->row, block->rows - rows), width = block->width;
    const size_t a_row_step = block->a_row_step, a_depth_step = block->a_depth_step;
    const size_t b_step = block->b_step, tail = vectors > 1 ? s->tail : 0;
    const float *a = block->a + row * a_row_step, *b = block->b + s->column;
    vec sums[NEAR_ROWS][ROW_VECTORS];
    UNROLLED
    for (size_t r = 0; r < rows; r++)
        clear_sums(sums[r], vectors);
    for (size_t left = block->depth;; a += a_depth_step, b += b_step) {
        vec cells[ROW_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            cells[v] = partial ? vec_load_part(b, width)
                               : vec_load(b + (v + 1 < vectors ? v * LANES : tail));
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            const vec cell = vec_splat(a[r * a_row_step]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[r][v] = vec_fma(cell, cells[v], sums[r][v]);
        }
        if (--left == 0)
            break;
    }
    store_near(s, sums, block->c + row * block->c_step + s->column, rows, vectors, partial);
    s->row = row + rows;
}

/* Tall tiles while they would be more than half new, and then shorter ones. */
INLINED void near_tiles(near_strip *s, const size_t vectors, const bool partial) {
    const size_t rows = s->block->rows;
    const size_t tall = vectors * NEAR_ROWS <= TILE_VECTORS * TILE_ROWS ? NEAR_ROWS : TILE_ROWS;
    const size_t half = tall / 2;
    s->row = 0;
    while (vectors <= TILE_VECTORS && rows >= tall && rows - s->row > half)
        near_tile(s, tall, vectors, partial);
    while (vectors <= TILE_VECTORS && rows >= half && rows - s->row > 1)
        near_tile(s, half, vectors, partial);
    while (s->row < rows)
        near_tile(s, 1, vectors, partial);
}

static bool multiply_near(const miniml_block *block) {
    const size_t width = block->width, most = block->rows < 3 ? ROW_VECTORS : TILE_VECTORS;
    near_strip s = {block, 0, 0, 0, vec_zero()};
    if (width < LANES)
        near_tiles(&s, 1, true);
    for (size_t column = 0; width >= LANES && column < width; column += most * LANES) {
        const size_t end = miniml_min(width, column + most * LANES);
        s.column = miniml_min(column, end - LANES);
        s.tail = end - LANES - s.column;
#define CALL(n) near_tiles(&s, n, false)
        WITH_CONSTANT(CALL, miniml_groups(end - column, LANES), ROW_VECTORS)
#undef CALL
    }
    return !vec_nonzero(s.trouble);
}
