/* K-fold cross-validation, for the user and for the choices that a fit makes by trial. */
#include "base/random.h"
#include "models/fit.h"
#include "models/score.h"

/* `dealt` lists the rows so that every `folds`th makes a fair fold. `rows` is room for them all. */
static miniml_status score_fold(miniml_scorer *scorer, const miniml_fit *whole,
                                const miniml_options *options, const size_t *dealt, size_t *rows,
                                size_t fold, size_t folds, miniml_error *error) {
    const miniml_contents *contents = &whole->data->contents;
    const size_t count = whole->rows.count;
    const size_t tests = miniml_groups(count - fold, folds);
    miniml_subset training = {contents->inputs, rows + tests, 0, contents->weights};
    miniml_subset test = {contents->inputs, rows, 0, contents->weights};
    for (size_t i = 0; i < count; i++)
        rows[i % folds == fold ? test.count++ : tests + training.count++] = dealt[i];
    miniml_shuffle(rows + tests, training.count, fold); /* undoes the grouping by class */
    if (miniml_subset_total_weight(&training) == 0)
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "too few rows have any weight for %zu folds",
                           folds);

    miniml_fit fit = {.original = whole->original,
                      .data = whole->data,
                      .rows = training,
                      .encoder_rate = whole->encoder_rate};
    MINIML_TRY(miniml_model_blank(&fit.model, whole->original, error));
    fit.model->options = *options;
    miniml_status status = miniml_fit_afresh(&fit, error);
    miniml_fit_close(&fit);
    if (!status)
        status = miniml_scorer_add(scorer, fit.model, MINIML_ALL_MEMBERS, &test, NULL, error);
    miniml_model_free(fit.model);
    return status;
}

/* A fold may be too small to score alone, so all held-out answers are pooled and scored once. */
static miniml_status score_folds(const miniml_fit *whole, const miniml_options *options,
                                 size_t folds, size_t runs, miniml_scorer *scorer,
                                 miniml_error *error) {
    const miniml_model *model = whole->model;
    const miniml_allocator *allocator = &model->runtime.allocator;
    const miniml_contents *data = &whole->data->contents;
    const size_t count = whole->rows.count;
    MINIML_TRY(miniml_scorer_open(scorer, model, data, count, true, error));
    size_t *dealt = miniml_allocate(allocator, count, 2 * sizeof *dealt);
    for (size_t i = 0; dealt && i < count; i++)
        dealt[i] = miniml_subset_row(&whole->rows, i);
    const int *labels = scorer->classes ? data->labels : NULL;
    miniml_status status = MINIML_OK;
    if (!dealt || !miniml_rows_deal(dealt, count, labels, options->seed, allocator))
        status = MINIML_NO_MEMORY(error);
    for (size_t fold = 0; fold < miniml_min(runs, count) && !status; fold++)
        status = score_fold(scorer, whole, options, dealt, dealt + count, fold, folds, error);
    miniml_release(dealt);
    return status;
}

/* A trial's epochs are not the fit's, so the observer hears only enough to cancel. */
static int report_trial(void *context, const miniml_progress *trial) {
    const miniml_fit *fit = context;
    const miniml_options *options = &fit->model->options;
    const size_t done = fit->trainer.epochs_done;
    const miniml_progress progress = {.stage_count = 1,
                                      .epoch = done,
                                      .epoch_count = fit->trainer.plan.epochs,
                                      .fraction = done > 0,
                                      .loss = (double)NAN,
                                      .validation_loss = (double)NAN};
    (void)trial;
    return options->progress && options->progress(options->progress_context, &progress);
}

miniml_status miniml_fit_try(const miniml_fit *fit, size_t folds, size_t runs,
                             miniml_scorer *scorer, miniml_error *error) {
    miniml_options quiet = fit->model->options;
    quiet.threshold = MINIML_AUTO;
    quiet.progress = report_trial;
    quiet.progress_context = miniml_unconst(fit);
    return score_folds(fit, &quiet, folds, runs, scorer, error);
}

miniml_status miniml_model_cross_validate(const miniml_model *model, const miniml_dataset *data,
                                          size_t folds, miniml_scores *scores,
                                          miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(data, error);
    MINIML_REQUIRE(scores, error);
    if (folds < 2 || folds > data->contents.inputs->rows)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "folds must be from 2 to the %zu rows, not %zu",
                           data->contents.inputs->rows, folds);
    miniml_fit whole = {.original = model, .data = data, .rows = miniml_all_rows(&data->contents)};
    MINIML_TRY(miniml_model_blank(&whole.model, model, error));
    miniml_scorer scorer = {0};
    miniml_status status = miniml_check_training(whole.model, model->encoder, data, error);
    if (!status)
        status = score_folds(&whole, &model->options, folds, folds, &scorer, error);
    if (!status)
        status = miniml_scorer_finish(&scorer, scores, error);
    miniml_scorer_close(&scorer);
    miniml_model_free(whole.model);
    return status;
}
