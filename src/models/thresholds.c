#include "models/thresholds.h"

#include "base/sort.h"

#include <float.h>
#include <string.h>

#define SLACK 1e-9 /* for a share, such as 0.001, that a double holds only nearly */

miniml_status miniml_check_threshold(const miniml_options *options, const miniml_head *head,
                                     miniml_error *error) {
    if (options->threshold == MINIML_AUTO || head->class_count == 2)
        return MINIML_OK;
    if (head->class_count > 0)
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the option \"threshold\" is for two classes, but there are %zu",
                           head->class_count);
    return MINIML_FAIL(
        error, MINIML_ERROR_ARGUMENT, "the option \"threshold\" is for a classifier%s",
        head->kind == MINIML_KIND_AUTOENCODER ? "; give the option \"false_alarms\" instead" : "");
}

void miniml_model_set_threshold(miniml_model *model, double probability) {
    model->head.threshold = probability < 0 ? 0 : fmaxf((float)probability, FLT_MIN);
    model->summary.best_f1 = 0;
    miniml_model_summarize(model);
}

/* A new row outdoes the kth largest of n held-out errors with a chance of k / (n + 1). */
static size_t rank_from_top(double share, size_t count) {
    return miniml_min((size_t)(share * (double)(count + 1) + SLACK), count);
}

size_t miniml_rows_for_false_alarms(double share) {
    return (size_t)miniml_max((size_t)ceil(fmin((1 - SLACK) / share, 1e9)), 2) - 1;
}

miniml_status miniml_check_false_alarms(const miniml_options *options, size_t rows,
                                        miniml_error *error) {
    const size_t needed = miniml_rows_for_false_alarms(miniml_false_alarms(options));
    if (needed > MINIML_KEPT_ERRORS)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "a rate of %g false alarms needs %zu held-out rows, but a model keeps "
                           "the errors of %d at most",
                           options->false_alarms, needed, MINIML_KEPT_ERRORS);
    if (options->false_alarms > 0 && rows < needed)
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "a rate of %g false alarms needs %zu held-out rows, but there are %zu; "
                           "fit on %zu rows or more",
                           options->false_alarms, needed, rows, 2 * needed);
    return MINIML_OK;
}

void miniml_thresholds_add(miniml_model *model, const float *errors, size_t count, size_t most) {
    float *kept = model->held_out_errors;
    const size_t before = model->held_out_count;
    most = miniml_min(most, MINIML_KEPT_ERRORS);
    const size_t fresh = miniml_min(count, most), old = miniml_min(before, most - fresh);
    memmove(kept, kept + before - old, old * sizeof *kept);
    for (size_t i = 0; i < fresh; i++)
        kept[old + i] = fminf(fmaxf(errors[count - fresh + i], FLT_MIN), FLT_MAX);
    if (old + fresh < before)
        memset(kept + old + fresh, 0, (before - old - fresh) * sizeof *kept);
    model->held_out_count = old + fresh;
    miniml_thresholds_summarize(model);
}

static double threshold_for(const miniml_model *model, double share) {
    const size_t count = model->held_out_count, rank = rank_from_top(share, count);
    if (rank == 0)
        return (double)NAN;
    uint32_t *ranks = (void *)(model->held_out_errors + MINIML_KEPT_ERRORS);
    for (size_t i = 0; i < count; i++)
        ranks[i] = miniml_float_rank(model->held_out_errors[i]);
    return (double)miniml_ranked_float(miniml_select(ranks, count, count - rank));
}

void miniml_thresholds_summarize(miniml_model *model) {
    static const double shares[] = {0.5, 0.01, 0.001};
    for (size_t i = 0; i < MINIML_COUNT(shares); i++)
        model->summary.thresholds[i] = threshold_for(model, shares[i]);
    model->summary.threshold = threshold_for(model, miniml_false_alarms(&model->options));
}
