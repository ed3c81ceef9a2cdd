/* Exact column medians, with no copy of a column and in time that no order of the rows can spoil.
 */
#ifndef MINIML_READ_MEDIANS_H
#define MINIML_READ_MEDIANS_H

#include "matrix/matrix.h"

/* A sample takes one row from each run of `step`, at a place that periodic data does not share. */
static inline size_t miniml_sampled_row(size_t run, size_t step) {
    return run * step + ((uint32_t)(run * run * 0x9e3779b1U) >> 8) % step;
}

/* Column c of the dense `cells` has gaps[c] cells that are NaN, with no sign bit, and do not count.
 * One that has nothing else gets 0. False if memory runs out. */
bool miniml_find_medians(const miniml_matrix *cells, const size_t *gaps, float *medians);

#endif
