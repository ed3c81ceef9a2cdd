/* Eigenvectors and orthonormal rows, judged by their residuals. */
#include "support/numbers.h"
#include "support/problem.h"

#include "matrix/eigen.h"

enum { RANDOM, ZERO, IDENTITY, ONES, GRADED, HUGE_CELLS, TRIDIAGONAL, SPARSE, FAMILIES };

static double lower_cell(int family, size_t i, size_t j, uint64_t *state) {
    const double random = (double)random_between(state, -1, 1);
    const double cells[FAMILIES] = {[RANDOM] = random,
                                    [IDENTITY] = i == j,
                                    [ONES] = 1,
                                    [GRADED] = random * pow(0.1, (double)(i + j) / 4),
                                    [HUGE_CELLS] = random * 1e38,
                                    [TRIDIAGONAL] = i == j + 1,
                                    [SPARSE] = fabs(random) > 0.9 ? random : 0};
    return cells[family];
}

static void check_eigenvectors(const double *matrix, size_t n) {
    double *vectors = memcpy(held_memory(n * n, sizeof(double)), matrix, n * n * sizeof(double));
    double *values = held_memory(n, sizeof *values);
    miniml_eigen(vectors, n, values, held_memory(n, sizeof(double)));
    const double size = fmax(fabs(values[0]), fabs(values[n - 1]));
    for (size_t i = 0; i < n; i++) {
        ASSERT_THAT(i == 0 || values[i] <= values[i - 1]);
        for (size_t j = 0; j < n; j++) {
            double image = 0;
            double overlap = 0;
            for (size_t k = 0; k < n; k++) {
                image += matrix[j * n + k] * vectors[i * n + k];
                overlap += vectors[j * n + k] * vectors[i * n + k];
            }
            ASSERT_NEAR(image, values[i] * vectors[i * n + j], 1e-12 * size);
            ASSERT_NEAR(overlap, i == j, 1e-12);
        }
    }
}

START_TEST(finds_every_eigenvector) {
    uint64_t state = 5;
    for (size_t n = 1; n < 100; n += 1 + n / 4) {
        double *matrix = held_memory(n * n, sizeof *matrix);
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++)
                matrix[i * n + j] = matrix[j * n + i] = lower_cell(_i, i, j, &state);
        describe_case("The side is %zu.", n);
        check_eigenvectors(matrix, n);
    }
}
END_TEST

static double overlap_of(const miniml_cells *a, size_t i, const miniml_cells *b, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < a->width; k++)
        sum += (double)*cell_at(a, i, k) * (double)*cell_at(b, j, k);
    return sum;
}

/* Some rows are zero, and some repeat the one before. */
static miniml_cells check_rows(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t width = 1 + number * 3;
    const miniml_cells given = random_cells(state, miniml_min(width, 40), width, 100, 0);
    for (size_t r = 2; r < given.rows; r += 3)
        for (size_t k = 0; k < width; k++)
            *cell_at(&given, r, k) = r % 2 ? 0 : *cell_at(&given, r - 1, k);
    const miniml_cells rows = copy_of_cells(&given);
    miniml_orthonormalize(kernels, &rows, 7, fenced_floats(rows.rows));
    check_padding(&rows);
    for (size_t i = 0; i < rows.rows; i++) {
        const double square = overlap_of(&given, i, &given, i);
        double spanned = 0;
        for (size_t j = 0; j <= i; j++) {
            ASSERT_NEAR(overlap_of(&rows, i, &rows, j), i == j, 2e-6);
            spanned += pow(overlap_of(&given, i, &rows, j), 2);
        }
        ASSERT_NEAR(spanned, square, 1e-5 * square);
    }
    return rows;
}

START_TEST(orthonormal_rows_span_the_given_ones_in_order) {
    sweep_kernels(check_rows, 50);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("eigen", orthonormal_rows_span_the_given_ones_in_order);
    suite_add_loop(suite, finds_every_eigenvector, FAMILIES);
    return suite;
}
