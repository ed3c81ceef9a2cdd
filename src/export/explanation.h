/* How an explanation's parts are named, in CSV and in charts. */
#ifndef MINIML_EXPORT_EXPLANATION_H
#define MINIML_EXPORT_EXPLANATION_H

#include "models/explain.h"
#include "text/number.h"

/* Each gives a name or, failing that, writes a number in `room`: the one that the file or a flag
 * would know the column by; the label, or the target's place from 1. */
const char *miniml_share_name(const miniml_model *model, const miniml_share *share,
                              char room[MINIML_NUMBER_SIZE]);
const char *miniml_explained_name(const miniml_model *model, size_t output,
                                  char room[MINIML_NUMBER_SIZE]);

/* Fails unless there is an explainer, and it has explained something. */
miniml_status miniml_explainer_check_used(const miniml_explainer *explainer, miniml_error *error);

#endif
