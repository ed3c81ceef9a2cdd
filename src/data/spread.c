#include "data/spread.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

#define GAP 5        /* the least ratio of a far cell's distance to the bulk's reach */
#define FAR 20       /* and to a usual distance */
#define FEW 0.02     /* the share of the rows that may be far, beside those of one value */
#define STRAY 0.002  /* the share of targets that may be mistakes; or two rows, if of 40 or more */
#define RARE 0.1     /* a column that is present in fewer rows than this */
#define RARE_COUNT 8 /* so many rare columns are the sign of pixels or counts */

/* ---- One column ---- */

static double distance_of(const miniml_levels *levels, size_t median, size_t i) {
    return fabs((double)levels->at[i].value - (double)levels->at[median].value);
}

/* The middle one of the other cells' distances from the median. It counts by rows or by values,
 * whichever is nearer, so that neither one common stray value nor many rare ones can move it. */
static double usual_distance(const miniml_levels *levels, size_t median) {
    const double others = levels->weight - levels->at[median].weight;
    double distance = 0;
    double weight = 0;
    for (size_t low = median, high = median;
         2 * (high - low) < levels->count - 1 && 2 * weight < others;) {
        const bool down =
            high + 1 == levels->count || (low > 0 && distance_of(levels, median, low - 1) <=
                                                         distance_of(levels, median, high + 1));
        const size_t next = down ? --low : ++high;
        distance = distance_of(levels, median, next);
        weight += levels->at[next].weight;
    }
    return distance;
}

static double fence_for(double reach, double usual) {
    return usual > 0 ? fmax(FAR * usual, reach * fmax(GAP, reach / usual)) : (double)INFINITY;
}

/* The bulk's last level on one side: 0 for below, and 1 for above. It comes from the outside in. */
static size_t bulk_end(const miniml_levels *levels, size_t median, double usual, int side) {
    const double few = fmax(FEW * levels->weight, 2 * levels->row_weight);
    size_t end = side ? levels->count - 1 : 0;
    double beyond = 0;
    double commonest = 0;
    for (size_t i = end; i != median; i = side ? i - 1 : i + 1) {
        const size_t inner = side ? i - 1 : i + 1;
        beyond += levels->at[i].weight;
        commonest = fmax(commonest, levels->at[i].weight);
        if (beyond - commonest > few)
            break;
        if (distance_of(levels, median, i) > fence_for(distance_of(levels, median, inner), usual))
            end = inner;
    }
    return end;
}

static miniml_profile profile_of(const miniml_levels *levels) {
    miniml_profile profile = {0, 0, 0, 0};
    for (size_t i = 0; i < levels->count; i++) {
        const double share = levels->at[i].weight / levels->weight;
        profile.mean += share * (double)levels->at[i].value;
        profile.presence += levels->at[i].value != 0 ? share : 0;
        profile.magnitude += share * fabs((double)levels->at[i].value);
    }
    for (size_t i = 0; i < levels->count; i++) {
        const double distance = (double)levels->at[i].value - profile.mean;
        profile.variance += levels->at[i].weight / levels->weight * distance * distance;
    }
    profile.magnitude = profile.presence > 0 ? profile.magnitude / profile.presence : 0;
    return profile;
}

static void find_spread(void *spreads, size_t column, const miniml_levels *levels) {
    miniml_spread *spread = (miniml_spread *)spreads + column;
    if (levels->count == 0)
        return;
    const size_t median = miniml_levels_quantile(levels, 0.5);
    const double usual = usual_distance(levels, median);
    size_t ends[2];
    for (int side = 0; side < 2; side++) {
        ends[side] = bulk_end(levels, median, usual, side);
        spread->reach[side] = fmax(distance_of(levels, median, ends[side]), usual);
        spread->fence[side] = fence_for(distance_of(levels, median, ends[side]), usual);
    }
    miniml_levels bulk = {levels->at + ends[0], ends[1] - ends[0] + 1, 0, levels->row_weight};
    for (size_t i = 0; i < bulk.count; i++)
        bulk.weight += bulk.at[i].weight;

    spread->median = levels->at[median].value;
    spread->far_is_stray =
        levels->weight - bulk.weight <=
        fmax(STRAY * levels->weight, fmin(2.5 * levels->row_weight, 0.051 * levels->weight));
    spread->bulk = profile_of(&bulk);
    spread->middle = (double)bulk.at[miniml_levels_quantile(&bulk, 0.9)].value -
                     (double)bulk.at[miniml_levels_quantile(&bulk, 0.1)].value;
    spread->step =
        fmin(median > 0 ? distance_of(levels, median, median - 1) : usual,
             median + 1 < levels->count ? distance_of(levels, median, median + 1) : usual);
    spread->values = bulk.count;
    spread->is_slight = bulk.weight - levels->at[median].weight <
                            fmin(2.5 * levels->row_weight, FEW * levels->weight) ||
                        miniml_profile_is_constant(&spread->bulk);
}

miniml_spread *miniml_spreads_find(const miniml_subset *subset, size_t columns,
                                   const miniml_allocator *allocator) {
    miniml_spread *spreads = miniml_allocate_zeros(allocator, columns, sizeof *spreads);
    if (spreads && miniml_levels_visit(subset, columns, allocator, find_spread, spreads))
        return spreads;
    miniml_release(spreads);
    return NULL;
}

bool miniml_is_far_target(const miniml_spread *spread, float cell) {
    double size = floor(fabs((double)cell)) + 1;
    while (size > 100 && fmod(size, 10) == 0)
        size /= 10;
    return miniml_is_far(spread, cell) && (spread->far_is_stray || size == 100); /* all nines */
}

/* ---- The columns together ---- */

typedef double measure(const miniml_spread *spread);

/* How much a column varies or, if it is mostly 0, how large it is when present. */
static double unit_of(const miniml_spread *spread) {
    return spread->bulk.presence < 0.5 ? spread->bulk.magnitude : sqrt(spread->bulk.variance);
}

static double step_of(const miniml_spread *spread) {
    return spread->step;
}

static double reach_of(const miniml_spread *spread) {
    return fmax(spread->reach[0], spread->reach[1]);
}

/* A quantile of a measure over the columns that are not slight; 0 if there are none. */
static double quantile_of(const miniml_spread *spreads, size_t count, measure *size, double share,
                          uint64_t *items) {
    size_t used = 0;
    for (size_t c = 0; c < count; c++)
        if (!spreads[c].is_slight)
            items[used++] =
                miniml_sort_item(miniml_float_rank((float)fmin(size(&spreads[c]), 1e38)), c);
    miniml_sort(items, used);
    return used ? size(&spreads[miniml_item_index(items[(size_t)(share * (double)used)])]) : 0;
}

/* In a table, alike is within a factor of 2. Among pixels or counts, which have rare columns, some
 * are far fainter than others, but even those reach the steps that the others take. */
bool miniml_spreads_are_alike(const miniml_spread *spreads, size_t count, uint64_t *items) {
    size_t rare = 0;
    for (size_t c = 0; c < count; c++)
        rare += spreads[c].values > 1 && spreads[c].bulk.presence < RARE;
    const double leeway = rare >= RARE_COUNT && rare >= count / 50 ? 8 : 2;
    const double unit = quantile_of(spreads, count, unit_of, 0.5, items);
    const double step = quantile_of(spreads, count, step_of, 0.5, items);
    for (size_t c = 0; c < count; c++) {
        const miniml_spread *spread = &spreads[c];
        const bool is_faint =
            leeway > 2 && spread->bulk.presence < 0.5 && reach_of(spread) * leeway >= step;
        if (!spread->is_slight &&
            (unit_of(spread) > leeway * unit || (unit_of(spread) * leeway < unit && !is_faint)))
            return false;
    }
    return true;
}

void miniml_spreads_share(miniml_spread *spreads, size_t count, uint64_t *items) {
    const double reach = quantile_of(spreads, count, reach_of, 0.9, items);
    for (size_t c = 0; c < count && reach > 0; c++) {
        for (int side = 0; side < 2; side++) {
            miniml_spread *spread = &spreads[c];
            spread->reach[side] = fmax(spread->is_slight ? 0 : spread->reach[side], reach);
            spread->fence[side] = fmax(spread->is_slight ? 0 : spread->fence[side], FAR * reach);
        }
    }
}
