/* The autoencoder: its starts, its answers and their units, and its promise to match PCA. */
#include "support/numbers.h"
#include "support/problem.h"

static double error_on(const miniml_model *model, const problem *p) {
    return scores_of(model, p->data).reconstruction_error;
}

static miniml_model *pca_like(const miniml_model *autoencoder, const problem *p) {
    const miniml_summary *summary = miniml_model_summary(autoencoder);
    miniml_options options = parsed_options("pca");
    miniml_model_get_options(autoencoder, &options);
    size_t narrowest = SIZE_MAX;
    for (size_t i = 0; i < summary->layer_count; i++)
        narrowest = miniml_min(narrowest, summary->layers[i].inputs);
    miniml_pca *pca = NULL;
    ASSERT_OK(miniml_pca_fit(&pca, p->x, narrowest, &options, &error));
    return hold_model(miniml_pca_model(pca));
}

/* Wide layers carry a component on a pair of units, and narrow ones shift it. */
static const char *const shapes[] = {
    "layers=4",      "layers=70,20,4", "layers=6,4",  "layers=4,4,4",
    "layers=3,30,8", "layers=50,40",   "layers=30,1", "layers=9,4 activation=linear",
};

START_TEST(the_default_start_equals_pca) {
    const problem p = new_problem(200, 20, 2, 0.6F, 1);
    miniml_model *model = new_model("autoencoder");
    change_options(model, shapes[_i]);
    ASSERT_OK(prepare_model(model, &p, &error));
    const float *wanted = results_of(pca_like(model, &p), MINIML_OUTPUT_RECONSTRUCTION, p.x);
    const float *got = results_of(model, MINIML_OUTPUT_RECONSTRUCTION, p.x);
    for (size_t at = 0; at < p.rows * p.columns; at++)
        ASSERT_NEAR(got[at], wanted[at], 1e-4);
    ck_assert_int_eq(miniml_model_summary(model)->pretrain, MINIML_PRETRAIN_PCA);
}
END_TEST

START_TEST(the_defaults_beat_pca_on_curved_data_with_codes_that_vary) {
    const problem all = new_problem(1200, 30, 2, 0, 1);
    const problem training = problem_rows(&all, 0, 1000);
    const problem test = problem_rows(&all, 1000, 200);
    const miniml_model *model = fitted_model("autoencoder layers=40,3", training.data);
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert_double_lt(error_on(model, &test), 0.7 * error_on(pca_like(model, &training), &test));
    ck_assert(summary->best_epoch > 0 && summary->score < summary->pca_error);
    ck_assert(summary->stage_count == 1 && summary->stages[0].error_before == summary->pca_error);
    ck_assert(summary->stages[0].error_after == summary->score);

    float deviations[3];
    const float *codes = results_of(model, MINIML_OUTPUT_ANSWER, test.x);
    ASSERT_OK(miniml_matrix_moments(held_matrix(codes, 200, 3), NULL, deviations, &error));
    ck_assert(deviations[0] > 0.1F && deviations[1] > 0.1F && deviations[2] > 0.1F);
}
END_TEST

enum { NOISE, LINEAR, MIXED_UNITS, COUNTS };

static const struct {
    int kind;
    size_t rows, columns;
    const char *settings;
} hard_cases[] = {
    {NOISE, 200, 20, "autoencoder layers=30,4"},  {NOISE, 12, 80, "autoencoder layers=30,4"},
    {NOISE, 2, 5, "autoencoder layers=2,2"},      {LINEAR, 200, 20, "autoencoder layers=30,3"},
    {LINEAR, 200, 20, "autoencoder layers=3,3"},  {MIXED_UNITS, 200, 12, "autoencoder layers=5,4"},
    {COUNTS, 200, 70, "autoencoder layers=30,6"},
};

static float hard_cell(int kind, const float hidden[3], size_t column, uint64_t *state) {
    const float noise = random_between(state, 0, 1);
    const float sum = hidden[column % 3] + hidden[column / 3 % 3] * (float)column / 8;
    const float cells[] = {[NOISE] = noise,
                           [LINEAR] = sum,
                           [MIXED_UNITS] = (sum + noise) * powf(10, (float)column - 5),
                           [COUNTS] = floorf(0.04F / (noise + 0.005F))};
    return cells[kind];
}

START_TEST(the_defaults_never_lose_to_pca_on_new_rows) {
    const size_t rows = hard_cases[_i].rows;
    const problem all = new_problem(rows + 1000, hard_cases[_i].columns, 2, 0, 1);
    uint64_t state = 1;
    for (size_t r = 0; r < all.rows; r++) {
        float hidden[3];
        random_fill(&state, hidden, 3, 0);
        for (size_t c = 0; c < all.columns; c++)
            all.cells[r * all.columns + c] = hard_cell(hard_cases[_i].kind, hidden, c, &state);
    }
    const problem training = problem_rows(&all, 0, rows);
    const problem test = problem_rows(&all, rows, 1000);
    const miniml_model *model = fitted_model(hard_cases[_i].settings, training.data);
    ck_assert_double_le(error_on(model, &test),
                        1.02 * error_on(pca_like(model, &training), &test) + 1e-5);
}
END_TEST

START_TEST(if_training_never_beats_pca_the_model_is_the_pca_of_all_rows) {
    const problem p = new_problem(100, 20, 2, 0.3F, 1);
    const miniml_model *model =
        fitted_model("autoencoder layers=30,4 rate=1e-9 epochs=2 validation=0.5", p.data);
    ck_assert_uint_eq(miniml_model_summary(model)->best_epoch, 0);
    ASSERT_NEAR(error_on(model, &p) / error_on(pca_like(model, &p), &p), 1, 1e-4);
}
END_TEST

static const struct {
    int pretrain;
    const char *settings;
} recipes[] = {
    {MINIML_PRETRAIN_LAYERWISE, "activation=tanh"},
    {MINIML_PRETRAIN_LAYERWISE, "activation=sigmoid masking_noise=0.05"},
    {MINIML_PRETRAIN_LAYERWISE, "loss=cross-entropy"},
    {MINIML_PRETRAIN_LAYERWISE, "pretrain=layerwise gaussian_noise=0.1"},
    {MINIML_PRETRAIN_NONE, "pretrain=none"},
};

START_TEST(every_other_start_learns_at_every_stage) {
    const problem p = new_problem(400, 20, 2, 0, 1);
    miniml_model *model = new_model("autoencoder layers=50,3 epochs=40 rate=0.01");
    change_options(model, recipes[_i].settings);
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert_int_eq(summary->pretrain, recipes[_i].pretrain);
    ck_assert(summary->stage_count == (summary->pretrain ? 3 : 1) && isnan(summary->pca_error));
    for (size_t i = 0; i < summary->stage_count; i++)
        ck_assert_double_lt(summary->stages[i].error_after, summary->stages[i].error_before);
    ck_assert_double_lt(error_on(model, &p), 1.2 * error_on(pca_like(model, &p), &p));
}
END_TEST

static const char *const scalings[] = {"scale=none", "scale=standard", "scale=shared",
                                       "scale=tfidf"};

START_TEST(errors_match_a_direct_calculation_in_each_scaling) {
    const problem p = new_problem(60, 21, 2, 0.4F, 1);
    for (size_t at = 0; at < p.rows * p.columns; at++)
        p.cells[at] *= (float)(1 + at % p.columns);
    miniml_model *model = new_model("autoencoder layers=12,3 epochs=3");
    miniml_autoencoder *autoencoder = miniml_model_autoencoder(model);
    miniml_matrix *made[3] = {NULL};
    float errors[60];
    float deviations[21];
    miniml_scores scores;
    change_options(model, scalings[_i]);
    ASSERT_OK(miniml_autoencoder_fit(autoencoder, p.x, &error));
    ASSERT_OK(miniml_autoencoder_encode(&made[0], autoencoder, p.x, &error));
    ASSERT_OK(miniml_autoencoder_decode(&made[1], autoencoder, hold_matrix(made[0]), &error));
    ASSERT_OK(miniml_autoencoder_reconstruct(&made[2], autoencoder, p.x, &error));
    ASSERT_OK(miniml_autoencoder_errors(autoencoder, p.x, errors, &error));
    ASSERT_OK(miniml_autoencoder_score(autoencoder, p.x, &scores, &error));
    ASSERT_OK(miniml_matrix_moments(p.x, NULL, deviations, &error));
    const float *copy = miniml_matrix_row(hold_matrix(made[2]), 0);
    ASSERT_SAME_BITS(miniml_matrix_row(hold_matrix(made[1]), 0), copy, p.rows * p.columns);

    const float *original =
        _i == MINIML_SCALE_TFIDF ? results_of(model, MINIML_OUTPUT_SCALED, p.x) : p.cells;
    double mean = 0;
    for (size_t r = 0; r < p.rows; r++) {
        double sum = 0;
        for (size_t c = 0, at = r * p.columns; c < p.columns; c++, at++)
            sum += pow(((double)copy[at] - (double)original[at]) /
                           (_i == MINIML_SCALE_STANDARD ? (double)deviations[c] : 1),
                       2);
        ASSERT_NEAR(errors[r], sum, 1e-5 * sum);
        mean += sum / (double)p.rows;
    }
    ASSERT_NEAR(scores.reconstruction_error, mean, 1e-5 * mean);
}
END_TEST

START_TEST(thresholds_are_percentiles_of_the_validation_rows_errors) {
    const problem all = new_problem(1101, 10, 2, 0, 1);
    const problem validation = problem_rows(&all, 100, 1001);
    miniml_autoencoder *autoencoder = NULL;
    const miniml_options options = parsed_options("autoencoder layers=20,2 epochs=60 rate=0.01");
    ASSERT_OK(miniml_autoencoder_create(&autoencoder, &options, &error));
    miniml_model *model = miniml_autoencoder_model(autoencoder);
    ASSERT_OK(miniml_model_fit(model, problem_rows(&all, 0, 100).data, validation.data, &error));
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, validation.x);
    const size_t wanted[] = {500, 9, 0};
    for (size_t i = 0; i < 3; i++) {
        size_t above = 0;
        for (size_t r = 0; r < validation.rows; r++)
            above += (double)errors[r] > miniml_model_summary(model)->thresholds[i] * (1 + 1e-9);
        ck_assert_uint_eq(above, wanted[i]);
    }
    miniml_autoencoder_free(autoencoder);
}
END_TEST

START_TEST(few_rows_give_only_the_thresholds_that_they_can_support) {
    const miniml_model *model =
        fitted_model("autoencoder layers=9,2 epochs=3", new_problem(100, 6, 2, 0, 1).data);
    const double *thresholds = miniml_model_summary(model)->thresholds;
    ck_assert(thresholds[0] > 0 && isnan(thresholds[1]) && isnan(thresholds[2]));
}
END_TEST

START_TEST(sparse_input_is_never_made_dense_as_a_whole) {
    enum { ROWS = 3000, COLUMNS = 2000 };
    size_t *starts = held_memory(ROWS + 1, sizeof *starts);
    uint32_t *indexes = held_memory(ROWS, sizeof *indexes);
    float *values = held_memory(ROWS, sizeof *values);
    for (size_t r = 0; r < ROWS; r++) {
        starts[r + 1] = r + 1;
        indexes[r] = (uint32_t)(r * r % COLUMNS);
        values[r] = 1;
    }
    allocation_counter counter = {0};
    miniml_options options = parsed_options("autoencoder layers=8,2 epochs=1 threads=1");
    options.allocator = counting_allocator(&counter);
    miniml_matrix *x = NULL;
    ASSERT_OK(
        miniml_matrix_view_sparse(&x, starts, indexes, values, ROWS, COLUMNS, &options, &error));
    ASSERT_OK(miniml_autoencoder_fit(miniml_model_autoencoder(model_with(&options)), hold_matrix(x),
                                     &error));
    ck_assert_uint_lt(counter.peak_bytes, ROWS * COLUMNS * sizeof(float) / 4);
    release_held();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("autoencoder", few_rows_give_only_the_thresholds_that_they_can_support,
                         the_defaults_beat_pca_on_curved_data_with_codes_that_vary,
                         if_training_never_beats_pca_the_model_is_the_pca_of_all_rows,
                         thresholds_are_percentiles_of_the_validation_rows_errors,
                         sparse_input_is_never_made_dense_as_a_whole);
    suite_add_loop(suite, the_default_start_equals_pca, MINIML_COUNT(shapes));
    suite_add_loop(suite, the_defaults_never_lose_to_pca_on_new_rows, MINIML_COUNT(hard_cases));
    suite_add_loop(suite, every_other_start_learns_at_every_stage, MINIML_COUNT(recipes));
    suite_add_loop(suite, errors_match_a_direct_calculation_in_each_scaling,
                   MINIML_COUNT(scalings));
    return suite;
}
