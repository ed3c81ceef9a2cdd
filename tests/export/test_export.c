/* Exported headers are compiled, without libm, and run. tests/crosscheck/ runs the ONNX files. */
#include "support/sample_models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 12 };

static const char *const compilers[] = {
#ifdef __x86_64__
    "cc -std=c99 -mfpmath=387", /* whose registers hold more digits than a float */
#endif
    "cc -std=c99", "c++ -x c++ -std=c++11"};

/* Compiles main.c in the scratch folder, and returns what it prints; NULL if it does not build. */
static char *run_program(const char *compiler) {
    char command[1000];
    snprintf(command, sizeof command,
             "cd '%s' && %s -pedantic -Wall -Wextra -Wconversion -Wshadow -Wdouble-promotion "
             "-Wfloat-equal -Werror main.c -o main 2>errors && ./main >printed",
             scratch_path(""), compiler);
    /* NOLINTNEXTLINE(cert-env33-c): running the compiler is the test */
    return system(command) == 0 ? file_contents(scratch_path("printed"), NULL) : NULL;
}

static char *printed_by(const char *compiler) {
    char *printed = run_program(compiler);
    ck_assert_msg(printed, "%.2000s", file_contents(scratch_path("errors"), NULL));
    return printed;
}

static FILE *start_program(const miniml_matrix *x) {
    FILE *source = fopen(scratch_path("main.c"), "w");
    ck_assert_ptr_nonnull(source);
    fputs("#include <stdio.h>\n"
          "static void show(const float *y, int count) {\n"
          "    for (int j = 0; j < count; j++) printf(\"%.9g \", (double)y[j]);\n"
          "}\n"
          "static const float rows[] = {",
          source);
    for (size_t i = 0; i < ROWS * SAMPLE_INPUTS; i++)
        fprintf(source, "%.9ef,", (double)miniml_matrix_row(x, 0)[i]);
    fputs("};\n", source);
    return source;
}

/* Prints each output of model `i` for row r, in the order of miniml_output. */
static void add_calls(FILE *source, int i, int kind) {
    fprintf(source, "#include \"m%d.h\"\nstatic void run%d(const float *r) {\nfloat y[9];\n", i, i);
    if (kind == MINIML_KIND_CLASSIFIER)
        fprintf(source,
                "m%d_predict(r, y); show(y, M%d_OUTPUTS); printf(\"%%d \", m%d_predict(r, NULL));",
                i, i, i);
    else if (kind == MINIML_KIND_REGRESSOR)
        fprintf(source, "m%d_predict(r, y); show(y, M%d_OUTPUTS);", i, i);
    else
        fprintf(source,
                "m%d_encode(r, y); show(y, M%d_OUTPUTS); m%d_reconstruct(r, y); "
                "show(y, M%d_INPUTS); y[0] = m%d_error(r); show(y, 1);",
                i, i, i, i, i);
    fputs("\n}\n", source);
}

static void compare_row(const miniml_model *model, const float *row, char **printed, int index) {
    static char scratch[65536];
    ck_assert_uint_le(miniml_model_scratch_size(model), sizeof scratch);
    for (int output = MINIML_OUTPUT_ANSWER; output <= MINIML_OUTPUT_ERROR; output++) {
        float result[SAMPLE_INPUTS];
        const size_t width = miniml_model_width(model, (miniml_output)output);
        if (width)
            ASSERT_OK(
                miniml_model_run_row(model, (miniml_output)output, row, result, scratch, &error));
        for (size_t j = 0; j < width; j++) {
            const double got = strtod(*printed, printed), wanted = (double)result[j];
            if (!(fabs(got - wanted) <= 2e-5 * fmax(1, fabs(wanted))))
                ck_abort_msg("model %d, output %d: %.9g, not %.9g", index, output, got, wanted);
        }
    }
}

START_TEST(all_models_share_a_program_and_agree_with_the_library) {
    miniml_matrix *x = sample_rows(ROWS);
    miniml_model *models[SAMPLE_MODELS];
    FILE *source = start_program(x);
    for (int i = 0; i < SAMPLE_MODELS; i++) {
        char name[20];
        snprintf(name, sizeof name, "m%d.h", i);
        models[i] = sample_model((size_t)i);
        if (i % 3 != 1)
            sample_add_words(models[i]);
        ASSERT_OK(miniml_model_export(models[i], scratch_path(name), &error));
        add_calls(source, i, models[i]->summary.kind);
    }
    fputs("int main(void) {\n", source);
    for (int i = 0; i < SAMPLE_MODELS; i++)
        fprintf(source, "for (int r = 0; r < %d; r++) run%d(rows + r * M0_INPUTS);\n", ROWS, i);
    fputs("}\n", source);
    fclose(source);

    char *printed = printed_by(compilers[_i]);
    for (int i = 0; i < SAMPLE_MODELS; i++) {
        for (size_t row = 0; row < ROWS; row++)
            compare_row(models[i], miniml_matrix_row(x, row), &printed, i);
        miniml_model_free(models[i]);
    }
    ck_assert_str_eq(printed, " ");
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
    Suite *suite =
        SUITE("export", names_stay_text_and_gaps_are_filled, file_names_become_identifiers,
              two_models_of_one_name_do_not_compile, onnx_has_a_graph_for_every_model);
    suite_add_loop(suite, all_models_share_a_program_and_agree_with_the_library,
                   MINIML_COUNT(compilers));
    return suite;
}
