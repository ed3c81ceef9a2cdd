/* Choosing and fitting a transform. */
#include "data/transform.h"

#include "base/maths.h"
#include "base/memory.h"
#include "base/sort.h"

#include <float.h>

#define BULK_ROWS 100 /* enough to find where most of a column lies */
#define RARE 0.1      /* a column that is present in fewer rows than this */

void miniml_transform_centre(miniml_transform *transform, const miniml_profile *profiles) {
    for (size_t c = 0; c < transform->width; c++)
        transform->offsets[c] = profiles[c].presence >= 0.5 ? (float)profiles[c].mean : 0;
    miniml_transform_index(transform);
}

/* The size of a column's unit: how much it varies or, if mostly 0, how large it is when present. */
static double unit_of(const miniml_profile *profile) {
    return profile->presence < 0.5 ? profile->magnitude : sqrt(profile->variance);
}

/* Columns share a unit if their units are alike. Pixels and word counts, which have rare columns,
 * get more leeway than a table, since standardising would blow those columns up. */
static bool share_a_unit(const miniml_profile *profiles, size_t width, uint64_t *units) {
    size_t count = 0;
    size_t rare = 0;
    double largest = 0;
    for (size_t c = 0; c < width; c++) {
        if (profiles[c].variance == 0)
            continue;
        const double unit = unit_of(&profiles[c]);
        const bool is_rare = profiles[c].presence < RARE;
        units[count++] = miniml_sort_item(miniml_float_rank((float)unit), c);
        rare += is_rare;
        largest = fmax(largest, is_rare ? unit / 8 : unit);
    }
    if (count == 0)
        return true;
    miniml_sort(units, count);
    const double median = unit_of(&profiles[miniml_item_index(units[count / 2])]);
    const bool lenient = rare >= 8 && rare >= count / 50;
    const double smallest = unit_of(&profiles[miniml_item_index(units[lenient ? count / 4 : 0])]);
    const double leeway = lenient ? 8 : 2;
    return largest <= leeway * median && median <= leeway * smallest;
}

static float factor_for(double variance) {
    const double factor = variance > 0 ? 1 / sqrt(variance) : 1;
    return (float)fmin(fmax(factor, (double)FLT_MIN), (double)FLT_MAX / 2);
}

/* Whether a column holds only 0 and 1. */
static bool is_flag(const miniml_profile *profile) {
    const double presence = profile->presence;
    return fabs(profile->mean - presence) + fabs(profile->variance - presence * (1 - presence)) <
           1e-9;
}

/* When the choice is ours, flags are scaled so that two categories lie 1 apart, and any other rare
 * column is scaled as if it were only just rare. */
static void fit_standard(miniml_transform *transform, const miniml_profile *profiles, bool chosen) {
    for (size_t c = 0; c < transform->width; c++) {
        const double presence = profiles[c].presence;
        const double boost = chosen && presence > 0 && presence < RARE ? RARE / presence : 1;
        transform->factors[c] = factor_for(profiles[c].variance * boost);
        if (chosen && is_flag(&profiles[c]))
            transform->factors[c] = factor_for(2);
    }
}

/* A few wild cells, such as -9999 for "unknown", or a very long tail, would squash all of a
 * column's other cells together. Such a column is scaled by its middle eight tenths instead. */
void miniml_transform_resist_outliers(miniml_transform *transform, const miniml_subset *subset) {
    size_t rows[BULK_ROWS];
    uint64_t items[4 * BULK_ROWS];
    miniml_subset bulk = *subset;
    bulk.weights = NULL;
    bulk = miniml_subset_thin(&bulk, BULK_ROWS, rows);
    for (size_t i = 0; i < transform->centred_count && bulk.count >= 20; i++) {
        const size_t c = transform->centred[i];
        float cells[2 * BULK_ROWS];
        for (size_t r = 0; r < bulk.count; r++) {
            const miniml_row row = miniml_row_of(bulk.matrix, miniml_subset_row(&bulk, r));
            cells[r] = miniml_row_cell(&row, c);
            items[r] = miniml_sort_item(miniml_float_rank(cells[r]), r);
        }
        miniml_sort(items, bulk.count);
        const double low = (double)cells[miniml_item_index(items[bulk.count / 10])];
        const double high =
            (double)cells[miniml_item_index(items[bulk.count - 1 - bulk.count / 10])];
        if (high > low && (high - low) * (double)transform->factors[c] < 0.5) {
            transform->offsets[c] = cells[miniml_item_index(items[bulk.count / 2])];
            transform->factors[c] = factor_for((high - low) * (high - low) / 4);
        }
    }
    miniml_transform_index(transform);
}

static void fit_shared(miniml_transform *transform, const miniml_profile *profiles) {
    double total = 0;
    for (size_t c = 0; c < transform->width; c++)
        total += profiles[c].variance;
    for (size_t c = 0; c < transform->width; c++)
        transform->factors[c] = factor_for(total / (double)transform->width);
}

/* The smoothed inverse document frequency: log((1 + rows) / (1 + rows with the word)) + 1. */
static void fit_tfidf(miniml_transform *transform, const miniml_profile *profiles, double rows) {
    for (size_t c = 0; c < transform->width; c++)
        transform->factors[c] =
            (float)(miniml_log((1 + rows) / (1 + profiles[c].presence * rows)) + 1);
}

miniml_status miniml_transform_fit(miniml_transform *transform, const miniml_subset *subset,
                                   int kind, bool mixed, const miniml_runtime *runtime,
                                   miniml_team *team, miniml_error *error) {
    const size_t width = subset->matrix->columns;
    MINIML_TRY(miniml_transform_init(transform, &runtime->allocator, kind, width, error));
    if (kind == MINIML_SCALE_NONE)
        return MINIML_OK;
    miniml_profile *profiles = miniml_subset_profile(subset, runtime, team);
    uint64_t *units = miniml_allocate(&runtime->allocator, width, 2 * sizeof *units);
    const bool allocated = profiles && units;
    if (allocated) {
        if (kind == MINIML_AUTO)
            transform->kind = !mixed && share_a_unit(profiles, width, units)
                                  ? MINIML_SCALE_SHARED
                                  : MINIML_SCALE_STANDARD;
        if (transform->kind == MINIML_SCALE_TFIDF)
            fit_tfidf(transform, profiles, miniml_subset_total_weight(subset));
        else if (transform->kind == MINIML_SCALE_SHARED)
            fit_shared(transform, profiles);
        else
            fit_standard(transform, profiles, kind == MINIML_AUTO);
        if (transform->kind != MINIML_SCALE_TFIDF)
            miniml_transform_centre(transform, profiles);
    }
    miniml_release(profiles);
    miniml_release(units);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}
