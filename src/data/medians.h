/* Exact medians, in time that no order of the rows can spoil. */
#ifndef MINIML_DATA_MEDIANS_H
#define MINIML_DATA_MEDIANS_H

#include "matrix/subset.h"

/* The median of the floats that have these ranks, which it reorders; 0 if there are none. */
float miniml_median(uint32_t *ranks, size_t count);

/* Each column's median in some rows of a dense matrix, whatever their weights. NaN cells are
 * missing, and do not count. False if memory runs out. */
bool miniml_find_medians(const miniml_subset *subset, float *medians);

#endif
