/* Predicts with the library, from a model file in flash. */
#include "firmware.h"

#include <miniml.h>
#include <stdlib.h>

void predict(const float *row, float *probabilities) {
    static miniml_model *model;
    static void *scratch;
    if (!model && !miniml_model_load_memory(&model, model_file, model_file_size, NULL, NULL))
        scratch = malloc(miniml_model_scratch_size(model));
    miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, row, probabilities, scratch, NULL);
}
