#include "data/medians.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

#define GROUP_COLUMNS ((size_t)16) /* gathered side by side, to use each cache line whole */

float miniml_median(uint32_t *ranks, size_t count) {
    if (!count)
        return 0;
    const uint32_t lower = miniml_select(ranks, count, (count - 1) / 2);
    uint32_t reached = 0, step = UINT32_MAX; /* to the next rank up, less 1; lower ones wrap */
    for (size_t i = 0; i < count; i++) {
        const uint32_t own = ranks[i] - lower - 1;
        reached += ranks[i] <= lower;
        step = own < step ? own : step;
    }
    const uint32_t upper = reached > count / 2 ? lower : lower + step + 1;
    return (float)(((double)miniml_ranked_float(lower) + (double)miniml_ranked_float(upper)) / 2);
}

bool miniml_find_medians(const miniml_subset *subset, float *medians) {
    const miniml_matrix *cells = subset->matrix;
    const size_t group = miniml_min(GROUP_COLUMNS, miniml_groups(cells->columns, 4));
    const size_t room =
        subset->count + GROUP_COLUMNS; /* the columns fall in different cache sets */
    uint32_t *ranks =
        miniml_allocate(&cells->runtime.allocator, miniml_times(group, room), sizeof *ranks);
    if (!ranks)
        return false;
    for (size_t first = 0; first < cells->columns; first += group) {
        const size_t width = miniml_min(group, cells->columns - first);
        size_t counts[GROUP_COLUMNS] = {0};
        for (size_t r = 0; r < subset->count; r++) {
            const float *row = cells->values + miniml_subset_row(subset, r) * cells->stride + first;
            for (size_t i = 0; i < width; i++) {
                ranks[i * room + counts[i]] = miniml_float_rank(row[i]);
                counts[i] += isnan(row[i]) == 0;
            }
        }
        for (size_t i = 0; i < width; i++)
            medians[first + i] = miniml_median(ranks + i * room, counts[i]);
    }
    miniml_release(ranks);
    return true;
}
