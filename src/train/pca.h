/* Principal components of scaled rows, which are never all in memory at once. */
#ifndef MINIML_TRAIN_PCA_H
#define MINIML_TRAIN_PCA_H

#include "network/batch.h"

typedef struct miniml_components {
    size_t count, width;
    float *axes;    /* count x width, orthonormal, most variance first; the block that holds all */
    float *mean;    /* width: of the scaled rows */
    float *centres; /* count: the mean along each axis */
    float reach;    /* about the farthest that any row lies from the mean, within these axes */
} miniml_components;

/* `count` is at most the number of columns. Release `axes` when done. */
miniml_status miniml_components_find(miniml_components *components, const miniml_subset *subset,
                                     const miniml_transform *transform, size_t count, uint64_t seed,
                                     const miniml_runtime *runtime, miniml_team *team,
                                     miniml_error *error);

/* About how many multiply-adds that takes. */
double miniml_components_work(const miniml_matrix *x, size_t count);

#endif
