/* A column as its distinct values, from which any quantile follows. */
#ifndef MINIML_MATRIX_LEVELS_H
#define MINIML_MATRIX_LEVELS_H

#include "matrix/subset.h"

/* A value, and the weight of the rows that hold it. */
typedef struct miniml_level {
    float value;
    double weight;
} miniml_level;

/* Ascending, and with no NaN. `count` is 0 for a column that has nothing else. */
typedef struct miniml_levels {
    const miniml_level *at;
    size_t count;
    double weight;     /* of them all */
    double row_weight; /* of the mean row */
} miniml_levels;

typedef void miniml_levels_visitor(void *context, size_t column, const miniml_levels *levels);

/* Visits the first `columns` columns in order, with the same levels for dense and sparse rows. Of
 * many rows it takes a sample, with about a million non-zeros. False if memory runs out. */
bool miniml_levels_visit(const miniml_subset *subset, size_t columns,
                         const miniml_allocator *allocator, miniml_levels_visitor *visit,
                         void *context);

/* The index of the first level at which this share of the weight is reached. */
size_t miniml_levels_quantile(const miniml_levels *levels, double share);

#endif
