/* What each scaling does to a row, and which one the default picks. */
#include "support/numbers.h"
#include "support/problem.h"

/* Its columns: a time stamp, a small measure, a constant, and one that is mostly zeros. */
static const float table[] = {1700000000.0F, 0.001F, 5, 0, 1700003584.0F, 0.003F, 5, 0,
                              1700007168.0F, 0.001F, 5, 0, 1700010752.0F, 0.003F, 5, 8};

static const miniml_model *prepared(const char *scale, const float *cells, size_t rows,
                                    size_t columns) {
    miniml_model *model = new_model("autoencoder layers=1 pretrain=none");
    change_options(model, scale);
    ASSERT_OK(miniml_autoencoder_prepare(miniml_model_autoencoder(model),
                                         held_matrix(cells, rows, columns), &error));
    return model;
}

START_TEST(standard_and_shared_centre_all_but_sparse_columns) {
    const double means[] = {1700005376, 0.002, 5, 0};
    const double variances[] = {1.25 * 3584 * 3584, 1e-6, 0, 12};
    const double shared = (variances[0] + variances[1] + variances[3]) / 4;
    const miniml_model *model = prepared(_i ? "scale=shared" : "scale=standard", table, 4, 4);
    const float *scaled = results_of(model, MINIML_OUTPUT_SCALED, held_sparse(table, 4, 4));
    for (size_t at = 0; at < 16; at++) {
        const double deviation = sqrt(_i ? shared : variances[at % 4]);
        const double wanted = at % 4 == 2 ? 0 : ((double)table[at] - means[at % 4]) / deviation;
        ASSERT_NEAR(scaled[at], wanted, 1e-6 * fabs(wanted));
    }
}
END_TEST

START_TEST(tfidf_gives_rows_of_unit_length_and_leaves_an_empty_one) {
    const float counts[] = {1, 0, 0, 3, 2, 0, 0, 0, 0, 1, 0, 0};
    const float later[] = {2, 7, 1, 0, 0, 0};
    const double rows_with_word[] = {3, 1, 0};
    const float *scaled = results_of(prepared("scale=tfidf", counts, 4, 3), MINIML_OUTPUT_SCALED,
                                     held_matrix(later, 2, 3));
    double wanted[3];
    double square = 0;
    for (size_t c = 0; c < 3; c++) {
        wanted[c] = log(1 + (double)later[c]) * (log(5 / (1 + rows_with_word[c])) + 1);
        square += wanted[c] * wanted[c];
    }
    for (size_t c = 0; c < 3; c++) {
        ASSERT_NEAR(scaled[c], wanted[c] / sqrt(square), 1e-6);
        ASSERT_NEAR(scaled[3 + c], 0, 0);
    }
}
END_TEST

START_TEST(tfidf_damps_whole_and_fractional_counts_alike) {
    const float counts[] = {1, 1, 0, 0};
    const miniml_model *model = prepared("scale=tfidf", counts, 2, 2);
    for (int halves = 1; halves < 24; halves++) {
        const float row[] = {(float)halves / 2, 100};
        const float *scaled = results_of(model, MINIML_OUTPUT_SCALED, held_matrix(row, 1, 2));
        ASSERT_NEAR(scaled[0] / scaled[1], log(1 + (double)row[0]) / log(101), 2e-7);
    }
}
END_TEST

enum { PIXELS, COUNTS, SENSORS, CONSTANTS, MIXED_UNITS, ONE_LARGE_COLUMN, KINDS };

static float cell_of(int kind, size_t column, uint64_t *state) {
    const float draw = random_between(state, 0, 1);
    const bool present = random_below(state, 1 + column * column / 20) == 0; /* later ones rarely */
    const float cells[KINDS] = {[PIXELS] = present ? floorf(255 * draw) : 0,
                                [COUNTS] = present ? floorf(1 + 2 * draw * draw) : 0,
                                [SENSORS] = 20 + draw,
                                [CONSTANTS] = 3,
                                [MIXED_UNITS] = draw * powf(10, (float)(column % 4)),
                                [ONE_LARGE_COLUMN] = column == 9 ? 1000 * draw : draw};
    return cells[kind];
}

START_TEST(the_default_shares_a_factor_only_among_columns_of_one_unit) {
    uint64_t state = 1;
    float *cells = held_memory(500 * 60, sizeof *cells);
    for (size_t at = 0; at < 500 * 60; at++)
        cells[at] = cell_of(_i, at % 60, &state);
    ck_assert_int_eq(miniml_model_summary(prepared("scale=auto", cells, 500, 60))->scale,
                     _i < MIXED_UNITS ? MINIML_SCALE_SHARED : MINIML_SCALE_STANDARD);
}
END_TEST

START_TEST(the_default_does_not_blow_up_a_rare_column_of_a_table) {
    const problem p = new_problem(2000, 3, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++) {
        p.cells[3 * r + 1] *= 1000;
        p.cells[3 * r + 2] = r < 3 ? 5 + (float)r : 0; /* of several values, so no flag */
    }
    ASSERT_NEAR(
        results_of(prepared("scale=auto", p.cells, p.rows, 3), MINIML_OUTPUT_SCALED, p.x)[2], 5,
        4.5);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("transform", tfidf_gives_rows_of_unit_length_and_leaves_an_empty_one,
                         tfidf_damps_whole_and_fractional_counts_alike,
                         the_default_does_not_blow_up_a_rare_column_of_a_table);
    suite_add_loop(suite, standard_and_shared_centre_all_but_sparse_columns, 2);
    suite_add_loop(suite, the_default_shares_a_factor_only_among_columns_of_one_unit, KINDS);
    return suite;
}
