/* Input and target scaling. A cell becomes (x - offset) x factor. With tf-idf it becomes
 * log(1 + x) x factor, x must not be negative, and a row that is not all zeros is then divided by
 * its length. */
#ifndef MINIML_DATA_TRANSFORM_H
#define MINIML_DATA_TRANSFORM_H

#include "kernels/kernels.h"
#include "matrix/subset.h"

typedef struct miniml_scaler {
    int kind; /* a miniml_scale */
    size_t width;
    float *offsets; /* the block that holds all three arrays */
    float *factors;
    uint32_t *centred; /* the columns whose offset is not 0, which a sparse row must visit */
    size_t centred_count;
} miniml_scaler;

/* Makes a scaler that changes nothing. After changing its offsets, call miniml_scaler_index. */
miniml_status miniml_scaler_init(miniml_scaler *scaler, const miniml_allocator *allocator, int kind,
                                 size_t width, miniml_error *error);
void miniml_scaler_index(miniml_scaler *scaler);

/* A scaled value goes back to the user's units as y / factor + offset, except with tf-idf. A
 * squared error in scaled units is reported times this: 1 / factor^2 if shared, and otherwise 1. */
double miniml_scaler_error_unit(const miniml_scaler *scaler);

miniml_status miniml_scaler_copy(miniml_scaler *copy, const miniml_scaler *scaler,
                                 const miniml_allocator *allocator, miniml_error *error);

/* `kind` may be MINIML_AUTO, and `mixed` says that the columns are known to differ in kind. */
miniml_status miniml_scaler_fit(miniml_scaler *scaler, const miniml_sample *sample, int kind,
                                bool mixed, const miniml_runtime *runtime, miniml_team *team,
                                miniml_error *error);

/* Refits those columns of a standard scaler whose deviation comes from a few far cells. */
void miniml_scaler_resist_outliers(miniml_scaler *scaler, const miniml_sample *sample);

/* Centres the columns that are not mostly zeros. */
void miniml_scaler_centre(miniml_scaler *scaler, const miniml_profile *profiles);

/* Scales a row into padded `cells`; false if that gives anything but finite numbers. Given a `mask`
 * for this one row, a sparse row writes only the cells that it marks there. */
bool miniml_scaler_apply(const miniml_scaler *scaler, const miniml_kernels *kernels,
                         const miniml_row *row, float *cells, const miniml_mask *mask);

/* Puts a scaled row back in the user's units. */
void miniml_scaler_undo(const miniml_scaler *scaler, const float *cells, float *row);

/* Fail on the first cell of the argument `name` that a scaler of this kind cannot take. */
miniml_status miniml_scaler_check_row(int kind, const miniml_row *row, const char *name,
                                      size_t number, miniml_error *error);
miniml_status miniml_scaler_check(int kind, const miniml_matrix *matrix, const char *name,
                                  miniml_error *error);

#endif
