/* What a fit leaves to held-out rows: a threshold for two classes, and how far an encoder moves. */
#include "support/numbers.h"
#include "support/problem.h"

/* Label 4 is rare, and likely at best, so the most probable class is nearly always -2. */
static problem rare_problem(size_t rows) {
    const problem p = new_problem(rows, 4, 2, 0, 1);
    uint64_t state = 1;
    random_fill(&state, p.cells, rows * p.columns, 0);
    for (size_t r = 0; r < rows; r++) {
        p.cells[r * p.columns] = random_between(&state, 0, 1);
        const float chance = p.cells[r * p.columns] > 0.8F ? 0.35F : 0.01F;
        p.labels[r] = random_between(&state, 0, 1) < chance ? 4 : -2;
    }
    return p;
}

static void check_labels(const miniml_model *model, const problem *p) {
    const float *probabilities = results_of(model, MINIML_OUTPUT_ANSWER, p->x);
    int *labels = held_memory(p->rows, sizeof *labels);
    ASSERT_OK(miniml_classifier_predict(miniml_model_classifier(model), p->x, labels, &error));
    for (size_t r = 0; r < p->rows; r++)
        ASSERT_THAT((labels[r] == 4) ==
                    ((double)probabilities[2 * r + 1] >= miniml_model_summary(model)->threshold));
}

static const char *const classifiers[] = {"classifier epochs=8", "classifier layers=16 epochs=8",
                                          "classifier layers=16 epochs=20 validation=0.4"};

START_TEST(the_best_threshold_raises_f1_and_changes_no_probability) {
    const problem all = rare_problem(4000);
    const problem training = problem_rows(&all, 0, 2000), test = problem_rows(&all, 2000, 2000);
    const miniml_model *plain = fitted_model(classifiers[_i], training.data);
    miniml_model *model = new_model(classifiers[_i]);
    change_options(model, "threshold=f1");
    ASSERT_OK(miniml_model_fit(model, training.data, NULL, &error));
    model = reloaded(model);
    ck_assert(isnan(miniml_model_summary(plain)->threshold));
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_ANSWER, test.x),
                     results_of(plain, MINIML_OUTPUT_ANSWER, test.x), 2 * test.rows);
    check_labels(model, &test);
    const double f1 = scores_of(model, test.data).f1;
    ck_assert_double_gt(f1, scores_of(plain, test.data).f1 + 0.15);
    for (int percent = 4; percent < 50; percent += 4) {
        char setting[32];
        (void)snprintf(setting, sizeof setting, "threshold=0.%02d", percent);
        change_options(model, setting);
        ck_assert_double_gt(f1, scores_of(model, test.data).f1 - 0.06);
    }
}
END_TEST

START_TEST(a_rare_class_gets_its_f1_though_it_is_the_smaller_label) {
    const problem p = rare_problem(2000);
    for (size_t r = 0; r < p.rows; r++)
        p.labels[r] = 2 - p.labels[r];
    const miniml_model *model = fitted_model("classifier epochs=8 threshold=f1", p.data);
    ck_assert_double_gt(miniml_model_summary(model)->rare_recall, 0.6);
}
END_TEST

START_TEST(a_number_is_kept_through_partial_fits_and_can_be_changed) {
    const problem p = rare_problem(500);
    miniml_model *model = new_model("classifier threshold=0.25");
    for (int pass = 0; pass < 3; pass++)
        ASSERT_OK(fit_partly(model, &p, &error));
    ck_assert(miniml_model_summary(model)->threshold == 0.25);
    check_labels(model, &p);
    change_options(model, "threshold=0.125");
    ck_assert(miniml_model_summary(reloaded(model))->threshold == 0.125);
    check_labels(model, &p);
    change_options(model, "threshold=auto");
    ck_assert(isnan(miniml_model_summary(model)->threshold));
}
END_TEST

START_TEST(a_threshold_needs_two_classes) {
    const problem p = new_problem(60, 4, 3, 0, 1);
    ASSERT_FAILS(miniml_model_fit(new_model("classifier threshold=f1"), p.data, NULL, &error),
                 MINIML_ERROR_DATA, "two classes, but there are 3");
    ASSERT_FAILS(miniml_model_fit(new_model("detector threshold=0.1"), p.data, NULL, &error),
                 MINIML_ERROR_ARGUMENT, "false_alarms");
    ASSERT_FAILS(fit_partly(new_model("classifier threshold=f1"), &p, &error),
                 MINIML_ERROR_ARGUMENT, "whole fit");
    miniml_options options = parsed_options("classifier");
    ASSERT_FAILS(miniml_options_set(&options, "threshold", "1", &error), MINIML_ERROR_ARGUMENT,
                 "f1");
    ASSERT_FAILS(miniml_options_set(&options, "rate", "f1", &error), MINIML_ERROR_ARGUMENT, "rate");
}
END_TEST

static miniml_model *stacked_on(const miniml_model *encoder, const miniml_options *options) {
    miniml_model *model = model_with(options);
    ASSERT_OK(miniml_model_set_encoder(model, miniml_model_autoencoder(encoder), &error));
    return model;
}

static miniml_model *stack(const miniml_model *encoder, const char *settings, const problem *p) {
    const miniml_options options = parsed_options(settings);
    miniml_model *model = stacked_on(encoder, &options);
    ASSERT_OK(miniml_model_fit(model, p->data, NULL, &error));
    return model;
}

/* The first two columns vary most, so a code of 2 holds them, and not the label's small column. */
static problem hidden_label(size_t rows) {
    const problem p = new_problem(rows, 6, 2, 0, 2);
    uint64_t state = 2;
    for (size_t at = 0; at < rows * p.columns; at++)
        p.cells[at] = random_between(&state, -1, 1) * (at % p.columns < 2 ? 2.0F : 1.0F);
    for (size_t r = 0; r < rows; r++)
        p.labels[r] = p.cells[r * p.columns + 5] > 0;
    return p;
}

START_TEST(an_encoder_that_has_lost_the_label_is_retrained) {
    const problem all = hidden_label(700);
    const problem few = problem_rows(&all, 0, 300), test = problem_rows(&all, 300, 400);
    const miniml_model *encoder =
        fitted_model("autoencoder layers=2 scale=shared epochs=2", all.data);
    const miniml_model *model = stack(encoder, "classifier layers=16 epochs=80", &few);
    const miniml_model *frozen =
        stack(encoder, "classifier layers=16 epochs=80 freeze_encoder=yes", &few);
    ck_assert(miniml_model_summary(reloaded(model))->encoder_rate == 1);
    ck_assert_double_gt(scores_of(model, test.data).accuracy, 0.95);
    ck_assert_double_lt(scores_of(frozen, test.data).accuracy, 0.65);
}
END_TEST

START_TEST(labels_that_could_only_spoil_an_encoder_leave_it_alone) {
    const problem p = new_problem(100, 40, 2, 0, 3);
    uint64_t state = 3;
    random_fill(&state, p.cells, p.rows * p.columns, 0);
    const miniml_model *encoder = fitted_model("autoencoder layers=2 epochs=2", p.data);
    const miniml_model *model = stack(encoder, "classifier layers=16 epochs=60", &p);
    ck_assert_double_lt(miniml_model_summary(model)->encoder_rate, 1);
}
END_TEST

START_TEST(a_fit_that_is_cancelled_in_its_trials_leaves_no_model) {
    const problem p = hidden_label(100);
    size_t calls = 2;
    miniml_options options = parsed_options("classifier layers=4 epochs=5");
    options.progress = cancel_at_zero;
    options.progress_context = &calls;
    miniml_model *model =
        stacked_on(fitted_model("autoencoder layers=2 epochs=1", p.data), &options);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "");
    ck_assert_uint_eq(miniml_model_summary(model)->layer_count, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("choices", a_number_is_kept_through_partial_fits_and_can_be_changed,
              a_rare_class_gets_its_f1_though_it_is_the_smaller_label,
              a_threshold_needs_two_classes, an_encoder_that_has_lost_the_label_is_retrained,
              labels_that_could_only_spoil_an_encoder_leave_it_alone,
              a_fit_that_is_cancelled_in_its_trials_leaves_no_model);
    suite_add_loop(suite, the_best_threshold_raises_f1_and_changes_no_probability,
                   MINIML_COUNT(classifiers));
    return suite;
}
