/* Programs that include exported headers, and print what those give. They link without libm. */
#ifndef MINIML_TESTS_EXPORT_PROGRAMS_H
#define MINIML_TESTS_EXPORT_PROGRAMS_H

#include "support/sample_models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 12 };

static const char *const compilers[] = {
    "cc -std=c99", "c++ -x c++ -std=c++11",
#ifdef __x86_64__
    "cc -std=c99 -mfpmath=387" /* whose registers hold more digits than a float */
#endif
};

/* Compiles main.c in the scratch folder, and returns what it prints; NULL if it does not build. */
static inline char *run_program(const char *compiler) {
    char command[1000];
    snprintf(command, sizeof command,
             "cd '%s' && %s -pedantic -Wall -Wextra -Wconversion -Wshadow -Wdouble-promotion "
             "-Wfloat-equal -Werror main.c -o main 2>errors && ./main >printed",
             scratch_path(""), compiler);
    /* NOLINTNEXTLINE(cert-env33-c): running the compiler is the test */
    return system(command) == 0 ? file_contents(scratch_path("printed"), NULL) : NULL;
}

static inline char *printed_by(const char *compiler) {
    char *printed = run_program(compiler);
    ck_assert_msg(printed, "%.2000s", file_contents(scratch_path("errors"), NULL));
    return printed;
}

/* A sample model. Some have words beside their numbers. */
static inline miniml_model *varied_model(int i) {
    miniml_model *model = sample_model((size_t)i);
    if (i % 3 != 1)
        sample_add_words(model);
    return model;
}

static inline const char *header_path(int i) {
    char name[20];
    snprintf(name, sizeof name, "m%d.h", i);
    return scratch_path(name);
}

/* Writes `text` with the name of model `i` for each $, and in capitals for each @. */
static inline void add_code(FILE *source, int i, const char *text) {
    for (; *text; text++)
        if (*text == '$' || *text == '@')
            fprintf(source, "%c%d", *text == '$' ? 'm' : 'M', i);
        else
            fputc(*text, source);
}

static inline FILE *start_program(void) {
    FILE *source = fopen(scratch_path("main.c"), "w");
    ck_assert_ptr_nonnull(source);
    fputs("#include <math.h>\n#include <stdio.h>\n"
          "static void show(const float *y, int count) {\n"
          "    for (int j = 0; j < count; j++) printf(\"%.9g \", (double)y[j]);\n"
          "}\n",
          source);
    return source;
}

/* For each row r of `x`, model `i` prints its outputs in the order of miniml_output, and then runs
 * the code `more`. */
static inline void add_model(FILE *source, int i, const miniml_model *model, const miniml_matrix *x,
                             const char *more) {
    add_code(source, i, "#include \"$.h\"\nstatic const float $_rows[] = {");
    for (size_t at = 0; at < ROWS * SAMPLE_INPUTS; at++) {
        const float cell = miniml_matrix_row(x, 0)[at];
        if (isnan(cell))
            fputs("NAN,", source);
        else
            fprintf(source, "%.9ef,", (double)cell);
    }
    add_code(source, i,
             "};\nstatic void $_run(int row) {\n"
             "const float *r = $_rows + row * @_INPUTS;\nfloat y[9];\n");
    if (model->head.class_count)
        add_code(source, i,
                 "$_predict(r, y); show(y, @_OUTPUTS); printf(\"%d \", $_predict(r, NULL));");
    else if (!miniml_model_has_code(model))
        add_code(source, i, "$_predict(r, y); show(y, @_OUTPUTS);");
    else
        add_code(source, i,
                 "\n#if @_OUTPUTS\n$_encode(r, y); show(y, @_OUTPUTS);\n#endif\n"
                 "$_reconstruct(r, y); show(y, @_INPUTS);"
                 "y[0] = $_error(r); show(y, 1);");
    add_code(source, i, more);
    fputs("\n}\n", source);
}

/* The first compiler gets every model, and the others some of each shape and scaling. */
static inline int step_for(int compiler) {
    return compiler ? 5 : 1;
}

static inline char *finish_program(FILE *source, int step, const char *compiler) {
    fputs("int main(void) {\n", source);
    for (int i = 0; i < SAMPLE_MODELS; i += step)
        fprintf(source, "for (int r = 0; r < %d; r++) m%d_run(r);\n", ROWS, i);
    fputs("}\n", source);
    fclose(source);
    return printed_by(compiler);
}

/* Reads one output of model `i`, if it has that one. */
static inline void compare_output(const miniml_model *model, miniml_output output, const float *row,
                                  char **printed, int i, double tolerance) {
    static char scratch[65536];
    ck_assert_uint_le(miniml_model_scratch_size(model), sizeof scratch);
    float result[SAMPLE_INPUTS];
    const size_t width = miniml_model_width(model, output);
    if (width)
        ASSERT_OK(miniml_model_run_row(model, output, row, result, scratch, &error));
    for (size_t j = 0; j < width; j++) {
        const double got = strtod(*printed, printed), wanted = (double)result[j];
        if (!(fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted))))
            ck_abort_msg("model %d, output %d: %.9g, not %.9g", i, (int)output, got, wanted);
    }
}

static inline void compare_outputs(const miniml_model *model, const float *row, char **printed,
                                   int i, double tolerance) {
    for (int output = MINIML_OUTPUT_ANSWER; output <= MINIML_OUTPUT_ERROR; output++)
        compare_output(model, (miniml_output)output, row, printed, i, tolerance);
}

#endif
