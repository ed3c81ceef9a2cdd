/* How well a classifier ranks each class's rows above the others, and a detector anomalies. */
#include "models/score.h"

#include "base/memory.h"
#include "base/sort.h"

typedef struct entry {
    float weight;
    bool positive;
} entry;

typedef struct ranking {
    uint64_t *items;
    entry *entries;
    size_t count;
    double weights[2]; /* of the other rows, and of the class's */
} ranking;

/* With room for all the scored rows. Close it in any case. */
static bool open_ranking(ranking *r, const miniml_scorer *s) {
    const miniml_allocator *allocator = &s->runtime->allocator;
    *r = (ranking){.items = miniml_allocate(allocator, s->count, 2 * sizeof *r->items),
                   .entries = miniml_allocate(allocator, s->count, sizeof *r->entries)};
    return r->items && r->entries;
}

static void close_ranking(const ranking *r) {
    miniml_release(r->items);
    miniml_release(r->entries);
}

static void enter(ranking *r, float odds, double weight, bool positive) {
    r->items[r->count] = miniml_sort_item(~miniml_float_rank(odds), r->count);
    r->entries[r->count++] = (entry){(float)weight, positive};
    r->weights[positive] += weight;
}

/* Walks down from the highest odds, a tie at a time. The other rows stand for `others` in weight.
 */
static miniml_areas areas_of(ranking *r, double others) {
    if (!(r->weights[0] > 0 && r->weights[1] > 0))
        return (miniml_areas){(double)NAN, (double)NAN};
    miniml_sort(r->items, r->count);
    miniml_areas areas = {0, 0};
    double above[2] = {0, 0};
    for (size_t first = 0, i = 0; first < r->count; first = i) {
        double tied[2] = {0, 0};
        for (; i < r->count && miniml_item_rank(r->items[i]) == miniml_item_rank(r->items[first]);
             i++) {
            const entry *next = &r->entries[miniml_item_index(r->items[i])];
            tied[next->positive] += (double)next->weight;
        }
        areas.roc_auc += tied[0] * (above[1] + tied[1] / 2);
        above[0] += tied[0];
        above[1] += tied[1];
        if (tied[1] > 0)
            areas.average_precision +=
                tied[1] * above[1] / (above[1] + above[0] * others / r->weights[0]);
    }
    areas.roc_auc /= above[0] * above[1];
    areas.average_precision /= above[1];
    return areas;
}

/* `by_label` is the scored rows, sorted by label. */
static void rank_classes(const miniml_scorer *s, const uint64_t *by_label, ranking *r, size_t first,
                         size_t end, miniml_areas *areas) {
    double total = 0;
    for (size_t c = 0; c < s->class_count; c++)
        total += s->counts[c].actual;
    for (size_t c = first, at = 0; c < end; c++) {
        const uint32_t label = miniml_int_rank(s->classes[c]);
        *r = (ranking){r->items, r->entries, 0, {0, 0}};
        for (; at < s->count && miniml_item_rank(by_label[at]) <= label; at++) {
            const size_t i = miniml_item_index(by_label[at]);
            if (miniml_item_rank(by_label[at]) == label)
                enter(r, s->figures[i], miniml_scorer_weight(s, s->rows[i]), true);
        }
        for (size_t i = 0; r->weights[1] > 0 && i < s->rival_count; i++)
            if (s->data->labels[s->rivals[i]] != s->classes[c])
                enter(r, s->odds[c * s->rival_room + i], miniml_scorer_weight(s, s->rivals[i]),
                      false);
        areas[c - first] = areas_of(r, total - s->counts[c].actual);
    }
}

bool miniml_scorer_rank(const miniml_scorer *scorer, size_t first, size_t end,
                        miniml_areas *areas) {
    const miniml_allocator *allocator = &scorer->runtime->allocator;
    uint64_t *by_label = miniml_allocate(allocator, scorer->count, 2 * sizeof *by_label);
    ranking r;
    const bool allocated = open_ranking(&r, scorer) && by_label;
    if (allocated) {
        for (size_t i = 0; i < scorer->count; i++)
            by_label[i] =
                miniml_sort_item(miniml_int_rank(scorer->data->labels[scorer->rows[i]]), i);
        miniml_sort(by_label, scorer->count);
        rank_classes(scorer, by_label, &r, first, end, areas);
    }
    miniml_release(by_label);
    close_ranking(&r);
    return allocated;
}

static double probability_at(const ranking *r, size_t place) {
    const double odds = (double)miniml_ranked_float(~miniml_item_rank(r->items[place]));
    return odds / (1 + odds);
}

/* It lies midway between the last row that it takes and the first that it leaves. */
static miniml_cut best_cut(ranking *r, const int *classes) {
    const bool first_is_rare = r->weights[0] < r->weights[1];
    miniml_cut best = {0.5, 0, classes[!first_is_rare]};
    double above[2] = {0, 0};
    miniml_sort(r->items, r->count);
    for (size_t i = 0; i < r->count && r->weights[0] > 0; i++) {
        const entry *next = &r->entries[miniml_item_index(r->items[i])];
        above[next->positive] += (double)next->weight;
        const double here = probability_at(r, i),
                     below = i + 1 < r->count ? probability_at(r, i + 1) : 0;
        const double wrong = above[0] + r->weights[1] - above[1];
        const double right = first_is_rare ? r->weights[0] - above[0] : above[1];
        const double f1 = right > 0 ? 2 * right / (2 * right + wrong) : 0;
        if (below < here && f1 > best.f1)
            best = (miniml_cut){(here + below) / 2, f1, best.label};
    }
    return best;
}

bool miniml_scorer_best_cut(const miniml_scorer *scorer, miniml_cut *cut) {
    ranking r;
    const bool allocated = open_ranking(&r, scorer);
    for (size_t i = 0; allocated && i < scorer->rival_count; i++)
        enter(&r, scorer->odds[scorer->rival_room + i],
              miniml_scorer_weight(scorer, scorer->rivals[i]),
              scorer->data->labels[scorer->rivals[i]] == scorer->classes[1]);
    if (allocated)
        *cut = best_cut(&r, scorer->classes);
    close_ranking(&r);
    return allocated;
}

/* False unless there are just two labels. */
static bool find_anomalous_label(const miniml_scorer *s, bool words, int *anomalous) {
    const int *labels = s->data->labels;
    int low = labels[0], high = labels[0];
    for (size_t i = 0; i < s->count; i++) {
        low = labels[i] < low ? labels[i] : low;
        high = labels[i] > high ? labels[i] : high;
    }
    size_t lows = 0, highs = 0;
    for (size_t i = 0; i < s->count; i++) {
        lows += labels[i] == low;
        highs += labels[i] == high;
    }
    *anomalous = (!words && low == 0 && high == 1) || highs <= lows ? high : low;
    return lows + highs == s->count;
}

bool miniml_scorer_rank_anomalies(const miniml_scorer *scorer, bool words, double threshold,
                                  miniml_scores *scores) {
    int anomalous = 0;
    if (!find_anomalous_label(scorer, words, &anomalous))
        return true;
    ranking r;
    const bool allocated = open_ranking(&r, scorer);
    double alarms[2] = {0, 0};
    for (size_t i = 0; allocated && i < scorer->count; i++) {
        const double weight = miniml_scorer_weight(scorer, scorer->rows[i]);
        const bool anomaly = scorer->data->labels[scorer->rows[i]] == anomalous;
        enter(&r, scorer->figures[i], weight, anomaly);
        alarms[anomaly] += (double)scorer->figures[i] > threshold ? weight : 0;
    }
    const miniml_areas areas = areas_of(&r, r.weights[0]);
    if (!isnan(areas.roc_auc) && !isnan(threshold)) {
        scores->recall = alarms[1] / r.weights[1];
        scores->false_alarms = alarms[0] / r.weights[0];
    }
    scores->roc_auc = areas.roc_auc;
    scores->average_precision = areas.average_precision;
    close_ranking(&r);
    return allocated;
}
