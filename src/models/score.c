#include "models/score.h"

#include "base/maths.h"
#include "base/memory.h"
#include "base/sort.h"
#include "data/dataset.h"

#define LEAST_PROBABILITY 1e-15 /* keeps the log loss of a certain, wrong answer finite */

static miniml_scores no_scores(void) {
    const double none = (double)NAN;
    return (miniml_scores){none, none, none, none, none, none, none, none, none, {0}};
}

static double weight_of(const miniml_subset *rows, size_t i) {
    return (double)miniml_subset_weight(rows, i);
}

static double share(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

/* A classifier's answers on some rows. */
typedef struct verdicts {
    const miniml_subset *rows;
    size_t classes;
    const float *probabilities; /* rows x classes */
    uint32_t *truth;            /* each row's class, or `classes` for a label that is not one */
    uint64_t *ranking;          /* room to sort the rows */
} verdicts;

/* The chance that a row of this class outranks one of another, with ties counting half. */
static double area_under_curve(const verdicts *v, size_t class) {
    const size_t count = v->rows->count;
    for (size_t i = 0; i < count; i++)
        v->ranking[i] =
            miniml_sort_item(miniml_float_rank(v->probabilities[i * v->classes + class]), i);
    miniml_sort(v->ranking, count);
    double area = 0;
    double below[2] = {0, 0}; /* the weight of other rows, and of this class's */
    for (size_t first = 0, i = 0; first < count; first = i) {
        double tied[2] = {0, 0};
        for (; i < count && miniml_item_rank(v->ranking[i]) == miniml_item_rank(v->ranking[first]);
             i++) {
            const size_t row = miniml_item_index(v->ranking[i]);
            tied[v->truth[row] == class] += weight_of(v->rows, row);
        }
        area += tied[1] * (below[0] + tied[0] / 2);
        below[0] += tied[0];
        below[1] += tied[1];
    }
    return below[0] > 0 && below[1] > 0 ? area / (below[0] * below[1]) : (double)NAN;
}

typedef struct class_counts {
    double right, predicted, actual;
} class_counts;

/* Means are over the classes that occur, among the labels or the predictions. */
static void score_classes(const verdicts *v, const class_counts *counts, miniml_scores *scores) {
    double scored = 0;
    double ranked = 0;
    scores->precision = scores->recall = scores->f1 = scores->roc_auc = 0;
    for (size_t c = v->classes == 2 ? 1 : 0; c < v->classes; c++) {
        if (counts[c].predicted + counts[c].actual == 0)
            continue;
        scored++;
        scores->precision += share(counts[c].right, counts[c].predicted);
        scores->recall += share(counts[c].right, counts[c].actual);
        scores->f1 += share(2 * counts[c].right, counts[c].predicted + counts[c].actual);
        const double area = area_under_curve(v, c);
        ranked += !isnan(area);
        scores->roc_auc += isnan(area) ? 0 : area;
    }
    scores->precision = share(scores->precision, scored);
    scores->recall = share(scores->recall, scored);
    scores->f1 = share(scores->f1, scored);
    scores->roc_auc = ranked > 0 ? scores->roc_auc / ranked : (double)NAN;
}

static miniml_status score_labels(const miniml_model *model, const int *labels,
                                  const miniml_subset *rows, const float *probabilities,
                                  miniml_scores *scores, miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    const verdicts v = {rows, model->head.class_count, probabilities,
                        miniml_allocate(allocator, rows->count, sizeof *v.truth),
                        miniml_allocate(allocator, rows->count, 2 * sizeof *v.ranking)};
    class_counts *counts = miniml_allocate_zeros(allocator, v.classes + 1, sizeof *counts);
    const bool allocated = v.truth && v.ranking && counts;
    double right = 0;
    double surprise = 0;
    for (size_t i = 0; allocated && i < rows->count; i++) {
        const float *row = probabilities + i * v.classes;
        const size_t truth =
            miniml_class_of(model->head.classes, v.classes, labels[miniml_subset_row(rows, i)]);
        const size_t answer = miniml_head_decide(&model->head, row);
        const double weight = weight_of(rows, i);
        v.truth[i] = (uint32_t)truth;
        counts[truth].actual += weight;
        counts[answer].predicted += weight;
        counts[answer].right += answer == truth ? weight : 0;
        right += answer == truth ? weight : 0;
        surprise -= weight *
                    miniml_log(fmax(truth < v.classes ? (double)row[truth] : 0, LEAST_PROBABILITY));
    }
    if (allocated) {
        scores->accuracy = right / miniml_subset_total_weight(rows);
        scores->log_loss = surprise / miniml_subset_total_weight(rows);
        score_classes(&v, counts, scores);
    }
    miniml_release(v.truth);
    miniml_release(v.ranking);
    miniml_release(counts);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

/* A constant target has an R squared of 1 if it is met exactly, and otherwise 0. */
static miniml_status score_values(const miniml_model *model, const miniml_matrix *y,
                                  const miniml_subset *rows, const float *predictions,
                                  miniml_scores *scores, miniml_error *error) {
    const miniml_subset targets = {y, rows->rows, rows->count, rows->weights};
    miniml_profile *profiles = miniml_subset_profile(&targets, &model->runtime, NULL);
    double *misses = miniml_allocate_zeros(&model->runtime.allocator, y->columns, sizeof *misses);
    const bool allocated = profiles && misses;
    for (size_t i = 0; allocated && i < rows->count; i++) {
        const miniml_row row = miniml_row_of(y, miniml_subset_row(rows, i));
        for (size_t c = 0; c < y->columns; c++) {
            const double miss =
                (double)predictions[i * y->columns + c] - (double)miniml_row_cell(&row, c);
            misses[c] += weight_of(rows, i) * miss * miss;
        }
    }
    const double weight = miniml_subset_total_weight(rows);
    double explained = 0;
    double squares = 0;
    for (size_t c = 0; allocated && c < y->columns; c++) {
        const double variance = profiles[c].variance;
        explained += variance > 0 ? 1 - misses[c] / weight / variance : (double)(misses[c] == 0);
        squares += misses[c] / weight;
    }
    scores->r2 = explained / (double)y->columns;
    scores->rmse = sqrt(squares / (double)y->columns);
    miniml_release(profiles);
    miniml_release(misses);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

static double weighted_mean(const miniml_subset *rows, const float *values) {
    double sum = 0;
    for (size_t i = 0; i < rows->count; i++)
        sum += weight_of(rows, i) * (double)values[i];
    return sum / miniml_subset_total_weight(rows);
}

miniml_status miniml_model_score_rows(const miniml_model *model, const miniml_contents *data,
                                      const miniml_subset *rows, miniml_scores *scores,
                                      miniml_error *error) {
    miniml_scores found = no_scores();
    float *results = NULL;
    MINIML_TRY(miniml_model_run_into_new(
        &results, model, !miniml_model_has_code(model) ? MINIML_OUTPUT_ANSWER : MINIML_OUTPUT_ERROR,
        rows, NULL, error));
    miniml_status status = MINIML_OK;
    if (model->head.kind == MINIML_KIND_CLASSIFIER)
        status = score_labels(model, data->labels, rows, results, &found, error);
    else if (model->head.kind == MINIML_KIND_REGRESSOR)
        status = score_values(model, data->targets, rows, results, &found, error);
    else
        found.reconstruction_error = weighted_mean(rows, results);
    miniml_release(results);
    if (!status)
        *scores = found;
    return status;
}

miniml_status miniml_model_score(const miniml_model *model, const miniml_dataset *data,
                                 miniml_scores *scores, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(data, error);
    MINIML_TRY(miniml_check_scored(model, data, error));
    MINIML_REQUIRE(scores, error);
    const miniml_subset all = miniml_all_rows(&data->contents);
    return miniml_model_score_rows(model, &data->contents, &all, scores, error);
}

/* Percentiles lie on the straight line between the two nearest rows. */
static miniml_status set_thresholds(miniml_model *model, const float *errors, size_t count,
                                    miniml_error *error) {
    static const double shares[] = {0.5, 0.99, 0.999};
    uint64_t *ranking = miniml_allocate(&model->runtime.allocator, count, 2 * sizeof *ranking);
    if (!ranking)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        ranking[i] = miniml_sort_item(miniml_float_rank(errors[i]), i);
    miniml_sort(ranking, count);
    for (size_t i = 0; i < MINIML_COUNT(shares); i++) {
        const double place = shares[i] * (double)(count - 1);
        const size_t below = (size_t)place;
        const double low = (double)errors[miniml_item_index(ranking[below])];
        const double high =
            (double)errors[miniml_item_index(ranking[miniml_min(below + 1, count - 1)])];
        model->summary.thresholds[i] = low + (high - low) * (place - (double)below);
    }
    miniml_release(ranking);
    return MINIML_OK;
}

miniml_status miniml_model_grade(miniml_model *model, const miniml_contents *data,
                                 const miniml_subset *rows, miniml_team *team,
                                 miniml_error *error) {
    static const miniml_output outputs[] = {MINIML_OUTPUT_CLASS, MINIML_OUTPUT_ANSWER,
                                            MINIML_OUTPUT_ERROR, MINIML_OUTPUT_ERROR};
    miniml_summary *summary = &model->summary;
    float *results = NULL;
    miniml_status status =
        miniml_model_run_into_new(&results, model, outputs[model->head.kind], rows, team, NULL);
    summary->score = (double)NAN;
    if (status)
        return status == MINIML_ERROR_MEMORY ? MINIML_NO_MEMORY(error) : MINIML_OK;

    if (model->head.kind == MINIML_KIND_REGRESSOR) {
        miniml_scores scores;
        status = score_values(model, data->targets, rows, results, &scores, error);
        summary->score = scores.r2;
    } else {
        for (size_t i = 0; model->head.class_count > 0 && i < rows->count; i++)
            results[i] = (float)(model->head.classes[(size_t)results[i]] ==
                                 data->labels[miniml_subset_row(rows, i)]);
        summary->score = weighted_mean(rows, results);
        if (model->head.class_count == 0)
            status = set_thresholds(model, results, rows->count, error);
    }
    miniml_release(results);
    return status;
}
