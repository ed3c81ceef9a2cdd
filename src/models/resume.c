/* A warm start: the rest of a cancelled fit, or else a new run from the model's weights. */
#include "models/fit.h"

#include <string.h>

static size_t epochs_done(const miniml_fit *fit) {
    const size_t batches = miniml_groups(fit->model->training_rows, fit->trainer.plan.batch);
    return (size_t)(fit->original->checkpoint.step / batches);
}

/* A checkpoint may come from a file, so nothing is assumed. */
static bool finishes_a_fit(const miniml_fit *fit) {
    const miniml_checkpoint *checkpoint = &fit->original->checkpoint;
    const miniml_summary *before = &fit->original->summary;
    const size_t rows = fit->model->training_rows;
    return checkpoint->pause == MINIML_PAUSE_FIT && fit->original->training_rows == rows &&
           checkpoint->planned_steps == miniml_plan_steps(&fit->trainer.plan, rows) &&
           checkpoint->step <= checkpoint->planned_steps &&
           miniml_model_has_code(fit->model) == (before->stage_count > 0) &&
           epochs_done(fit) <= before->history_count && before->best_epoch <= epochs_done(fit) &&
           (!checkpoint->fingerprint || checkpoint->fingerprint == miniml_fit_fingerprint(fit));
}

/* Takes over the checkpoint, history and stages of the cancelled fit. */
static miniml_status resume(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    miniml_trainer *trainer = &fit->trainer;
    const miniml_summary *before = &fit->original->summary;
    trainer->epochs_done = epochs_done(fit);
    trainer->best_epoch = before->best_epoch;
    trainer->observer.stage_count = miniml_max(1, before->stage_count);
    trainer->observer.stage = trainer->observer.stage_count - 1;
    model->summary.pretrain = before->pretrain;
    model->summary.pca_error = before->pca_error;
    model->summary.history_count = before->history_count - trainer->epochs_done;
    MINIML_TRY(miniml_fit_begin(fit, model->summary.history_count + trainer->plan.epochs, error));
    if (before->history_count > 0)
        memcpy(fit->history, before->history, before->history_count * sizeof *fit->history);
    if (before->stage_count > 0)
        memcpy(fit->stages, before->stages, before->stage_count * sizeof *fit->stages);
    return miniml_checkpoint_copy(&model->checkpoint, &fit->original->checkpoint,
                                  miniml_network_floats(&model->network), &model->runtime.allocator)
               ? MINIML_OK
               : MINIML_NO_MEMORY(error);
}

static miniml_status restart(miniml_fit *fit, miniml_error *error) {
    MINIML_TRY(miniml_fit_begin(fit, fit->trainer.plan.epochs, error));
    return miniml_fit_grade_start(fit, error);
}

miniml_status miniml_fit_further(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    MINIML_TRY(miniml_model_copy_layers(model, fit->original, fit->original->network.depth, error));
    if (!model->schema)
        MINIML_TRY(miniml_schema_copy(&model->schema, fit->data->schema, &model->runtime.allocator,
                                      error));
    miniml_transform_adopt(&model->input, model->schema);
    MINIML_TRY(miniml_fit_choose_rows(fit, error));
    if (miniml_fit_lacks_cells(fit))
        MINIML_TRY(miniml_fit_fill(fit, error));
    MINIML_TRY(miniml_fit_hold_out(fit, error));
    model->summary.encoder_rate = fit->original->summary.encoder_rate;
    miniml_fit_plan(fit);
    MINIML_TRY(finishes_a_fit(fit) ? resume(fit, error) : restart(fit, error));
    return miniml_fit_train(fit, error);
}
