/* Running a fitted model. */
#ifndef MINIML_MODELS_RUN_H
#define MINIML_MODELS_RUN_H

#include "models/check.h"

#define MINIML_ALL_MEMBERS SIZE_MAX

/* Fills `results` with miniml_model_width numbers for each of the subset's rows, from one member or
 * from all. With no `team`, it starts its own if that pays. */
miniml_status miniml_model_run_subset(const miniml_model *model, miniml_output output,
                                      size_t member, const miniml_subset *subset, float *results,
                                      miniml_team *team, miniml_error *error);

/* As miniml_model_run_row, for a dense or a sparse row. */
miniml_status miniml_model_run_one(const miniml_model *model, miniml_output output,
                                   const miniml_row *row, float *result, void *scratch,
                                   miniml_error *error);

/* An autoencoder's reconstructions, from their codes. */
miniml_status miniml_model_decode(miniml_matrix **decoded, const miniml_model *model,
                                  const miniml_matrix *codes, miniml_error *error);

#endif
