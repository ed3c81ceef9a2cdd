/* How good a model is. A scorer pools the answers of one model or several, and scores them once. */
#ifndef MINIML_MODELS_SCORE_H
#define MINIML_MODELS_SCORE_H

#include "models/run.h"

#define MINIML_RARE_SHARE 0.4 /* of what a class would have if all had the same */

/* Weights of rows. */
typedef struct miniml_class_counts {
    double right, predicted, actual;
} miniml_class_counts;

typedef struct miniml_scorer {
    const miniml_runtime *runtime;
    const miniml_contents *data;
    miniml_kind kind;
    size_t *rows; /* of `data`, as they were scored */
    size_t count;
    float *figures; /* for each of those: its error, or the odds of its own class */
    double *misses; /* each target's weighted sum of squared errors */

    int *classes; /* the model's and the data's, ascending */
    size_t class_count;
    miniml_class_counts *counts;
    double surprise;

    /* The rows that each class's own are ranked against, with their odds for every class. */
    size_t *rivals;
    float *odds;
    size_t rival_count, rival_room, rival_step;
} miniml_scorer;

/* For up to `room` rows of checked `data`. A classifier's areas under curves need `ranks`. Close it
 * in any case. */
miniml_status miniml_scorer_open(miniml_scorer *scorer, const miniml_model *model,
                                 const miniml_contents *data, size_t room, bool ranks,
                                 miniml_error *error);
void miniml_scorer_close(miniml_scorer *scorer);

/* Takes the answers of one member, or of MINIML_ALL_MEMBERS. The `team` may be NULL. */
miniml_status miniml_scorer_add(miniml_scorer *scorer, const miniml_model *model, size_t member,
                                const miniml_subset *rows, miniml_team *team, miniml_error *error);

miniml_status miniml_scorer_finish(const miniml_scorer *scorer, miniml_scores *scores,
                                   miniml_error *error);

/* Fills the scores of a summary. Only `held_out` rows give a rare class's scores. */
miniml_status miniml_scorer_summarize(const miniml_scorer *scorer, bool held_out,
                                      miniml_summary *summary, miniml_error *error);

/* ---- ranking.c ---- */

typedef struct miniml_areas {
    double roc_auc, average_precision; /* NaN unless the class and some other both occur */
} miniml_areas;

/* Fills `areas` for the classes from `first` up to `end`. False if memory runs out. */
bool miniml_scorer_rank(const miniml_scorer *scorer, size_t first, size_t end, miniml_areas *areas);

typedef struct miniml_cut {
    double threshold; /* a probability of the second class */
    double f1;
    int label; /* whose F1 that is */
} miniml_cut;

/* The threshold that gives the rarer of two classes its best F1; 0.5 if the rows have not both.
 * False if memory runs out. */
bool miniml_scorer_best_cut(const miniml_scorer *scorer, miniml_cut *cut);

/* Fills the areas of `scores` by the rows' errors, and its recall and false alarms unless the
 * `threshold` is NaN, if the data has two labels. Anomalies are the rarer or, if the labels are the
 * numbers 0 and 1 and not `words`, 1. False if memory runs out. */
bool miniml_scorer_rank_anomalies(const miniml_scorer *scorer, bool words, double threshold,
                                  miniml_scores *scores);

static inline double miniml_scorer_weight(const miniml_scorer *scorer, size_t row) {
    return scorer->data->weights ? (double)scorer->data->weights[row] : 1;
}

#endif
