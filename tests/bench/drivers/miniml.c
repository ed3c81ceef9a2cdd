/* Loops over miniml's shortest calls, which Python's overhead would drown. Each returns a status.
 * A row loop makes `count` passes over `rows` rows. */
#include <miniml.h>

int run_rows(size_t count, size_t rows, const float *x, float *y, const miniml_model *model,
             void *scratch) {
    size_t inputs = miniml_model_summary(model)->inputs;
    size_t outputs = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
    int status = 0;
    while (count--)
        for (size_t row = 0; row < rows && !status; row++)
            status = miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, x + row * inputs,
                                          y + row * outputs, scratch, NULL);
    return status;
}

int run_sparse_rows(size_t count, size_t rows, const size_t *starts, const uint32_t *indexes,
                    const float *values, float *y, const miniml_model *model, void *scratch) {
    size_t outputs = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
    int status = 0;
    while (count--)
        for (size_t row = 0; row < rows && !status; row++)
            status = miniml_model_run_sparse_row(
                model, MINIML_OUTPUT_ANSWER, indexes + starts[row], values + starts[row],
                starts[row + 1] - starts[row], y + row * outputs, scratch, NULL);
    return status;
}

int score_rows(size_t count, size_t rows, const float *x, float *errors, const miniml_model *model,
               void *scratch) {
    size_t inputs = miniml_model_summary(model)->inputs;
    int status = 0;
    while (count--)
        for (size_t row = 0; row < rows && !status; row++)
            status = miniml_model_run_row(model, MINIML_OUTPUT_ERROR, x + row * inputs,
                                          errors + row, scratch, NULL);
    return status;
}

int multiply(size_t count, size_t transpose, const miniml_matrix *a, const miniml_matrix *b,
             miniml_matrix *c) {
    int status = 0;
    while (count-- && !status)
        status = miniml_matrix_product(c, a, b, (int)transpose, NULL);
    return status;
}
