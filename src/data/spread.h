/* Where most of a column lies, which no few cells can change.
 *
 * A column's bulk reaches out from its median until it meets a wide gap with little beyond: one
 * value, such as -9999 for "unknown", or a few cells. Those are far. A long tail is not, because
 * the gap must be as many times wider than the bulk's reach as that is wider than a usual distance.
 */
#ifndef MINIML_DATA_SPREAD_H
#define MINIML_DATA_SPREAD_H

#include "matrix/levels.h"

typedef struct miniml_spread {
    float median;
    double reach[2];     /* of the bulk, below and above the median */
    double fence[2];     /* a cell that is further than this is far */
    bool far_is_stray;   /* too few cells are far for a model to learn anything from them */
    miniml_profile bulk; /* without the far cells */
    double middle;       /* the range of the middle eight tenths of the bulk */
    double step;         /* from the median to the nearest other value; 0 if there is none */
    size_t values;       /* distinct ones in the bulk */
    bool is_slight;      /* too few cells differ from the median to tell its unit */
} miniml_spread;

/* A new array for the first `columns` columns; NULL if memory runs out. */
miniml_spread *miniml_spreads_find(const miniml_subset *subset, size_t columns,
                                   const miniml_allocator *allocator);

/* Whether the columns are in one unit, as pixels, counts and spectra are. `items` has room for two
 * a column. */
bool miniml_spreads_are_alike(const miniml_spread *spreads, size_t count, uint64_t *items);

/* Widens the fences of columns in one unit to what is usual among them all. */
void miniml_spreads_share(miniml_spread *spreads, size_t count, uint64_t *items);

static inline bool miniml_is_far(const miniml_spread *spread, float cell) {
    const double distance = (double)cell - (double)spread->median;
    return -distance > spread->fence[0] || distance > spread->fence[1];
}

/* Whether a target is taken for a mistake: it is far, and either stray or a code such as -9999. */
bool miniml_is_far_target(const miniml_spread *spread, float cell);

#endif
