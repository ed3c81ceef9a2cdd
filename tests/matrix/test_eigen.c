/* Eigenvectors and orthonormal columns, judged by their residuals. */
#include "support/numbers.h"
#include "support/problem.h"

#include "matrix/eigen.h"

static miniml_solver new_solver(void) {
    miniml_runtime *runtime = held_memory(1, sizeof *runtime);
    ASSERT_OK(miniml_runtime_init(runtime, NULL, &error));
    return (miniml_solver){.runtime = runtime};
}

static miniml_doubles held_doubles(size_t rows, size_t width) {
    const size_t stride = miniml_double_padded(width);
    return (miniml_doubles){held_memory(miniml_double_padded(rows) * stride, sizeof(double)), rows,
                            width, stride};
}

static miniml_doubles copy_of(miniml_doubles matrix) {
    const miniml_doubles copy = held_doubles(matrix.rows, matrix.width);
    miniml_doubles_copy(copy, matrix);
    return copy;
}

static double *cell(miniml_doubles matrix, size_t row, size_t column) {
    return miniml_doubles_row(matrix, row) + column;
}

static double overlap_of(miniml_doubles a, size_t i, miniml_doubles b, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < a.rows; k++)
        sum += *cell(a, k, i) * *cell(b, k, j);
    return sum;
}

static void check_orthonormal(miniml_doubles vectors, double tolerance) {
    for (size_t i = 0; i < vectors.width; i++)
        for (size_t j = 0; j <= i; j++)
            ASSERT_NEAR(overlap_of(vectors, i, vectors, j), i == j, tolerance);
}

/* ---- The whole matrix ---- */

enum { RANDOM, ZERO, IDENTITY, ONES, GRADED, HUGE_CELLS, TRIDIAGONAL, SPARSE, FAMILIES };

static miniml_doubles symmetric_matrix(int family, size_t n, uint64_t *state) {
    const miniml_doubles matrix = held_doubles(n, n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            const double random = (double)random_between(state, -1, 1);
            const double cells[FAMILIES] = {[RANDOM] = random,
                                            [IDENTITY] = i == j,
                                            [ONES] = 1,
                                            [GRADED] = random * pow(0.1, (double)(i + j) / 4),
                                            [HUGE_CELLS] = random * 1e76,
                                            [TRIDIAGONAL] = i == j + 1,
                                            [SPARSE] = fabs(random) > 0.9 ? random : 0};
            *cell(matrix, i, j) = *cell(matrix, j, i) = cells[family];
        }
    }
    return matrix;
}

static miniml_doubles checked_eigenvectors(miniml_solver *solver, miniml_doubles matrix,
                                           size_t wanted) {
    const size_t n = matrix.rows;
    const miniml_doubles vectors = held_doubles(n, wanted);
    double *values = held_memory(wanted, sizeof *values);
    miniml_eigen(solver, copy_of(matrix), values, vectors);
    ck_assert_int_eq(solver->status, MINIML_OK);
    const double size = fmax(fabs(values[0]), fabs(values[wanted - 1]));
    for (size_t i = 0; i < wanted; i++) {
        ASSERT_THAT(i == 0 || values[i] <= values[i - 1]);
        for (size_t j = 0; j < n; j++)
            ASSERT_NEAR(overlap_of(matrix, j, vectors, i), values[i] * *cell(vectors, j, i),
                        1e-12 * size);
    }
    check_orthonormal(vectors, 1e-12);
    return vectors;
}

START_TEST(finds_every_eigenvector) {
    miniml_solver solver = new_solver();
    uint64_t state = 5;
    for (size_t n = 1; n < 100; n += 1 + n / 4) {
        describe_case("The side is %zu.", n);
        checked_eigenvectors(&solver, symmetric_matrix(_i, n, &state), n);
    }
}
END_TEST

/* Large enough to share each pass, and to fill the log of rotations. */
START_TEST(gives_the_same_bits_on_any_kernels_and_threads) {
    uint64_t state = 6;
    const miniml_doubles matrix = symmetric_matrix(RANDOM, 403, &state);
    miniml_solver solver = new_solver();
    const miniml_doubles first = checked_eigenvectors(&solver, matrix, 35);
    miniml_runtime runtime = *solver.runtime;
    solver.runtime = &runtime;
    solver.team = miniml_team_start(&runtime.allocator, 3, 3);
    for (size_t i = 0; miniml_kernels_usable(i); i++) {
        runtime.kernels = miniml_kernels_usable(i);
        const miniml_doubles vectors = held_doubles(first.rows, first.width);
        miniml_eigen(&solver, copy_of(matrix), held_memory(first.width, sizeof(double)), vectors);
        ck_assert_mem_eq(vectors.values, first.values, first.rows * first.stride * sizeof(double));
    }
    miniml_team_stop(solver.team);
}
END_TEST

/* ---- Lanczos's method, to which a diagonal matrix is like any other ---- */

enum { CLOSE, STEEP, REPEATED, ALL_EQUAL, LOW_RANK, NOTHING, SPECTRA };

static double eigenvalue_of(int spectrum, size_t i) {
    const double values[SPECTRA] = {[CLOSE] = 1 - 1e-4 * (double)i,
                                    [STEEP] = pow(0.5, (double)i),
                                    [REPEATED] = i < 2    ? 3
                                                 : i < 21 ? 2
                                                 : i < 40 ? 1.9 - 0.01 * (double)i
                                                          : 0.1,
                                    [ALL_EQUAL] = 7,
                                    [LOW_RANK] = i < 5 ? 5 - (double)i : 0};
    return values[spectrum];
}

static void apply_diagonal(void *context, miniml_doubles image, miniml_doubles vectors,
                           const miniml_outlook *outlook) {
    const double *diagonal = context;
    (void)outlook;
    for (size_t r = 0; r < image.rows; r++)
        for (size_t j = 0; j < image.width; j++)
            *cell(image, r, j) = diagonal[r] * *cell(vectors, r, j);
}

START_TEST(finds_the_largest_few_from_products_alone) {
    const size_t side = 450;
    double *diagonal = held_memory(side, sizeof *diagonal);
    for (size_t i = 0; i < side; i++)
        diagonal[i] = eigenvalue_of(_i, i);
    miniml_solver solver = new_solver();
    for (size_t wanted = 1; wanted < 30; wanted += 12) {
        ck_assert(miniml_lanczos_suits(side, wanted));
        const miniml_doubles vectors = held_doubles(side, wanted);
        double *values = held_memory(wanted, sizeof *values);
        miniml_lanczos(&solver, &(miniml_operator){apply_diagonal, diagonal, 1e6}, 1e-7, values,
                       vectors);
        check_orthonormal(vectors, 1e-10);
        for (size_t i = 0; i < wanted; i++) {
            describe_case("Value %zu of %zu.", i, wanted);
            ASSERT_NEAR(values[i], diagonal[i], 1e-10 * diagonal[i] + 1e-14 * diagonal[0]);
            for (size_t r = 0; r < side; r++)
                ASSERT_NEAR((diagonal[r] - values[i]) * *cell(vectors, r, i), 0,
                            1e-7 * diagonal[i] + 1e-13 * diagonal[0]);
        }
    }
}
END_TEST

/* ---- Orthonormal columns ---- */

/* Some columns are zero, and some repeat the one before. Half the cases start on the axes. */
START_TEST(orthonormal_columns_span_the_given_ones_in_order) {
    miniml_solver solver = new_solver();
    uint64_t state = 7;
    for (size_t rows = 1; rows < 120; rows += 5) {
        const miniml_doubles given = held_doubles(rows, miniml_min(rows, 70));
        for (size_t r = 0; r < rows; r++) {
            for (size_t j = 0; j < given.width; j++) {
                const double own = rows % 2 ? (double)random_between(&state, -100, 100) : r == j;
                *cell(given, r, j) = j % 3 < 2 ? own : j % 2 ? 0 : *cell(given, r, j - 1);
            }
        }
        const miniml_doubles columns = copy_of(given);
        miniml_orthonormalize(&solver, columns, 0);
        describe_case("With %zu rows.", rows);
        check_orthonormal(columns, 1e-10);
        for (size_t i = 0; i < given.width; i++) {
            const double square = overlap_of(given, i, given, i);
            double spanned = 0;
            for (size_t j = 0; j <= i; j++)
                spanned += pow(overlap_of(given, i, columns, j), 2);
            ASSERT_NEAR(spanned, square, 1e-9 * square);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("eigen", gives_the_same_bits_on_any_kernels_and_threads,
                         orthonormal_columns_span_the_given_ones_in_order);
    suite_add_loop(suite, finds_every_eigenvector, FAMILIES);
    suite_add_loop(suite, finds_the_largest_few_from_products_alone, SPECTRA);
    return suite;
}
