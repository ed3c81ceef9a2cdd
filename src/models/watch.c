/* Keeps an autoencoder's thresholds true through partial fits. Until a pass has learned from them,
 * its rows are held out, so their errors take the place of the oldest. */
#include "models/fit.h"

#include "base/memory.h"
#include "base/sort.h"
#include "models/run.h"
#include "models/thresholds.h"

#define LEAST_WINDOW 2000 /* errors that a stream keeps, or else enough for so many alarms: */
#define ALARMS_IN_WINDOW 20
#define LONG_PASS 256 /* rows, among which one pass learns little by heart */
#define PROBE_ROWS 63
#define NOTABLE_CHANGE 1.25F

static size_t window_of(const miniml_model *model) {
    return (size_t)miniml_clamp(ALARMS_IN_WINDOW / miniml_false_alarms(&model->options),
                                LEAST_WINDOW, MINIML_KEPT_ERRORS);
}

miniml_status miniml_watch_open(miniml_watch *watch, const miniml_fit *fit, miniml_error *error) {
    const miniml_model *model = fit->model;
    const miniml_allocator *allocator = &model->runtime.allocator;
    *watch = (miniml_watch){.seen = model->checkpoint.rows_seen};
    if (model->head.kind != MINIML_KIND_AUTOENCODER)
        return MINIML_OK;
    size_t *rows = miniml_subset_shuffle(&fit->rows, watch->seen, allocator);
    const size_t most = miniml_min(fit->rows.count, window_of(model));
    watch->rows = (miniml_subset){fit->rows.matrix, rows, 0, NULL};
    watch->errors = miniml_allocate(allocator, most, sizeof *watch->errors);
    watch->scratch = miniml_allocate(allocator, miniml_model_scratch_size(model), 1);
    if (!rows || !watch->errors || !watch->scratch ||
        !miniml_precision_copy(&watch->precision, &model->precision, allocator))
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < fit->rows.count && watch->rows.count < most; i++)
        if (!fit->rows.weights || fit->rows.weights[rows[i]] > 0)
            rows[watch->rows.count++] = rows[i];
    MINIML_TRY(miniml_model_run_subset(model, MINIML_OUTPUT_ERROR, MINIML_ALL_MEMBERS, &watch->rows,
                                       watch->errors, NULL, error));
    return miniml_model_detects(model)
               ? miniml_detector_learn(&watch->precision, model, &fit->rows,
                                       model->training_rows + watch->seen, error)
               : MINIML_OK;
}

/* A long pass may leave its own rows' errors far behind. If so, they follow its typical change. */
static void follow_long_pass(const miniml_watch *watch, const miniml_model *model) {
    uint32_t changes[PROBE_ROWS];
    for (size_t i = 0; i < PROBE_ROWS; i++) {
        const miniml_row row = miniml_row_of(watch->rows.matrix, watch->rows.rows[i]);
        float after = 0;
        const bool known =
            watch->errors[i] > 0 &&
            !miniml_model_run_one(model, MINIML_OUTPUT_ERROR, &row, &after, watch->scratch, NULL);
        changes[i] = miniml_float_rank(known ? after / watch->errors[i] : 1);
    }
    const float change = miniml_ranked_float(miniml_select(changes, PROBE_ROWS, PROBE_ROWS / 2));
    if (change > NOTABLE_CHANGE || change < 1 / NOTABLE_CHANGE)
        for (size_t i = 0; i < watch->rows.count; i++)
            watch->errors[i] *= change;
}

void miniml_watch_commit(miniml_watch *watch, miniml_model *model) {
    const size_t count = watch->rows.count;
    if (count == 0)
        return;
    const miniml_precision old = model->precision;
    model->precision = watch->precision;
    watch->precision = old;
    if (count >= LONG_PASS)
        follow_long_pass(watch, model);
    /* Every second row displaces an old one, so a young stream forgets its untrained start. */
    const size_t grown = model->held_out_count + (count + 1 - (size_t)(watch->seen % 2)) / 2;
    miniml_thresholds_add(model, watch->errors, count,
                          miniml_min(miniml_max(grown, count), window_of(model)));
}

void miniml_watch_close(const miniml_watch *watch) {
    miniml_release(watch->rows.rows);
    miniml_release(watch->errors);
    miniml_release(watch->scratch);
    miniml_release(watch->precision.values);
}
