/* PCA against the exact answer in float64. */
#include "support/numbers.h"
#include "support/problem.h"

#include "matrix/eigen.h"

static miniml_model *held_pca(const miniml_matrix *x, size_t components, const char *settings) {
    const miniml_options options = parsed_options(settings);
    miniml_pca *pca = NULL;
    ASSERT_OK(miniml_pca_fit(&pca, x, components, &options, &error));
    return hold_model(miniml_pca_model(pca));
}

/* The weighted covariance in float64, and its eigenvalues, largest first. */
typedef struct truth {
    miniml_doubles covariance;
    double *variances;
    double total;
} truth;

static truth truth_of(const float *cells, size_t rows, size_t n, const float *weights) {
    const size_t side = miniml_double_padded(n);
    truth exact = {
        {held_memory(side * side, sizeof(double)), n, n, side}, held_memory(n, sizeof(double)), 0};
    double *means = held_memory(n, sizeof *means);
    double *centred = held_memory(n, sizeof *centred);
    double weight = 0;
    for (size_t r = 0; r < rows; r++)
        weight += weights ? (double)weights[r] : 1;
    for (size_t at = 0; at < rows * n; at++)
        means[at % n] += (double)cells[at] * (weights ? (double)weights[at / n] : 1) / weight;
    for (size_t r = 0; r < rows; r++) {
        const double share = (weights ? (double)weights[r] : 1) / weight;
        for (size_t i = 0; i < n; i++) {
            centred[i] = (double)cells[r * n + i] - means[i];
            for (size_t j = 0; j <= i; j++)
                exact.covariance.values[i * side + j] += share * centred[i] * centred[j];
        }
    }
    for (size_t i = 0; i < n; i++)
        exact.total += exact.covariance.values[i * side + i];

    miniml_runtime runtime;
    ASSERT_OK(miniml_runtime_init(&runtime, NULL, &error));
    const miniml_doubles copy = {held_memory(side * side, sizeof(double)), n, n, side};
    const miniml_doubles vectors = {held_memory(side * side, sizeof(double)), n, n, side};
    miniml_doubles_copy(copy, exact.covariance);
    miniml_eigen(&(miniml_solver){.runtime = &runtime}, copy, exact.variances, vectors);
    return exact;
}

static void check_sign(const float *axis, size_t width) {
    float highest = 0;
    float lowest = 0;
    for (size_t c = 0; c < width; c++) {
        highest = fmaxf(highest, axis[c]);
        lowest = fminf(lowest, axis[c]);
    }
    ASSERT_THAT(highest > -0.9998F * lowest);
}

/* The components are orthonormal eigenvectors, as far as floats can hold them, and the largest. */
static void check_components(const miniml_model *pca, const truth *exact) {
    const miniml_summary *summary = miniml_model_summary(pca);
    const size_t width = summary->inputs;
    const double largest = exact->variances[0];
    ASSERT_NEAR(summary->total_variance, exact->total, 1e-6 * exact->total);
    const float *axes = layer_of(pca, 0, NULL);
    for (size_t i = 0; i < summary->layers[0].outputs; i++) {
        const float *axis = axes + i * width;
        const double variance = fmax(exact->variances[i], 0);
        describe_case("Component %zu.", i);
        ASSERT_NEAR(summary->variances[i], variance,
                    3e-7 * sqrt(variance * largest) + 1e-13 * largest);
        check_sign(axis, width);
        for (size_t j = 0; j <= i; j++) {
            double overlap = 0;
            for (size_t c = 0; c < width; c++)
                overlap += (double)axis[c] * (double)axes[j * width + c];
            ASSERT_NEAR(overlap, i == j, 2e-7);
        }
        for (size_t r = 0; r < width; r++) {
            double image = 0;
            for (size_t c = 0; c < width; c++)
                image += miniml_doubles_row(exact->covariance, miniml_max(r, c))[miniml_min(r, c)] *
                         (double)axis[c];
            ASSERT_NEAR(image, variance * (double)axis[r], 3e-7 * largest);
        }
    }
}

static const struct {
    size_t rows, columns, components;
    float zero_share, offset, factor;
    const char *settings;
} cases[] = {
    {200, 10, 3, 0, 0, 1, "pca"},
    {200, 10, 10, 0, 0, 1, "pca"},
    {50, 1, 1, 0, 0, 1, "pca"},
    {1, 6, 2, 0, 0, 1, "pca"},             /* nothing varies */
    {12, 90, 20, 0, 0, 1, "pca"},          /* more components than rows */
    {12, 90, 90, 0.95F, 0, 1, "pca"},      /* and sparse */
    {400, 150, 10, 0.8F, 0, 1, "pca"},     /* a flat spectrum */
    {400, 150, 70, 0.95F, 0, 1, "pca"},    /* and sparse */
    {300, 210, 2, 0, 0, 1, "pca"},         /* few enough for Lanczos's method */
    {300, 210, 4, 0.8F, 0, 1, "pca"},      /* which here comes to form the matrix */
    {300, 210, 4, 0.95F, 0, 1, "pca"},     /* on sparse rows */
    {200, 230, 3, 0.8F, 0, 1, "pca"},      /* on fewer rows than columns */
    {200, 230, 3, 0.95F, 0, 1, "pca"},     /* on both */
    {1200, 70, 5, 0.6F, 0, 1, "pca"},      /* long enough for sums in floats */
    {1200, 70, 60, 0, 0, 1, "pca"},        /* but too steep */
    {1200, 70, 5, 0.2F, 0, 1e15F, "pca"},  /* too large */
    {1200, 70, 5, 0.2F, 0, 1e-15F, "pca"}, /* too small */
    {300, 40, 4, 0, 3000, 1, "pca"},       /* far from the origin */
    {300, 60, 5, 0.4F, 0, 9, "pca scale=standard"},
    {300, 60, 5, 0.95F, 0, 9, "pca scale=tfidf"},
};

static problem problem_of_case(int number) {
    const problem p =
        new_problem(cases[number].rows, cases[number].columns, 2, cases[number].zero_share, 4);
    for (size_t at = 0; at < p.rows * p.columns; at++)
        p.cells[at] = p.cells[at] * cases[number].factor + cases[number].offset;
    return p;
}

START_TEST(is_exact_for_dense_and_sparse_rows_alike) {
    const size_t count = cases[_i].components;
    const problem p = problem_of_case(_i);
    const miniml_model *pca = held_pca(p.x, count, cases[_i].settings);
    const truth exact =
        truth_of(results_of(pca, MINIML_OUTPUT_SCALED, p.x), p.rows, p.columns, NULL);
    check_components(pca, &exact);
    ck_assert(same_file(
        pca, held_pca(held_sparse(p.cells, p.rows, p.columns), count, cases[_i].settings)));

    double least = exact.total;
    const float *codes = results_of(pca, MINIML_OUTPUT_ANSWER, p.x);
    for (size_t i = 0; i < count; i++) {
        double mean = 0;
        double square = 0;
        for (size_t r = 0; r < p.rows; r++) {
            mean += (double)codes[r * count + i] / (double)p.rows;
            square += pow((double)codes[r * count + i], 2) / (double)p.rows;
        }
        ASSERT_NEAR(mean, 0, 1e-6 * sqrt(exact.total));
        ASSERT_NEAR(square, exact.variances[i], 1e-5 * exact.variances[i] + 1e-10 * exact.total);
        least -= exact.variances[i];
    }
    miniml_scores scores;
    ASSERT_OK(miniml_pca_score(miniml_model_pca(pca), p.x, &scores, &error));
    ASSERT_NEAR(scores.reconstruction_error, least, 1e-5 * least + 1e-10 * exact.total);
}
END_TEST

START_TEST(weighs_its_rows) {
    const problem p = problem_of_case(_i);
    float *weights = held_memory(p.rows, sizeof *weights);
    for (size_t r = 0; r < p.rows; r++)
        weights[r] = (float)((r + 1) % 4) * 0.7F;
    miniml_options options = parsed_options(cases[_i].settings);
    options.layer_count = 1;
    options.layers[0] = cases[_i].components;
    miniml_model *pca = model_with(&options);
    ASSERT_OK(miniml_model_fit(pca, held_dataset(p.x, NULL, NULL, weights), NULL, &error));
    const truth exact =
        truth_of(results_of(pca, MINIML_OUTPUT_SCALED, p.x), p.rows, p.columns, weights);
    check_components(pca, &exact);
}
END_TEST

START_TEST(gives_the_same_bits_on_any_kernels_and_threads) {
    const problem p =
        new_problem(_i % 2 ? 500 : 260, _i % 2 ? 260 : 500, 2, _i < 2 ? 0.8F : 0.92F, 3);
    const miniml_model *first = held_pca(p.x, 9, "pca threads=1");
    for (size_t i = 0; miniml_kernels_usable(i); i++) {
        setenv("MINIML_ISA", miniml_kernels_usable(i)->name, 1);
        if (kernels_fuse(miniml_kernels_usable(i)))
            ck_assert(same_file(first, held_pca(p.sparse, 9, "pca threads=3")));
    }
}
END_TEST

/* With this many rows, the start comes from a sample. */
START_TEST(an_autoencoder_starts_near_the_exact_error) {
    const problem p = new_problem(7000, 70, 2, 0.3F, 5);
    miniml_model *start = new_model("autoencoder layers=2 scale=shared");
    ASSERT_OK(prepare_model(start, &p, &error));
    const miniml_model *pca = held_pca(p.x, 2, "pca scale=shared");
    const double least = scores_of(pca, p.data).reconstruction_error;
    ASSERT_NEAR(miniml_model_summary(pca)->score, least, 1e-5 * least);
    ASSERT_NEAR(scores_of(start, p.data).reconstruction_error, least, 0.005 * least);
}
END_TEST

/* Each row has one 1. The first 30 columns are equally common, which repeats a variance 29 times.
 */
START_TEST(finds_every_copy_of_a_repeated_variance) {
    enum { COLUMNS = 500, COMMON = 30, ROWS = COLUMNS + 3 * COMMON };
    float *cells = held_memory(ROWS * COLUMNS, sizeof *cells);
    for (size_t r = 0; r < ROWS; r++)
        cells[r * COLUMNS + (r < COLUMNS ? r : r % COMMON)] = 1;
    const miniml_model *pca = held_pca(held_sparse(cells, ROWS, COLUMNS), 32, "pca");
    for (size_t i = 0; i < 32; i++)
        if (i != COMMON - 1)
            ASSERT_NEAR(miniml_model_summary(pca)->variances[i] * ROWS, i < COMMON ? 4 : 1, 1e-6);
}
END_TEST

START_TEST(keeps_sparse_rows_sparse) {
    enum { ROWS = 300, COLUMNS = 250000, ENTRIES = 8 };
    size_t *starts = held_memory(ROWS + 1, sizeof *starts);
    uint32_t *indexes = held_memory(ROWS * ENTRIES, sizeof *indexes);
    float *values = held_memory(ROWS * ENTRIES, sizeof *values);
    for (size_t e = 0; e < ROWS * ENTRIES; e++) { /* the first column has most of the variance */
        const size_t row = e / ENTRIES;
        indexes[e] = (uint32_t)(e % ENTRIES * (COLUMNS / ENTRIES - ROWS + row));
        values[e] = e % ENTRIES ? 1 : (float)(row % 2) * 20;
        starts[row + 1] = e + 1;
    }
    miniml_matrix *x = NULL;
    ASSERT_OK(miniml_matrix_view_sparse(&x, starts, indexes, values, ROWS, COLUMNS, NULL, &error));
    allocation_counter counter = {0};
    miniml_options options = parsed_options("pca threads=1");
    options.allocator = counting_allocator(&counter);
    miniml_pca *pca = NULL;
    ASSERT_OK(miniml_pca_fit(&pca, hold_matrix(x), 2, &options, &error));
    ASSERT_NEAR(miniml_model_summary(miniml_pca_model(pca))->variances[0], 100, 0.1);
    ck_assert_uint_lt(counter.peak_bytes, ROWS * COLUMNS * sizeof(float) / 2);
    miniml_pca_free(pca);
}
END_TEST

typedef struct watcher {
    size_t calls_left;
    double fraction;
} watcher;

static int watch_pca(void *context, const miniml_progress *progress) {
    watcher *seen = context;
    ASSERT_THAT(progress->epoch_count == 0 && !progress->epoch_ended);
    ASSERT_THAT(progress->fraction >= seen->fraction && progress->fraction < 1);
    ASSERT_THAT(seen->calls_left > 0);
    seen->fraction = progress->fraction;
    return --seen->calls_left == 0;
}

START_TEST(reports_progress_and_can_be_cancelled_at_each_report) {
    const problem p = new_problem(_i ? 900 : 330, _i ? 330 : 900, 2, 0.5F, 1);
    allocation_counter counter = {0};
    miniml_options options = parsed_options("pca");
    options.allocator = counting_allocator(&counter);
    options.progress = watch_pca;
    miniml_pca *pca = NULL;
    size_t calls = 0;
    while (!pca) {
        watcher seen = {++calls, 0};
        options.progress_context = &seen;
        const miniml_status status = miniml_pca_fit(&pca, p.x, 40, &options, NULL);
        ck_assert_int_eq(status, seen.calls_left == 0 ? MINIML_CANCELLED : MINIML_OK);
    }
    ck_assert_uint_gt(calls, 3);
    miniml_pca_free(pca);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(an_autoencoder_cancelled_in_its_start_begins_again) {
    const problem p = new_problem(900, 330, 2, 0.5F, 1);
    size_t calls = 1;
    miniml_options options = parsed_options("autoencoder layers=40 epochs=1 warm_start=yes");
    miniml_model *whole = model_with(&options);
    ASSERT_OK(miniml_model_fit(whole, p.data, NULL, &error));
    options.progress = cancel_at_zero;
    options.progress_context = &calls;
    miniml_model *model = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "PCA");
    calls = SIZE_MAX;
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    ck_assert(same_file(model, whole));
}
END_TEST

START_TEST(survives_each_failed_allocation) {
    static const int numbers[] = {4, 5, 8, 12, 13};
    const problem p = problem_of_case(numbers[_i]);
    miniml_options options = parsed_options("pca threads=1");
    miniml_pca *pca = NULL;
    for (size_t call = 1; !pca; call += 1 + call / 64) { /* later ones repeat the earlier */
        allocation_counter counter = {.fail_at = call};
        options.allocator = counting_allocator(&counter);
        const miniml_status status =
            miniml_pca_fit(&pca, p.x, cases[numbers[_i]].components, &options, NULL);
        ck_assert_int_eq(status, counter.calls < call ? MINIML_OK : MINIML_ERROR_MEMORY);
        miniml_pca_free(pca);
        ASSERT_NO_LEAKS(&counter);
    }
}
END_TEST

START_TEST(saves_its_variances) {
    const miniml_model *pca = held_pca(new_problem(50, 6, 2, 0, 1).x, 3, "pca");
    miniml_model *copy = NULL;
    ASSERT_OK(miniml_model_save(pca, scratch_path("pca.safetensors"), &error));
    ASSERT_OK(miniml_model_load(&copy, scratch_path("pca.safetensors"), NULL, &error));
    const miniml_summary *saved = miniml_model_summary(pca);
    const miniml_summary *loaded = miniml_model_summary(hold_model(copy));
    ck_assert_mem_eq(loaded->variances, saved->variances, 3 * sizeof(double));
    ck_assert_double_eq(loaded->total_variance, saved->total_variance);
}
END_TEST

START_TEST(projects_and_reconstructs_in_the_users_units) {
    const float line[] = {7, 16, 10, 20, 13, 24}; /* (10, 20), and 5 either way along (0.6, 0.8) */
    const float point[] = {20, 25};
    const miniml_pca *pca = miniml_model_pca(held_pca(held_matrix(line, 3, 2), 1, "pca"));
    miniml_matrix *code = NULL;
    miniml_matrix *nearest = NULL;
    ASSERT_OK(miniml_pca_project(&code, pca, held_matrix(point, 1, 2), &error));
    ASSERT_OK(miniml_pca_reconstruct(&nearest, pca, held_matrix(point, 1, 2), &error));
    ASSERT_NEAR(miniml_matrix_row(hold_matrix(code), 0)[0], 10, 1e-5);
    ASSERT_NEAR(miniml_matrix_row(hold_matrix(nearest), 0)[0], 16, 1e-5);
    ASSERT_NEAR(miniml_matrix_row(nearest, 0)[1], 28, 1e-5);
    miniml_matrix *decoded = NULL;
    ASSERT_OK(miniml_pca_decode(&decoded, pca, code, &error));
    ASSERT_SAME_BITS(miniml_matrix_row(hold_matrix(decoded), 0), miniml_matrix_row(nearest, 0), 2);
}
END_TEST

/* Each column is a thousand times smaller than the last, and the small ones still count. */
START_TEST(finds_small_components_beside_large_ones) {
    uint64_t state = 1;
    float *cells = held_memory(500 * 30, sizeof *cells);
    for (size_t at = 0; at < 500 * 30; at++) {
        const size_t c = at % 30;
        cells[at] = random_between(&state, -1, 1) * (c == 7    ? 1e5F
                                                     : c == 3  ? 100
                                                     : c == 20 ? 1
                                                               : 0.1F);
    }
    const miniml_matrix *x = held_matrix(cells, 500, 30);
    const double *variances = truth_of(cells, 500, 30, NULL).variances;
    double least = 0;
    for (size_t i = 3; i < 30; i++)
        least += variances[i];
    const miniml_scores scores =
        scores_of(held_pca(x, 3, "pca"), held_dataset(x, NULL, NULL, NULL));
    ASSERT_NEAR(scores.reconstruction_error, least, 1e-3 * least);
}
END_TEST

/* Its columns' variances span eleven powers of ten. */
START_TEST(is_exact_on_an_unscaled_table_of_mixed_units) {
    miniml_dataset *data = NULL;
    ASSERT_OK(miniml_dataset_read(&data, "examples/data/breast_cancer/train.csv", NULL, &error));
    const miniml_contents *table = miniml_dataset_contents(hold_dataset(data));
    const double *variances =
        truth_of(miniml_matrix_row(table->inputs, 0), table->rows, 30, NULL).variances;
    double least = 0;
    for (size_t count = 29; count > 0; count--) {
        least += variances[count];
        describe_case("With %zu components.", count);
        const miniml_model *pca = held_pca(table->inputs, count, "pca");
        ASSERT_NEAR(scores_of(pca, data).reconstruction_error, least,
                    1e-4 * least + 1e-12 * variances[0]);
    }
}
END_TEST

START_TEST(refuses_a_number_of_components_that_the_columns_cannot_give) {
    const problem p = new_problem(20, 4, 2, 0, 1);
    miniml_pca *pca = NULL;
    ASSERT_FAILS(miniml_pca_fit(&pca, p.x, 0, NULL, &error), MINIML_ERROR_ARGUMENT, "components");
    ASSERT_FAILS(miniml_pca_fit(&pca, p.x, 5, NULL, &error), MINIML_ERROR_ARGUMENT, "4 columns");
    ASSERT_FAILS(miniml_pca_fit(&pca, p.x, SIZE_MAX, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "components");
    ck_assert_ptr_null(pca);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("pca", projects_and_reconstructs_in_the_users_units,
                         finds_small_components_beside_large_ones, saves_its_variances,
                         an_autoencoder_starts_near_the_exact_error,
                         an_autoencoder_cancelled_in_its_start_begins_again,
                         finds_every_copy_of_a_repeated_variance, keeps_sparse_rows_sparse,
                         is_exact_on_an_unscaled_table_of_mixed_units,
                         refuses_a_number_of_components_that_the_columns_cannot_give);
    suite_add_loop(suite, is_exact_for_dense_and_sparse_rows_alike, MINIML_COUNT(cases));
    suite_add_loop(suite, gives_the_same_bits_on_any_kernels_and_threads, 4);
    suite_add_loop(suite, weighs_its_rows, MINIML_COUNT(cases));
    suite_add_loop(suite, reports_progress_and_can_be_cancelled_at_each_report, 2);
    suite_add_loop(suite, survives_each_failed_allocation, 5);
    return suite;
}
