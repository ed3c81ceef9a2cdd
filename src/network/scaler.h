/* Input and target scaling. A cell becomes (x - offset) x factor. With tf-idf it becomes
 * log(1 + x) x factor, x must not be negative, and a row that is not all zeros is then divided by
 * its length. */
#ifndef MINIML_NETWORK_SCALER_H
#define MINIML_NETWORK_SCALER_H

#include "matrix/matrix.h"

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

#endif
