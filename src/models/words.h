/* The design and plan for words, and for other rows that are mostly zeros.
 * docs/words-and-streams.md says why. */
#ifndef MINIML_MODELS_WORDS_H
#define MINIML_MODELS_WORDS_H

#include "models/fit.h"

/* Whether it is a classifier or regressor whose own first layer takes words. */
bool miniml_model_reads_words(const miniml_model *model);

/* The inputs that the mean row has, if the first layer should sleep on rows like these; else 0.
 * With no rows, it says only whether anything forbids that. */
double miniml_present_inputs(const miniml_model *model, const miniml_subset *sample);

/* The automatic hidden layer for these inputs and so many classes or targets; 0 for none. */
size_t miniml_words_width(const miniml_transform *input, size_t answers);

/* Starts a member's first layer, if it is one that sleeps and should not be drawn. */
bool miniml_start_asleep(const miniml_fit *fit, const miniml_network *member);

/* Once a new classifier's rows are split, scales its words by how much they tell of the class. */
miniml_status miniml_weigh_words(miniml_fit *fit, miniml_error *error);

void miniml_plan_words(miniml_plan *plan, const miniml_model *model, size_t rows, bool streams);

#endif
