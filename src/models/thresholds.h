/* A classifier's threshold, and an autoencoder's, which come from the errors of the latest rows
 * that it had not learned from. */
#ifndef MINIML_MODELS_THRESHOLDS_H
#define MINIML_MODELS_THRESHOLDS_H

#include "models/model.h"

/* ---- Two classes ---- */

/* Fails if the options ask for a threshold, and the head has not two classes. */
miniml_status miniml_check_threshold(const miniml_options *options, const miniml_head *head,
                                     miniml_error *error);

/* A negative `probability` takes the threshold away. */
void miniml_model_set_threshold(miniml_model *model, double probability);

/* ---- Errors ---- */

/* A model has room for so many, oldest first. Each is above 0, and zeros follow the last. As much
 * room again comes after that, to select in. */
#define MINIML_KEPT_ERRORS 10000

/* The share of usual rows that the summary's `threshold` lets raise an alarm. */
static inline double miniml_false_alarms(const miniml_options *options) {
    return options->false_alarms > 0 ? options->false_alarms : 0.01;
}

/* The fewest held-out rows that support a threshold for this share. */
size_t miniml_rows_for_false_alarms(double share);

/* Fails if the options name a share of false alarms that so many held-out rows cannot support. */
miniml_status miniml_check_false_alarms(const miniml_options *options, size_t rows,
                                        miniml_error *error);

/* Adds errors after those that are kept, and then keeps only the latest `most` of all. */
void miniml_thresholds_add(miniml_model *model, const float *errors, size_t count, size_t most);

/* Sets the summary's thresholds from the kept errors. */
void miniml_thresholds_summarize(miniml_model *model);

#endif
