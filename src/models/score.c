#include "models/score.h"

#include "base/maths.h"
#include "base/memory.h"
#include "base/random.h"

#include <float.h>

#define LEAST_PROBABILITY 1e-15        /* keeps the log loss of a certain, wrong answer finite */
#define BLOCK_CELLS ((size_t)1 << 20)  /* answers that are held at once */
#define RANKED_CELLS ((size_t)1 << 23) /* odds that are kept, unless the classes are few */
#define FEW_CLASSES 32

/* ---- Opening and closing ---- */

static bool open_classes(miniml_scorer *s, const miniml_head *head, size_t room, bool ranks) {
    const miniml_allocator *allocator = &s->runtime->allocator;
    const miniml_subset all = miniml_all_rows(s->data);
    s->classes = miniml_classes_find(s->data->labels, &all, head, allocator, &s->class_count);
    if (!s->classes)
        return false;
    if (ranks)
        s->rival_room = s->class_count <= FEW_CLASSES
                            ? room
                            : miniml_min(room, miniml_groups(RANKED_CELLS, s->class_count));
    s->rival_step = ranks ? miniml_groups(room, s->rival_room) : 1;
    s->counts = miniml_allocate_zeros(allocator, s->class_count, sizeof *s->counts);
    s->rivals = miniml_allocate(allocator, s->rival_room, sizeof *s->rivals);
    s->odds = miniml_allocate_zeros(allocator, miniml_times(s->rival_room, s->class_count),
                                    sizeof *s->odds);
    return s->counts && s->rivals && s->odds;
}

miniml_status miniml_scorer_open(miniml_scorer *scorer, const miniml_model *model,
                                 const miniml_contents *data, size_t room, bool ranks,
                                 miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    const miniml_kind kind = model->head.kind;
    const size_t targets = kind == MINIML_KIND_REGRESSOR ? data->targets->columns : 0;
    *scorer = (miniml_scorer){.runtime = &model->runtime,
                              .data = data,
                              .kind = kind,
                              .rows = miniml_allocate(allocator, room, sizeof(size_t)),
                              .figures = miniml_allocate(allocator, room, sizeof(float)),
                              .misses = miniml_allocate_zeros(allocator, targets, sizeof(double))};
    return scorer->rows && scorer->figures && scorer->misses &&
                   (kind != MINIML_KIND_CLASSIFIER ||
                    open_classes(scorer, &model->head, room, ranks))
               ? MINIML_OK
               : MINIML_NO_MEMORY(error);
}

void miniml_scorer_close(miniml_scorer *scorer) {
    void *const blocks[] = {scorer->rows,   scorer->figures, scorer->misses, scorer->classes,
                            scorer->counts, scorer->rivals,  scorer->odds};
    for (size_t i = 0; i < MINIML_COUNT(blocks); i++)
        miniml_release(blocks[i]);
}

/* ---- Taking answers ---- */

/* Unlike a probability, the odds still tell rows apart when a class is all but certain. */
static float odds_of(const float *probabilities, size_t count, size_t class) {
    const float own = probabilities[class];
    if (own < 0.99F)
        return own / (1 - own);
    float rest = FLT_MIN;
    for (size_t i = 0; i < count; i++)
        rest += i == class ? 0 : probabilities[i];
    return own / rest;
}

/* One row of each `rival_step` is a rival, at a place that periodic labels do not share. */
static void add_rival(miniml_scorer *s, const miniml_head *head, size_t row,
                      const float *probabilities) {
    if (s->rival_count == s->rival_room ||
        s->count % s->rival_step != miniml_random(0, s->count / s->rival_step) % s->rival_step)
        return;
    for (size_t own = 0, c = 0; own < head->class_count; own++) {
        while (s->classes[c] != head->classes[own])
            c++;
        s->odds[c * s->rival_room + s->rival_count] =
            odds_of(probabilities, head->class_count, own);
    }
    s->rivals[s->rival_count++] = row;
}

static void add_probabilities(miniml_scorer *s, const miniml_head *head, size_t row,
                              const float *probabilities) {
    const int label = s->data->labels[row];
    const int answer = head->classes[miniml_head_decide(head, probabilities)];
    const size_t own = miniml_class_of(head->classes, head->class_count, label);
    const bool known = own < head->class_count;
    const double weight = miniml_scorer_weight(s, row);
    miniml_class_counts *truth = &s->counts[miniml_class_of(s->classes, s->class_count, label)];
    truth->actual += weight;
    truth->right += answer == label ? weight : 0;
    s->counts[miniml_class_of(s->classes, s->class_count, answer)].predicted += weight;
    s->surprise -=
        weight * miniml_log(fmax(known ? (double)probabilities[own] : 0, LEAST_PROBABILITY));
    s->figures[s->count] = known ? odds_of(probabilities, head->class_count, own) : 0;
    add_rival(s, head, row, probabilities);
}

static void add_values(miniml_scorer *s, size_t row, const float *values) {
    const miniml_row targets = miniml_row_of(s->data->targets, row);
    for (size_t c = 0; c < s->data->targets->columns; c++) {
        const double miss = (double)values[c] - (double)miniml_row_cell(&targets, c);
        s->misses[c] += miniml_scorer_weight(s, row) * miss * miss;
    }
}

miniml_status miniml_scorer_add(miniml_scorer *scorer, const miniml_model *model, size_t member,
                                const miniml_subset *rows, miniml_team *team, miniml_error *error) {
    const miniml_output output =
        miniml_model_has_code(model) ? MINIML_OUTPUT_ERROR : MINIML_OUTPUT_ANSWER;
    const size_t width = miniml_model_width(model, output);
    const size_t block = miniml_min(rows->count, miniml_groups(BLOCK_CELLS, width));
    float *results = miniml_allocate(&model->runtime.allocator, block * width, sizeof *results);
    miniml_status status = results ? MINIML_OK : MINIML_NO_MEMORY(error);
    for (size_t first = 0; first < rows->count && !status; first += block) {
        const miniml_subset part = {rows->matrix, scorer->rows + scorer->count,
                                    miniml_min(block, rows->count - first), NULL};
        for (size_t i = 0; i < part.count; i++)
            scorer->rows[scorer->count + i] = miniml_subset_row(rows, first + i);
        status = miniml_model_run_subset(model, output, member, &part, results, team, error);
        for (size_t i = 0; i < part.count && !status; i++, scorer->count++) {
            if (scorer->kind == MINIML_KIND_CLASSIFIER)
                add_probabilities(scorer, &model->head, part.rows[i], results + i * width);
            else if (scorer->kind == MINIML_KIND_REGRESSOR)
                add_values(scorer, part.rows[i], results + i * width);
            else
                scorer->figures[scorer->count] = results[i];
        }
    }
    miniml_release(results);
    return status;
}

/* ---- Scores ---- */

static double share(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static miniml_subset scored_rows(const miniml_scorer *s, const miniml_matrix *matrix) {
    return (miniml_subset){matrix, s->rows, s->count, s->data->weights};
}

static double total_weight(const miniml_scorer *s) {
    const miniml_subset rows = scored_rows(s, s->data->inputs);
    return miniml_subset_total_weight(&rows);
}

static double accuracy_of(const miniml_scorer *s) {
    double right = 0;
    for (size_t c = 0; c < s->class_count; c++)
        right += s->counts[c].right;
    return right / total_weight(s);
}

/* Of the larger of two labels, or else the means over the classes that occur, among the labels or
 * the predictions. */
static bool score_classes(const miniml_scorer *s, miniml_scores *scores) {
    const size_t first = s->class_count == 2;
    miniml_areas *areas = miniml_allocate(&s->runtime->allocator, s->class_count, sizeof *areas);
    const bool allocated = areas && miniml_scorer_rank(s, first, s->class_count, areas + first);
    double scored = 0, precision = 0, recall = 0, f1 = 0;
    double ranked = 0, roc_auc = 0, average_precision = 0;
    for (size_t c = first; allocated && c < s->class_count; c++) {
        const miniml_class_counts *counts = &s->counts[c];
        scored += counts->predicted + counts->actual > 0;
        precision += share(counts->right, counts->predicted);
        recall += share(counts->right, counts->actual);
        f1 += share(2 * counts->right, counts->predicted + counts->actual);
        if (!isnan(areas[c].roc_auc)) {
            ranked++;
            roc_auc += areas[c].roc_auc;
            average_precision += areas[c].average_precision;
        }
    }
    miniml_release(areas);
    scores->accuracy = accuracy_of(s);
    scores->log_loss = s->surprise / total_weight(s);
    scores->precision = share(precision, scored);
    scores->recall = share(recall, scored);
    scores->f1 = share(f1, scored);
    if (ranked > 0) {
        scores->roc_auc = roc_auc / ranked;
        scores->average_precision = average_precision / ranked;
    }
    return allocated;
}

/* A constant target has an R squared of 1 if it is met exactly, and otherwise 0. */
static bool score_values(const miniml_scorer *s, miniml_scores *scores) {
    const miniml_subset targets = scored_rows(s, s->data->targets);
    const size_t width = targets.matrix->columns;
    miniml_profile *profiles = miniml_subset_profile(&targets, s->runtime, NULL);
    if (!profiles)
        return false;
    const double weight = total_weight(s);
    double explained = 0;
    double squares = 0;
    for (size_t c = 0; c < width; c++) {
        const double variance = profiles[c].variance;
        explained +=
            variance > 0 ? 1 - s->misses[c] / weight / variance : (double)(s->misses[c] == 0);
        squares += s->misses[c] / weight;
    }
    scores->r2 = explained / (double)width;
    scores->rmse = sqrt(squares / (double)width);
    miniml_release(profiles);
    return true;
}

static double mean_error(const miniml_scorer *s) {
    double sum = 0;
    for (size_t i = 0; i < s->count; i++)
        sum += miniml_scorer_weight(s, s->rows[i]) * (double)s->figures[i];
    return sum / total_weight(s);
}

miniml_status miniml_scorer_finish(const miniml_scorer *scorer, miniml_scores *scores,
                                   miniml_error *error) {
    const double none = (double)NAN;
    miniml_scores found = {none, none, none, none, none, none, none, none, none, none, none, {0}};
    if (!miniml_is_supervised(scorer->kind))
        found.reconstruction_error = mean_error(scorer);
    else if (!(scorer->class_count ? score_classes : score_values)(scorer, &found))
        return MINIML_NO_MEMORY(error);
    *scores = found;
    return MINIML_OK;
}

miniml_status miniml_model_score(const miniml_model *model, const miniml_dataset *data,
                                 miniml_scores *scores, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(data, error);
    MINIML_TRY(miniml_check_scored(model, data, error));
    MINIML_REQUIRE(scores, error);
    const miniml_subset all = miniml_all_rows(&data->contents);
    miniml_scorer scorer;
    miniml_status status =
        miniml_scorer_open(&scorer, model, &data->contents, all.count, true, error);
    if (!status)
        status = miniml_scorer_add(&scorer, model, MINIML_ALL_MEMBERS, &all, NULL, error);
    if (!status)
        status = miniml_scorer_finish(&scorer, scores, error);
    if (!status && miniml_model_detects(model) && data->contents.labels &&
        !miniml_scorer_rank_anomalies(&scorer, miniml_dataset_label_name(data, 0) != NULL,
                                      model->summary.threshold, scores))
        status = MINIML_NO_MEMORY(error);
    miniml_scorer_close(&scorer);
    return status;
}

/* ---- The summary's scores ---- */

static bool summarize_classes(const miniml_scorer *s, bool held_out, miniml_summary *summary) {
    size_t commonest = 0;
    for (size_t c = 0; c < s->class_count; c++)
        commonest = s->counts[c].actual > s->counts[commonest].actual ? c : commonest;
    size_t rarest = commonest;
    for (size_t c = 0; c < s->class_count; c++)
        if (s->counts[c].actual > 0 && s->counts[c].actual < s->counts[rarest].actual)
            rarest = c;
    const double total = total_weight(s);
    summary->score = accuracy_of(s);
    summary->baseline = s->counts[commonest].actual / total;
    if (!held_out || s->counts[rarest].actual * (double)s->class_count > MINIML_RARE_SHARE * total)
        return true;
    miniml_areas areas;
    if (!miniml_scorer_rank(s, rarest, rarest + 1, &areas))
        return false;
    summary->rare_label = s->classes[rarest];
    summary->rare_recall = s->counts[rarest].right / s->counts[rarest].actual;
    summary->rare_average_precision = areas.average_precision;
    return true;
}

miniml_status miniml_scorer_summarize(const miniml_scorer *scorer, bool held_out,
                                      miniml_summary *summary, miniml_error *error) {
    bool allocated = true;
    if (scorer->kind == MINIML_KIND_CLASSIFIER) {
        allocated = summarize_classes(scorer, held_out, summary);
    } else if (scorer->kind == MINIML_KIND_REGRESSOR) {
        miniml_scores scores = {0};
        allocated = score_values(scorer, &scores);
        summary->score = scores.r2;
        summary->baseline = 0;
    } else {
        summary->score = mean_error(scorer);
    }
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}
