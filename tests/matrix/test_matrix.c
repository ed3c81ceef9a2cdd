/* Making, reading and rearranging matrices, their statistics and their splits. */
#include "support/numbers.h"
#include "support/problem.h"

static const float six[] = {1, 0, 3, 0, 0, 6};

static float cell_of(const miniml_matrix *matrix, size_t row, size_t column) {
    float value = NAN;
    ASSERT_OK(miniml_matrix_get(matrix, row, column, &value, &error));
    return value;
}

START_TEST(every_form_holds_the_same_cells) {
    const double doubles[] = {1, 1e-60, 3, 0, 0, 6};
    const float strided[] = {1, 0, 3, NAN, NAN, 0, 0, 6};
    miniml_matrix *forms[4] = {NULL};
    ASSERT_OK(miniml_matrix_create(&forms[0], 2, 3, NULL, &error));
    for (size_t i = 0; i < 6; i++)
        if (six[i] != 0)
            ASSERT_OK(miniml_matrix_set(forms[0], i / 3, i % 3, six[i], &error));
    ASSERT_OK(miniml_matrix_from_floats(&forms[1], six, 2, 3, NULL, &error));
    ASSERT_OK(miniml_matrix_from_doubles(&forms[2], doubles, 2, 3, NULL, &error));
    ASSERT_OK(miniml_matrix_view(&forms[3], strided, 2, 3, 5, NULL, &error));
    for (size_t f = 0; f < 5; f++) {
        const miniml_matrix *matrix = f < 4 ? hold_matrix(forms[f]) : held_sparse(six, 2, 3);
        float cells[6];
        ck_assert(miniml_matrix_rows(matrix) == 2 && miniml_matrix_columns(matrix) == 3);
        for (size_t i = 0; i < 6; i++)
            ASSERT_NEAR(cell_of(matrix, i / 3, i % 3), six[i], 0);
        ASSERT_OK(miniml_matrix_get_row(matrix, 0, cells, &error));
        ASSERT_OK(miniml_matrix_get_row(matrix, 1, cells + 3, &error));
        ASSERT_SAME_BITS(cells, six, 6);
        ck_assert_ptr_null(miniml_matrix_row(matrix, f < 4 ? 2 : 0));
    }
    ASSERT_SAME_BITS(miniml_matrix_row(forms[1], 0), six, 6);
}
END_TEST

START_TEST(a_strided_view_copies_nothing) {
    allocation_counter counter = {0};
    miniml_options options = parsed_options("classifier");
    options.allocator = counting_allocator(&counter);
    float *cells = held_memory(1000 * 50, sizeof *cells);
    miniml_matrix *view = NULL;
    ASSERT_OK(miniml_matrix_view(&view, cells, 1000, 40, 50, &options, &error));
    cells[999 * 50 + 39] = 7;
    ck_assert_ptr_eq(miniml_matrix_row(view, 999), cells + 999 * 50);
    ASSERT_NEAR(cell_of(view, 999, 39), 7, 0);
    ck_assert_uint_lt(counter.peak_bytes, 1000);
    miniml_matrix_free(view);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(selects_and_transposes) {
    const problem p = new_problem(70, 131, 2, 0.8F, 1);
    const miniml_matrix *source = _i ? p.sparse : p.x;
    const size_t rows[] = {69, 0, 5, 5};
    miniml_matrix *selection = NULL;
    miniml_matrix *turned = NULL;
    ASSERT_OK(miniml_matrix_select(&selection, source, rows, 4, &error));
    ASSERT_OK(miniml_matrix_transpose(&turned, source, &error));
    ck_assert(miniml_matrix_rows(hold_matrix(selection)) == 4);
    ck_assert(miniml_matrix_rows(hold_matrix(turned)) == 131);
    ck_assert_int_eq(!miniml_matrix_row(selection, 0) + !miniml_matrix_row(turned, 0), 2 * _i);
    for (size_t c = 0; c < p.columns; c++) {
        for (size_t i = 0; i < 4; i++)
            ASSERT_NEAR(cell_of(selection, i, c), p.cells[rows[i] * p.columns + c], 0);
        for (size_t r = 0; r < p.rows; r++)
            ASSERT_NEAR(cell_of(turned, c, r), p.cells[r * p.columns + c], 0);
    }
}
END_TEST

/* The larger matrix has work enough for threads. */
START_TEST(moments_match_two_passes_in_float64) {
    const problem p = _i ? new_problem(2100, 1001, 2, 0.5F, 2) : new_problem(37, 19, 2, 0.5F, 2);
    for (size_t r = 0; r < p.rows; r++) {
        p.cells[r * p.columns] = 0.1F;                         /* constant */
        p.cells[r * p.columns + 1] = 1.7e9F + (float)r * 128;  /* a time stamp */
        p.cells[r * p.columns + 2] = r % 2 ? 1e30F : -3.0e38F; /* its squares overflow a float */
    }
    const miniml_options options = parsed_options("classifier threads=3");
    miniml_matrix *dense = NULL;
    ASSERT_OK(miniml_matrix_view(&dense, p.cells, p.rows, p.columns, p.columns, &options, &error));
    float *found = held_memory(4 * p.columns, sizeof *found);
    const miniml_matrix *sparse = held_sparse(p.cells, p.rows, p.columns);
    ASSERT_OK(miniml_matrix_moments(hold_matrix(dense), found, found + p.columns, &error));
    ASSERT_OK(miniml_matrix_moments(sparse, found + 2 * p.columns, NULL, &error));
    ASSERT_OK(miniml_matrix_moments(sparse, NULL, found + 3 * p.columns, &error));
    ASSERT_SAME_BITS(found + 2 * p.columns, found, 2 * p.columns);
    for (size_t c = 0; c < p.columns; c++) {
        double sum = 0;
        double squares = 0;
        for (size_t r = 0; r < p.rows; r++)
            sum += (double)p.cells[r * p.columns + c];
        const double mean = sum / (double)p.rows;
        for (size_t r = 0; r < p.rows; r++)
            squares += pow((double)p.cells[r * p.columns + c] - mean, 2);
        const double deviation = sqrt(squares / (double)p.rows);
        ASSERT_NEAR(found[c], mean, 1e-7 * fabs(mean));
        ASSERT_NEAR(found[p.columns + c], deviation, 1e-7 * deviation);
    }
}
END_TEST

/* ---- Splits ---- */

static size_t *split_of(size_t count, const int *labels, double share, uint64_t seed,
                        size_t *train_count) {
    const miniml_matrix *x = held_matrix(held_memory(count, sizeof(float)), count, 1);
    size_t *rows = held_memory(count, sizeof *rows);
    bool *seen = held_memory(count, sizeof *seen);
    ASSERT_OK(miniml_matrix_split(x, labels, share, seed, rows, train_count, &error));
    for (size_t i = 0; i < count; i++) {
        ASSERT_THAT(rows[i] < count && !seen[rows[i]]);
        ASSERT_THAT(i == 0 || i == *train_count || rows[i - 1] < rows[i]);
        seen[rows[i]] = true;
    }
    return rows;
}

START_TEST(a_split_follows_its_seed_and_is_fair_to_every_row) {
    size_t train_count = 0;
    double tested[50] = {0};
    const size_t *first = split_of(50, NULL, 0.2, 9, &train_count);
    ck_assert_mem_eq(split_of(50, NULL, 0.2, 9, &train_count), first, 50 * sizeof *first);
    for (uint64_t seed = 0; seed < 1000; seed++) {
        const size_t *rows = split_of(50, NULL, 0.2, seed, &train_count);
        ASSERT_THAT(train_count == 40);
        for (size_t i = 40; i < 50; i++)
            tested[rows[i]]++;
    }
    for (size_t r = 0; r < 50; r++)
        ASSERT_NEAR(tested[r], 200, 60);
}
END_TEST

START_TEST(a_split_keeps_each_class_in_proportion_and_in_training) {
    static const int names[] = {INT32_MIN, -1, 0, 2, 70000, INT32_MAX};
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t state = seed;
        const size_t count = 20 + random_below(&state, 200);
        const double share = (double)random_between(&state, 0.05F, 0.6F);
        int *labels = held_memory(count, sizeof *labels);
        for (size_t r = 0; r < count; r++) /* the first class has one row, and later ones few */
            labels[r] = names[r ? 1 + random_below(&state, 1 + random_below(&state, 5)) : 0];
        size_t train_count = 0;
        const size_t *rows = split_of(count, labels, share, seed, &train_count);
        ASSERT_NEAR(count - train_count, share * (double)count, 2);
        for (size_t c = 0; c < MINIML_COUNT(names); c++) {
            double sides[2] = {0, 0};
            for (size_t i = 0; i < count; i++)
                sides[i >= train_count] += labels[rows[i]] == names[c];
            ASSERT_THAT(sides[0] > 0 || sides[1] == 0);
            ASSERT_NEAR(sides[1], share * (sides[0] + sides[1]), 1);
        }
        release_held();
    }
}
END_TEST

START_TEST(an_extreme_share_leaves_a_row_on_each_side) {
    size_t train_count = 0;
    split_of(10, NULL, 1e-9, 0, &train_count);
    ck_assert_uint_eq(train_count, 9);
    split_of(10, NULL, 0.999, 0, &train_count);
    ck_assert_uint_eq(train_count, 1);
}
END_TEST

/* ---- Bad input ---- */

START_TEST(refuses_empty_and_huge_shapes) {
    const size_t most = INT32_MAX;
    miniml_matrix *matrix = held_matrix(six, 2, 3);
    ASSERT_FAILS(miniml_matrix_create(&matrix, 0, 3, NULL, &error), MINIML_ERROR_SHAPE, "empty");
    ck_assert_ptr_null(matrix);
    ASSERT_FAILS(miniml_matrix_from_floats(&matrix, six, 2, 0, NULL, &error), MINIML_ERROR_SHAPE,
                 "empty");
    ASSERT_FAILS(miniml_matrix_create(&matrix, SIZE_MAX / 2 + 1, 2, NULL, &error),
                 MINIML_ERROR_LIMIT, "too large");
    ASSERT_FAILS(miniml_matrix_from_floats(&matrix, six, most, most, NULL, &error),
                 MINIML_ERROR_MEMORY, "memory");
    ASSERT_FAILS(miniml_matrix_view(&matrix, six, 2, 3, SIZE_MAX / 4, NULL, &error),
                 MINIML_ERROR_LIMIT, "too large");
    ASSERT_FAILS(miniml_matrix_view(&matrix, six, 2, 3, 2, NULL, &error), MINIML_ERROR_SHAPE,
                 "stride");
}
END_TEST

START_TEST(names_the_cell_that_is_not_finite) {
    const float floats[] = {1, 2, 3, 4, NAN, INFINITY};
    const double doubles[] = {1, 2, -1e39, 4, 5, 6};
    miniml_matrix *matrix = NULL;
    ASSERT_FAILS(miniml_matrix_from_floats(&matrix, floats, 2, 3, NULL, &error), MINIML_ERROR_DATA,
                 "infinity at row 1, column 2");
    ASSERT_FAILS(miniml_matrix_from_doubles(&matrix, doubles, 3, 2, NULL, &error),
                 MINIML_ERROR_DATA, "row 1, column 0");
    ck_assert_ptr_null(matrix);
    const miniml_matrix *views[] = {held_matrix(floats, 2, 3), held_sparse(floats, 2, 3)};
    for (size_t i = 0; i < 2; i++) {
        float means[3];
        ASSERT_FAILS(miniml_matrix_transpose(&matrix, views[i], &error), MINIML_ERROR_DATA,
                     "infinity at row 1, column 2");
        ASSERT_FAILS(miniml_matrix_select(&matrix, views[i], (const size_t[]){1}, 1, &error),
                     MINIML_ERROR_DATA, "infinity at row 1, column 2");
        ASSERT_FAILS(miniml_matrix_moments(views[i], means, NULL, &error), MINIML_ERROR_DATA,
                     "NaN at row 1, column 1");
    }
}
END_TEST

START_TEST(refuses_damaged_sparse_structure) {
    const size_t starts[] = {0, 2, 3, 1};
    miniml_matrix *matrix = NULL;
    ASSERT_FAILS(miniml_matrix_view_sparse(&matrix, starts, (const uint32_t[]){0, 1, 2}, six, 3, 3,
                                           NULL, &error),
                 MINIML_ERROR_DATA, "row 2");
    ASSERT_FAILS(miniml_matrix_view_sparse(&matrix, starts, (const uint32_t[]){1, 1, 2}, six, 2, 3,
                                           NULL, &error),
                 MINIML_ERROR_DATA, "ascend");
    ASSERT_FAILS(miniml_matrix_view_sparse(&matrix, starts, (const uint32_t[]){0, 1, 3}, six, 2, 3,
                                           NULL, &error),
                 MINIML_ERROR_SHAPE, "row 1 has index 3");
}
END_TEST

START_TEST(refuses_places_that_are_missing_or_read_only) {
    miniml_matrix *matrix = NULL;
    miniml_matrix *selection = NULL;
    float cells[3];
    ASSERT_OK(miniml_matrix_from_floats(&matrix, six, 2, 3, NULL, &error));
    ASSERT_FAILS(miniml_matrix_get(matrix, 2, 0, cells, &error), MINIML_ERROR_ARGUMENT, "row 2");
    ASSERT_FAILS(miniml_matrix_get_row(matrix, 2, cells, &error), MINIML_ERROR_ARGUMENT, "row 2");
    ASSERT_FAILS(miniml_matrix_set(matrix, 0, 3, 1, &error), MINIML_ERROR_ARGUMENT, "column 3");
    ASSERT_FAILS(miniml_matrix_set(matrix, 0, 0, INFINITY, &error), MINIML_ERROR_DATA, "infinity");
    ASSERT_OK(miniml_matrix_set(matrix, 0, 0, NAN, &error));
    ASSERT_OK(miniml_matrix_set(matrix, 0, 0, six[0], &error));
    ASSERT_FAILS(miniml_matrix_set(held_matrix(six, 2, 3), 0, 0, 2, &error), MINIML_ERROR_ARGUMENT,
                 "read-only");
    ASSERT_FAILS(miniml_matrix_set(held_sparse(six, 2, 3), 0, 0, 2, &error), MINIML_ERROR_ARGUMENT,
                 "read-only");
    ASSERT_FAILS(miniml_matrix_select(&selection, matrix, (const size_t[]){0, 9}, 2, &error),
                 MINIML_ERROR_ARGUMENT, "row 9");
    ASSERT_FAILS(miniml_matrix_select(&selection, matrix, (const size_t[]){0}, 0, &error),
                 MINIML_ERROR_SHAPE, "empty");
    ASSERT_SAME_BITS(miniml_matrix_row(hold_matrix(matrix), 0), six, 6);
}
END_TEST

START_TEST(refuses_a_split_that_cannot_be_made) {
    const double shares[] = {0, 1, -0.5, (double)NAN};
    const miniml_matrix *matrix = held_matrix(six, 2, 3);
    size_t rows[2];
    size_t count = 0;
    for (size_t i = 0; i < MINIML_COUNT(shares); i++)
        ASSERT_FAILS(miniml_matrix_split(matrix, NULL, shares[i], 0, rows, &count, &error),
                     MINIML_ERROR_ARGUMENT, "test_share");
    ASSERT_FAILS(miniml_matrix_split(matrix, (const int[]){1, 2}, 0.5, 0, rows, &count, &error),
                 MINIML_ERROR_SHAPE, "too few");
}
END_TEST

START_TEST(names_a_null_argument) {
    miniml_matrix *given = held_matrix(six, 2, 3);
    miniml_matrix *made = NULL;
    const uint32_t indexes[1] = {0};
    size_t rows[3] = {0};
    float value = 0;
    ASSERT_NAMES_NULL(miniml_matrix_create(NULL, 1, 1, NULL, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_from_floats(&made, NULL, 1, 1, NULL, &error), "cells");
    ASSERT_NAMES_NULL(miniml_matrix_from_doubles(&made, NULL, 1, 1, NULL, &error), "cells");
    ASSERT_NAMES_NULL(miniml_matrix_view(&made, NULL, 1, 1, 1, NULL, &error), "cells");
    ASSERT_NAMES_NULL(miniml_matrix_view_sparse(&made, NULL, indexes, six, 1, 1, NULL, &error),
                      "starts");
    ASSERT_NAMES_NULL(miniml_matrix_view_sparse(&made, rows, NULL, six, 1, 1, NULL, &error),
                      "indexes");
    ASSERT_NAMES_NULL(miniml_matrix_view_sparse(&made, rows, indexes, NULL, 1, 1, NULL, &error),
                      "values");
    ASSERT_NAMES_NULL(miniml_matrix_get(NULL, 0, 0, &value, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_get(given, 0, 0, NULL, &error), "value");
    ASSERT_NAMES_NULL(miniml_matrix_get_row(given, 0, NULL, &error), "values");
    ASSERT_NAMES_NULL(miniml_matrix_set(NULL, 0, 0, 1, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_select(&made, NULL, rows, 1, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_select(&made, given, NULL, 1, &error), "rows");
    ASSERT_NAMES_NULL(miniml_matrix_transpose(&made, NULL, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_moments(NULL, &value, NULL, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_split(NULL, NULL, 0.5, 0, rows, rows, &error), "matrix");
    ASSERT_NAMES_NULL(miniml_matrix_split(given, NULL, 0.5, 0, NULL, rows, &error), "rows");
    ASSERT_NAMES_NULL(miniml_matrix_split(given, NULL, 0.5, 0, rows, NULL, &error), "train_count");
    ASSERT_NAMES_NULL(miniml_matrix_product(NULL, given, given, 0, &error), "result");
    ASSERT_NAMES_NULL(miniml_matrix_product(given, NULL, given, 0, &error), "a");
    ASSERT_NAMES_NULL(miniml_matrix_add(given, given, NULL, &error), "b");
    ASSERT_NAMES_NULL(miniml_matrix_scale(given, NULL, 2, &error), "a");
    ck_assert_int_eq(miniml_matrix_create(NULL, 1, 1, NULL, NULL), MINIML_ERROR_ARGUMENT);
    ck_assert(!miniml_matrix_rows(NULL) && !miniml_matrix_columns(NULL));
    ck_assert_ptr_null(miniml_matrix_row(NULL, 0));
    miniml_matrix_free(NULL);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("matrix", every_form_holds_the_same_cells, a_strided_view_copies_nothing,
                         a_split_follows_its_seed_and_is_fair_to_every_row,
                         a_split_keeps_each_class_in_proportion_and_in_training,
                         an_extreme_share_leaves_a_row_on_each_side, refuses_empty_and_huge_shapes,
                         names_the_cell_that_is_not_finite, refuses_damaged_sparse_structure,
                         refuses_places_that_are_missing_or_read_only,
                         refuses_a_split_that_cannot_be_made, names_a_null_argument);
    suite_add_loop(suite, selects_and_transposes, 2);
    suite_add_loop(suite, moments_match_two_passes_in_float64, 2);
    return suite;
}
