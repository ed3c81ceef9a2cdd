/* From a user's data to a trained model. */
#ifndef MINIML_MODELS_FIT_H
#define MINIML_MODELS_FIT_H

#include "data/dataset.h"
#include "models/model.h"
#include "train/train.h"

/* A PCA takes few passes, so what needs only to be rough is worked out from this many rows. */
#define MINIML_ROUGH_ROWS 2048

typedef enum miniml_fitting { MINIML_FIT, MINIML_PREPARE, MINIML_FIT_PARTLY } miniml_fitting;

/* The typed calls' way in: `labels` or `y` or neither, as the model's kind needs. */
miniml_status miniml_model_fit_arrays(miniml_model *model, miniml_fitting fitting,
                                      const miniml_matrix *x, const int *labels,
                                      const miniml_matrix *y, miniml_error *error);

/* Fits a blank model on some `rows` of data that miniml_model_check_data has passed. */
miniml_status miniml_model_fit_rows(miniml_model *blank, const miniml_model *encoder,
                                    const miniml_dataset *data, const miniml_subset *rows,
                                    miniml_error *error);

/* Fails unless the model, which may be blank, could train on `data`. */
miniml_status miniml_model_check_data(const miniml_model *model, const miniml_model *encoder,
                                      const miniml_dataset *data, miniml_error *error);

/* ---- design.c ---- */

/* Gives a blank model its classes, layers, transforms and random weights, to suit `rows` of `data`.
 */
miniml_status miniml_model_design(miniml_model *blank, const miniml_model *encoder,
                                  const miniml_dataset *data, const miniml_subset *rows,
                                  miniml_error *error);

/* How the model's options start an autoencoder; never MINIML_AUTO. */
int miniml_model_pretraining(const miniml_model *model);

/* ---- defaults.c ---- */

/* The share of `rows` rows to hold out. */
double miniml_default_validation(const miniml_model *model, size_t rows);

/* Fills a trainer's plan and encoder rate, to suit a designed model, its number of rows, and their
 * total weight, which is in `penalised_rows`. */
void miniml_default_plan(miniml_trainer *trainer, const miniml_model *model, size_t rows,
                         bool partly);

/* ---- examples.c ---- */

/* Rows of a dataset as the training loop takes them. */
typedef struct miniml_material {
    miniml_examples examples;
    uint32_t *classes; /* these two are NULL, or to be released */
    float *weights;
} miniml_material;

/* Fails on a label that the model does not know, or a target that its loss cannot take. */
miniml_status miniml_material_init(miniml_material *material, const miniml_model *model,
                                   const miniml_contents *data, const miniml_subset *rows,
                                   miniml_error *error);
void miniml_material_clear(miniml_material *material);

#endif
