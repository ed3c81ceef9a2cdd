/* Choosing and fitting a transform. */
#include "data/transform.h"

#include "base/maths.h"
#include "base/memory.h"
#include "data/spread.h"

#include <float.h>

#define RARE 0.1           /* a column that is present in fewer rows than this */
#define BOUND 2            /* a far cell is brought back to this many times the bulk's reach */
#define MIDDLE_RANGE 2.563 /* of a normal column's middle eight tenths, in deviations */

static void take_median(void *fills, size_t column, const miniml_levels *levels) {
    if (levels->count > 0)
        ((float *)fills)[column] = levels->at[miniml_levels_quantile(levels, 0.5)].value;
}

miniml_status miniml_transform_fit_fills(miniml_transform *transform, const miniml_subset *subset,
                                         const miniml_allocator *allocator, miniml_error *error) {
    miniml_transform_add_fills(transform);
    return miniml_levels_visit(subset, miniml_transform_numbers(transform), allocator, take_median,
                               transform->fills)
               ? MINIML_OK
               : MINIML_NO_MEMORY(error);
}

void miniml_transform_centre(miniml_transform *transform, const miniml_profile *profiles) {
    for (size_t c = 0; c < miniml_transform_numbers(transform); c++)
        transform->offsets[c] = profiles[c].presence >= 0.5 ? (float)profiles[c].mean : 0;
    miniml_transform_index(transform);
}

/* What is known of the inputs. Only a transform whose kind is ours to choose has `spreads`. */
typedef struct survey {
    const miniml_subset *subset;
    const miniml_allocator *allocator;
    size_t numbers;
    miniml_profile *profiles;
    miniml_spread *spreads;
} survey;

float miniml_factor_for(double variance) {
    const double factor = variance > 0 ? 1 / sqrt(variance) : 1;
    return (float)fmin(fmax(factor, (double)FLT_MIN), (double)FLT_MAX / 2);
}

static void bound(miniml_transform *transform, size_t column, double low, double high) {
    miniml_transform_add_bounds(transform);
    transform->lows[column] = (float)fmax(low, (double)-FLT_MAX);
    transform->highs[column] = (float)fmin(high, (double)FLT_MAX);
}

/* A column with a far cell gets bounds, and is scaled by its bulk. */
static void bound_far_column(miniml_transform *transform, const survey *s, size_t column) {
    const miniml_spread *spread = &s->spreads[column];
    const double median = (double)spread->median;
    s->profiles[column] = spread->bulk;
    if (spread->is_slight) /* its one or two cells may be the far ones */
        s->profiles[column] = (miniml_profile){median, 0, median != 0, fabs(median)};
    bound(transform, column, median - BOUND * spread->reach[0], median + BOUND * spread->reach[1]);
}

static void bound_far_columns(miniml_transform *transform, const survey *s) {
    for (size_t c = 0; c < s->numbers; c++) /* the zeros that a sparse row leaves out */
        if (s->profiles[c].presence < 1 - 1e-9 && miniml_is_far(&s->spreads[c], 0))
            bound_far_column(transform, s, c);
    for (size_t r = 0; r < s->subset->count; r++) {
        const miniml_row row = miniml_row_of(s->subset->matrix, miniml_subset_row(s->subset, r));
        for (size_t i = 0; i < row.count && miniml_row_column(&row, i) < s->numbers; i++)
            if (miniml_is_far(&s->spreads[miniml_row_column(&row, i)], row.values[i]))
                bound_far_column(transform, s, miniml_row_column(&row, i));
    }
}

/* Training learns nothing of a constant column, so it is held at that value for good. Among pixels
 * or counts, which have rare columns, one that is all zeros is only rarer, and may yet be learned.
 */
static void hold_constant_columns(miniml_transform *transform, const survey *s) {
    bool has_rare = false;
    for (size_t c = 0; transform->kind == MINIML_SCALE_SHARED && c < s->numbers; c++)
        has_rare |= s->profiles[c].presence > 0 && s->profiles[c].presence < RARE;
    for (size_t c = 0; c < s->numbers && !has_rare; c++)
        if (miniml_profile_is_constant(&s->profiles[c]))
            bound(transform, c, s->profiles[c].mean, s->profiles[c].mean);
}

static double variance_of(const miniml_profile *profile) {
    return miniml_profile_is_constant(profile) ? 0 : profile->variance;
}

/* Two values come to lie as far apart as two categories do, however rare one is. Any other rare
 * column is scaled as if it were only just rare. */
static double chosen_variance(const miniml_profile *profile, const miniml_spread *spread,
                              bool squashed) {
    if (variance_of(profile) == 0)
        return 0;
    if (spread->values == 2)
        return (squashed ? 0.5 : 2) * spread->step * spread->step;
    if (squashed && spread->middle > 0)
        return spread->middle * spread->middle / (MIDDLE_RANGE * MIDDLE_RANGE);
    return profile->variance * fmax(1, RARE / profile->presence);
}

static void fit_standard(miniml_transform *transform, const survey *s, bool squashed) {
    miniml_transform_centre(transform, s->profiles);
    for (size_t c = 0; c < s->numbers; c++) {
        const miniml_profile *profile = &s->profiles[c];
        transform->factors[c] = miniml_factor_for(
            s->spreads ? chosen_variance(profile, &s->spreads[c], squashed) : variance_of(profile));
        if (s->spreads && squashed && s->spreads[c].values > 2)
            transform->offsets[c] = s->spreads[c].median;
    }
}

static void fit_shared(miniml_transform *transform, const survey *s) {
    double total = 0;
    miniml_transform_centre(transform, s->profiles);
    for (size_t c = 0; c < s->numbers; c++)
        total += variance_of(&s->profiles[c]);
    for (size_t c = 0; c < s->numbers; c++)
        transform->factors[c] = miniml_factor_for(total / (double)s->numbers);
}

/* The smoothed inverse document frequency: log((1 + rows) / (1 + rows with the word)) + 1. */
static void fit_words(miniml_transform *transform, const survey *s) {
    const double rows = miniml_subset_total_weight(s->subset);
    for (size_t c = s->numbers; c < transform->width; c++)
        transform->factors[c] =
            (float)(miniml_log((1 + rows) / (1 + s->profiles[c].presence * rows)) + 1);
}

static miniml_status choose_kind(miniml_transform *transform, survey *s, bool mixed,
                                 miniml_error *error) {
    s->spreads = miniml_spreads_find(s->subset, s->numbers, s->allocator);
    uint64_t *items = miniml_allocate(s->allocator, s->numbers, 2 * sizeof *items);
    const bool allocated = s->spreads && items;
    const bool shared =
        allocated && !mixed && miniml_spreads_are_alike(s->spreads, s->numbers, items);
    if (shared)
        miniml_spreads_share(s->spreads, s->numbers, items);
    miniml_release(items);
    transform->kind = shared ? MINIML_SCALE_SHARED : MINIML_SCALE_STANDARD;
    if (!allocated)
        return MINIML_NO_MEMORY(error);
    bound_far_columns(transform, s);
    return MINIML_OK;
}

static miniml_status fit_surveyed(miniml_transform *transform, survey *s, bool mixed, bool squashed,
                                  miniml_error *error) {
    if (transform->kind == MINIML_AUTO)
        MINIML_TRY(choose_kind(transform, s, mixed || squashed || transform->words, error));
    if (transform->kind == MINIML_SCALE_STANDARD)
        fit_standard(transform, s, squashed);
    else if (transform->kind == MINIML_SCALE_SHARED)
        fit_shared(transform, s);
    if (transform->kind == MINIML_SCALE_STANDARD || s->spreads)
        hold_constant_columns(transform, s);
    fit_words(transform, s);
    miniml_transform_index(transform);
    return MINIML_OK;
}

miniml_status miniml_transform_fit(miniml_transform *transform, const miniml_subset *subset,
                                   bool mixed, bool squashed, const miniml_runtime *runtime,
                                   miniml_error *error) {
    if (transform->kind == MINIML_SCALE_NONE && transform->words == 0)
        return MINIML_OK;
    const double cells = (double)subset->count * (double)transform->width;
    miniml_team *team = miniml_runtime_team(runtime, subset->matrix->starts ? 0 : 16 * cells);
    survey s = {subset, &runtime->allocator, miniml_transform_numbers(transform),
                miniml_subset_profile(subset, runtime, team), NULL};
    miniml_team_stop(team);
    if (!s.profiles)
        return MINIML_NO_MEMORY(error);
    const miniml_status status = fit_surveyed(transform, &s, mixed, squashed, error);
    miniml_release(s.profiles);
    miniml_release(s.spreads);
    return status;
}
