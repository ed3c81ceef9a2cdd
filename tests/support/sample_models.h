/* Small models for the tests of what the library writes. */
#ifndef MINIML_TESTS_SAMPLE_MODELS_H
#define MINIML_TESTS_SAMPLE_MODELS_H

#include "support/support.h"

#include "models/model.h"

/* Every shape of model with every scaling, from SAMPLE_INPUTS inputs, with random weights. */
enum { SAMPLE_INPUTS = 5, SAMPLE_MODELS = 18 * 4 };
miniml_model *sample_model(size_t index);

/* If its scaling is standard, makes its last two inputs counts of words. */
void sample_add_words(miniml_model *model);

/* Rows that suit any of them. The first is all zeros, the second tiny and the third large. */
miniml_matrix *sample_rows(size_t rows);

/* A model of tests/store/golden/, and that folder's table as the model reads it. */
miniml_model *golden_model(const char *name, const miniml_options *options);
miniml_dataset *golden_rows(const miniml_model *model);

/* A model fitted briefly on the text of a table, which `data` gets as a dataset. */
miniml_model *model_of_table(miniml_dataset **data, const char *table, miniml_options *options);

/* A model's file, in a block for `free`. */
unsigned char *saved_bytes(const miniml_model *model, size_t *size);

/* How many entries the scratch folder has. */
size_t scratch_count(void);

#endif
