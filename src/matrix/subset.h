/* Some rows of a matrix: how they are chosen, and what their columns hold. */
#ifndef MINIML_MATRIX_SUBSET_H
#define MINIML_MATRIX_SUBSET_H

#include "matrix/matrix.h"

typedef struct miniml_subset {
    const miniml_matrix *matrix;
    const size_t *rows; /* NULL for the first `count` */
    size_t count;
    const float *weights; /* one for each row of the matrix, or NULL */
} miniml_subset;

static inline size_t miniml_subset_row(const miniml_subset *subset, size_t i) {
    return subset->rows ? subset->rows[i] : i;
}

static inline float miniml_subset_weight(const miniml_subset *subset, size_t i) {
    return subset->weights ? subset->weights[miniml_subset_row(subset, i)] : 1;
}

double miniml_subset_total_weight(const miniml_subset *subset);

/* About `count` of the subset's rows, from all through it, listed in `rows`. It is the subset
 * itself if that has fewer than twice as many, or has weights. */
miniml_subset miniml_subset_thin(const miniml_subset *subset, size_t count, size_t *rows);

typedef struct miniml_profile {
    double mean, variance;
    double presence;  /* the share of rows in which the column is not 0 */
    double magnitude; /* its mean absolute value in those rows */
} miniml_profile;

/* Whether the column varies by no more than a float's last steps. */
static inline bool miniml_profile_is_constant(const miniml_profile *profile) {
    return profile->variance <= 0x1p-46 * profile->mean * profile->mean;
}

/* A new array of each column's weighted profile, with the same bits for dense and sparse rows;
 * NULL if memory runs out. The subset's total weight is above 0. */
miniml_profile *miniml_subset_profile(const miniml_subset *subset, const miniml_runtime *runtime,
                                      miniml_team *team);

/* Puts `rows` in a random order, in which rows of the same label, if there are labels, stand
 * together. False if memory runs out. */
bool miniml_rows_deal(size_t *rows, size_t count, const int *labels, uint64_t seed,
                      const miniml_allocator *allocator);

/* Rearranges `rows` as miniml_matrix_split does, and returns how many are for training; 0 if memory
 * runs out. Each `turn`, from 0, holds out as many rows, and other ones while they last. */
size_t miniml_rows_split(size_t *rows, size_t count, const int *labels, double test_share,
                         uint64_t seed, size_t turn, const miniml_allocator *allocator);

#endif
