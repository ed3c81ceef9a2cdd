/* FANN's saved networks. tests/crosscheck/migrating compares many more with FANN itself. */
#include "support/support.h"

#include <math.h>
#include <string.h>

#define SCALED "tests/fuzz/seeds/fann_net/scaled.net"
#define SPARSE "tests/fuzz/seeds/fann_net/sparse.net"

static miniml_status import(miniml_model **model, const char *path, miniml_preset preset,
                            miniml_error *error) {
    miniml_options options;
    miniml_options_init(&options, preset);
    return miniml_model_import(model, path, NULL, 0, &options, error);
}

static void expect_outputs(const char *path, miniml_preset preset, miniml_output output,
                           const float *row, const double *wanted) {
    static char scratch[65536];
    float got[2];
    miniml_model *model;
    ASSERT_OK(import(&model, path, preset, &error));
    ck_assert_uint_le(miniml_model_scratch_size(model), sizeof scratch);
    ASSERT_OK(miniml_model_run_row(model, output, row, got, scratch, &error));
    for (size_t i = 0; i < miniml_model_width(model, output); i++)
        ck_assert_double_eq_tol((double)got[i], wanted[i], 1e-5);
    miniml_model_free(model);
}

/* A copy of the scaled network, with each `from` replaced. */
static const char *changed(const char *from, const char *to) {
    static char text[4096];
    size_t size = 0;
    for (const char *at = file_contents(SCALED, NULL); *at;) {
        const bool found = strncmp(at, from, strlen(from)) == 0;
        size += (size_t)snprintf(text + size, sizeof text - size, found ? "%s" : "%.1s",
                                 found ? to : at);
        at += found ? strlen(from) : 1;
    }
    return scratch_text("changed.net", text);
}

START_TEST(steepness_and_scaling_are_kept_however_the_file_is_spelled) {
    const double x = ((130.0 - 100) / 20 + 1) * 0.5, y = ((0.25 - 0.5) / 0.25 + 1) * 0.5;
    const double first = 1 / (1 + exp(-2 * 0.5 * (x - 2 * y + 0.5)));
    const double second = 1 / (1 + exp(-2 * 2 * (-0.75 * x + 0.25 * y + 0.1)));
    const double wanted = 0.25 * (3 * first - second + 2) * 4 + 10;
    const char *path = _i == 0 ? SCALED : _i == 1 ? changed("\n", "\r\n") : changed(".", ",");
    expect_outputs(path, MINIML_PRESET_REGRESSOR, MINIML_OUTPUT_ANSWER, (const float[]){130, 0.25F},
                   &wanted);
}
END_TEST

START_TEST(a_sparse_network_makes_a_classifier) {
    const double wanted[] = {tanh(0.5 * (0.5 + 1.5 * 1)), tanh(-0.25 + 2 * -0.5)};
    expect_outputs(SPARSE, MINIML_PRESET_CLASSIFIER, MINIML_OUTPUT_RAW, (const float[]){1, -0.5F},
                   wanted);
}
END_TEST

static const char *const refusals[][3] = {
    {"FLO_2.1", "FIX_2.0", "fixed-point"},
    {"FLO_2.1", "FLO_1.1", "FANN 2"},
    {"network_type=0", "network_type=1", "shortcut or cascade"},
    {"(3, 3,", "(3, 4,", "FANN_SIGMOID_STEPWISE"},
    {"(3, 3,", "(3, 10,", "FANN_ELLIOT"},
    {"(3, 3,", "(3, 99,", "line neurons"},
    {"(3, 3, 2.0)", "(3, 5, 2.0)", "layer 1 differ"},
    {"(3, 3, 2.0)", "(3, 3, 50)", "steepness"},
    {"num_layers=3", "num_layers=99", "over 33 layers"},
    {"num_layers=3", "num_layers=2", "line layer_sizes"},
    {"sizes=3 3", "sizes=3 3000000", "too few connections"},
    {"(3, 3.0)", "(0, 3.0)", "line connections"},
    {"(3, 3.0)", "(3, nan)", "NaN"},
    {"-0.75", "-3e38", "too large"},
    {"=20.000000", "=0.000000", "column 1 divides by 0"},
    {"=4.000000", "=-4.000000", "reversed"},
    {"=100.000000 ", "=", "line scale_mean_in"},
};

START_TEST(what_cannot_be_reproduced_is_refused_by_name) {
    miniml_model *model;
    miniml_error error;
    const char *const *refusal = refusals[_i];
    ck_assert(import(&model, changed(refusal[0], refusal[1]), MINIML_PRESET_REGRESSOR, &error));
    ck_assert_msg(strstr(error.message, refusal[2]), "%s", error.message);
    ck_assert_ptr_null(model);
}
END_TEST

START_TEST(a_classifier_needs_probabilities) {
    miniml_model *model;
    ASSERT_FAILS(import(&model, SCALED, MINIML_PRESET_CLASSIFIER, &error), MINIML_ERROR_FORMAT,
                 "outputs are linear");
    ASSERT_FAILS(import(&model, changed("(3, 0,", "(3, 3,"), MINIML_PRESET_CLASSIFIER, &error),
                 MINIML_ERROR_FORMAT, "scales its outputs");
    ASSERT_FAILS(import(&model, SPARSE, MINIML_PRESET_AUTOENCODER, &error), MINIML_ERROR_FORMAT,
                 "a classifier or a regressor");
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_refused) {
    const char *text = file_contents(SCALED, NULL);
    miniml_model *model;
    for (size_t size = 0; size <= (size_t)(strrchr(text, ')') - text); size++)
        ck_assert(import(&model, scratch_bytes("cut", text, size), MINIML_PRESET_REGRESSOR, NULL));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("import_fann", a_sparse_network_makes_a_classifier,
                         a_classifier_needs_probabilities, a_file_that_is_cut_short_is_refused);
    suite_add_loop(suite, steepness_and_scaling_are_kept_however_the_file_is_spelled, 3);
    suite_add_loop(suite, what_cannot_be_reproduced_is_refused_by_name, MINIML_COUNT(refusals));
    return suite;
}
