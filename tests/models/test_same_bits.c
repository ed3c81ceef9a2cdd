/* A model's file does not depend on threads, kernels or how its input is stored, and a row's result
 * does not depend on its batch. */
#include "support/numbers.h"
#include "support/problem.h"

#include "base/thread.h"

static const struct {
    size_t rows, columns, classes;
    float zero_share;
    const char *settings;
} cases[] = {
    /* These have work enough for threads. */
    {203, 333, 7, 0.8F, "classifier layers=301,140 batch=70 epochs=2 dropout=0.2 validation=0.1"},
    {203, 300, 2, 0.3F,
     "regressor layers=150,270 activation=tanh batch=150 epochs=3 gaussian_noise=0.1 l2=1 "
     "optimizer=nesterov"},
    {150, 400, 2, 0.9F,
     "autoencoder layers=200,9 scale=tfidf batch=50 epochs=2 masking_noise=0.2 validation=0"},
    {130, 300, 2, 0.5F, "classic-autoencoder layers=170,66 epochs=2 pretrain_epochs=1"},
    {90, 30, 2, 0.5F, "classifier layers=270,333,280 batch=37 epochs=2 dropout=0.5"},
    {1500, 260, 2, 0.6F, "pca layers=20 scale=standard"},
    {600, 37, 3, 0.3F, "classifier members=7 epochs=8"},
    /* These have narrow layers, or one row a step. */
    {60, 50, 3, 0.7F, "classifier layers=none epochs=3 balanced=yes masking_noise=0.2"},
    {40, 7, 2, 0.5F, "classifier layers=130,3,50 epochs=2 batch=1"},
    {70, 19, 2, 0.2F, "regressor members=2 epochs=3"},
    {60, 70, 5, 0.9F, "classic-classifier activation=tanh epochs=3 l2=0.5"},
    {90, 20, 2, 0.5F, "autoencoder layers=60,2 loss=cross-entropy epochs=3 dropout=0.1"},
};

#define THREADED_CASES 7

static problem problem_of(int index) {
    return new_problem(cases[index].rows, cases[index].columns, cases[index].classes,
                       cases[index].zero_share, 11);
}

static miniml_model *fitted_on(size_t threads, const char *settings, const miniml_dataset *data) {
    size_t running = SIZE_MAX;
    miniml_options options = parsed_options(settings);
    options.threads = threads;
    options.progress = count_threads;
    options.progress_context = &running;
    miniml_model *model = model_with(&options);
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    if (MINIML_THREADS)
        ck_assert_uint_ge(running, miniml_min(threads, 3));
    return model;
}

START_TEST(the_number_of_threads_changes_no_bit) {
    const problem p = problem_of(_i);
    const miniml_model *alone = fitted_on(1, cases[_i].settings, p.data);
    const size_t count = p.rows * miniml_model_width(alone, MINIML_OUTPUT_RAW);
    for (size_t threads = 2; threads <= 7; threads += 5) {
        const miniml_model *shared =
            fitted_on(threads, cases[_i].settings, threads == 2 ? p.data : p.sparse_data);
        ck_assert(same_file(shared, alone));
        ASSERT_SAME_BITS(results_of(shared, MINIML_OUTPUT_RAW, p.x),
                         results_of(alone, MINIML_OUTPUT_RAW, p.x), count);
    }
}
END_TEST

START_TEST(the_instruction_set_changes_no_bit) {
    const problem p = problem_of(_i);
    const miniml_model *fastest = NULL;
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        setenv("MINIML_ISA", kernels->name, 1);
        const miniml_model *model = fitted_model(cases[_i].settings, p.data);
        fastest = i == 0 ? model : fastest;
        const double score = miniml_model_summary(fastest)->score;
        ASSERT_NEAR(miniml_model_summary(model)->score, score, 0.02 * (1 + fabs(score)));
        ck_assert_msg(!kernels_fuse(kernels) || same_file(model, fastest), "%s differs",
                      kernels->name);
    }
}
END_TEST

START_TEST(sparse_and_strided_input_change_no_bit) {
    const problem p = problem_of(_i);
    const miniml_cells cells = fenced_cells(p.rows, p.columns);
    miniml_matrix *strided = NULL;
    for (size_t r = 0; r < p.rows; r++)
        memcpy(cell_at(&cells, r, 0), p.cells + r * p.columns, p.columns * sizeof(float));
    ASSERT_OK(
        miniml_matrix_view(&strided, cells.values, p.rows, p.columns, cells.stride, NULL, &error));
    const miniml_dataset *data = held_dataset(
        hold_matrix(strided), p.labels, held_sparse(p.targets, p.rows, PROBLEM_OUTPUTS), NULL);
    const miniml_model *dense = fitted_model(cases[_i].settings, p.data);
    ck_assert(same_file(fitted_model(cases[_i].settings, p.sparse_data), dense));
    ck_assert(same_file(fitted_model(cases[_i].settings, data), dense));
}
END_TEST

/* The scratch starts full of NaNs, at a different alignment each time, and ends near a fence. */
static void check_single_row(const miniml_model *model, miniml_output output, const problem *p,
                             size_t r, const float *wanted) {
    const size_t width = miniml_model_width(model, output);
    const size_t bytes = miniml_model_scratch_size(model);
    float *row =
        memcpy(fenced_floats(p->columns), p->cells + r * p->columns, p->columns * sizeof *row);
    for (int sparse = 0; sparse < 2; sparse++) {
        const size_t floats = bytes / sizeof(float) + MINIML_LINE;
        char *scratch = (char *)(fenced_floats(floats) + floats) - bytes - r % 64;
        float *result = fenced_floats(width);
        uint32_t *indexes = held_memory(p->columns, sizeof *indexes);
        size_t count = 0;
        for (size_t c = 0; c < p->columns && sparse; c++) {
            indexes[count] = (uint32_t)c;
            row[count] = row[c];
            count += row[c] != 0;
        }
        ASSERT_OK(sparse ? miniml_model_run_sparse_row(model, output, indexes, row, count, result,
                                                       scratch, &error)
                         : miniml_model_run_row(model, output, row, result, scratch, &error));
        ASSERT_SAME_BITS(result, wanted + r * width, width);
    }
    release_fenced();
}

START_TEST(a_row_gives_the_same_bits_alone_and_in_any_batch) {
    const problem whole = problem_of(_i);
    memset(whole.cells, 0, whole.columns * sizeof *whole.cells);
    const problem p = problem_rows(&whole, 0, miniml_min(whole.rows, 150));
    const miniml_model *model = fitted_model(cases[_i].settings, p.data);
    for (int kind = 0; kind <= MINIML_OUTPUT_SCALED; kind++) {
        const miniml_output output = (miniml_output)kind;
        const size_t width = miniml_model_width(model, output);
        if (width == 0)
            continue;
        const float *wanted = results_of(model, output, p.x);
        for (size_t r = 0; r < p.rows; r += 7)
            check_single_row(model, output, &p, r, wanted);
        for (size_t count = 2; count < p.rows; count = count * 3 / 2) {
            const problem part = problem_rows(&p, 1, count);
            ASSERT_SAME_BITS(results_of(model, output, part.x), wanted + width, count * width);
            ASSERT_SAME_BITS(results_of(model, output, part.sparse), wanted + width, count * width);
        }
    }
}
END_TEST

/* NOLINTBEGIN(cert-msc30-c,cert-msc32-c,cert-msc50-cpp,cert-msc51-cpp): it is what is tested */
START_TEST(the_seed_alone_decides_and_the_hosts_generator_is_untouched) {
    const problem p = new_problem(40, 5, 2, 0, 1);
    srand(1);
    const int expected = rand();
    srand(1);
    miniml_model *model = fitted_model("classifier epochs=3 seed=7", p.data);
    ck_assert_int_eq(rand(), expected);
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error)); /* a second fit starts afresh */
    ck_assert(same_file(model, fitted_model("classifier epochs=3 seed=7", p.data)));
    ck_assert(weight_distance(model, fitted_model("classifier epochs=3 seed=8", p.data)) > 0.1);
}
END_TEST
/* NOLINTEND(cert-msc30-c,cert-msc32-c,cert-msc50-cpp,cert-msc51-cpp) */

Suite *test_suite(void) {
    Suite *suite = SUITE("same bits", the_seed_alone_decides_and_the_hosts_generator_is_untouched);
    suite_add_loop(suite, the_number_of_threads_changes_no_bit, THREADED_CASES);
    suite_add_loop(suite, the_instruction_set_changes_no_bit, MINIML_COUNT(cases));
    suite_add_loop(suite, sparse_and_strided_input_change_no_bit, MINIML_COUNT(cases));
    suite_add_loop(suite, a_row_gives_the_same_bits_alone_and_in_any_batch, MINIML_COUNT(cases));
    return suite;
}
