/* Input and target scaling. A cell becomes (x - offset) x factor. With tf-idf it becomes
 * log(1 + x) x factor, x must not be negative, and a row that is not all zeros is then divided by
 * its length. */
#ifndef MINIML_DATA_TRANSFORM_H
#define MINIML_DATA_TRANSFORM_H

#include "kernels/kernels.h"
#include "matrix/subset.h"

typedef struct miniml_transform {
    int kind; /* a miniml_scale */
    size_t width;
    float *offsets; /* the block that holds all three arrays */
    float *factors;
    uint32_t *centred; /* the columns whose offset is not 0, which a sparse row must visit */
    size_t centred_count;
} miniml_transform;

/* Makes a transform that changes nothing. After changing its offsets, call miniml_transform_index.
 */
miniml_status miniml_transform_init(miniml_transform *transform, const miniml_allocator *allocator,
                                    int kind, size_t width, miniml_error *error);
void miniml_transform_index(miniml_transform *transform);
void miniml_transform_release(miniml_transform *transform);

/* A scaled value goes back to the user's units as y / factor + offset, except with tf-idf. A
 * squared error in scaled units is reported times this: 1 / factor^2 if shared, and otherwise 1. */
double miniml_transform_error_unit(const miniml_transform *transform);

miniml_status miniml_transform_copy(miniml_transform *copy, const miniml_transform *transform,
                                    const miniml_allocator *allocator, miniml_error *error);

/* `kind` may be MINIML_AUTO, and `mixed` says that the columns are known to differ in kind. */
miniml_status miniml_transform_fit(miniml_transform *transform, const miniml_subset *subset,
                                   int kind, bool mixed, const miniml_runtime *runtime,
                                   miniml_team *team, miniml_error *error);

/* Refits those columns of a standard transform whose deviation comes from a few far cells. */
void miniml_transform_resist_outliers(miniml_transform *transform, const miniml_subset *subset);

/* Centres the columns that are not mostly zeros. */
void miniml_transform_centre(miniml_transform *transform, const miniml_profile *profiles);

/* Scales a row into padded `cells`; false if that gives anything but finite numbers. Given a `mask`
 * for this one row, a sparse row writes only the cells that it marks there. */
bool miniml_transform_apply(const miniml_transform *transform, const miniml_kernels *kernels,
                            const miniml_row *row, float *cells, const miniml_mask *mask);

/* Puts a scaled row back in the user's units. */
void miniml_transform_undo(const miniml_transform *transform, const float *cells, float *row);

/* Fail on the first cell of the argument `name` that a transform of this kind cannot take. */
miniml_status miniml_transform_check_row(int kind, const miniml_row *row, const char *name,
                                         size_t number, miniml_error *error);
miniml_status miniml_transform_check(int kind, const miniml_matrix *matrix, const char *name,
                                     miniml_error *error);

#endif
