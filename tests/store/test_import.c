#include "support/sample_models.h"

#include "base/bytes.h"

#include <math.h>

static const miniml_activation relu_linear[] = {MINIML_ACTIVATION_RELU, MINIML_ACTIVATION_LINEAR};

/* `tensors` lists "name type rows columns", with 0 columns for a vector; a type's name ends in its
 * bits. The data is `cells`, and then zeros. */
static const char *state_file(const char *tensors, const void *cells, size_t cells_size) {
    static char file[40000];
    memset(file, 0, sizeof file);
    char name[200], type[8];
    int rows, columns, length, size = 0;
    char *at = file + 8;
    /* NOLINTNEXTLINE(cert-err34-c): the text is the test's own */
    while (sscanf(tensors, "%199s %7s %d %d%n", name, type, &rows, &columns, &length) == 4) {
        tensors += length;
        at += sprintf(at, "%c\"%s\":{\"dtype\":\"%s\",\"shape\":[%d", size ? ',' : '{', name, type,
                      rows);
        at += columns ? sprintf(at, ",%d", columns) : 0;
        const int bytes = strstr(type, "64") ? 8 : strstr(type, "32") ? 4 : 2;
        const int end = size + rows * (columns ? columns : 1) * bytes;
        at += sprintf(at, "],\"data_offsets\":[%d,%d]}", size, end);
        size = end;
    }
    at += sprintf(at, size ? "}" : "{}");
    miniml_put_bytes(file, (uint64_t)(at - file - 8), 8);
    memcpy(at, cells, cells_size);
    return scratch_bytes("state", file, (size_t)(at - file + size));
}

static miniml_model *imported(const char *path, miniml_preset preset,
                              const miniml_activation *activations, size_t count) {
    miniml_options options;
    miniml_options_init(&options, preset);
    miniml_model *model;
    ASSERT_OK(miniml_model_import(&model, path, activations, count, &options, &error));
    return model;
}

static float first_answer(const miniml_model *model, const float *row) {
    float result[4];
    static char scratch[65536];
    ck_assert_uint_le(miniml_model_scratch_size(model), sizeof scratch);
    ASSERT_OK(miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, row, result, scratch, &error));
    return result[0];
}

START_TEST(layers_go_in_the_order_of_their_numbers) {
    float cells[] = {10, 100, 0.5F, 1, 2, -3, -4};
    miniml_order_words(cells, MINIML_COUNT(cells));
    const char *path = state_file(
        "net.10.weight F32 1 2  net.10.bias F32 1 0  net.9.weight F32 2 2", cells, sizeof cells);
    miniml_model *model = imported(path, MINIML_PRESET_REGRESSOR, relu_linear, 2);
    ck_assert_float_eq(first_answer(model, (const float[]){1, 1}), 30.5F);
    miniml_model_free(model);
}
END_TEST

START_TEST(a_classifiers_logits_become_probabilities) {
    float cells[] = {1, 2, 3};
    miniml_order_words(cells, MINIML_COUNT(cells));
    const char *path = state_file(_i ? "weight F32 3 1" : "weight F32 1 1", cells, sizeof cells);
    miniml_model *model = imported(path, MINIML_PRESET_CLASSIFIER, relu_linear + 1, 1);
    ck_assert_float_eq_tol(first_answer(model, (const float[]){1}),
                           1 / (1 + expf(1) + (_i ? expf(2) : 0)), 1e-6F);
    miniml_model_free(model);
}
END_TEST

START_TEST(an_autoencoders_code_is_its_narrowest_layer) {
    const miniml_activation activations[] = {MINIML_ACTIVATION_TANH, MINIML_ACTIVATION_LINEAR,
                                             MINIML_ACTIVATION_SIGMOID};
    const char *path =
        state_file("fc1.weight F32 4 5 fc2.weight F32 2 4 fc3.weight F32 5 2", "", 0);
    miniml_model *model = imported(path, MINIML_PRESET_AUTOENCODER, activations, 3), *loaded;
    ASSERT_OK(miniml_model_save(model, path, &error));
    ASSERT_OK(miniml_model_load(&loaded, path, NULL, &error));
    ck_assert_uint_eq(miniml_model_width(loaded, MINIML_OUTPUT_ANSWER), 2);
    miniml_model_free(model);
    miniml_model_free(loaded);
    ASSERT_FAILS(miniml_model_import(&model, path, activations, 3, NULL, &error),
                 MINIML_ERROR_FORMAT, "miniml_model_load");
}
END_TEST

START_TEST(other_precisions_are_converted) {
    static const struct {
        const char *tensor, *bytes;
        float value;
    } cases[] = {{"weight F16 1 1", "\x00\xC1\0\0\0\0\0", -2.5F},
                 {"weight F16 1 1", "\x03\x00\0\0\0\0\0", 0x3p-24F},
                 {"weight BF16 1 1", "\x20\xC0\0\0\0\0\0", -2.5F},
                 {"weight F64 1 1", "\x9A\x99\x99\x99\x99\x99\xB9\x3F", 0.1F}};
    for (size_t i = 0; i < MINIML_COUNT(cases); i++) {
        const char *path = state_file(cases[i].tensor, cases[i].bytes, 8);
        miniml_model *model = imported(path, MINIML_PRESET_REGRESSOR, relu_linear + 1, 1);
        ck_assert_float_eq(first_answer(model, (const float[]){1}), cases[i].value);
        miniml_model_free(model);
    }
}
END_TEST

static const struct {
    const char *tensors;
    miniml_status status;
    const char *message;
} refusals[] = {
    {"", MINIML_ERROR_FORMAT, "no tensors"},
    {"0.weight F32 2 2", MINIML_ERROR_SHAPE, "1 Linear layers, but count is 2"},
    {"0.weight F32 3 2  2.weight F32 2 2", MINIML_ERROR_SHAPE, "takes 2 inputs"},
    {"decoder.0.weight F32 2 2  encoder.0.weight F32 2 2", MINIML_ERROR_FORMAT, "runs first"},
    {"0.weight F32 2 2  1.weight F32 2 0  2.weight F32 2 2", MINIML_ERROR_FORMAT, "\"1.weight\""},
    {"0.weight F32 2 2  0.bias F32 3 0  2.weight F32 2 2", MINIML_ERROR_FORMAT, "\"0.bias\""},
    {"0.weight I64 2 2  2.weight F32 2 2", MINIML_ERROR_FORMAT, "F32, F64, F16 or BF16"},
    {"0.weight F16 2 2  2.weight F32 2 2", MINIML_ERROR_DATA, "NaN"},
    {"0.weight F64 2 2  2.weight F32 2 2", MINIML_ERROR_DATA, "NaN"},
};

START_TEST(what_cannot_be_reproduced_is_refused) {
    const char *path = state_file(refusals[_i].tensors, "\0\x7C\0\0\0\0\0\x7C", 8);
    miniml_model *model;
    ASSERT_FAILS(miniml_model_import(&model, path, relu_linear, 2, NULL, &error),
                 refusals[_i].status, refusals[_i].message);
    ck_assert_ptr_null(model);
}
END_TEST

START_TEST(limits_and_arguments_are_checked) {
    char tensors[2000] = "";
    for (int i = 0; i <= MINIML_MAX_DEPTH; i++)
        sprintf(strchr(tensors, '\0'), "%d.weight F32 1 1 ", i);
    miniml_model *model;
    ASSERT_FAILS(
        miniml_model_import(&model, state_file(tensors, "", 0), relu_linear, 2, NULL, &error),
        MINIML_ERROR_LIMIT, "layers");
    sprintf(tensors, "%0150d.weight F32 1 1", 0);
    ASSERT_FAILS(
        miniml_model_import(&model, state_file(tensors, "", 0), relu_linear, 1, NULL, &error),
        MINIML_ERROR_FORMAT, "too long");

    const char *path = state_file("weight F32 1 1", "", 0);
    ASSERT_FAILS(miniml_model_import(&model, path, NULL, 1, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "activations");
    const miniml_activation wrong = (miniml_activation)7;
    ASSERT_FAILS(miniml_model_import(&model, path, &wrong, 1, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "activations[0]");
}
END_TEST

START_TEST(each_allocation_may_fail) {
    const char *path = _i ? "tests/fuzz/seeds/fann_net/scaled.net"
                          : state_file("0.weight F32 3 2  0.bias F32 3 0  2.weight F32 2 3", "", 0);
    allocation_counter counter = {0};
    miniml_options options;
    miniml_options_init(&options, _i ? MINIML_PRESET_REGRESSOR : MINIML_PRESET_CLASSIFIER);
    options.allocator = counting_allocator(&counter);
    for (size_t turn = 1; counter.calls >= counter.fail_at; turn++) {
        counter = (allocation_counter){.fail_at = turn};
        miniml_model *model;
        const miniml_status status =
            miniml_model_import(&model, path, relu_linear, _i ? 0 : 2, &options, NULL);
        ck_assert_int_eq(status, counter.calls >= turn ? MINIML_ERROR_MEMORY : MINIML_OK);
        miniml_model_free(model);
        ASSERT_NO_LEAKS(&counter);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("import", layers_go_in_the_order_of_their_numbers,
                         an_autoencoders_code_is_its_narrowest_layer,
                         other_precisions_are_converted, limits_and_arguments_are_checked);
    suite_add_loop(suite, each_allocation_may_fail, 2);
    suite_add_loop(suite, a_classifiers_logits_become_probabilities, 2);
    suite_add_loop(suite, what_cannot_be_reproduced_is_refused, MINIML_COUNT(refusals));
    return suite;
}
