/* Why a model gives its answers: shares of the gap between a row's answer and a typical row's. */
#ifndef MINIML_MODELS_EXPLAIN_H
#define MINIML_MODELS_EXPLAIN_H

#include "models/model.h"
#include "network/curves.h"
#include "network/path.h"

#define MINIML_WORD_SIZE 64 /* bytes of a word that are named, with a terminator */
#define MINIML_WORD_ROOM ((size_t)2 * MINIML_RANKED) /* as several words may share an input */

typedef struct miniml_word_total {
    float share;
    uint32_t uses;
} miniml_word_total;

/* A member's path, and, if it has curves, the input of its first layer at each end. */
typedef struct miniml_member_path {
    miniml_path path;
    miniml_activations input;
    float *start;
} miniml_member_path;

/* One block, which starts with this. */
struct miniml_explainer {
    const miniml_model *model;

    /* The file's input columns or, with no table, the inputs. */
    size_t column_count;
    miniml_share *columns; /* their values are unused */
    uint32_t *column_of;   /* for each input, its place in `columns` */

    float *typical_cells; /* the typical raw row */

    /* The last row. `parts` has a share for each input that is listed in `changed`. */
    float *parts;
    uint32_t *changed;
    size_t changed_count;
    float *answers, *typical_answers;

    /* A classifier's or regressor's way there. */
    miniml_features features; /* with no curves, only `scaled` */
    miniml_member_path *members;
    miniml_cells sums, units; /* of the last layer: for the typical row, and then this one */
    float *typical_scaled;
    uint32_t *typical_inputs; /* those of its cells that are not 0 */
    size_t typical_count;
    float *difference;      /* from there to this row, at the first layer's changed inputs */
    float *slopes, *change; /* working rows, as are the next two */
    uint32_t *listed;
    miniml_mask mask;

    /* Any other model's. */
    float *typical_parts;
    void *scratch;

    miniml_explanation why;
    miniml_share *shares; /* room for every column */
    uint32_t *places;     /* each column's in `shares`, from 1; all 0 between calls */

    /* The columns of words, by their places in the file, and the row's cells in them. */
    size_t text_count;
    size_t *text_columns;
    miniml_text *texts;
    miniml_word_total *word_totals; /* for each input; all 0 between calls */
    miniml_share words[MINIML_RANKED];
    char spellings[MINIML_WORD_ROOM][MINIML_WORD_SIZE];
};

/* ---- explain_inputs.c: shares by input ---- */

void miniml_explainer_take(miniml_explainer *explainer, miniml_arena *arena);

/* Works out the `answers` for a row. It is false, as the next is, unless all is finite. */
bool miniml_explainer_run(miniml_explainer *explainer, const miniml_matrix *x, size_t row);

/* Fills `parts` for one of those answers. */
bool miniml_explainer_divide(miniml_explainer *explainer, size_t output);

/* Makes the last row that was run the typical one. */
void miniml_explainer_anchor(miniml_explainer *explainer);

/* ---- explain_words.c ---- */

/* Finds in `texts` the words with the largest `parts`. */
void miniml_explainer_name_words(miniml_explainer *explainer, const miniml_row *row);

/* ---- explain.c: shares by column ---- */

/* Moves the MINIML_RANKED largest shares to the front, in order, as the first `done` are. */
void miniml_shares_lead(miniml_share *shares, size_t done, size_t count);

/* Is given each explanation of each row in order, until it answers false. */
typedef bool miniml_explanation_taker(void *context, size_t row);

/* Ranks the columns. If there is a taker, it finds all of a row's shares in order of size. */
miniml_status miniml_explainer_rank(miniml_explainer *explainer, const miniml_dataset *data,
                                    miniml_explanation_taker *take, void *context,
                                    miniml_error *error);

/* How many answers of each row a dataset's explanation covers: all of a regressor's, or else 1. */
static inline size_t miniml_explained_outputs(const miniml_model *model) {
    return model->head.kind == MINIML_KIND_REGRESSOR ? model->head.units : 1;
}

#endif
