/* Where a table's curves bend, which all members share. curves.h says what they are. */
#ifndef MINIML_NETWORK_KNOTS_H
#define MINIML_NETWORK_KNOTS_H

#include "kernels/kernels.h"

/* Zeroed for a network with no curves or gates. The three tables have a column for each curved
 * input. A column that needs fewer ramps repeats its last knot. */
typedef struct miniml_curves {
    size_t inputs, count; /* the width of the scaled row, and how many of those are curved */
    float *knots;         /* MINIML_RAMPS + 1 rows, in squashed units; the block that holds all */
    float *means;         /* MINIML_RAMPS rows: of each ramp over the training rows */
    float *slopes;        /* the same: 1 over its width, or 0; from miniml_curves_index */
    uint32_t *columns;    /* the curved inputs, ascending */
} miniml_curves;

/* All is zero. False if memory runs out. */
bool miniml_curves_init(miniml_curves *curves, size_t inputs, size_t count,
                        const miniml_allocator *allocator);

/* Fills `to` from as many of the first columns of `from`. */
void miniml_curves_copy(miniml_curves *to, const miniml_curves *from);

/* Works out the slopes; false unless the columns and knots ascend. */
bool miniml_curves_index(miniml_curves *curves);

static inline miniml_ramps miniml_curves_ramps(const miniml_curves *curves) {
    return (miniml_ramps){curves->knots, curves->means, curves->slopes,
                          miniml_padded(curves->count)};
}

/* The first layer's inputs. */
static inline size_t miniml_curves_features(const miniml_curves *curves) {
    return curves->inputs + 2 * curves->count;
}

/* The floats of a member's rises: a row for each ramp of the first curves, and then the second. */
static inline size_t miniml_curves_rises(const miniml_curves *curves) {
    return 2 * MINIML_RAMPS * miniml_padded(curves->count);
}

#endif
