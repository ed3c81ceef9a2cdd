/* Fixing a model's shape and start, with no training. That is all that a PCA needs. */
#include "models/fit.h"

#include "train/pretrain.h"

miniml_status miniml_prepare(miniml_fit *fit, miniml_error *error) {
    miniml_summary *summary = &fit->model->summary;
    if (fit->model->options.threshold == MINIML_BEST_F1)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "only a classifier's whole fit can find the best F1; give the option "
                           "\"threshold\" a number");
    MINIML_TRY(miniml_fit_design(fit, false, error));
    MINIML_TRY(miniml_fit_split(fit, 0, error));
    MINIML_TRY(miniml_fit_start_at_base(fit, error));
    miniml_fit_plan(fit);
    const bool as_pca = miniml_model_pretraining(fit->model) == MINIML_PRETRAIN_PCA;
    summary->pretrain = as_pca ? MINIML_PRETRAIN_PCA : MINIML_PRETRAIN_NONE;
    MINIML_TRY(miniml_fit_begin(fit, 0, error));
    if (as_pca) {
        const bool is_pca = fit->model->head.kind == MINIML_KIND_PCA;
        const miniml_status status = miniml_pretrain_pca(&fit->trainer, &fit->examples.x, is_pca,
                                                         is_pca ? summary : NULL, error);
        fit->abandoned = status != MINIML_OK;
        MINIML_TRY(status);
    }
    MINIML_TRY(miniml_fit_grade(fit, error));
    summary->pca_error = as_pca ? summary->score : (double)NAN;
    return MINIML_OK;
}

miniml_status miniml_model_prepare(miniml_model *model, const miniml_dataset *data,
                                   miniml_error *error) {
    return miniml_fit_draft(model, miniml_prepare, false, data, NULL, error);
}
