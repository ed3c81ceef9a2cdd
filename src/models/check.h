/* Whether a user's data suits a model. */
#ifndef MINIML_MODELS_CHECK_H
#define MINIML_MODELS_CHECK_H

#include "models/model.h"

static inline miniml_subset miniml_all_rows(const miniml_contents *data) {
    return (miniml_subset){data->inputs, NULL, data->inputs->rows, data->weights};
}

/* Fails unless the model is fitted and `x` has its number of inputs. */
miniml_status miniml_check_inputs(const miniml_model *model, const miniml_matrix *x,
                                  miniml_error *error);

/* The same for a dataset, which must also have the model's columns and the targets of its kind. */
miniml_status miniml_check_scored(const miniml_model *model, const miniml_dataset *data,
                                  miniml_error *error);

/* Fails unless the rows have no weights, or weights that have a mean. */
miniml_status miniml_check_weights(const miniml_contents *data, miniml_error *error);

/* All that a fit asks of its data. `model` may be blank, and then its `encoder` may be NULL. */
miniml_status miniml_check_training(const miniml_model *model, const miniml_model *encoder,
                                    const miniml_dataset *data, miniml_error *error);

#endif
