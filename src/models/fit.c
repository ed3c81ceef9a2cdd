/* A fit from new weights. */
#include "models/fit.h"

#include "models/words.h"
#include "train/pretrain.h"

/* Runs the stages before the last, if there are any. */
static miniml_status pretrain_layers(miniml_fit *fit, miniml_error *error) {
    miniml_summary *summary = &fit->model->summary;
    miniml_trainer *trainer = &fit->trainer;
    for (; trainer->observer.stage + 1 < trainer->observer.stage_count; trainer->observer.stage++) {
        trainer->history = fit->history + summary->history_count;
        const miniml_status status =
            miniml_pretrain_stage(trainer, summary->pretrain == MINIML_PRETRAIN_MIRRORED,
                                  &fit->stages[summary->stage_count++], error);
        summary->history_count += trainer->epochs_done;
        if (status == MINIML_CANCELLED)
            trainer->checkpoint->pause = MINIML_PAUSE_PRETRAIN;
        if (status)
            return status;
    }
    return MINIML_OK;
}

miniml_status miniml_fit_afresh(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    miniml_trainer *trainer = &fit->trainer;
    if (model->head.kind == MINIML_KIND_PCA)
        return miniml_prepare(fit, error);
    MINIML_TRY(miniml_fit_design(fit, true, error));
    MINIML_TRY(miniml_fit_hold_out(fit, error));
    MINIML_TRY(miniml_weigh_words(fit, error));
    MINIML_TRY(miniml_fit_start_at_base(fit, error));
    MINIML_TRY(miniml_fit_choose_encoder_rate(fit, error));
    miniml_fit_plan(fit);

    const int start = model->summary.pretrain = miniml_model_pretraining(model);
    const size_t stages = start > MINIML_PRETRAIN_PCA ? model->encoder_layers : 0;
    trainer->observer.stage_count += stages;
    MINIML_TRY(miniml_fit_begin(fit, stages * trainer->plan.pretrain_epochs + trainer->plan.epochs,
                                error));
    const miniml_status status =
        start == MINIML_PRETRAIN_PCA
            ? miniml_pretrain_pca(trainer, &trainer->splits->training.x, false, NULL, error)
            : pretrain_layers(fit, error);
    if (status && miniml_fit_keeps_model(status))
        MINIML_TRY(miniml_fit_grade(fit, error));
    MINIML_TRY(status);
    MINIML_TRY(miniml_fit_grade_start(fit, error));
    return miniml_fit_train(fit, error);
}

miniml_status miniml_model_fit(miniml_model *model, const miniml_dataset *training,
                               const miniml_dataset *validation, miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(training, error);
    const bool warm = model->options.warm_start && model->network.depth > 0 &&
                      model->head.kind != MINIML_KIND_PCA &&
                      model->checkpoint.pause != MINIML_PAUSE_PRETRAIN;
    return miniml_fit_draft(model, warm ? miniml_fit_further : miniml_fit_afresh, warm, training,
                            validation, error);
}
