/* Life inside another program: its threads, forks, small stacks and floating-point mode. */
#include "support/numbers.h"
#include "support/problem.h"

#include "base/thread.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 8

/* Each has work enough for threads of its own. */
static const char *const kinds[] = {
    "classifier layers=400,200 epochs=2 batch=64 threads=2",
    "autoencoder layers=400,200,8 epochs=1 batch=64 threads=2",
    "classifier epochs=2 threads=2",
};

static problem rows_to_learn(void) {
    return new_problem(330, 100, 5, 0.7F, 1);
}

/* Check's assertions are for the main thread, so other threads only note what happened. */
typedef struct job {
    pthread_t thread;
    const problem *rows;
    miniml_model *model;
    miniml_status status;
    miniml_matrix *batch;
    float *singles;
    void *scratch;
    miniml_scores scores;
} job;

static job new_job(miniml_model *model, const problem *rows) {
    return (job){.rows = rows,
                 .model = model,
                 .singles = held_memory(rows->rows, rows->columns * sizeof(float)),
                 .scratch = held_memory(1, 1 << 16)};
}

static void *predict(void *argument) {
    job *j = argument;
    const size_t width = miniml_model_width(j->model, MINIML_OUTPUT_ANSWER);
    j->status = miniml_model_run(&j->batch, j->model, MINIML_OUTPUT_ANSWER, j->rows->sparse, NULL);
    for (size_t r = 0; r < 50 && !j->status; r++)
        j->status = miniml_model_run_row(j->model, MINIML_OUTPUT_ANSWER,
                                         j->rows->cells + r * j->rows->columns,
                                         j->singles + r * width, j->scratch, NULL);
    if (!j->status)
        j->status = miniml_model_score(j->model, j->rows->data, &j->scores, NULL);
    return NULL;
}

static void *fit_and_predict(void *argument) {
    job *j = argument;
    j->status = miniml_model_fit(j->model, j->rows->data, NULL, NULL);
    return j->status ? NULL : predict(j);
}

static void check_job(job *j, const miniml_model *wanted) {
    const size_t width = miniml_model_width(wanted, MINIML_OUTPUT_ANSWER);
    const float *answers = results_of(wanted, MINIML_OUTPUT_ANSWER, j->rows->x);
    const miniml_scores scores = scores_of(wanted, j->rows->data);
    ck_assert_uint_le(miniml_model_scratch_size(wanted), 1 << 16);
    ck_assert_int_eq(pthread_join(j->thread, NULL), 0);
    ck_assert_int_eq(j->status, MINIML_OK);
    ASSERT_SAME_BITS(miniml_matrix_row(hold_matrix(j->batch), 0), answers, j->rows->rows * width);
    ASSERT_SAME_BITS(j->singles, answers, 50 * width);
    ck_assert_mem_eq(&j->scores, &scores, sizeof scores);
    ck_assert(same_file(j->model, wanted));
}

START_TEST(eight_threads_share_one_model) {
    const problem p = rows_to_learn();
    miniml_model *model = fitted_model(kinds[_i], p.data);
    job jobs[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = new_job(model, &p);
        ck_assert_int_eq(pthread_create(&jobs[i].thread, NULL, predict, &jobs[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        check_job(&jobs[i], model);
}
END_TEST

START_TEST(these_fits_start_threads) {
    size_t running = 0;
    miniml_options options = parsed_options(kinds[_i]);
    options.progress = count_threads;
    options.progress_context = &running;
    ASSERT_OK(miniml_model_fit(model_with(&options), rows_to_learn().data, NULL, &error));
    ck_assert_uint_ge(running, MINIML_THREADS ? 2 : 1);
}
END_TEST

START_TEST(two_fits_run_at_once_on_the_same_rows) {
    const problem p = rows_to_learn();
    job jobs[2];
    for (size_t i = 0; i < 2; i++) {
        jobs[i] = new_job(new_model(kinds[i]), &p);
        ck_assert_int_eq(pthread_create(&jobs[i].thread, NULL, fit_and_predict, &jobs[i]), 0);
    }
    for (size_t i = 0; i < 2; i++)
        check_job(&jobs[i], fitted_model(kinds[i], p.data));
}
END_TEST

static const char *const deep_callers[] = {
    "autoencoder layers=400,140,8 epochs=1 threads=2",
    "classic-autoencoder layers=9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9 epochs=1 pretrain_epochs=1",
    "classifier layers=400,200 epochs=1 validation=0.1 threads=2",
};

START_TEST(a_fit_runs_on_a_stack_of_128_kilobytes) {
    const problem p = rows_to_learn();
    job j = new_job(new_model(deep_callers[_i]), &p);
    pthread_attr_t attributes;
    ck_assert_int_eq(pthread_attr_init(&attributes), 0);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(pthread_create(&j.thread, &attributes, fit_and_predict, &j), 0);
    pthread_attr_destroy(&attributes);
    check_job(&j, fitted_model(deep_callers[_i], p.data));
}
END_TEST

START_TEST(a_forked_child_trains_as_its_parent_did) {
    const problem p = rows_to_learn();
    const miniml_model *parents = fitted_model(kinds[0], p.data);
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        _exit(same_file(fitted_model(kinds[0], p.data), parents) ? 0 : 1);
    int outcome = -1;
    ck_assert_int_eq(waitpid(child, &outcome, 0), child);
    ck_assert_int_eq(outcome, 0);
}
END_TEST

static bool flushes_to_zero(void) {
    volatile float tiny = 1e-30F;
    volatile float product = tiny * 1e-10F;
    return product == 0;
}

/* Does nothing where the mode cannot be set this way. */
static void flush_to_zero(void) {
#if defined(__GNUC__) && defined(__SSE_MATH__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040U);
    ck_assert(flushes_to_zero());
#elif defined(__aarch64__) && defined(__GNUC__) && !defined(__clang__)
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
}

START_TEST(training_works_in_the_hosts_floating_point_mode_and_leaves_it_set) {
    const problem p = rows_to_learn();
    const double usual = miniml_model_summary(fitted_model(kinds[_i % 2], p.data))->score;
    ck_assert(!flushes_to_zero());
    if (_i < 2)
        flush_to_zero();
    else
        ck_assert_int_eq(fesetround(FE_TOWARDZERO), 0);
    const bool flushing = flushes_to_zero();
    const int rounding = fegetround();
    ASSERT_NEAR(miniml_model_summary(fitted_model(kinds[_i % 2], p.data))->score, usual,
                0.05 * usual);
    ck_assert(flushes_to_zero() == flushing && fegetround() == rounding);
}
END_TEST

typedef struct witness {
    allocation_counter counter;
    pthread_t caller;
    size_t strangers;
} witness;

static int watched_progress(void *context, const miniml_progress *progress) {
    witness *w = context;
    (void)progress;
    w->strangers += !pthread_equal(pthread_self(), w->caller);
    return 0;
}

static void *watched_allocate(void *context, size_t bytes) {
    witness *w = context;
    watched_progress(w, NULL);
    return counting_allocator(&w->counter).allocate(&w->counter, bytes);
}

START_TEST(callbacks_run_on_the_calling_thread_whose_signals_stay_as_they_were) {
    witness w = {.caller = pthread_self()};
    miniml_options options = parsed_options(kinds[1]);
    options.allocator = counting_allocator(&w.counter);
    options.allocator.allocate = watched_allocate;
    options.progress = watched_progress;
    options.progress_context = &w;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    ASSERT_OK(miniml_model_fit(model_with(&options), rows_to_learn().data, NULL, &error));
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    ck_assert(sigismember(&blocked, SIGUSR1) && !sigismember(&blocked, SIGINT));
    ck_assert(w.counter.calls > 0 && w.strangers == 0);
    release_held();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("host", two_fits_run_at_once_on_the_same_rows,
                         a_forked_child_trains_as_its_parent_did,
                         callbacks_run_on_the_calling_thread_whose_signals_stay_as_they_were);
    suite_add_loop(suite, these_fits_start_threads, MINIML_COUNT(kinds));
    suite_add_loop(suite, eight_threads_share_one_model, MINIML_COUNT(kinds));
    suite_add_loop(suite, a_fit_runs_on_a_stack_of_128_kilobytes, MINIML_COUNT(deep_callers));
    suite_add_loop(suite, training_works_in_the_hosts_floating_point_mode_and_leaves_it_set, 4);
    return suite;
}
