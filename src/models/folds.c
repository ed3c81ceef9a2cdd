/* K-fold cross-validation. */
#include "base/random.h"
#include "models/fit.h"
#include "models/score.h"

/* `dealt` lists the rows so that every `folds`th makes a fair fold. `rows` is room for them all. */
static miniml_status score_fold(miniml_scorer *scorer, const miniml_model *model,
                                const miniml_dataset *data, const size_t *dealt, size_t *rows,
                                size_t fold, size_t folds, miniml_error *error) {
    const miniml_contents *contents = &data->contents;
    const size_t count = contents->inputs->rows;
    const size_t tests = miniml_groups(count - fold, folds);
    miniml_subset training = {contents->inputs, rows + tests, 0, contents->weights};
    miniml_subset test = {contents->inputs, rows, 0, contents->weights};
    for (size_t i = 0; i < count; i++)
        rows[i % folds == fold ? test.count++ : tests + training.count++] = dealt[i];
    miniml_shuffle(rows + tests, training.count, fold); /* undoes the grouping by class */
    if (miniml_subset_total_weight(&training) == 0)
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "too few rows have any weight for %zu folds",
                           folds);

    miniml_fit fit = {.original = model, .data = data, .rows = training};
    MINIML_TRY(miniml_model_blank(&fit.model, model, error));
    miniml_status status = miniml_fit_afresh(&fit, error);
    miniml_fit_close(&fit);
    if (!status)
        status = miniml_scorer_add(scorer, fit.model, MINIML_ALL_MEMBERS, &test, NULL, error);
    miniml_model_free(fit.model);
    return status;
}

/* A fold may be too small to score alone, so all held-out answers are pooled and scored once. */
static miniml_status score_folds(const miniml_model *model, const miniml_model *blank,
                                 const miniml_dataset *data, size_t folds, miniml_scores *scores,
                                 miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    const size_t count = data->contents.inputs->rows;
    MINIML_TRY(miniml_check_training(blank, model->encoder, data, error));
    miniml_scorer scorer;
    miniml_status status = miniml_scorer_open(&scorer, blank, &data->contents, count, true, error);
    size_t *dealt = miniml_allocate(allocator, count, 2 * sizeof *dealt);
    for (size_t r = 0; dealt && r < count; r++)
        dealt[r] = r;
    const int *labels = scorer.classes ? data->contents.labels : NULL;
    if (!dealt || !miniml_rows_deal(dealt, count, labels, model->options.seed, allocator))
        status = MINIML_NO_MEMORY(error);
    for (size_t fold = 0; fold < folds && !status; fold++)
        status = score_fold(&scorer, model, data, dealt, dealt + count, fold, folds, error);
    if (!status)
        status = miniml_scorer_finish(&scorer, scores, error);
    miniml_release(dealt);
    miniml_scorer_close(&scorer);
    return status;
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
    miniml_model *blank = NULL;
    MINIML_TRY(miniml_model_blank(&blank, model, error));
    const miniml_status status = score_folds(model, blank, data, folds, scores, error);
    miniml_model_free(blank);
    return status;
}
