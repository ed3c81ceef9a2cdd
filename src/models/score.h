/* How good a model is. */
#ifndef MINIML_MODELS_SCORE_H
#define MINIML_MODELS_SCORE_H

#include "models/run.h"

/* Scores some rows of checked `data`, by their weights. */
miniml_status miniml_model_score_rows(const miniml_model *model, const miniml_contents *data,
                                      const miniml_subset *rows, miniml_scores *scores,
                                      miniml_error *error);

/* Fills the summary's score and thresholds. They stay NaN if the model's results overflow. */
miniml_status miniml_model_grade(miniml_model *model, const miniml_contents *data,
                                 const miniml_subset *rows, miniml_team *team, miniml_error *error);

#endif
