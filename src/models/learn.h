/* Learning from one row at a time. */
#ifndef MINIML_MODELS_LEARN_H
#define MINIML_MODELS_LEARN_H

#include "models/model.h"

/* As miniml_model_learn_row, for a row of either kind. */
miniml_status miniml_model_learn(miniml_model *model, const miniml_row *row, const float *targets,
                                 miniml_error *error);

#endif
