/* Predicts with the library, from a model file in flash. */
#include "firmware.h"

#include <math.h>
#include <miniml.h>
#include <stdlib.h>
#include <string.h>

/* Newlib's printf may lack %zu, and then takes the wrong argument for all that follows. */
static int messages_hold_numbers(const miniml_model *model, void *scratch) {
    float row[COMMON_COLUMNS] = {0}, probabilities[SAMPLE_CLASSES];
    miniml_error error;
    row[17] = NAN;
    return miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, row, probabilities, scratch, &error) &&
           strstr(error.message, "17");
}

void predict(const float *row, float *probabilities) {
    static miniml_model *model;
    static void *scratch;
    if (!model && !miniml_model_load_memory(&model, model_file, model_file_size, NULL, NULL))
        scratch = malloc(miniml_model_scratch_size(model));
    if (messages_hold_numbers(model, scratch))
        miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, row, probabilities, scratch, NULL);
}
