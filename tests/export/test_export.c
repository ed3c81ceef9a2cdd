/* Exported headers are compiled, without libm, and run. tests/crosscheck/ runs the ONNX files. */
#include "export/programs.h"

START_TEST(all_models_share_a_program_and_agree_with_the_library) {
    miniml_matrix *x = sample_rows(ROWS);
    miniml_model *models[SAMPLE_MODELS];
    FILE *source = start_program();
    for (int i = 0; i < SAMPLE_MODELS; i += step_for(_i)) {
        models[i] = varied_model(i);
        ASSERT_OK(miniml_model_export(models[i], header_path(i), &error));
        add_model(source, i, models[i], x, "");
    }
    char *printed = finish_program(source, step_for(_i), compilers[_i]);
    for (int i = 0; i < SAMPLE_MODELS; i += step_for(_i)) {
        for (size_t row = 0; row < ROWS; row++)
            compare_outputs(models[i], miniml_matrix_row(x, row), &printed, i, 2e-5);
        miniml_model_free(models[i]);
    }
    ck_assert_str_eq(printed, " ");
    miniml_matrix_free(x);
}
END_TEST

START_TEST(only_the_thresholds_that_exist_are_exported) {
    miniml_model *model = sample_model(36);
    model->summary.thresholds[0] = 0.5;
    model->summary.thresholds[1] = 3;
    ASSERT_OK(miniml_model_export(model, scratch_path("m.h"), &error));
    scratch_text("main.c", "#include \"m.h\"\n#include <stdio.h>\nint main(void) {\n"
                           "    printf(\"%d %g\", M_THRESHOLDS, (double)m_thresholds[1]);\n}\n");
    ck_assert_str_eq(printed_by(compilers[0]), "2 3");
    miniml_model_free(model);
}
END_TEST

/* Past that width, it whitens by a factor for each input. */
START_TEST(a_wide_detector_gives_its_errors_and_threshold) {
    enum { WIDTH = MINIML_WIDEST_PRECISION + 1, TRAINING_ROWS = 40 };
    static float cells[TRAINING_ROWS * WIDTH];
    for (int i = 0; i < TRAINING_ROWS * WIDTH; i++)
        cells[i] = (float)(i * i % 1009 % 7);
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_DETECTOR);
    options.layer_count = 1;
    options.layers[0] = options.epochs = options.members = 2;
    miniml_matrix *x, *errors;
    miniml_dataset *data;
    miniml_model *model;
    ASSERT_OK(miniml_matrix_view(&x, cells, TRAINING_ROWS, WIDTH, WIDTH, NULL, &error));
    ASSERT_OK(miniml_dataset_view(&data, x, NULL, NULL, NULL, &error));
    ASSERT_OK(miniml_model_create(&model, &options, &error));
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    ASSERT_OK(miniml_model_run(&errors, model, MINIML_OUTPUT_ERROR, x, &error));
    model->summary.threshold = 50000.5;
    ASSERT_OK(miniml_model_export(model, scratch_path("a.h"), &error));
    ASSERT_OK(miniml_model_export_int8(model, scratch_path("b.h"), x, NULL, &error));
    scratch_text("main.c", "#include \"a.h\"\n#include \"b.h\"\n#include <stdio.h>\n"
                           "int main(void) {\n"
                           "    float x[A_INPUTS];\n"
                           "    int32_t q[A_INPUTS];\n"
                           "    for (int i = 0; i < A_INPUTS; i++)\n"
                           "        x[i] = (float)(q[i] = i * i % 1009 % 7);\n"
                           "    printf(\"%.9g %.9g %.9g %g %g\", (double)a_error(x),\n"
                           "        (double)b_error(x), (double)b_error_int(q) / 65536,\n"
                           "        (double)a_threshold, (double)b_threshold_int / 65536);\n"
                           "}\n");
    char *printed = printed_by(compilers[0]);
    const double wanted = (double)miniml_matrix_row(errors, 0)[0];
    for (int i = 0; i < 3; i++) {
        const double got = strtod(printed, &printed);
        ck_assert_double_eq_tol(got, wanted, wanted * (i ? 5e-3 : 2e-5));
    }
    ck_assert_str_eq(printed, " 50000.5 50000.5");
    miniml_model_free(model);
    miniml_dataset_free(data);
    miniml_matrix_free(errors);
    miniml_matrix_free(x);
}
END_TEST

START_TEST(names_stay_text_and_gaps_are_filled) {
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    miniml_dataset *data;
    miniml_model *model = model_of_table(&data,
                                         "\"*/ \"\"a\\\",$@?\?/%s,\xC3\xA9"
                                         "7,y\n1,5,0,\"x\n#error\"\n2,6,1,b\n9,7,0,b\n",
                                         &options);
    ASSERT_OK(miniml_model_export(model, scratch_path("odd.h"), &error));
    scratch_text("main.c",
                 "#include \"odd.h\"\n#include <math.h>\n#include <stdio.h>\n"
                 "int main(void) {\n"
                 "    float gap[] = {1, NAN, 0}, median[] = {1, 6, 0}, p[2], q[2];\n"
                 "    odd_predict(gap, p), odd_predict(median, q);\n"
                 "    printf(\"%s|%s|%s|\", odd_input_names[0], odd_input_names[1],\n"
                 "           odd_input_names[2]);\n"
                 "    printf(\"%s|%d\", odd_label_name(1), p[0] >= q[0] && p[0] <= q[0]);\n"
                 "}\n");
    ck_assert_str_eq(printed_by("cc -std=c99 -O2 -ffast-math"), "*/ \"a\\|$@?\?/%s|\xC3\xA9"
                                                                "7|x\n#error|1");
    miniml_model_free(model);
    miniml_dataset_free(data);
}
END_TEST

START_TEST(file_names_become_identifiers) {
    static const char *const names[][2] = {{"Tumours v2.H", "void Tumours_v2_predict("},
                                           {"2 -- x!.h", "void model_2_x_predict("},
                                           {"__x.h", "void x_predict("},
                                           {".h", "void model_predict("},
                                           {"\xC3\xA9.h", "void c3a9_predict("}};
    miniml_model *model = sample_model(28);
    for (size_t i = 0; i < MINIML_COUNT(names); i++) {
        ASSERT_OK(miniml_model_export(model, scratch_path(names[i][0]), &error));
        ck_assert_msg(strstr(file_contents(scratch_path(names[i][0]), NULL), names[i][1]), "%s",
                      names[i][1]);
    }
    ASSERT_FAILS(miniml_model_export(model, scratch_path("model.c"), &error), MINIML_ERROR_ARGUMENT,
                 ".h or .onnx");
    miniml_model_free(model);
}
END_TEST

START_TEST(two_models_of_one_name_do_not_compile) {
    for (int i = 0; i < 2; i++) {
        miniml_model *model = sample_model((size_t)i);
        ASSERT_OK(miniml_model_export(model, scratch_path(i ? "a-b.h" : "a_b.h"), &error));
        miniml_model_free(model);
    }
    scratch_text("main.c", "#include \"a_b.h\"\n#include \"a_b.h\"\nint main(void) {}\n");
    ck_assert_str_eq(printed_by(compilers[0]), "");
    scratch_text("main.c", "#include \"a_b.h\"\n#include \"a-b.h\"\nint main(void) {}\n");
    ck_assert_ptr_null(run_program(compilers[0]));
}
END_TEST

START_TEST(onnx_has_a_graph_for_every_model) {
    for (size_t i = 0; i < SAMPLE_MODELS; i++) {
        miniml_model *model = sample_model(i);
        ASSERT_OK(miniml_model_export(model, scratch_path("model.onnx"), &error));
        size_t size, graph = 0, at = 11;
        const char *bytes = file_contents(scratch_path("model.onnx"), &size);
        ck_assert_mem_eq(bytes, "\x08\x07\x12\x06miniml\x3A", at);
        for (int shift = 0; shift == 0 || bytes[at - 1] & 0x80; shift += 7)
            graph |= (size_t)(bytes[at++] & 0x7F) << shift;
        ck_assert_uint_lt(at + graph + 6, size);
        ck_assert_mem_eq(bytes + at + graph, "\x42\x04\x0A\x00\x10\x0D", 6); /* operator set 13 */
        miniml_model_free(model);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("export", a_wide_detector_gives_its_errors_and_threshold,
                         only_the_thresholds_that_exist_are_exported,
                         names_stay_text_and_gaps_are_filled, file_names_become_identifiers,
                         two_models_of_one_name_do_not_compile, onnx_has_a_graph_for_every_model);
    suite_add_loop(suite, all_models_share_a_program_and_agree_with_the_library,
                   MINIML_COUNT(compilers));
    return suite;
}
