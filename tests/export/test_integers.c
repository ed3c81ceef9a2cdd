/* Integer headers against the rounded models that stand for them, and those against the true. */
#include "export/programs.h"

#include "matrix/matrix.h"

#define TOLERANCE 5e-3

/* Tenths, hundredths and whole numbers, with whole counts, and a gap where the model fills it. */
static miniml_matrix *rows_for(const miniml_model *model) {
    static const float steps[SAMPLE_INPUTS] = {10, 100, 1, 10, 10};
    miniml_matrix *x = sample_rows(ROWS);
    const size_t numbers = miniml_transform_numbers(&model->input);
    for (size_t at = 0; at < ROWS * SAMPLE_INPUTS; at++) {
        const float step = at % SAMPLE_INPUTS < numbers ? steps[at % SAMPLE_INPUTS] : 1;
        x->values[at] = roundf(x->values[at] * step) / step;
    }
    if (numbers && model->input.fills)
        x->values[5 * SAMPLE_INPUTS + 1] = NAN;
    return x;
}

static const char scaling_code[] =
    "#include <stdint.h>\n"
    "static double power(int n) { return n < 0 ? power(n + 1) / 10 : n ? power(n - 1) * 10 : 1; }\n"
    "static void take(int32_t *q, const float *r, const int8_t *decimals) {\n"
    "    for (int i = 0; i < 5; i++)\n"
    "        q[i] = r[i] >= 0 ? (int32_t)((double)r[i] * power(decimals[i]) + 0.5) : INT32_MIN;\n"
    "}\n";

/* Prints the answer, and then the class or the error, from the calls with no float. */
static void integer_calls(char *code, size_t size, const miniml_model *model) {
    const bool classifier = model->head.class_count > 0, coder = miniml_model_has_code(model);
    snprintf(
        code, size,
        "int32_t q[5], z[9]; take(q, r, $_input_decimals); (void)z;"
        "\n#if @_OUTPUTS\n$_%s_int(q, z);"
        "for (int j = 0; j < @_OUTPUTS; j++) printf(\"%%.9g \", z[j] / %s);\n#endif\n%s",
        coder ? "encode" : "predict",
        classifier || coder ? "(double)@_ONE" : "power($_output_decimals[j])",
        classifier ? "printf(\"%d \", $_predict_int(q, NULL));"
        : coder
            ? "printf(\"%.9g \", (double)$_error_int(q) / (double)@_ONE / (double)@_ERROR_UNIT / "
              "(double)@_ERROR_UNIT);"
            : "");
}

START_TEST(both_kinds_of_call_agree_with_the_rounded_model) {
    miniml_model *rounded[SAMPLE_MODELS];
    miniml_matrix *rows[SAMPLE_MODELS];
    FILE *source = start_program();
    fputs(scaling_code, source);
    for (int i = 0; i < SAMPLE_MODELS; i += step_for(_i)) {
        char code[500];
        miniml_model *model = varied_model(i);
        rows[i] = rows_for(model);
        ASSERT_OK(miniml_model_export_int8(model, header_path(i), rows[i], &rounded[i], &error));
        integer_calls(code, sizeof code, model);
        add_model(source, i, model, rows[i], code);
        miniml_model_free(model);
    }
    char *printed = finish_program(source, step_for(_i), compilers[_i]);
    for (int i = 0; i < SAMPLE_MODELS; i += step_for(_i)) {
        for (size_t r = 0; r < ROWS; r++) {
            const float *row = miniml_matrix_row(rows[i], r);
            compare_outputs(rounded[i], row, &printed, i, TOLERANCE);
            compare_output(rounded[i], MINIML_OUTPUT_ANSWER, row, &printed, i, TOLERANCE);
            compare_output(rounded[i], MINIML_OUTPUT_CLASS, row, &printed, i, 0);
            compare_output(rounded[i], MINIML_OUTPUT_ERROR, row, &printed, i, TOLERANCE);
        }
        miniml_model_free(rounded[i]);
        miniml_matrix_free(rows[i]);
    }
    ck_assert_str_eq(printed, " ");
}
END_TEST

/* The root of the squared differences of two models' last units, over that of the first's. */
static double relative_distance(const miniml_model *a, const miniml_model *b,
                                const miniml_matrix *x) {
    miniml_matrix *first, *second;
    ASSERT_OK(miniml_model_run(&first, a, MINIML_OUTPUT_RAW, x, &error));
    ASSERT_OK(miniml_model_run(&second, b, MINIML_OUTPUT_RAW, x, &error));
    double misses = 0, sizes = 0;
    for (size_t i = 0; i < first->rows * first->columns; i++) {
        misses += pow((double)(first->values[i] - second->values[i]), 2);
        sizes += pow((double)first->values[i], 2);
    }
    miniml_matrix_free(first);
    miniml_matrix_free(second);
    return sqrt(misses / sizes);
}

START_TEST(rounding_moves_every_model_a_little) {
    for (int i = 0; i < SAMPLE_MODELS; i++) {
        miniml_model *model = varied_model(i), *rounded;
        miniml_matrix *x = rows_for(model);
        ASSERT_OK(miniml_model_export_int8(model, header_path(0), x, &rounded, &error));
        const double distance = relative_distance(model, rounded, x);
        ck_assert_msg(distance > 0 && distance < 0.03, "model %d moved by %g", i, distance);
        miniml_model_free(rounded);
        miniml_model_free(model);
        miniml_matrix_free(x);
    }
}
END_TEST

START_TEST(unscaled_inputs_may_differ_in_size) {
    static const float sizes[SAMPLE_INPUTS] = {1e7F, 1e-7F, 1, 3000, 0.01F};
    miniml_model *model = sample_model(28), *rounded;
    miniml_matrix *x = sample_rows(ROWS);
    for (size_t c = 0; c < SAMPLE_INPUTS; c++) {
        for (size_t r = 0; r < ROWS; r++)
            x->values[r * SAMPLE_INPUTS + c] *= sizes[c];
        for (size_t j = 0; j < model->network.layers[0].outputs; j++)
            *miniml_network_weight(&model->network, 0, c, j) /= sizes[c];
    }
    ASSERT_OK(miniml_model_export_int8(model, header_path(0), x, &rounded, &error));
    ck_assert_double_lt(relative_distance(model, rounded, x), 0.03);
    char code[500];
    integer_calls(code, sizeof code, model);
    FILE *source = start_program();
    fputs(scaling_code, source);
    add_model(source, 0, model, x, code);
    char *printed = finish_program(source, SAMPLE_MODELS, compilers[0]);
    for (size_t r = 0; r < 2 * ROWS; r++)
        compare_outputs(rounded, miniml_matrix_row(x, r / 2), &printed, 0, TOLERANCE);
    miniml_model_free(rounded);
    miniml_model_free(model);
    miniml_matrix_free(x);
}
END_TEST

/* The compiler traps any signed overflow. */
START_TEST(no_input_overflows) {
    FILE *source = fopen(scratch_path("main.c"), "w");
    ck_assert_ptr_nonnull(source);
    fputs("#include <stdint.h>\nstatic const int32_t far[] = {INT32_MAX, INT32_MIN + 1, 0};\n",
          source);
    for (int i = 0; i < SAMPLE_MODELS; i += 3) {
        miniml_model *model = varied_model(i);
        miniml_matrix *x = rows_for(model);
        ASSERT_OK(miniml_model_export_int8(model, header_path(i), x, NULL, &error));
        add_code(source, i,
                 "#include \"$.h\"\nstatic void $_run(int row) {\nint32_t q[5], z[9];\n"
                 "for (int k = row; k < 243; k += 12) {\n"
                 "for (int j = 0, rest = k; j < 5; rest /= 3) q[j++] = far[rest % 3];\n");
        add_code(source, i,
                 miniml_model_has_code(model) ? "z[0] = $_error_int(q) < 0;"
                                              : "$_predict_int(q, z);");
        fputs("(void)z;\n}}\n", source);
        miniml_model_free(model);
        miniml_matrix_free(x);
    }
    ck_assert_str_eq(finish_program(source, 3, "cc -std=c99 -ftrapv"), "");
}
END_TEST

START_TEST(what_integers_cannot_hold_is_refused) {
    miniml_model *model = sample_model(48), *rounded = model; /* a PCA with no scaling */
    miniml_matrix *x = sample_rows(ROWS);
    const char *path = scratch_path("m.h");
    ASSERT_FAILS(miniml_model_export_int8(model, scratch_path("m.onnx"), x, &rounded, &error),
                 MINIML_ERROR_ARGUMENT, "end in .h");
    ck_assert_ptr_null(rounded);
    ASSERT_FAILS(miniml_model_export_int8(model, path, NULL, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "x");
    for (size_t i = 0; i < ROWS * SAMPLE_INPUTS; i++)
        x->values[i] *= 1e-5F;
    ASSERT_FAILS(miniml_model_export_int8(model, path, x, NULL, &error), MINIML_ERROR_LIMIT,
                 "too small");
    x->values[7 * SAMPLE_INPUTS] = 1e6F;
    ASSERT_FAILS(miniml_model_export_int8(model, path, x, NULL, &error), MINIML_ERROR_LIMIT,
                 "row 7");
    x->values[0] = INFINITY;
    ASSERT_FAILS(miniml_model_export_int8(model, path, x, NULL, &error), MINIML_ERROR_DATA,
                 "infinity");
    ck_assert_uint_eq(scratch_count(), 0);
    miniml_model_free(model);
    miniml_matrix_free(x);
}
END_TEST

START_TEST(a_median_counts_for_the_decimals) {
    miniml_model *model = sample_model(56);
    miniml_matrix *x;
    const float cells[] = {1, 0.25F, 300, 1e-9F, 1e4F};
    memcpy(model->input.fills, cells, sizeof cells);
    ASSERT_OK(miniml_matrix_view(&x, cells, 1, SAMPLE_INPUTS, SAMPLE_INPUTS, NULL, &error));
    ASSERT_OK(miniml_model_export_int8(model, header_path(0), x, NULL, &error));
    ck_assert_ptr_nonnull(strstr(file_contents(header_path(0), NULL), " 0, 2, 0, 9, 0,\n"));
    miniml_model_free(model);
    miniml_matrix_free(x);
}
END_TEST

START_TEST(every_allocation_may_fail) {
    allocation_counter counter = {0};
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_REGRESSOR);
    options.allocator = counting_allocator(&counter);
    miniml_model *sample = sample_model(_i ? 69 : 53), *model, *rounded = NULL;
    miniml_matrix *x = sample_rows(ROWS);
    ASSERT_OK(miniml_model_save(sample, scratch_path("model"), &error));
    ASSERT_OK(miniml_model_load(&model, scratch_path("model"), &options, &error));
    const size_t blocks = counter.blocks;
    for (size_t nth = 1;; nth++) {
        counter.fail_at = counter.calls + nth;
        const miniml_status status =
            miniml_model_export_int8(model, header_path(0), x, &rounded, NULL);
        if (counter.calls < counter.fail_at)
            break;
        ck_assert_int_eq(status, MINIML_ERROR_MEMORY);
        ck_assert_uint_eq(counter.blocks, blocks);
        ck_assert_uint_eq(scratch_count(), 1);
    }
    ck_assert_ptr_nonnull(rounded);
    miniml_model_free(rounded);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
    miniml_model_free(sample);
    miniml_matrix_free(x);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("integers", a_median_counts_for_the_decimals,
                         rounding_moves_every_model_a_little, unscaled_inputs_may_differ_in_size,
                         no_input_overflows, what_integers_cannot_hold_is_refused);
    suite_add_loop(suite, both_kinds_of_call_agree_with_the_rounded_model, 2);
    suite_add_loop(suite, every_allocation_may_fail, 2);
    return suite;
}
