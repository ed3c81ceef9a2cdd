/* The model that an automatic fit chooses for a table: who gets it, and what it must learn. */
#include "support/numbers.h"
#include "support/problem.h"

static double normal(uint64_t *state) {
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += (double)random_between(state, -0.5F, 0.5F);
    return sum;
}

static const miniml_dataset *first_targets(const problem *p) {
    return held_dataset(p->x, NULL, held_matrix(p->targets, p->rows, 1), NULL);
}

/* ---- Who gets it ---- */

static const struct {
    const char *settings;
    size_t members, layers;
    int curves;
} designs[] = {
    {"classifier epochs=1", 5, 3, 1},
    {"regressor epochs=1 members=1", 1, 3, 1},
    {"classifier epochs=1 curves=no", 5, 3, 0},
    {"classifier epochs=1 layers=100", 1, 2, 0},
    {"regressor epochs=1 layers=8 members=3 curves=yes", 3, 2, 1},
};

START_TEST(naming_layers_gives_a_plain_network_unless_more_is_asked_for) {
    const miniml_model *model =
        fitted_model(designs[_i].settings, new_problem(50, 6, 2, 0, 1).data);
    const miniml_summary *summary = miniml_model_summary(model);
    const bool plain = designs[_i].members == 1 && !designs[_i].curves;
    ck_assert(summary->members == designs[_i].members && summary->curves == designs[_i].curves);
    ck_assert_uint_eq(summary->layer_count, designs[_i].layers);
    ASSERT_FAILS(miniml_model_get_layer(model, 0, NULL, NULL, &error),
                 plain ? MINIML_OK : MINIML_ERROR_ARGUMENT, plain ? "" : "\"layers\"");
}
END_TEST

START_TEST(spectra_and_prepared_models_are_plain) {
    const problem p = new_problem(60, 100, 2, 0, 1);
    for (size_t at = 0; at < 6000; at++)
        p.cells[at] = sinf((float)(at % 100) / 9 + (float)(at - at % 100));
    miniml_model *prepared = new_model("classifier");
    const problem table = new_problem(50, 6, 2, 0, 1);
    ASSERT_OK(prepare_model(prepared, &table, &error));
    const miniml_model *models[] = {fitted_model("classifier epochs=1", p.data), prepared};
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(miniml_model_get_layer(models[i], 0, NULL, NULL, &error));
}
END_TEST

/* ---- What it learns ---- */

START_TEST(it_bends_to_a_sine_and_keeps_to_a_line) {
    const problem p = new_problem(100, 1, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++) {
        p.cells[r] = (float)r;
        p.targets[r] = _i ? 1.8F * (float)r + 32 : sinf((float)r / 5);
    }
    ck_assert_double_gt(
        scores_of(fitted_model("regressor", first_targets(&p)), first_targets(&p)).r2,
        _i ? 0.9999 : 0.99);
}
END_TEST

START_TEST(on_noise_it_answers_the_base_rate) {
    const problem p = new_problem(600, 10, 2, 0, (uint64_t)_i);
    uint64_t state = 7;
    for (size_t r = 0; r < p.rows; r++)
        p.labels[r] = (int)random_below(&state, 2);
    const miniml_model *model = fitted_model("classifier", problem_rows(&p, 0, 200).data);
    ck_assert_double_lt(scores_of(model, problem_rows(&p, 200, 400).data).log_loss, 0.73);
}
END_TEST

START_TEST(amounts_with_a_long_tail_are_kept_and_never_predicted_below_zero) {
    const problem p = new_problem(600, 4, 2, 0, 1);
    uint64_t state = 1;
    for (size_t r = 0; r < p.rows; r++) {
        for (size_t c = 0; c < 4; c++)
            p.cells[4 * r + c] = (float)normal(&state);
        p.targets[r] = expf(1.5F * p.cells[4 * r] + 0.2F * (float)normal(&state));
    }
    const miniml_model *model = fitted_model("regressor", first_targets(&p));
    const float *answers = results_of(model, MINIML_OUTPUT_ANSWER, p.x);
    size_t far = 0;
    double miss = 0;
    for (size_t r = 0; r < p.rows; r++) {
        ASSERT_THAT(answers[r] > 0);
        miss += fabs(log((double)(answers[r] / p.targets[r]))) / (double)p.rows;
    }
    ASSERT_OK(miniml_model_far_cells(model, first_targets(&p), NULL, 0, &far, &error));
    ck_assert_uint_eq(far, 0);
    ck_assert_double_lt(miss, 0.4); /* the mean would miss by 1.4, and the noise alone by 0.16 */
}
END_TEST

START_TEST(six_rows_train) {
    const problem p = new_problem(6, 3, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++)
        p.labels[r] = (int)(r % 2);
    ASSERT_NEAR(scores_of(fitted_model("classifier", p.data), p.data).accuracy, 1, 0);
    ck_assert_double_gt(scores_of(fitted_model("regressor", p.data), p.data).r2, 0.99);
}
END_TEST

/* ---- It works wherever a model does ---- */

/* With inputs that say nothing, the answer is the weighted share of each class. */
START_TEST(rows_and_classes_may_be_weighted) {
    const problem p = new_problem(400, 2, 2, 0, 1);
    float weights[400];
    for (size_t r = 0; r < p.rows; r++) {
        p.labels[r] = r % 5 == 0;
        weights[r] = p.labels[r] ? 16 : 1;
    }
    const miniml_model *model = fitted_model(_i ? "classifier balanced=yes" : "classifier",
                                             held_dataset(p.x, p.labels, NULL, weights));
    const float *chances = results_of(model, MINIML_OUTPUT_ANSWER, p.x);
    double mean = 0;
    for (size_t r = 0; r < p.rows; r++)
        mean += (double)chances[2 * r + 1] / (double)p.rows;
    ASSERT_NEAR(mean, _i ? 0.5 : 0.8, 0.05);
}
END_TEST

START_TEST(the_callers_validation_rows_are_scored_by_all_members_together) {
    const problem p = new_problem(300, 6, 3, 0, 1);
    const problem validation = problem_rows(&p, 200, 100);
    miniml_model *model = new_model("classifier epochs=10");
    ASSERT_OK(miniml_model_fit(model, problem_rows(&p, 0, 200).data, validation.data, &error));
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->training_rows == 200 && summary->validation_rows == 100);
    ASSERT_NEAR(summary->score, scores_of(model, validation.data).accuracy, 0);
}
END_TEST

START_TEST(a_fitted_model_goes_on_by_warm_starts_and_partial_fits) {
    const problem p = new_problem(700, 6, 3, 0, 1);
    const problem more = problem_rows(&p, 60, 500), test = problem_rows(&p, 560, 140);
    miniml_model *model =
        reloaded(fitted_model("classifier epochs=8", problem_rows(&p, 0, 60).data));
    const double before = scores_of(model, test.data).log_loss;
    if (_i)
        ASSERT_OK(miniml_model_fit(model, more.data, NULL, &error));
    for (int pass = 0; pass < 10 && !_i; pass++)
        ASSERT_OK(fit_partly(model, &more, &error));
    ck_assert_uint_eq(miniml_model_summary(model)->members, 5);
    ck_assert_double_lt(scores_of(model, test.data).log_loss, 0.7 * before);
}
END_TEST

START_TEST(the_summary_sets_the_score_beside_the_baseline_and_the_rare_class) {
    const problem p = new_problem(1000, 3, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++) {
        p.labels[r] = r % 25 ? 4 : 9;
        p.cells[3 * r] += r % 25 ? 0 : 2;
    }
    const miniml_summary *summary = miniml_model_summary(fitted_model("classifier", p.data));
    ASSERT_NEAR(summary->baseline, 0.96, 1e-9);
    ck_assert(summary->rare_label == 9 && summary->rare_recall > 0.9);
    ck_assert(summary->rare_average_precision > 0.9 && summary->score > 0.99);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("tables", spectra_and_prepared_models_are_plain, six_rows_train,
                         amounts_with_a_long_tail_are_kept_and_never_predicted_below_zero,
                         the_callers_validation_rows_are_scored_by_all_members_together,
                         the_summary_sets_the_score_beside_the_baseline_and_the_rare_class);
    suite_add_loop(suite, naming_layers_gives_a_plain_network_unless_more_is_asked_for,
                   MINIML_COUNT(designs));
    suite_add_loop(suite, it_bends_to_a_sine_and_keeps_to_a_line, 2);
    suite_add_loop(suite, on_noise_it_answers_the_base_rate, 3);
    suite_add_loop(suite, rows_and_classes_may_be_weighted, 2);
    suite_add_loop(suite, a_fitted_model_goes_on_by_warm_starts_and_partial_fits, 2);
    return suite;
}
