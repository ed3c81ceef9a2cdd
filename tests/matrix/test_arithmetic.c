/* Products and cell-by-cell arithmetic on every mix of dense, strided and sparse operands. */
#include "support/numbers.h"
#include "support/problem.h"

typedef struct operand {
    miniml_cells cells;
    const miniml_matrix *matrix;
} operand;

typedef enum form { GAPLESS, STRIDED, SPARSE } form;

/* The gaps between rows hold guards, and the last row ends at a fence. */
static operand new_operand(uint64_t *state, size_t rows, size_t columns, form kind) {
    const size_t stride = columns + (kind == STRIDED ? 1 + random_below(state, 70) : 0);
    operand made = {{fenced_floats((rows - 1) * stride + columns), rows, columns, stride}, NULL};
    for (size_t r = 0; r < rows; r++)
        random_fill(state, cell_at(&made.cells, r, 0), columns, kind == SPARSE ? 0.8F : 0.1F);
    miniml_matrix *view = NULL;
    ASSERT_OK(miniml_matrix_view(&view, made.cells.values, rows, columns, stride, NULL, &error));
    hold_matrix(view);
    made.matrix = kind == SPARSE ? held_sparse(made.cells.values, rows, columns) : view;
    return made;
}

/* It starts full of sevens, so that a cell left unwritten shows. */
static miniml_matrix *new_result(size_t rows, size_t columns, size_t threads) {
    miniml_options options = parsed_options("classifier");
    options.threads = threads;
    float *sevens = held_memory(rows * columns, sizeof *sevens);
    for (size_t i = 0; i < rows * columns; i++)
        sevens[i] = 7;
    miniml_matrix *result = NULL;
    ASSERT_OK(miniml_matrix_from_floats(&result, sevens, rows, columns, &options, &error));
    return hold_matrix(result);
}

static double turned_cell(const operand *x, bool turned, size_t i, size_t j) {
    return (double)(turned ? *cell_at(&x->cells, j, i) : *cell_at(&x->cells, i, j));
}

/* Checks up to about 500 cells, spread over the result. */
static miniml_cells checked_product(uint64_t *state, const size_t sides[3], int transpose,
                                    const form forms[2], size_t threads) {
    const size_t rows = sides[0], depth = sides[1], columns = sides[2];
    const bool turn_a = transpose & MINIML_TRANSPOSE_A;
    const bool turn_b = transpose & MINIML_TRANSPOSE_B;
    const operand a = new_operand(state, turn_a ? depth : rows, turn_a ? rows : depth, forms[0]);
    const operand b =
        new_operand(state, turn_b ? columns : depth, turn_b ? depth : columns, forms[1]);
    miniml_matrix *result = new_result(rows, columns, threads);
    ASSERT_OK(miniml_matrix_product(result, a.matrix, b.matrix, transpose, &error));
    const miniml_cells c = {fenced_floats(rows * columns), rows, columns, columns};
    memcpy(c.values, miniml_matrix_row(result, 0), rows * columns * sizeof(float));
    for (size_t at = 0; at < rows * columns;
         at += 1 + random_below(state, rows * columns / 250 + 1)) {
        double sum = 0;
        double magnitude = 0;
        for (size_t k = 0; k < depth; k++) {
            const double term =
                turned_cell(&a, turn_a, at / columns, k) * turned_cell(&b, turn_b, k, at % columns);
            sum += term;
            magnitude += fabs(term);
        }
        ASSERT_NEAR(c.values[at], sum, 1e-6 * magnitude);
    }
    release_held();
    return c;
}

static miniml_cells check_product(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    static const size_t choices[] = {1, 1, 2, 3, 4, 7, 16, 17, 32, 48, 49, 64, 100, 129, 257, 520};
    static const form mixes[][2] = {{GAPLESS, GAPLESS}, {STRIDED, STRIDED}, {GAPLESS, STRIDED},
                                    {STRIDED, GAPLESS}, {SPARSE, STRIDED},  {STRIDED, SPARSE},
                                    {SPARSE, SPARSE}};
    size_t sides[3];
    do {
        for (size_t i = 0; i < 3; i++)
            sides[i] = choices[random_below(state, MINIML_COUNT(choices))];
    } while (sides[0] * sides[1] * sides[2] > 1000000);
    setenv("MINIML_ISA", kernels->name, 1);
    return checked_product(state, sides, (int)(number % 4), mixes[number % 7], 1);
}

START_TEST(multiplies_any_shapes_either_way_round) {
    sweep_kernels(check_product, 28 * 25);
}
END_TEST

/* Sides below, at and above each vector's width and each tile's height. */
static miniml_cells check_small_product(const miniml_kernels *kernels, size_t number,
                                        uint64_t *state) {
    const size_t sides[] = {1 + random_below(state, number % 3 ? 20 : 140),
                            1 + random_below(state, 60), 1 + number / 4};
    setenv("MINIML_ISA", kernels->name, 1);
    return checked_product(state, sides, (int)(number % 4), (const form[]){STRIDED, STRIDED}, 1);
}

START_TEST(multiplies_small_matrices_of_every_width) {
    sweep_kernels(check_small_product, 4 * 140);
}
END_TEST

START_TEST(one_cell_that_overflows_fails_a_small_product) {
    uint64_t state = 1;
    setenv("MINIML_ISA", miniml_kernels_usable((size_t)_i)->name, 1);
    for (int trial = 0; trial < 200; trial++, release_held(), release_fenced()) {
        const size_t height = 1 + random_below(&state, 70), depth = 1 + random_below(&state, 50);
        const size_t width = 1 + random_below(&state, trial % 2 ? 5 : 70);
        const operand a = new_operand(&state, depth, height, GAPLESS);
        const operand b = new_operand(&state, depth, width, GAPLESS);
        *cell_at(&a.cells, 0, random_below(&state, height)) = 1e30F;
        *cell_at(&b.cells, 0, random_below(&state, width)) = 1e30F;
        ASSERT_THAT(miniml_matrix_product(new_result(height, width, 1), a.matrix, b.matrix,
                                          MINIML_TRANSPOSE_A, NULL) == MINIML_ERROR_DATA);
    }
}
END_TEST

START_TEST(threads_change_no_bit_of_a_product) {
    const size_t sides[] = {333, 601, 430};
    const form forms[] = {_i == 4 ? SPARSE : STRIDED, GAPLESS};
    uint64_t states[] = {1, 1, 1};
    const miniml_cells alone = checked_product(&states[0], sides, _i % 4, forms, 1);
    for (size_t i = 1; i < 3; i++)
        ASSERT_SAME_BITS(checked_product(&states[i], sides, _i % 4, forms, 5 * i - 3).values,
                         alone.values, alone.rows * alone.width);
}
END_TEST

START_TEST(works_cell_by_cell) {
    uint64_t state = (uint64_t)_i;
    const operand a = new_operand(&state, 5, 37, (form)(_i % 3));
    const operand b = new_operand(&state, 5, 37, (form)(_i / 3));
    miniml_matrix *results[4];
    for (size_t i = 0; i < 4; i++)
        results[i] = new_result(5, 37, 0);
    ASSERT_OK(miniml_matrix_add(results[0], a.matrix, b.matrix, &error));
    ASSERT_OK(miniml_matrix_subtract(results[1], a.matrix, b.matrix, &error));
    ASSERT_OK(miniml_matrix_multiply(results[2], a.matrix, b.matrix, &error));
    ASSERT_OK(miniml_matrix_scale(results[3], a.matrix, -3, &error));
    ASSERT_OK(miniml_matrix_subtract(results[3], b.matrix, results[3], &error)); /* in place */
    for (size_t at = 0; at < 5 * 37; at++) {
        const double x = turned_cell(&a, false, at / 37, at % 37);
        const double y = turned_cell(&b, false, at / 37, at % 37);
        const double wanted[] = {x + y, x - y, x * y, y + 3 * x};
        for (size_t i = 0; i < 4; i++)
            ASSERT_NEAR(miniml_matrix_row(results[i], 0)[at], wanted[i], 4e-7);
    }
}
END_TEST

START_TEST(refuses_shapes_that_do_not_match) {
    miniml_matrix *square = new_result(2, 2, 0);
    miniml_matrix *wide = new_result(2, 3, 0);
    miniml_matrix *view = held_matrix(miniml_matrix_row(square, 0), 2, 2);
    ASSERT_FAILS(miniml_matrix_product(square, wide, wide, 0, &error), MINIML_ERROR_SHAPE,
                 "a has 3 columns, but b has 2 rows");
    ASSERT_FAILS(miniml_matrix_product(square, wide, wide, MINIML_TRANSPOSE_A, &error),
                 MINIML_ERROR_SHAPE, "must be 3 x 3");
    ASSERT_FAILS(miniml_matrix_product(square, wide, wide, 4, &error), MINIML_ERROR_ARGUMENT,
                 "transpose");
    ASSERT_FAILS(miniml_matrix_product(wide, square, wide, 0, &error), MINIML_ERROR_ARGUMENT,
                 "operands");
    ASSERT_FAILS(miniml_matrix_product(square, view, view, 0, &error), MINIML_ERROR_ARGUMENT,
                 "operands");
    ASSERT_FAILS(miniml_matrix_add(square, square, wide, &error), MINIML_ERROR_SHAPE, "2 x 3");
    ASSERT_FAILS(miniml_matrix_add(square, wide, wide, &error), MINIML_ERROR_SHAPE, "result");
    ASSERT_FAILS(miniml_matrix_add(view, square, square, &error), MINIML_ERROR_ARGUMENT,
                 "read-only");
}
END_TEST

START_TEST(a_result_is_never_left_with_nan_or_infinity) {
    const float zeros[4] = {0};
    const float sevens[] = {7, 7, 7, 7};
    const float damaged[] = {0, 0, INFINITY, 0};
    const float large[] = {1, 1, 1, 3e38F};
    miniml_matrix *(*const make)(const float *, size_t, size_t) = _i ? held_sparse : held_matrix;
    miniml_matrix *result = new_result(2, 2, 0);
    ASSERT_FAILS(miniml_matrix_multiply(result, result, make(large, 2, 2), &error),
                 MINIML_ERROR_DATA, "too large");
    ASSERT_FAILS(miniml_matrix_add(result, result, make(damaged, 2, 2), &error), MINIML_ERROR_DATA,
                 "b has infinity at row 1, column 0");
    ASSERT_FAILS(miniml_matrix_scale(result, result, NAN, &error), MINIML_ERROR_DATA, "factor");
    ASSERT_SAME_BITS(miniml_matrix_row(result, 0), sevens, 4);

    ASSERT_FAILS(miniml_matrix_product(result, make(large, 2, 2), make(large, 2, 2), 0, &error),
                 MINIML_ERROR_DATA, "too large");
    ASSERT_SAME_BITS(miniml_matrix_row(result, 0), zeros, 4);
    ASSERT_FAILS(miniml_matrix_product(result, make(damaged, 2, 2), make(zeros, 2, 2), 0, &error),
                 MINIML_ERROR_DATA, "a has infinity at row 1, column 0");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("arithmetic", multiplies_any_shapes_either_way_round,
              multiplies_small_matrices_of_every_width, refuses_shapes_that_do_not_match);
    size_t tables = 0;
    while (miniml_kernels_usable(tables))
        tables++;
    suite_add_loop(suite, one_cell_that_overflows_fails_a_small_product, tables);
    suite_add_loop(suite, threads_change_no_bit_of_a_product, 5);
    suite_add_loop(suite, works_cell_by_cell, 9);
    suite_add_loop(suite, a_result_is_never_left_with_nan_or_infinity, 2);
    return suite;
}
