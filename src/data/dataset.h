/* The dataset handle: a view of the caller's arrays, or what a reader made of a file. */
#ifndef MINIML_DATA_DATASET_H
#define MINIML_DATA_DATASET_H

#include "data/schema.h"
#include "matrix/matrix.h"

/* Whether a model of this kind learns targets, and not its own inputs. */
static inline bool miniml_is_supervised(miniml_kind kind) {
    return kind == MINIML_KIND_CLASSIFIER || kind == MINIML_KIND_REGRESSOR;
}

/* Training and scoring read only `contents` and `schema`, so a zeroed one on the stack will do. */
struct miniml_dataset {
    miniml_contents contents;
    miniml_schema *schema; /* NULL unless the inputs came from a file */

    miniml_kind kind; /* of the model that the targets are meant for */
    /* What a reader made, which `contents` points to. All of it is NULL or empty in a view. */
    miniml_matrix *inputs, *targets;
    int *labels;
    float *weights;
    miniml_account *accounts;
    miniml_names words;             /* a later file's cells of words, row by row */
    miniml_names ids, target_texts; /* one for each row, or none */
    const char *id_name;

    miniml_origin origin; /* of `inputs`, which leads a view of them back here */
    miniml_allocator allocator;
};

/* An empty one; NULL if memory runs out. */
miniml_dataset *miniml_dataset_new(const miniml_allocator *allocator);

/* Makes the dataset the origin of its own `inputs`, and lists those in its contents. */
void miniml_dataset_adopt(miniml_dataset *dataset);

/* The dataset that a matrix's rows came from, with the schema and the labels of just those rows;
 * NULL if they came from no file. */
const miniml_dataset *miniml_dataset_behind(const miniml_matrix *inputs);

/* Says that `ids` are the cells of this column. */
void miniml_dataset_name_ids(miniml_dataset *dataset, size_t column);

/* A row's cell in the schema's `column` of words; NULL unless the file was read as a later one. */
const char *miniml_dataset_words(const miniml_dataset *dataset, size_t row, size_t column);

/* What to copy to a row's line of results, as the file spelled it. The names are NULL if there is
 * no such column, and a missing cell is "". An id column may be named "", which marks it as row
 * names to the table reader. Only an autoencoder's or PCA's dataset keeps its target as text. */
const char *miniml_dataset_id_name(const miniml_dataset *dataset);
const char *miniml_dataset_id(const miniml_dataset *dataset, size_t row);
const char *miniml_dataset_target_text_name(const miniml_dataset *dataset);
const char *miniml_dataset_target_text(const miniml_dataset *dataset, size_t row);

#endif
