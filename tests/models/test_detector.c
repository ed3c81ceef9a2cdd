/* The detector, and any autoencoder's thresholds through partial fits. */
#include "support/numbers.h"
#include "support/problem.h"

#include <float.h>

#define SMALL "detector layers=32,32 epochs=12"

static double alarm_rate(const miniml_model *model, const problem *p) {
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, p->x);
    double alarms = 0;
    for (size_t r = 0; r < p->rows; r++)
        alarms += (double)errors[r] > miniml_model_summary(model)->threshold;
    return alarms / (double)p->rows;
}

/* Gives every tenth row one cell of another row, which is usual for its column but not there. */
static void spoil(const problem *p) {
    for (size_t r = 0; r < p->rows; r++) {
        float *cell = p->cells + r * p->columns + r / 10 % p->columns;
        p->labels[r] = r % 10 == 0;
        if (p->labels[r])
            *cell += *cell < 0.5F ? 0.4F : -0.4F;
    }
}

START_TEST(it_finds_spoilt_cells_and_names_their_columns) {
    const problem all = new_problem(1100, 12, 2, 0, 1);
    const problem training = problem_rows(&all, 0, 600), test = problem_rows(&all, 600, 500);
    const miniml_model *model = fitted_model("detector epochs=25", training.data);
    ck_assert_uint_eq(miniml_model_summary(model)->members, 4);
    spoil(&test);
    const miniml_scores scores = scores_of(model, test.data);
    ck_assert(scores.roc_auc > 0.99 && scores.average_precision > 0.9);

    const float *shares = results_of(model, MINIML_OUTPUT_ERROR_SHARES, test.x);
    size_t named = 0;
    for (size_t r = 0; r < test.rows; r += 10) {
        size_t worst = 0;
        for (size_t c = 1; c < test.columns; c++)
            worst = shares[r * test.columns + c] > shares[r * test.columns + worst] ? c : worst;
        named += worst == r / 10 % test.columns;
    }
    ck_assert_uint_ge(named, 47);

    /* The rarer label is the anomaly, unless they are 0 and 1. */
    for (size_t r = 0; r < test.rows; r++)
        test.labels[r] = test.labels[r] ? -1 : 1;
    ck_assert(scores_of(model, test.data).roc_auc == scores.roc_auc);
    test.labels[1] = 7;
    ck_assert(isnan(scores_of(model, test.data).roc_auc));
}
END_TEST

START_TEST(a_far_cell_is_blamed_and_not_the_columns_that_follow_it) {
    const problem all = new_problem(700, 4, 2, 0, 8);
    for (size_t r = 0; r < all.rows; r++) {
        float *row = all.cells + r * all.columns;
        row[1] = row[0] + 0.05F * row[1];
        row[2] = (float)(row[0] > 0.5F);
    }
    const problem test = problem_rows(&all, 600, 100);
    const miniml_model *model = fitted_model("detector epochs=25", problem_rows(&all, 0, 600).data);
    for (size_t r = 0; r < test.rows; r++)
        test.cells[r * test.columns + r % test.columns] += 5;
    const float *shares = results_of(model, MINIML_OUTPUT_ERROR_SHARES, test.x);
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, test.x);
    for (size_t r = 0; r < test.rows; r++)
        ck_assert_float_gt(shares[r * test.columns + r % test.columns], errors[r] / 2);
}
END_TEST

START_TEST(a_row_that_overflows_has_the_largest_error) {
    const problem p = new_problem(100, 5, 2, 0, 9);
    const miniml_model *model = fitted_model(SMALL, p.data);
    const float *before = results_of(model, MINIML_OUTPUT_ERROR, p.x);
    p.cells[2] = 1e30F;
    p.cells[p.columns + 4] = -FLT_MAX;
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, p.x);
    const float *shares = results_of(model, MINIML_OUTPUT_ERROR_SHARES, p.x);
    ck_assert(errors[0] == FLT_MAX && shares[2] == FLT_MAX && shares[0] == 0);
    ck_assert(errors[1] == FLT_MAX && shares[p.columns + 4] == FLT_MAX);
    ASSERT_SAME_BITS(errors + 2, before + 2, p.rows - 2);

    miniml_matrix *none = NULL;
    p.cells[3 * p.columns] = INFINITY;
    ASSERT_FAILS(miniml_model_run(&none, model, MINIML_OUTPUT_ERROR, p.x, &error),
                 MINIML_ERROR_DATA, "infinity at row 3");
}
END_TEST

static const struct {
    const char *settings;
    size_t columns;
} shapes[] = {{"detector layers=8 epochs=2", 1},
              {"detector layers=8 epochs=2 members=1", 17},
              {"detector layers=8 epochs=2 members=5", 257},
              {"autoencoder layers=3 epochs=2 scale=shared", 9},
              {"pca layers=2", 9}};

START_TEST(rows_matrices_shares_and_files_agree) {
    const problem p = new_problem(120, shapes[_i].columns, 2, 0.3F, 2);
    const miniml_model *model = fitted_model(shapes[_i].settings, p.data);
    const float *errors = results_of(model, MINIML_OUTPUT_ERROR, p.x);
    const float *shares = results_of(model, MINIML_OUTPUT_ERROR_SHARES, p.x);
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_ERROR, p.sparse), errors, p.rows);
    ASSERT_SAME_BITS(results_of(reloaded(model), MINIML_OUTPUT_ERROR, p.x), errors, p.rows);
    void *scratch = held_memory(miniml_model_scratch_size(model), 1);
    for (size_t r = 0; r < p.rows; r++) {
        float alone = 0;
        double sum = 0;
        ASSERT_OK(miniml_model_run_row(model, MINIML_OUTPUT_ERROR, p.cells + r * p.columns, &alone,
                                       scratch, &error));
        ASSERT_SAME_BITS(&alone, errors + r, 1);
        for (size_t c = 0; c < p.columns; c++) {
            ASSERT_THAT(shares[r * p.columns + c] >= 0);
            sum += (double)shares[r * p.columns + c];
        }
        ASSERT_NEAR(sum, alone, 1e-4F * alone);
    }
}
END_TEST

START_TEST(a_wild_training_cell_hides_nothing_and_is_itself_an_anomaly) {
    const problem all = new_problem(900, 8, 2, 0, 3);
    const problem training = problem_rows(&all, 0, 600), test = problem_rows(&all, 600, 300);
    for (size_t c = 0; c < all.columns; c++)
        all.cells[(c * all.columns) + c] = -9999;
    const miniml_model *model = fitted_model("detector epochs=25", training.data);
    ck_assert_float_gt(results_of(model, MINIML_OUTPUT_ERROR, training.x)[0], 1e6F);
    spoil(&test);
    ck_assert_double_gt(scores_of(model, test.data).roc_auc, 0.97);
}
END_TEST

static const struct {
    const char *settings;
    size_t fitted, pass; /* rows */
} streams[] = {{SMALL, 2000, 50},
               {SMALL, 0, 100},
               {SMALL, 0, 1500},
               {"autoencoder layers=16,2 epochs=5 validation=0.5", 2000, 50},
               {"autoencoder layers=16,2 pretrain=none", 0, 100}};

START_TEST(the_threshold_holds_its_rate_through_partial_fits) {
    const problem all = new_problem(11000, 6, 2, 0, 4), fresh = problem_rows(&all, 8000, 3000);
    miniml_model *model = new_model(streams[_i].settings);
    change_options(model, "false_alarms=0.05");
    if (streams[_i].fitted) {
        ASSERT_OK(miniml_model_fit(model, problem_rows(&all, 0, 2000).data, NULL, &error));
        ASSERT_NEAR(alarm_rate(model, &fresh), 0.05, 0.02);
    }
    const double before = miniml_model_summary(model)->thresholds[0];
    for (size_t first = 2000; first < 8000; first += streams[_i].pass) {
        const problem some = problem_rows(&all, first, streams[_i].pass);
        ASSERT_OK(fit_partly(model, &some, &error));
    }
    ck_assert(miniml_model_summary(model)->thresholds[0] != before);
    ASSERT_NEAR(alarm_rate(model, &fresh), 0.0625, 0.0375);

    miniml_model *copy = reloaded(model);
    const problem more = problem_rows(&all, 0, 40);
    ASSERT_OK(fit_partly(model, &more, &error));
    ASSERT_OK(fit_partly(copy, &more, &error));
    ck_assert(same_file(model, copy));
}
END_TEST

START_TEST(a_rate_needs_its_rows) {
    const problem p = new_problem(400, 5, 2, 0, 5);
    ASSERT_FAILS(miniml_model_fit(new_model("detector false_alarms=0.001"), p.data, NULL, &error),
                 MINIML_ERROR_DATA, "needs 999 held-out rows, but there are 200");
    ASSERT_FAILS(miniml_model_fit(new_model("detector false_alarms=1e-6"), p.data, NULL, &error),
                 MINIML_ERROR_LIMIT, "needs 999999 held-out rows");
    ck_assert(isnan(miniml_model_summary(fitted_model(SMALL, p.data))->threshold));

    miniml_model *model = reloaded(fitted_model(SMALL " false_alarms=0.01", p.data));
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->validation_rows == 99 && summary->threshold == summary->thresholds[1]);
    change_options(model, "false_alarms=0.5");
    ck_assert(summary->threshold == summary->thresholds[0]);
    miniml_options options = parsed_options("detector false_alarms=0.005");
    ASSERT_FAILS(miniml_model_set_options(model, &options, &error), MINIML_ERROR_DATA, "needs 199");
    options = parsed_options("autoencoder");
    ASSERT_FAILS(miniml_model_set_options(model, &options, &error), MINIML_ERROR_ARGUMENT,
                 "detector");
}
END_TEST

START_TEST(it_has_no_code) {
    const problem p = new_problem(50, 5, 2, 0, 6);
    const miniml_autoencoder *detector = miniml_model_autoencoder(fitted_model(SMALL, p.data));
    miniml_matrix *none = NULL;
    ASSERT_FAILS(miniml_autoencoder_encode(&none, detector, p.x, &error), MINIML_ERROR_ARGUMENT,
                 "no code");
    ASSERT_FAILS(miniml_autoencoder_decode(&none, detector, p.x, &error), MINIML_ERROR_ARGUMENT,
                 "no code");
    ASSERT_FAILS(miniml_model_set_encoder(new_model("classifier"), detector, &error),
                 MINIML_ERROR_ARGUMENT, "no code");
    ASSERT_FAILS(miniml_model_fit(new_model("detector layers=none"), p.data, NULL, &error),
                 MINIML_ERROR_ARGUMENT, "hidden layer");
}
END_TEST

START_TEST(threads_and_a_cancelled_fit_change_no_bit) {
    const problem p = new_problem(300, 9, 2, 0, 7);
    const miniml_model *whole = fitted_model(SMALL " threads=1", p.data);
    size_t calls = 3;
    miniml_options options = parsed_options(SMALL " threads=4");
    options.progress = cancel_at_zero;
    options.progress_context = &calls;
    miniml_model *model = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "");
    model = reloaded(model);
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    ck_assert(same_file(model, whole));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("detector", it_finds_spoilt_cells_and_names_their_columns,
              a_wild_training_cell_hides_nothing_and_is_itself_an_anomaly, a_rate_needs_its_rows,
              a_far_cell_is_blamed_and_not_the_columns_that_follow_it,
              a_row_that_overflows_has_the_largest_error, it_has_no_code,
              threads_and_a_cancelled_fit_change_no_bit);
    suite_add_loop(suite, rows_matrices_shares_and_files_agree, MINIML_COUNT(shapes));
    suite_add_loop(suite, the_threshold_holds_its_rate_through_partial_fits, MINIML_COUNT(streams));
    return suite;
}
