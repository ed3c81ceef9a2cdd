/* Whatever a parser accepts as a model must run, and must save as a file that loads again. */
#ifndef MINIML_TESTS_FUZZ_USE_MODEL_H
#define MINIML_TESTS_FUZZ_USE_MODEL_H

#include "miniml.h"

#include <stdlib.h>
#include <string.h>

static inline void run_every_output(const miniml_model *model) {
    miniml_matrix *x, *result;
    if (miniml_matrix_create(&x, 2, miniml_model_summary(model)->inputs, NULL, NULL))
        abort();
    miniml_matrix_set(x, 1, 0, 3, NULL);
    for (int output = MINIML_OUTPUT_ANSWER; output <= MINIML_OUTPUT_SCALED; output++) {
        miniml_model_run(&result, model, (miniml_output)output, x, NULL);
        miniml_matrix_free(result);
    }
    miniml_matrix_free(x);
}

static inline void use_model(const miniml_model *model) {
    run_every_output(model);
    size_t size, size_again;
    if (miniml_model_save_memory(model, NULL, 0, &size, NULL))
        abort();
    char *bytes = malloc(2 * size);
    miniml_model *loaded;
    if (!bytes || miniml_model_save_memory(model, bytes, size, &size, NULL) ||
        miniml_model_load_memory(&loaded, bytes, size, NULL, NULL) ||
        miniml_model_save_memory(loaded, bytes + size, size, &size_again, NULL) ||
        size != size_again || memcmp(bytes, bytes + size, size) != 0)
        abort();
    miniml_model_free(loaded);
    free(bytes);
}

#endif
