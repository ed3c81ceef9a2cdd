/* Running a fitted model. */
#ifndef MINIML_MODELS_RUN_H
#define MINIML_MODELS_RUN_H

#include "models/check.h"

/* Fills `results` with miniml_model_width numbers for each of the subset's rows. With no `team`, it
 * starts its own if that pays. */
miniml_status miniml_model_run_subset(const miniml_model *model, miniml_output output,
                                      const miniml_subset *subset, float *results,
                                      miniml_team *team, miniml_error *error);

/* The same into a new array, for the caller to release. */
miniml_status miniml_model_run_into_new(float **results, const miniml_model *model,
                                        miniml_output output, const miniml_subset *subset,
                                        miniml_team *team, miniml_error *error);

/* An autoencoder's reconstructions, from their codes. */
miniml_status miniml_model_decode(miniml_matrix **decoded, const miniml_model *model,
                                  const miniml_matrix *codes, miniml_error *error);

#endif
