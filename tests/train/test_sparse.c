/* Steps on rows that are mostly zeros, and the design for words. */
#include "support/numbers.h"
#include "support/problem.h"

#include "models/model.h"

#define WIDTH 700
#define ROW_WORDS 6

/* A few counts a row. Half are of words that its class favours. The last column is never used. */
static problem word_problem(size_t rows, size_t classes, uint64_t seed) {
    problem p = {.rows = rows,
                 .columns = WIDTH,
                 .cells = held_memory(rows * WIDTH, sizeof(float)),
                 .targets = held_memory(rows, PROBLEM_OUTPUTS * sizeof(float)),
                 .labels = held_memory(rows, sizeof(int))};
    for (size_t r = 0; r < rows; r++) {
        const size_t class = r % classes;
        p.labels[r] = (int)class;
        p.targets[r * PROBLEM_OUTPUTS] = (float)class;
        p.targets[r * PROBLEM_OUTPUTS + 1] = (float)(class % 2);
        for (size_t i = 0; i < ROW_WORDS && r != 5; i++)
            p.cells[r * WIDTH + (i % 2 ? class + classes * random_below(&seed, 10)
                                       : random_below(&seed, WIDTH - 1))]++;
    }
    p.x = held_matrix(p.cells, rows, WIDTH);
    p.sparse = held_sparse(p.cells, rows, WIDTH);
    p.y = held_matrix(p.targets, rows, PROBLEM_OUTPUTS);
    p.data = held_dataset(p.x, p.labels, p.y, NULL);
    p.sparse_data = held_dataset(p.sparse, p.labels, p.y, NULL);
    return p;
}

static const char *const shapes[] = {"layers=none", "layers=3", "layers=150,6"};
static const char *const decays[] = {"weight_decay=0.05 l2=0 schedule=constant",
                                     "weight_decay=0 l2=8 schedule=decay"};

/* The classic preset never sleeps, and plain SGD has no moment that could stand still. */
START_TEST(a_sleeping_weight_ends_where_dense_steps_would_take_it) {
    const problem p = word_problem(120, 3, 1);
    miniml_model *models[2];
    for (size_t i = 0; i < 2; i++) {
        models[i] = new_model(i ? "classic-classifier" : "classifier");
        change_options(models[i], "activation=tanh loss=cross-entropy scale=none optimizer=sgd "
                                  "momentum=0 rate=0.1 batch=8 epochs=3 initial_deviation=0.1 "
                                  "dropout=0 masking_noise=0");
        change_options(models[i], shapes[_i / 2]);
        change_options(models[i], decays[_i % 2]);
        ASSERT_OK(miniml_model_fit(models[i], p.sparse_data, NULL, &error));
    }
    const float *asleep = layer_of(models[0], 0, NULL), *awake = layer_of(models[1], 0, NULL);
    for (size_t r = 0; r < p.rows; r++)
        for (size_t c = 0; c < WIDTH; c++)
            for (size_t o = 0; p.cells[r * WIDTH + c] != 0 && o < 3; o++)
                ASSERT_NEAR(asleep[o * WIDTH + c], awake[o * WIDTH + c], 3e-4);
    ck_assert(fabsf(asleep[WIDTH - 1]) > 1.1F * fabsf(awake[WIDTH - 1])); /* it never woke */
}
END_TEST

static const char *const cases[] = {
    "classifier layers=300 batch=200 epochs=3 validation=0.1", /* with work enough for threads */
    "classifier scale=tfidf epochs=3",
    "classifier layers=none epochs=3 weight_decay=0.1 members=2",
    "classifier layers=140 epochs=3 optimizer=nesterov l2=1 batch=7",
    "regressor scale=tfidf layers=2 epochs=3 l2=1 momentum=0.5",
    "autoencoder scale=tfidf layers=20,4 epochs=3 pretrain=none weight_decay=0.1",
};

static miniml_model *fitted_with(const char *settings, const miniml_dataset *data, size_t threads,
                                 const miniml_kernels *kernels) {
    miniml_options options = parsed_options(settings);
    options.threads = threads;
    miniml_model *model = model_with(&options);
    model->runtime.kernels = kernels;
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    return model;
}

START_TEST(storage_threads_and_kernels_change_no_bit) {
    const problem p = word_problem(_i ? 150 : 900, 4, 2);
    const miniml_kernels *best = miniml_kernels_usable(0);
    const miniml_model *model = fitted_with(cases[_i], p.sparse_data, 1, best);
    ck_assert(same_file(model, fitted_with(cases[_i], p.data, 3, best)));
    for (size_t k = 1; miniml_kernels_usable(k) && kernels_fuse(miniml_kernels_usable(k)); k++)
        ck_assert(
            same_file(model, fitted_with(cases[_i], p.sparse_data, 1, miniml_kernels_usable(k))));
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_ANSWER, p.sparse),
                     results_of(model, MINIML_OUTPUT_ANSWER, p.x),
                     p.rows * miniml_model_width(model, MINIML_OUTPUT_ANSWER));
}
END_TEST

static bool same_answers(const miniml_model *a, const miniml_model *b, const problem *p) {
    const size_t floats = p->rows * miniml_model_width(a, MINIML_OUTPUT_RAW);
    return memcmp((const char *)results_of(a, MINIML_OUTPUT_RAW, p->sparse),
                  (const char *)results_of(b, MINIML_OUTPUT_RAW, p->sparse),
                  floats * sizeof(float)) == 0;
}

START_TEST(a_checkpoint_changes_no_bit) {
    const problem p = word_problem(150, 4, 3);
    miniml_model *whole = fitted_model(cases[_i], p.sparse_data);
    size_t reports = 2;
    miniml_options options = parsed_options(cases[_i]);
    options.progress = cancel_at_zero;
    options.progress_context = &reports;
    miniml_model *broken = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(broken, p.sparse_data, NULL, &error), MINIML_CANCELLED, "");
    broken = reloaded(broken);
    ASSERT_OK(miniml_model_fit(broken, p.sparse_data, NULL, &error));
    ck_assert(same_answers(whole, broken, &p));

    for (size_t first = 0; first < 60; first += 15) {
        const problem part = problem_rows(&p, first, 15);
        ASSERT_OK(fit_partly(whole, &part, &error));
        ASSERT_OK(fit_partly(broken, &part, &error));
        broken = reloaded(broken);
    }
    ck_assert(same_answers(whole, broken, &p));
}
END_TEST

START_TEST(a_streams_absent_input_decays_when_it_is_next_used) {
    const miniml_options options = parsed_options(
        "regressor layers=none optimizer=sgd rate=0.01 weight_decay=1 initial_deviation=1");
    miniml_model *model = NULL;
    ASSERT_OK(miniml_model_create_shaped(&model, WIDTH, 1, &options, &error));
    const float start = layer_of(hold_model(model), 0, NULL)[7];
    const float target = 1, tiny = 1e-9F;
    for (size_t i = 0; i < 99; i++)
        ASSERT_OK(miniml_model_learn_sparse_row(model, &(uint32_t){3}, &tiny, 1, &target, &error));
    ck_assert(layer_of(model, 0, NULL)[7] == start);
    ASSERT_OK(miniml_model_learn_sparse_row(model, &(uint32_t){7}, &tiny, 1, &target, &error));
    ASSERT_NEAR(layer_of(model, 0, NULL)[7] / start, pow(0.99, 100), 0.003);
}
END_TEST

START_TEST(words_get_a_model_that_suits_their_classes) {
    const problem train = word_problem(200, 5, 4), test = word_problem(200, 5, 5);
    const miniml_model *model = fitted_model("classifier scale=tfidf", train.sparse_data);
    ck_assert_uint_eq(miniml_model_summary(model)->layer_count, 1);
    ck_assert(scores_of(model, test.sparse_data).accuracy > 0.95);
    ck_assert(layer_of(model, 0, NULL)[WIDTH - 1] == 0); /* an unseen word says nothing */
    const problem many = word_problem(600, 50, 7);
    model = fitted_model("classifier scale=tfidf", many.sparse_data);
    ck_assert_uint_eq(miniml_model_summary(model)->layer_count, 2);
    ck_assert(scores_of(model, word_problem(200, 50, 8).sparse_data).accuracy > 0.6);
    model = fitted_model("regressor scale=tfidf", train.sparse_data);
    ck_assert(scores_of(model, test.sparse_data).r2 > 0.6);
}
END_TEST

START_TEST(each_allocation_may_fail) {
    const problem p = word_problem(40, 2, 6);
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t at = 1; status; at++) {
        allocation_counter counter = {.fail_at = at};
        miniml_options options = parsed_options("classifier layers=5 epochs=1 weight_decay=0.1");
        options.allocator = counting_allocator(&counter);
        miniml_model *model = NULL;
        status = miniml_model_create(&model, &options, NULL);
        status = status ? status : miniml_model_fit(model, p.sparse_data, NULL, NULL);
        ck_assert(status == (counter.calls >= at ? MINIML_ERROR_MEMORY : MINIML_OK));
        miniml_model_free(model);
        ASSERT_NO_LEAKS(&counter);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("sparse steps", a_streams_absent_input_decays_when_it_is_next_used,
                         words_get_a_model_that_suits_their_classes, each_allocation_may_fail);
    suite_add_loop(suite, a_sleeping_weight_ends_where_dense_steps_would_take_it, 6);
    suite_add_loop(suite, storage_threads_and_kernels_change_no_bit, MINIML_COUNT(cases));
    suite_add_loop(suite, a_checkpoint_changes_no_bit, MINIML_COUNT(cases));
    return suite;
}
