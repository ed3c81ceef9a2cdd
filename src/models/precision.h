/* How a detector weighs a member's residual r, its outputs less the scaled row: as r' P r, where P
 * is the inverse of the covariance of that member's usual residuals. */
#ifndef MINIML_MODELS_PRECISION_H
#define MINIML_MODELS_PRECISION_H

#include "kernels/kernels.h"

#define MINIML_WIDEST_PRECISION 256 /* inputs, past which only the diagonal is kept */

/* Each member's P in turn: `width` rows or, as a diagonal, one. All zeros for any other model. */
typedef miniml_cells miniml_precision;

static inline bool miniml_precision_is_diagonal(const miniml_precision *precision) {
    return precision->width > MINIML_WIDEST_PRECISION;
}

static inline miniml_cells miniml_precision_of(const miniml_precision *precision, size_t member) {
    const size_t rows = miniml_precision_is_diagonal(precision) ? 1 : precision->width;
    return miniml_cells_part(precision, member * rows, rows, 0, precision->width);
}

/* Each P starts as the identity. Both are false if memory runs out. Release `values`. */
bool miniml_precision_init(miniml_precision *precision, size_t width, size_t members,
                           const miniml_allocator *allocator);
bool miniml_precision_copy(miniml_precision *copy, const miniml_precision *precision,
                           const miniml_allocator *allocator);

/* r' P r over the width, which is about 1 for a usual row. `image` gets P r. */
float miniml_precision_measure(const miniml_cells *p, const miniml_kernels *kernels,
                               const float *residual, float *image);

/* Adds 1 in all to `votes`, dealt by how much of r' P r mending each input alone could remove, and
 * by how far out that input lies in the scaled `row`. */
void miniml_precision_vote(const miniml_cells *p, const float *image, const float *row,
                           float *votes);

/* Gives one residual this share, below 1, of the covariance. It is padded, and gets overwritten. */
void miniml_precision_learn(const miniml_cells *p, const miniml_kernels *kernels, float *residual,
                            float *image, double share, uint64_t key);

#endif
