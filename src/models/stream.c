/* Partial fits. One is too short to afford a draft, so it allocates first and then works in place.
 */
#include "models/fit.h"

#define LEAST_SAMPLE 8 /* rows from which a partial fit may prepare a model by itself */

static miniml_status take_pass(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    miniml_trainer *trainer = &fit->trainer;
    MINIML_TRY(miniml_fit_split(fit, 0, error));
    miniml_epoch *history = miniml_allocate(&model->runtime.allocator, 1, sizeof *history);
    if (!history)
        return MINIML_NO_MEMORY(error);

    /* A cancelled fit's optimiser belongs to other weights, so it is set aside. */
    miniml_checkpoint fresh = {0};
    const bool goes_on = model->checkpoint.pause == MINIML_PAUSE_PARTIAL;
    const size_t rows = model->training_rows ? model->training_rows : fit->rows.count;
    trainer->plan = miniml_default_plan(model, &fit->rows, rows, (double)rows, true);
    trainer->observer.progress = NULL;
    trainer->checkpoint = goes_on ? &model->checkpoint : &fresh;
    trainer->history = history;
    /* As long as a stream is no longer than a fit would be, it is penalised as that fit is. After
     * that its rows must be new ones, and an automatic penalty fades. */
    const double surplus =
        (double)trainer->checkpoint->rows_seen - (double)trainer->plan.epochs * (double)rows;
    trainer->plan.penalised_rows += model->options.l2 < 0 ? fmax(surplus, 0) : 0;
    miniml_trainer_start_team(trainer, 1, 0);
    const miniml_status status =
        miniml_train_partly(trainer, miniml_plan_steps(&trainer->plan, rows), error);

    miniml_summary *summary = &model->summary;
    miniml_release(status ? history : summary->history);
    MINIML_TRY(status);
    if (!goes_on) {
        miniml_checkpoint_clear(&model->checkpoint);
        model->checkpoint = fresh;
    }
    miniml_release(model->checkpoint.learner); /* the optimiser may no longer suit it */
    model->checkpoint.learner = NULL;
    summary->history = history;
    summary->history_count = summary->best_epoch = 1;
    summary->stage_count = 0;
    miniml_model_forget_fit(model);
    return MINIML_OK;
}

static miniml_status stream(miniml_model *model, const miniml_dataset *data, miniml_error *error) {
    miniml_fit fit = {.model = model, .data = data, .rows = miniml_all_rows(&data->contents)};
    miniml_watch watch;
    miniml_status status = miniml_watch_open(&watch, &fit, error);
    if (!status)
        status = take_pass(&fit, error);
    if (!status)
        miniml_watch_commit(&watch, model);
    miniml_watch_close(&watch);
    miniml_fit_close(&fit);
    return status;
}

static miniml_status prepare_and_stream(miniml_fit *fit, miniml_error *error) {
    MINIML_TRY(miniml_prepare(fit, error));
    return stream(fit->model, fit->data, error);
}

miniml_status miniml_model_fit_partly(miniml_model *model, const miniml_dataset *data,
                                      miniml_error *error) {
    if (model->network.depth > 0) {
        MINIML_TRY(miniml_check_training(model, NULL, data, error));
        return stream(model, data, error);
    }
    if (data->contents.rows < LEAST_SAMPLE &&
        (model->options.scale != MINIML_SCALE_NONE || model->head.kind == MINIML_KIND_REGRESSOR))
        return MINIML_FAIL(error, MINIML_ERROR_UNFITTED,
                           "%zu rows are too few to fix a new model's scaling for good; prepare it "
                           "on a larger sample first",
                           data->contents.rows);
    return miniml_fit_draft(model, prepare_and_stream, false, data, NULL, error);
}
