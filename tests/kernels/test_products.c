/* The product kernels, and those that move and mark cells for them, against float64. */
#include "support/numbers.h"

#include "kernels/product.h"

/* How far a float32 sum may stray, given the sum of its terms' sizes. */
static double rounding(double magnitude) {
    return 1e-6 * magnitude;
}

static miniml_mask new_mask(size_t rows, size_t width) {
    const size_t step = rows + 3;
    return (miniml_mask){(void *)fenced_floats(2 * step * miniml_groups(width, MINIML_WORD)), step};
}

static uint64_t *word_at(miniml_mask mask, size_t row, size_t column) {
    return &mask.words[column / MINIML_WORD * mask.step + row];
}

static bool is_marked(miniml_mask mask, size_t row, size_t column) {
    return *word_at(mask, row, column) >> column % MINIML_WORD & 1;
}

/* ---- multiply ---- */

/* A block of any width, with `a` either way round, and no cell to spare at the end of `a`. */
static miniml_block random_block(uint64_t *state, size_t rows, size_t depth, size_t width,
                                 float zero_share) {
    const bool turned = random_below(state, 2);
    const size_t gap = random_below(state, 4);
    miniml_block block = {.rows = rows, .depth = depth, .width = width};
    block.a_row_step = turned ? 1 : depth + gap;
    block.a_depth_step = turned ? rows + gap : 1;
    const size_t count = (rows - 1) * block.a_row_step + (depth - 1) * block.a_depth_step + 1;
    float *a = fenced_floats(count);
    random_fill(state, a, count, zero_share);
    const miniml_cells b = random_cells(state, depth, width, 1, 0.1F);
    block.a = a;
    block.b = b.values;
    block.b_step = b.stride;
    block.c_step = width + random_below(state, 5);
    block.accumulate = random_below(state, 2);
    block.cold = random_below(state, 2);
    return block;
}

static float left_cell(const miniml_block *block, size_t row, size_t k) {
    return block->a[row * block->a_row_step + k * block->a_depth_step];
}

static float starting_sum(size_t row, size_t column) {
    return (float)((row * 7 + column) % 11) - 5;
}

static miniml_cells multiply(const miniml_kernels *kernels, const miniml_block *block) {
    const miniml_cells c = {fenced_floats((block->rows - 1) * block->c_step + block->width),
                            block->rows, block->width, block->c_step};
    for (size_t r = 0; r < c.rows && block->accumulate; r++)
        for (size_t j = 0; j < c.width; j++)
            *cell_at(&c, r, j) = starting_sum(r, j);
    for (size_t column = 0; column < c.width; column += kernels->panel) {
        miniml_block panel = *block;
        panel.width = miniml_min(kernels->panel, c.width - column);
        panel.b += column;
        panel.c = c.values + column;
        kernels->multiply(&panel);
    }
    for (size_t r = 0; r + 1 < c.rows; r++)
        for (size_t j = c.width; j < c.stride; j++)
            ASSERT_THAT(is_guard(*cell_at(&c, r, j)));
    return c;
}

/* Every width up to the widest panel, with every count of rows up to two tiles and one. */
static miniml_cells check_dense(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    static const size_t depths[] = {1, 2, 3, 17, 64, 255, 257, 383, 384, 700};
    const size_t depth = depths[random_below(state, number % 8 ? 4 : MINIML_COUNT(depths))];
    const miniml_block block = random_block(state, number % 13 + 1, depth, number / 13 + 1, 0.1F);
    const miniml_cells c = multiply(kernels, &block);
    for (size_t r = 0; r < c.rows; r++) {
        for (size_t j = 0; j < c.width; j++) {
            double sum = block.accumulate ? (double)starting_sum(r, j) : 0;
            double magnitude = fabs(sum);
            for (size_t k = 0; k < depth; k++) {
                const double term =
                    (double)left_cell(&block, r, k) * (double)block.b[k * block.b_step + j];
                sum += term;
                magnitude += fabs(term);
            }
            ASSERT_NEAR(*cell_at(&c, r, j), sum, rounding(magnitude));
        }
    }
    return c;
}

START_TEST(multiplies_at_every_size) {
    sweep_kernels(check_dense, 13 * (MINIML_MAX_PANEL + 1));
}
END_TEST

/* The unmarked cells become guards, so reading one would spoil its row. */
static miniml_cells check_masked(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    static const float zero_shares[] = {0, 0.5F, 0.9F, 0.99F, 1};
    const size_t rows = 1 + random_below(state, number % 2 ? 4 : 70);
    const size_t depth = 1 + random_below(state, 200);
    miniml_block block = random_block(state, rows, depth, number / 2 + 1, zero_shares[number % 5]);
    const miniml_cells dense = multiply(kernels, &block);

    const miniml_cells a = fenced_cells(rows, depth);
    block.mask = new_mask(rows, depth);
    for (size_t r = 0; r < rows; r++) {
        for (size_t k = 0; k < depth; k++) {
            uint64_t *word = word_at(block.mask, r, k);
            *word = k % MINIML_WORD ? *word : 0;
            if (left_cell(&block, r, k) != 0) {
                *word |= (uint64_t)1 << k % MINIML_WORD;
                *cell_at(&a, r, k) = left_cell(&block, r, k);
            }
        }
    }
    block.a = a.values;
    block.a_row_step = a.stride;
    block.a_depth_step = 1;
    const miniml_cells masked = multiply(kernels, &block);
    for (size_t r = 0; r < rows; r++)
        ASSERT_SAME_BITS(cell_at(&masked, r, 0), cell_at(&dense, r, 0), dense.width);
    return masked;
}

START_TEST(skipping_zeros_changes_no_bit) {
    sweep_kernels(check_masked, 2 * (MINIML_MAX_PANEL + 1));
}
END_TEST

/* ---- dots, sample and collect ---- */

static void check_dot(float got, const miniml_cells *a, size_t row, const miniml_cells *b,
                      size_t other) {
    double sum = 0;
    double magnitude = 0;
    for (size_t k = 0; k < a->width; k++) {
        const double term = (double)*cell_at(a, row, k) * (double)*cell_at(b, other, k);
        sum += term;
        magnitude += fabs(term);
    }
    ASSERT_NEAR(got, sum, rounding(magnitude));
}

static miniml_cells check_dots(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_cells a = random_cells(state, 1 + random_below(state, 19), number + 1, 1, 0.2F);
    const miniml_cells b = random_cells(state, 1 + random_below(state, 9), number + 1, 1, 0.2F);
    const miniml_cells c = fenced_cells(a.rows, b.rows);
    kernels->dots(&c, &a, &b);
    for (size_t r = 0; r < c.rows; r++) {
        for (size_t j = 0; j < c.width; j++)
            check_dot(*cell_at(&c, r, j), &a, r, &b, j);
        ASSERT_THAT(is_guard(*cell_at(&c, r, c.width)));
    }
    return c;
}

START_TEST(multiplies_rows_by_rows) {
    sweep_kernels(check_dots, 200);
}
END_TEST

static miniml_cells check_samples(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t rows = 1 + random_below(state, 9);
    const miniml_cells c = fenced_cells(rows, 1 + number % MINIML_WORD);
    const miniml_cells a = random_cells(state, rows, 1 + number * 2, 1, 0);
    const miniml_cells b = random_cells(state, c.width, a.width, 1, 0);
    uint64_t words[9];
    for (size_t r = 0; r < rows; r++)
        words[r] = r == 2 ? 0 : random_bits(state) >> (MINIML_WORD - c.width);

    float *lanes = fenced_floats(rows * c.width * MINIML_LINE);
    for (size_t first = 0; first < a.width; first += kernels->panel) {
        const size_t width = miniml_padded(miniml_min(kernels->panel, a.width - first));
        float *panel = fenced_floats(b.rows * width);
        for (size_t i = 0; i < b.rows; i++)
            memcpy(panel + i * width, cell_at(&b, i, first), width * sizeof *panel);
        kernels->multiply_sampled(&(miniml_sampled_product){.rows = rows,
                                                            .width = width,
                                                            .words = words,
                                                            .a = a.values + first,
                                                            .a_step = a.stride,
                                                            .b = panel,
                                                            .lanes = lanes,
                                                            .accumulate = first > 0,
                                                            .next_b = number % 2 ? panel : NULL});
    }
    kernels->collect(&c, words, lanes);
    check_padding(&c);
    for (size_t r = 0; r < rows; r++) {
        for (size_t i = 0; i < c.width; i++) {
            if (words[r] >> i & 1)
                check_dot(*cell_at(&c, r, i), &a, r, &b, i);
            else
                ASSERT_NEAR(*cell_at(&c, r, i), 0, 0);
        }
    }
    return c;
}

START_TEST(multiplies_only_the_marked_cells) {
    sweep_kernels(check_samples, 140);
}
END_TEST

/* ---- Moving and marking ---- */

static miniml_cells check_moves(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t down = number < 1225 ? number % 35 + 1 : 60 + random_below(state, 80);
    const size_t across = number < 1225 ? number / 35 + 1 : 60 + random_below(state, 80);
    const size_t step = across + random_below(state, 4);
    float *from = fenced_floats((down - 1) * step + across);
    random_fill(state, from, (down - 1) * step + across, 0);
    const miniml_cells copy = fenced_cells(down, across);
    const miniml_cells turned = fenced_cells(across, down);
    const miniml_cells tight = {fenced_floats(down * across), across, down, down};
    kernels->copy(&copy, from, step);
    kernels->transpose(&turned, from, step);
    miniml_transpose(kernels, &tight, from, step);
    check_padding(&copy);
    check_padding(&turned);
    for (size_t r = 0; r < down; r++) {
        ASSERT_SAME_BITS(cell_at(&copy, r, 0), from + r * step, across);
        for (size_t j = 0; j < across; j++) {
            ASSERT_NEAR(*cell_at(&turned, j, r), from[r * step + j], 0);
            ASSERT_NEAR(*cell_at(&tight, j, r), from[r * step + j], 0);
        }
    }
    return turned;
}

START_TEST(copies_and_transposes) {
    sweep_kernels(check_moves, 1240);
}
END_TEST

static miniml_cells check_marks(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t rows = 1 + random_below(state, 140);
    const miniml_cells cells = random_cells(state, rows, number + 1, -1, 0.6F); /* zeros are -0 */
    const miniml_mask mask = new_mask(rows, cells.width);
    const miniml_mask turned = new_mask(cells.width, rows);
    kernels->mark(&cells, mask);
    miniml_mask_transpose(turned, mask, rows, cells.width);
    size_t count = 0;
    for (size_t r = 0; r < rows; r++) {
        for (size_t j = 0; j < cells.width; j++) {
            const bool present = *cell_at(&cells, r, j) != 0;
            count += present;
            ASSERT_THAT(is_marked(mask, r, j) == present && is_marked(turned, j, r) == present);
        }
    }
    ASSERT_THAT(*word_at(mask, rows, 0) == UINT64_MAX);
    ASSERT_THAT(kernels->count(mask, rows, cells.width) == count);
    ASSERT_THAT(kernels->count(turned, cells.width, rows) == count);
    return cells;
}

START_TEST(marks_counts_and_turns_masks) {
    sweep_kernels(check_marks, 135);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("products", multiplies_at_every_size, skipping_zeros_changes_no_bit,
                 multiplies_rows_by_rows, multiplies_only_the_marked_cells, copies_and_transposes,
                 marks_counts_and_turns_masks);
}
