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

/* The variance along each principal axis, largest first. */
static double *exact_variances(const float *cells, size_t rows, size_t n) {
    double *means = held_memory(n, sizeof *means);
    double *covariance = held_memory(n * n, sizeof *covariance);
    double *variances = held_memory(n, sizeof *variances);
    for (size_t at = 0; at < rows * n; at++)
        means[at % n] += (double)cells[at] / (double)rows;
    for (const float *row = cells; row < cells + rows * n; row += n)
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                covariance[i * n + j] +=
                    ((double)row[i] - means[i]) * ((double)row[j] - means[j]) / (double)rows;
    miniml_eigen(covariance, n, variances, means);
    return variances;
}

static void check_axes(const miniml_model *pca, size_t count, size_t width) {
    const float *axes = layer_of(pca, 0, NULL);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++) {
            double overlap = 0;
            for (size_t c = 0; c < width; c++)
                overlap += (double)axes[i * width + c] * (double)axes[j * width + c];
            ASSERT_NEAR(overlap, i == j, 1e-5);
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
    {1, 6, 2, 0, 0, 1, "pca"},            /* nothing varies */
    {12, 90, 20, 0, 0, 1, "pca"},         /* more components than rows */
    {400, 150, 10, 0.9F, 0, 1, "pca"},    /* a flat spectrum */
    {400, 150, 70, 0.3F, 0, 1, "pca"},    /* more than a panel */
    {4200, 40, 2, 0.6F, 0, 1, "pca"},     /* rows enough to start on a sample */
    {300, 40, 4, 0, 3000, 1, "pca"},      /* far from the origin */
    {300, 40, 4, 0.2F, 0, 1e15F, "pca"},  /* large */
    {300, 40, 4, 0.2F, 0, 1e-15F, "pca"}, /* small */
    {300, 60, 5, 0.4F, 0, 9, "pca scale=standard"},
    {300, 60, 5, 0.9F, 0, 9, "pca scale=tfidf"},
};

START_TEST(comes_within_half_a_percent_of_the_exact_error) {
    const size_t count = cases[_i].components;
    const problem p = new_problem(cases[_i].rows, cases[_i].columns, 2, cases[_i].zero_share, 4);
    for (size_t at = 0; at < p.rows * p.columns; at++)
        p.cells[at] = p.cells[at] * cases[_i].factor + cases[_i].offset;
    const miniml_model *pca = held_pca(p.x, count, cases[_i].settings);
    const double *variances =
        exact_variances(results_of(pca, MINIML_OUTPUT_SCALED, p.x), p.rows, p.columns);
    double total = 0;
    double least = 0;
    for (size_t i = 0; i < p.columns; i++) {
        total += variances[i];
        least += i < count ? 0 : variances[i];
    }
    miniml_scores scores;
    ASSERT_OK(miniml_pca_score(miniml_model_pca(pca), p.x, &scores, &error));
    ASSERT_NEAR(scores.reconstruction_error, least, 0.005 * least + 1e-9 * total);
    check_axes(pca, count, p.columns);
    ck_assert(same_file(
        pca, held_pca(held_sparse(p.cells, p.rows, p.columns), count, cases[_i].settings)));

    const float *codes = results_of(pca, MINIML_OUTPUT_ANSWER, p.x);
    for (size_t i = 0; i < count; i++) {
        double mean = 0;
        double square = 0;
        for (size_t r = 0; r < p.rows; r++) {
            mean += (double)codes[r * count + i] / (double)p.rows;
            square += pow((double)codes[r * count + i], 2) / (double)p.rows;
        }
        ASSERT_NEAR(mean, 0, 1e-5 * sqrt(total));
        ASSERT_NEAR(square, variances[i], 0.1 * variances[i] + 1e-7 * total);
    }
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
    const double *variances = exact_variances(cells, 500, 30);
    double least = 0;
    for (size_t i = 3; i < 30; i++)
        least += variances[i];
    const miniml_scores scores =
        scores_of(held_pca(x, 3, "pca"), held_dataset(x, NULL, NULL, NULL));
    ASSERT_NEAR(scores.reconstruction_error, least, 0.005 * least);
}
END_TEST

/* Its columns' variances span eleven powers of ten. */
START_TEST(is_exact_on_an_unscaled_table_of_mixed_units) {
    miniml_dataset *data = NULL;
    ASSERT_OK(miniml_dataset_read(&data, "examples/data/breast_cancer/train.csv", NULL, &error));
    const miniml_contents *table = miniml_dataset_contents(hold_dataset(data));
    const double *variances = exact_variances(miniml_matrix_row(table->inputs, 0), table->rows, 30);
    double least = 0;
    for (size_t count = 29; count > 0; count--) {
        least += variances[count];
        describe_case("With %zu components.", count);
        const miniml_model *pca = held_pca(table->inputs, count, "pca");
        ASSERT_NEAR(scores_of(pca, data).reconstruction_error, least,
                    0.005 * least + 1e-8 * variances[0]);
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
                         finds_small_components_beside_large_ones,
                         is_exact_on_an_unscaled_table_of_mixed_units,
                         refuses_a_number_of_components_that_the_columns_cannot_give);
    suite_add_loop(suite, comes_within_half_a_percent_of_the_exact_error, MINIML_COUNT(cases));
    return suite;
}
