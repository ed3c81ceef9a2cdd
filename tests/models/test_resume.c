/* Fits that stop and go on: early stopping, cancelling, checkpoints, partial fits and divergence.
 */
#include "support/numbers.h"
#include "support/problem.h"

/* A third of the labels and targets are wrong, so that a long fit overfits. */
static problem noisy_problem(size_t rows, uint64_t seed) {
    const problem p = new_problem(rows, 12, 3, 0.3F, 1);
    for (size_t r = 0; r < rows; r++) {
        const size_t other = random_below(&seed, 3) ? r : random_below(&seed, rows);
        p.labels[r] = p.labels[other];
        p.targets[r * PROBLEM_OUTPUTS] = p.targets[other * PROBLEM_OUTPUTS];
    }
    return p;
}

static void watch(miniml_model *model, int (*callback)(void *, const miniml_progress *),
                  void *context) {
    miniml_options options;
    miniml_model_get_options(model, &options);
    options.progress = callback;
    options.progress_context = context;
    ASSERT_OK(miniml_model_set_options(model, &options, &error));
}

static void cancel_fit(miniml_model *model, const miniml_dataset *data, size_t calls) {
    watch(model, cancel_at_zero, &calls);
    ASSERT_FAILS(miniml_model_fit(model, data, NULL, &error), MINIML_CANCELLED, "cancelled");
    watch(model, NULL, NULL);
}

/* ---- Early stopping ---- */

START_TEST(the_best_epoch_on_the_callers_validation_rows_is_restored) {
    const problem p = noisy_problem(200, 1);
    const problem training = problem_rows(&p, 0, 60);
    const problem validation = problem_rows(&p, 60, 140);
    miniml_model *model =
        new_model("classifier layers=100 rate=0.01 l2=0 dropout=0 epochs=150 batch=16");
    change_options(model, _i ? "patience=7" : "patience=0");
    ASSERT_OK(miniml_model_fit(model, training.data, validation.data, &error));
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->training_rows == 60 && summary->validation_rows == 140);
    ck_assert(summary->best_epoch > 0 && summary->best_epoch < 100);
    ck_assert_uint_eq(summary->history_count, _i ? summary->best_epoch + 7 : 150);

    const double best = summary->history[summary->best_epoch - 1].validation_loss;
    for (size_t i = 0; i < summary->history_count; i++)
        ASSERT_THAT(summary->history[i].validation_loss >= best);
    ASSERT_NEAR(scores_of(model, validation.data).log_loss, best, 1e-5);
    ASSERT_NEAR(scores_of(model, validation.data).accuracy, summary->score, 1e-9);
}
END_TEST

/* With no inputs to go by, the best guess is each class's share of the training rows, and that
 * guess is scored on each class's share of the validation rows. */
START_TEST(the_validation_split_is_stratified_and_a_lone_row_stays_in_training) {
    int labels[101] = {2};
    for (size_t r = 1; r <= 20; r++)
        labels[r] = 1;
    const miniml_matrix *x = held_matrix(held_memory(101, sizeof(float)), 101, 1);
    miniml_options options =
        parsed_options("classifier layers=none validation=0.5 batch=full epochs=400 optimizer=sgd "
                       "rate=1 schedule=constant gaussian_noise=0");
    for (options.seed = 0; options.seed < 5; options.seed++) {
        miniml_model *model = model_with(&options);
        ASSERT_OK(miniml_model_fit(model, held_dataset(x, labels, NULL, NULL), NULL, &error));
        const miniml_summary *summary = miniml_model_summary(model);
        ck_assert(summary->training_rows == 51 && summary->validation_rows == 50);
        ASSERT_NEAR(summary->history[399].validation_loss,
                    -0.8 * log(40.0 / 51) - 0.2 * log(10.0 / 51), 1e-4);
    }
}
END_TEST

START_TEST(patience_alone_holds_rows_out) {
    const miniml_summary *summary =
        miniml_model_summary(fitted_model("regressor patience=2", noisy_problem(100, 1).data));
    ck_assert(summary->validation_rows > 0 && summary->training_rows < 100);
    ck_assert_uint_le(summary->history_count, summary->best_epoch + 2);
}
END_TEST

/* ---- Cancelling ---- */

typedef struct reports {
    miniml_progress seen[32];
    size_t count;
} reports;

static int record(void *context, const miniml_progress *progress) {
    reports *log = context;
    ASSERT_THAT(log->count < MINIML_COUNT(log->seen));
    log->seen[log->count++] = *progress;
    return 0;
}

START_TEST(progress_follows_the_history_through_every_stage) {
    reports log = {.count = 0};
    miniml_model *model = new_model("autoencoder layers=8,2 activation=tanh epochs=3 "
                                    "pretrain_epochs=3 validation=0.2");
    watch(model, record, &log);
    ASSERT_OK(miniml_model_fit(model, noisy_problem(50, 1).data, NULL, &error));
    const miniml_epoch *history = miniml_model_summary(model)->history;
    ck_assert_uint_eq(log.count, 9);
    for (size_t i = 0; i < 9; i++) {
        const miniml_progress *seen = &log.seen[i];
        ck_assert(seen->stage == i / 3 && history[i].stage == i / 3 && seen->stage_count == 3);
        ck_assert(seen->epoch == i % 3 + 1 && seen->epoch_count == 3 && seen->epoch_ended);
        ASSERT_NEAR(seen->fraction, (double)seen->epoch / 3, 1e-9);
        ASSERT_NEAR(seen->loss, history[i].loss, 0);
        ASSERT_NEAR(seen->validation_loss, history[i].validation_loss, 0);
    }
}
END_TEST

static const char *const resumable[] = {
    "classifier layers=70,9 epochs=10 batch=16 dropout=0.2 gaussian_noise=0.1",
    "classifier epochs=10 rate=0.1 validation=0.3 patience=9 balanced=yes",
    "classifier layers=9 members=2 curves=yes epochs=10",
    "classic-classifier epochs=10",
    "regressor epochs=10 batch=7 optimizer=nesterov weight_decay=0.1 validation=0.2",
    "autoencoder layers=20,3 epochs=10 masking_noise=0.1",
    "autoencoder layers=20,3 epochs=10 rate=1e-9", /* PCA stays the best */
    "autoencoder layers=9,3 activation=tanh epochs=4 pretrain_epochs=3",
    "classic-autoencoder layers=9,3 epochs=4 pretrain_epochs=3",
};

START_TEST(a_fit_stopped_after_any_epoch_resumes_bit_for_bit) {
    const problem p = noisy_problem(80, 2);
    const miniml_model *unbroken = fitted_model(resumable[_i], p.data);
    for (size_t epochs = 1; epochs <= miniml_model_summary(unbroken)->history_count; epochs++) {
        miniml_model *model = new_model(resumable[_i]);
        cancel_fit(model, p.data, epochs);
        ck_assert_uint_eq(miniml_model_summary(model)->history_count, epochs);
        miniml_model *from_file = reloaded(model);
        change_options(model, "warm_start=yes");
        ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
        ASSERT_OK(miniml_model_fit(from_file, p.sparse_data, NULL, &error));
        ck_assert_msg(same_file(model, unbroken), "in memory, after %zu epochs", epochs);
        ck_assert_msg(same_file(from_file, unbroken), "from a file, after %zu epochs", epochs);
    }
}
END_TEST

START_TEST(a_fit_may_be_stopped_again_and_again) {
    const problem p = noisy_problem(80, 2);
    miniml_model *model = new_model(resumable[_i]);
    for (size_t stops = 0; stops < 3; stops++) {
        cancel_fit(model, p.data, 3);
        model = reloaded(model);
    }
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    ck_assert(same_file(model, fitted_model(resumable[_i], p.data)));
}
END_TEST

static int cancel_within_second_epoch(void *context, const miniml_progress *progress) {
    *(miniml_progress *)context = *progress;
    return progress->epoch == 1 && !progress->epoch_ended;
}

/* A step a row makes an epoch long enough to be reported on. */
START_TEST(a_fit_stopped_within_an_epoch_resumes_bit_for_bit) {
    const char *settings = "classifier layers=none batch=1 epochs=2";
    const problem p = new_problem(120000, 2, 2, 0, 1);
    miniml_progress last;
    miniml_model *model = new_model(settings);
    watch(model, cancel_within_second_epoch, &last);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "1 of 2");
    ck_assert(last.fraction > 0.5 && last.fraction < 1 && last.loss > 0);
    model = reloaded(model);
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    ck_assert(same_file(model, fitted_model(settings, p.data)));
}
END_TEST

START_TEST(a_cancelled_fit_holds_its_best_epoch) {
    const problem p = noisy_problem(100, 1);
    miniml_model *model = new_model("classifier layers=100 rate=0.02 l2=0 dropout=0 validation=0.5 "
                                    "schedule=constant epochs=1000");
    cancel_fit(model, p.data, 100);
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->best_epoch > 0 && summary->best_epoch < 100 && summary->score > 0.4);
    miniml_options options;
    miniml_model_get_options(model, &options);
    options.epochs = summary->best_epoch;
    miniml_model *shorter = model_with(&options);
    ASSERT_OK(miniml_model_fit(shorter, p.data, NULL, &error));
    ck_assert(weight_distance(model, shorter) == 0);
}
END_TEST

/* Other rows, another plan or new weights make a checkpoint meaningless. */
START_TEST(a_checkpoint_that_no_longer_applies_is_set_aside) {
    const problem p = noisy_problem(80, 2);
    miniml_model *model = new_model("classifier layers=100 epochs=10 warm_start=yes");
    cancel_fit(model, p.data, 5);
    miniml_model *plain = NULL;
    ASSERT_OK(miniml_model_save(model, scratch_path("plain"), &error));
    ASSERT_OK(miniml_model_load(&plain, scratch_path("plain"), NULL, &error));
    miniml_model *both[] = {model, hold_model(plain)};
    for (size_t i = 0; i < 2; i++) {
        change_options(both[i], _i == 1 ? "warm_start=yes epochs=3" : "warm_start=yes");
        if (_i == 2)
            ASSERT_OK(miniml_model_set_layer(both[i], 1, NULL, (const float[]){1, 2, 3}, &error));
        if (_i == 3)
            ASSERT_OK(fit_partly(both[i], &p, &error));
        ASSERT_OK(miniml_model_fit(both[i], problem_rows(&p, 0, _i ? 80 : 79).data, NULL, &error));
    }
    ck_assert(same_file(model, plain));
}
END_TEST

START_TEST(a_cancelled_fit_is_not_resumed_on_as_many_other_rows) {
    const problem first = new_problem(100, 5, 2, 0, 1), other = new_problem(100, 5, 2, 0, 1);
    for (size_t r = 0; r < other.rows; r++)
        other.labels[r] = -1 - first.labels[r]; /* the other class */
    miniml_model *model = new_model("classifier layers=20 validation=0.2 epochs=60 warm_start=yes");
    cancel_fit(model, first.data, 58);
    ASSERT_OK(miniml_model_fit(model, other.data, NULL, &error));
    ck_assert_double_gt(scores_of(model, other.data).accuracy, 0.8);
}
END_TEST

START_TEST(a_warm_start_keeps_the_weights_scaling_and_classes) {
    const problem p = noisy_problem(80, 2);
    const miniml_model *before = fitted_model("classifier epochs=5", p.data);
    miniml_model *model = fitted_model("classifier epochs=5", p.data);
    change_options(model, "warm_start=yes rate=1e-6");
    ASSERT_OK(miniml_model_fit(model, problem_rows(&p, 0, 1).data, NULL, &error));
    ck_assert(weight_distance(model, before) > 0 && weight_distance(model, before) < 1e-4);
    ck_assert_uint_eq(miniml_model_summary(model)->class_count, 3);
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_SCALED, p.x),
                     results_of(before, MINIML_OUTPUT_SCALED, p.x), p.rows * p.columns);
}
END_TEST

/* ---- Partial fits ---- */

#define IN_ORDER " epochs=3 batch=16 shuffle=no validation=0 rate=0.01 schedule="

static const char *const streams[] = {
    "classifier layers=100 dropout=0.2" IN_ORDER "constant",
    "regressor layers=100 optimizer=sgd" IN_ORDER "decay",
    "autoencoder layers=20,3 masking_noise=0.1" IN_ORDER "constant",
};

START_TEST(a_loop_of_partial_fits_equals_one_fit) {
    const problem p = noisy_problem(72, 2);
    miniml_model *by_epoch = new_model(streams[_i]);
    miniml_model *by_batch = new_model(streams[_i]);
    ASSERT_OK(prepare_model(by_batch, &p, &error));
    for (size_t epoch = 0; epoch < 3; epoch++) {
        ASSERT_OK(fit_partly(by_epoch, &p, &error)); /* the first prepares the model */
        for (size_t first = 0; first < p.rows; first += 16) {
            const problem batch = problem_rows(&p, first, miniml_min(16, p.rows - first));
            ASSERT_OK(fit_partly(by_batch, &batch, &error));
        }
        /* Neither a file nor setting the weights loses the optimiser. */
        by_batch = reloaded(by_batch);
        ASSERT_OK(miniml_model_set_layer(by_batch, 0, layer_of(by_batch, 0, NULL), NULL, &error));
    }
    const miniml_model *whole = fitted_model(streams[_i], p.data);
    ASSERT_NEAR(weight_distance(by_epoch, whole), 0, 0);
    ASSERT_NEAR(weight_distance(by_batch, whole), 0, 0);
    ck_assert_uint_eq(miniml_model_summary(by_epoch)->history_count, 1);
    ASSERT_NEAR(miniml_model_summary(by_epoch)->history[0].loss,
                miniml_model_summary(whole)->history[2].loss, 0);
}
END_TEST

START_TEST(a_stream_of_single_rows_is_learned_with_the_defaults) {
    const problem p = new_problem(1500, 10, 3, 0, 1);
    const problem sample = problem_rows(&p, 0, 30);
    miniml_model *model = new_model("classifier");
    ASSERT_OK(prepare_model(model, &sample, &error));
    for (size_t r = 0; r < 1200; r++) {
        const problem row = problem_rows(&p, r, 1);
        ASSERT_OK(fit_partly(model, &row, &error));
    }
    ck_assert_double_gt(scores_of(model, problem_rows(&p, 1200, 300).data).accuracy, 0.9);
}
END_TEST

START_TEST(a_partial_fit_does_not_ruin_an_autoencoder_that_is_a_pca) {
    const problem p = new_problem(500, 30, 2, 0, 1);
    uint64_t state = 1;
    float mixing[10 * 30];
    random_fill(&state, mixing, 300, 0);
    for (size_t r = 0; r < p.rows; r++) {
        float hidden[10];
        random_fill(&state, hidden, 10, 0);
        random_fill(&state, p.cells + 30 * r, 30, 0);
        for (size_t at = 0; at < 300; at++)
            p.cells[30 * r + at % 30] += 3 * hidden[at / 30] * mixing[at];
    }
    miniml_model *model = fitted_model("autoencoder layers=16,10", p.data);
    const problem batch = problem_rows(&p, 0, 32);
    const double before = scores_of(model, p.data).reconstruction_error;
    ck_assert_uint_eq(miniml_model_summary(model)->best_epoch, 0);
    ASSERT_OK(fit_partly(model, &batch, &error));
    ck_assert_double_lt(scores_of(model, p.data).reconstruction_error, 1.39 * before);
}
END_TEST

START_TEST(a_partial_fit_leaves_no_stale_score) {
    const problem p = noisy_problem(300, 2);
    miniml_model *model = new_model(_i ? "classifier" : "autoencoder layers=9,2");
    ASSERT_OK(fit_partly(model, &p, &error));
    const miniml_summary *summary = miniml_model_summary(reloaded(model));
    ck_assert(isnan(summary->score) && !isnan(summary->thresholds[0]) == !_i);
}
END_TEST

START_TEST(a_column_that_is_constant_in_a_streams_first_batch_does_no_harm_later) {
    const problem p = new_problem(3000, 6, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++)
        p.cells[6 * r] = r < 50 ? 7 : (float)(r * 37 % 1000);
    miniml_model *model = new_model("regressor");
    for (size_t first = 0; first < 2800; first += 50) {
        const problem batch = problem_rows(&p, first, 50);
        ASSERT_OK(fit_partly(model, &batch, &error));
    }
    ck_assert_double_gt(scores_of(model, problem_rows(&p, 2800, 200).data).r2, 0.7);
}
END_TEST

/* ---- Divergence ---- */

static const char *const reckless[] = {
    "classifier rate=1e6",
    "classifier rate=1e30 validation=0.2",
    "regressor rate=1e3",
    "regressor rate=10 optimizer=sgd",
    "autoencoder layers=9,3 rate=1e4",
    "autoencoder layers=9,3 rate=1e4 pretrain=layerwise",
    "classic-autoencoder layers=9,3 rate=1e20",
};

START_TEST(a_huge_rate_reports_divergence_and_leaves_a_usable_model) {
    const problem p = noisy_problem(80, 2);
    miniml_model *model = new_model(reckless[_i]);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_DIVERGED, "rate");
    ck_assert(weight_distance(model, reloaded(model)) == 0);
    const float *outputs = results_of(model, MINIML_OUTPUT_RAW, p.x);
    for (size_t at = 0; at < p.rows * miniml_model_width(model, MINIML_OUTPUT_RAW); at++)
        ASSERT_NEAR(outputs[at], 0, 100);
}
END_TEST

START_TEST(a_partial_fit_that_diverges_is_undone) {
    const problem p = noisy_problem(80, 2);
    miniml_model *model = new_model("regressor batch=8");
    ASSERT_OK(fit_partly(model, &p, &error));
    const miniml_model *before = reloaded(model);
    change_options(model, _i ? "rate=1e3" : "rate=1e30");
    ASSERT_FAILS(fit_partly(model, &p, &error), MINIML_DIVERGED, "rate");
    ck_assert(weight_distance(model, before) == 0);
    change_options(model, "rate=auto");
    ASSERT_OK(fit_partly(model, &p, &error));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE(
        "resume", a_cancelled_fit_is_not_resumed_on_as_many_other_rows,
        a_partial_fit_does_not_ruin_an_autoencoder_that_is_a_pca,
        a_column_that_is_constant_in_a_streams_first_batch_does_no_harm_later,
        the_validation_split_is_stratified_and_a_lone_row_stays_in_training,
        patience_alone_holds_rows_out, progress_follows_the_history_through_every_stage,
        a_fit_stopped_within_an_epoch_resumes_bit_for_bit, a_cancelled_fit_holds_its_best_epoch,
        a_warm_start_keeps_the_weights_scaling_and_classes,
        a_stream_of_single_rows_is_learned_with_the_defaults);
    suite_add_loop(suite, the_best_epoch_on_the_callers_validation_rows_is_restored, 2);
    suite_add_loop(suite, a_fit_stopped_after_any_epoch_resumes_bit_for_bit,
                   MINIML_COUNT(resumable));
    suite_add_loop(suite, a_fit_may_be_stopped_again_and_again, MINIML_COUNT(resumable));
    suite_add_loop(suite, a_checkpoint_that_no_longer_applies_is_set_aside, 4);
    suite_add_loop(suite, a_loop_of_partial_fits_equals_one_fit, MINIML_COUNT(streams));
    suite_add_loop(suite, a_huge_rate_reports_divergence_and_leaves_a_usable_model,
                   MINIML_COUNT(reckless));
    suite_add_loop(suite, a_partial_fit_that_diverges_is_undone, 2);
    suite_add_loop(suite, a_partial_fit_leaves_no_stale_score, 2);
    return suite;
}
