/* Running a fitted model. */
#ifndef MINIML_MODELS_RUN_H
#define MINIML_MODELS_RUN_H

#include "models/model.h"

/* Fails unless the model is fitted and `x` has its number of inputs. */
miniml_status miniml_model_check_input(const miniml_model *model, const miniml_matrix *x,
                                       miniml_error *error);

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

/* The first largest. */
static inline size_t miniml_best_class(const float *probabilities, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = probabilities[i] > probabilities[best] ? i : best;
    return best;
}

#endif
