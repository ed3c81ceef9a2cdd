/* From a raw row, with NaN where a cell is missing, to a scaled one.
 *
 * A missing cell is filled, a cell beyond its column's bounds is brought back to them, and it then
 * becomes (x - offset) x factor. The last inputs may be counts of words instead. Each of those
 * becomes log(1 + x) x factor, and together, unless all are 0, they are divided by their length. */
#ifndef MINIML_DATA_TRANSFORM_H
#define MINIML_DATA_TRANSFORM_H

#include "data/schema.h"
#include "kernels/kernels.h"
#include "matrix/subset.h"

/* All arrays are padded. */
typedef struct miniml_transform {
    int kind; /* a miniml_scale; MINIML_SCALE_TFIDF if all inputs are words */
    size_t width, words;
    float *offsets; /* the block that holds all */
    float *factors;
    uint32_t *centred; /* the columns in which 0 does not stay 0, which a sparse row must visit */
    size_t centred_count;
    float *lows, *highs; /* or NULL; -FLT_MAX and FLT_MAX where there is no bound */
    float *fills;        /* NULL if no cell may be missing */
} miniml_transform;

/* ---- Making one ---- */

/* One that changes nothing, but for tf-idf. After changing its arrays, index it. */
miniml_status miniml_transform_init(miniml_transform *transform, const miniml_allocator *allocator,
                                    int kind, size_t width, miniml_error *error);
void miniml_transform_index(miniml_transform *transform);

/* Each adds its arrays, unless they are there: bounds that hold nothing back; fills of 0. */
void miniml_transform_add_bounds(miniml_transform *transform);
void miniml_transform_add_fills(miniml_transform *transform);

/* Takes what a schema, which may be NULL, says of the inputs: a table's medians and words. */
void miniml_transform_adopt(miniml_transform *transform, const miniml_schema *schema);

miniml_status miniml_transform_copy(miniml_transform *copy, const miniml_transform *transform,
                                    const miniml_allocator *allocator, miniml_error *error);
void miniml_transform_release(miniml_transform *transform);

/* ---- Fitting one: transform_fit.c ---- */

/* Gives it the medians of rows with missing cells as its fills. */
miniml_status miniml_transform_fit_fills(miniml_transform *transform, const miniml_subset *subset,
                                         const miniml_allocator *allocator, miniml_error *error);

/* Fits a new transform, whose kind may be MINIML_AUTO, to rows with no missing cell. `mixed` says
 * that the columns are known to differ in kind. `squashed` says that far cells will be squashed
 * later, so that a column's middle can set its scale, however long its tails. */
miniml_status miniml_transform_fit(miniml_transform *transform, const miniml_subset *subset,
                                   bool mixed, bool squashed, const miniml_runtime *runtime,
                                   miniml_error *error);

/* 1 over the deviation, within what a float can undo; 1 if there is none. */
float miniml_factor_for(double variance);

/* Centres the columns that are not mostly zeros. */
void miniml_transform_centre(miniml_transform *transform, const miniml_profile *profiles);

/* ---- Using one ---- */

/* The inputs that are not words. */
static inline size_t miniml_transform_numbers(const miniml_transform *transform) {
    return transform->width - transform->words;
}

/* One cell of such an input. */
static inline float miniml_transform_cell(const miniml_transform *transform, size_t column,
                                          float cell) {
    if (transform->fills && isnan(cell))
        cell = transform->fills[column];
    if (transform->lows && isfinite(cell))
        cell = fminf(fmaxf(cell, transform->lows[column]), transform->highs[column]);
    const float centred = cell - transform->offsets[column];
    return centred * transform->factors[column];
}

/* Scales a row into padded `cells`; false if that gives anything but finite numbers. Given a `mask`
 * for this one row, a sparse row writes only the cells that it marks there. */
bool miniml_transform_apply(const miniml_transform *transform, const miniml_kernels *kernels,
                            const miniml_row *row, float *cells, const miniml_mask *mask);

/* The same into a list of the cells that are not 0. It gives how many, or SIZE_MAX for false. The
 * arrays have room for one more than the row's non-zero cells and the centred columns. */
size_t miniml_transform_list(const miniml_transform *transform, const miniml_row *row,
                             uint32_t *columns, float *values);

/* The same transform, in the same memory, with no bounds. */
static inline miniml_transform miniml_transform_unbounded(const miniml_transform *transform) {
    miniml_transform unbounded = *transform;
    unbounded.lows = unbounded.highs = NULL;
    return unbounded;
}

/* Puts a scaled row back in the user's units, as y / factor + offset. Words stay as they are. */
void miniml_transform_undo(const miniml_transform *transform, const float *cells, float *row);

/* A squared error in scaled units is reported times this: 1 / factor^2 if shared, or else 1. */
double miniml_transform_error_unit(const miniml_transform *transform);

/* What a transform takes: finite cells, with counts from input `first_word` on. */
typedef struct miniml_cell_rules {
    size_t first_word;
    bool may_be_missing; /* before that input */
} miniml_cell_rules;

static inline miniml_cell_rules miniml_transform_rules(const miniml_transform *transform) {
    return (miniml_cell_rules){miniml_transform_numbers(transform), transform->fills != NULL};
}

/* Fail on the first cell of the argument `name` that breaks the rules. */
miniml_status miniml_cells_check_row(miniml_cell_rules rules, const miniml_row *row,
                                     const char *name, size_t number, miniml_error *error);
miniml_status miniml_cells_check(miniml_cell_rules rules, const miniml_matrix *matrix,
                                 const char *name, miniml_error *error);

#endif
