/* Principal components of scaled rows. */
#ifndef MINIML_TRAIN_PCA_H
#define MINIML_TRAIN_PCA_H

#include "data/transform.h"
#include "matrix/solver.h"

/* Variances are about the weighted mean, and divided by the total weight. */
typedef struct miniml_components {
    size_t count, width;
    double *variances;     /* count, descending; the block that holds all the arrays */
    double total_variance; /* of all the columns */
    float *axes;           /* count x width, orthonormal; the largest cell of each is positive */
    float *mean;           /* width: of the scaled rows */
    float *centres;        /* count: the mean along each axis */
} miniml_components;

/* `count` is at most the number of columns. If `rough`, axes of nearly equal variance may come out
 * mixed, and a sample may stand for many dense rows. Release `variances` when done. The solver's
 * stop gives MINIML_CANCELLED. */
miniml_status miniml_components_find(miniml_components *components, const miniml_subset *subset,
                                     const miniml_transform *transform, size_t count, bool rough,
                                     miniml_solver *solver, miniml_error *error);

/* The farthest that any row lies from the mean, within the axes. */
miniml_status miniml_components_reach(float *reach, const miniml_components *components,
                                      const miniml_subset *subset,
                                      const miniml_transform *transform, miniml_solver *solver,
                                      miniml_error *error);

/* Enough multiply-adds to say whether threads will pay. */
double miniml_components_work(const miniml_matrix *x, size_t count);

#endif
