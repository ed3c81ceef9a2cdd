/* The automatic scaling, as properties of seeded tables: units and a few far cells hardly count. */
#include "support/numbers.h"
#include "support/problem.h"

#define ROWS 400 /* of which the last half is for testing */
#define COLUMNS 8
#define UNKNOWN (-9999.0F)

typedef struct halves {
    problem all, training, test;
} halves;

static halves new_halves(uint64_t seed) {
    const problem all = new_problem(ROWS, COLUMNS, 2, 0, seed);
    return (halves){all, problem_rows(&all, 0, ROWS / 2), problem_rows(&all, ROWS / 2, ROWS / 2)};
}

static const char *const predictors[] = {"classifier members=2", "classifier layers=20",
                                         "regressor members=2", "regressor layers=20"};
#define CASES (3 * MINIML_COUNT(predictors))

static double score_of(int number, const halves *data) {
    const char *settings = predictors[(size_t)number % MINIML_COUNT(predictors)];
    const miniml_scores scores =
        scores_of(fitted_model(settings, data->training.data), data->test.data);
    return isnan(scores.r2) ? scores.accuracy : scores.r2;
}

START_TEST(a_columns_unit_hardly_moves_the_score) {
    uint64_t state = (uint64_t)_i;
    const halves data = new_halves(state);
    const double before = score_of(_i, &data);
    for (size_t c = 0; c < COLUMNS; c++) {
        const float unit = powf(10, random_between(&state, -4, 4));
        const float origin = random_below(&state, 2) ? 100 * unit : 0;
        for (size_t r = 0; r < ROWS; r++)
            data.all.cells[r * COLUMNS + c] = data.all.cells[r * COLUMNS + c] * unit + origin;
    }
    ck_assert_double_gt(before, 0.85);
    ASSERT_NEAR(score_of(_i, &data), before, 0.03);
}
END_TEST

START_TEST(a_few_spoiled_cells_hardly_move_the_score_and_are_listed) {
    uint64_t state = (uint64_t)_i;
    const halves data = new_halves(state);
    const double before = score_of(_i, &data);
    for (size_t c = 0; c < COLUMNS; c++)
        data.all.cells[(20 * c + 3) * COLUMNS + c] =
            c % 2 ? UNKNOWN : powf(10, random_between(&state, 3, 30));
    ASSERT_NEAR(score_of(_i, &data), before, 0.05);

    miniml_far_cell cells[COLUMNS];
    size_t count = 0;
    const miniml_model *model = fitted_model("classifier epochs=1", data.training.data);
    ASSERT_OK(miniml_model_far_cells(model, data.all.data, cells, COLUMNS, &count, &error));
    ck_assert_uint_eq(count, COLUMNS);
    for (size_t c = 0; c < COLUMNS; c++)
        ASSERT_THAT(cells[c].column == c && cells[c].row == 20 * c + 3 && !cells[c].is_target);
}
END_TEST

/* The label is the flag, and `share` of the flags are unknown. */
START_TEST(a_flag_is_learned_however_many_of_its_cells_are_unknown) {
    static const size_t unknown_rows[] = {1, 16, 40};
    const halves data = new_halves(1);
    for (size_t r = 0; r < ROWS; r++) {
        data.all.labels[r] = (int)(r % 2);
        data.all.cells[r * COLUMNS] = r < unknown_rows[_i / 2] ? UNKNOWN : (float)(r % 2);
    }
    ck_assert_double_ge(score_of(_i % 2, &data), 0.97);
}
END_TEST

START_TEST(small_columns_are_not_drowned_by_many_flags) {
    const problem p = new_problem(ROWS, 23, 2, 0, 1);
    uint64_t state = 1;
    for (size_t r = 0; r < ROWS; r++) {
        float *row = p.cells + r * 23;
        for (size_t c = 0; c < 23; c++)
            row[c] = c < 3 ? random_between(&state, 0, 0.002F) : (float)random_below(&state, 2);
        p.labels[r] = row[0] > row[1];
    }
    const miniml_model *model = fitted_model(predictors[_i], problem_rows(&p, 0, 300).data);
    ck_assert_double_gt(scores_of(model, problem_rows(&p, 300, 100).data).accuracy, 0.8);
}
END_TEST

START_TEST(a_row_with_a_far_target_is_left_out_and_named) {
    const halves data = new_halves(1);
    data.all.targets[7 * PROBLEM_OUTPUTS + 1] = UNKNOWN;
    const miniml_model *model = fitted_model(predictors[2 + _i], data.training.data);
    miniml_far_cell cell;
    size_t count = 0;
    ck_assert_double_gt(scores_of(model, data.test.data).r2, 0.9);
    ASSERT_OK(miniml_model_far_cells(model, data.training.data, &cell, 1, &count, &error));
    ck_assert(count == 1 && cell.is_target && cell.row == 7 && cell.column == 1);
}
END_TEST

/* A tenth of the targets are a code for "unknown", or else a fiftieth are real but huge. */
START_TEST(many_far_targets_are_left_out_only_if_they_are_a_code) {
    const halves data = new_halves(1);
    for (size_t r = 0; r < (_i ? ROWS : ROWS / 2); r += _i ? 50 : 10) {
        data.all.targets[r * PROBLEM_OUTPUTS + 1] = _i ? 500 + (float)r / 10 : UNKNOWN;
        data.all.cells[r * COLUMNS] += 3 * (float)_i;
    }
    ck_assert_double_gt(score_of(3, &data), 0.8);
}
END_TEST

START_TEST(a_column_that_is_constant_but_for_rounding_is_ignored) {
    const halves data = new_halves(1);
    for (size_t r = 0; r < ROWS; r++)
        data.all.cells[r * COLUMNS] = r >= ROWS / 2 ? 0.31F : r % 9 ? 0.3F : nextafterf(0.3F, 1);
    ck_assert_double_gt(score_of(2 + _i, &data), 0.9);
}
END_TEST

static double lowest(const float *values, size_t count, double sign) {
    double least = (double)INFINITY;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, sign * (double)values[i]);
    return sign * least;
}

/* The last ten test rows have a wrong cell, and the very last has a far one. */
START_TEST(a_far_cell_does_not_blind_an_autoencoder_and_has_a_large_error) {
    const halves data = new_halves((uint64_t)_i);
    data.training.cells[5 * COLUMNS + 2] = UNKNOWN;
    for (size_t r = ROWS - 10; r < ROWS; r++)
        data.all.cells[r * COLUMNS + 2] = r + 1 < ROWS ? 3 : UNKNOWN;
    const miniml_model *model = fitted_model("autoencoder layers=16,3", data.training.data);
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, data.test.x);
    const size_t sound = ROWS / 2 - 10;
    ck_assert_double_gt(lowest(errors + sound, 10, 1), lowest(errors, sound, -1));
    ck_assert_double_gt(errors[sound + 9], 100 * lowest(errors, sound, -1));
}
END_TEST

START_TEST(rows_of_weight_zero_change_nothing) {
    static const char *const kinds[] = {"classifier epochs=2", "regressor layers=5 epochs=2",
                                        "autoencoder layers=5,2 epochs=2", "pca layers=2"};
    const problem p = new_problem(60, COLUMNS, 2, 0, 1);
    float weights[60];
    for (size_t r = 0; r < 60; r++)
        weights[r] = (float)(r % 3);
    const miniml_dataset *data = held_dataset(p.x, p.labels, p.y, weights);
    const miniml_model *before = fitted_model(kinds[_i], data);
    for (size_t r = 0; r < 60; r += 3) {
        p.cells[r * COLUMNS + r % COLUMNS] = p.targets[r * PROBLEM_OUTPUTS] = 100 * (float)r;
        p.labels[r] = 77;
    }
    ck_assert(same_file(fitted_model(kinds[_i], data), before));
}
END_TEST

START_TEST(a_missing_cell_is_filled_with_the_training_median) {
    const float cells[] = {1, 0, NAN, 1, 2, 0, 9, 1, NAN, 0};
    const int labels[] = {0, 1, 0, 1, 0};
    const miniml_model *model =
        fitted_model("classifier", held_dataset(held_matrix(cells, 5, 2), labels, NULL, NULL));
    const float *scaled = results_of(model, MINIML_OUTPUT_SCALED, held_matrix(cells, 5, 2));
    ASSERT_SAME_BITS(scaled + 8, scaled + 4, 2);
}
END_TEST

START_TEST(the_scaling_can_be_read_and_layers_with_none_are_in_the_users_units) {
    const float x[] = {1, 2, 3, 4}, y[] = {100, 200, 300, 700};
    const problem p = {.x = held_matrix(x, 4, 1), .y = held_matrix(y, 4, 1)};
    miniml_model *model = new_model("regressor layers=none");
    change_options(model, _i ? "scale=standard" : "scale=none");
    ASSERT_OK(prepare_model(model, &p, &error));
    ASSERT_OK(miniml_model_set_layer(model, 0, (const float[]){10}, (const float[]){0}, &error));
    float offsets[2], factors[2];
    for (int of_targets = 0; of_targets < 2; of_targets++)
        ASSERT_OK(miniml_model_get_scaling(model, of_targets, offsets + of_targets,
                                           factors + of_targets, &error));
    const float answer = results_of(model, MINIML_OUTPUT_ANSWER, p.x)[2];
    ASSERT_NEAR(answer, 10 * (3 - offsets[0]) * factors[0] / factors[1] + offsets[1], 1e-3);
    ASSERT_THAT(_i ? offsets[0] == 2.5F && offsets[1] == 325 : fabsf(answer - 30) < 1e-3F);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("scaling", a_missing_cell_is_filled_with_the_training_median);
    suite_add_loop(suite, a_columns_unit_hardly_moves_the_score, CASES);
    suite_add_loop(suite, a_few_spoiled_cells_hardly_move_the_score_and_are_listed, CASES);
    suite_add_loop(suite, a_flag_is_learned_however_many_of_its_cells_are_unknown, 6);
    suite_add_loop(suite, small_columns_are_not_drowned_by_many_flags, 2);
    suite_add_loop(suite, a_row_with_a_far_target_is_left_out_and_named, 2);
    suite_add_loop(suite, many_far_targets_are_left_out_only_if_they_are_a_code, 2);
    suite_add_loop(suite, a_column_that_is_constant_but_for_rounding_is_ignored, 2);
    suite_add_loop(suite, a_far_cell_does_not_blind_an_autoencoder_and_has_a_large_error, 3);
    suite_add_loop(suite, rows_of_weight_zero_change_nothing, 4);
    suite_add_loop(suite, the_scaling_can_be_read_and_layers_with_none_are_in_the_users_units, 2);
    return suite;
}
