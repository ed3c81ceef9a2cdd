/* Exact column medians, with no copy of a column and in time that no order of the rows can spoil.
 */
#ifndef MINIML_FORMATS_MEDIANS_H
#define MINIML_FORMATS_MEDIANS_H

#include "matrix/matrix.h"

/* Column c of the dense `cells` has gaps[c] cells that are NaN, with no sign bit, and do not count.
 * One that has nothing else gets 0. False if memory runs out. */
bool miniml_find_medians(const miniml_matrix *cells, const size_t *gaps, float *medians);

#endif
