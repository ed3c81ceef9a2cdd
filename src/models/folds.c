/* K-fold cross-validation. */
#include "base/random.h"
#include "models/fit.h"
#include "models/score.h"

#include <string.h>

#define SCORE_COUNT (offsetof(miniml_scores, reserved) / sizeof(double))

/* `dealt` lists the rows so that every `folds`th makes a fair fold. `rows` is room for them all. */
static miniml_status score_fold(const miniml_model *model, const miniml_dataset *data,
                                const size_t *dealt, size_t *rows, size_t fold, size_t folds,
                                miniml_scores *scores, miniml_error *error) {
    const miniml_contents *contents = &data->contents;
    const size_t count = contents->inputs->rows;
    const size_t tests = miniml_groups(count - fold, folds);
    miniml_subset training = {contents->inputs, rows + tests, 0, contents->weights};
    miniml_subset test = {contents->inputs, rows, 0, contents->weights};
    for (size_t i = 0; i < count; i++)
        rows[i % folds == fold ? test.count++ : tests + training.count++] = dealt[i];
    miniml_shuffle(rows + tests, training.count, fold); /* undoes the grouping by class */
    if (miniml_subset_total_weight(&training) == 0 || miniml_subset_total_weight(&test) == 0)
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "too few rows have any weight for %zu folds",
                           folds);

    miniml_fit fit = {.original = model, .data = data, .rows = training};
    MINIML_TRY(miniml_model_blank(&fit.model, model, error));
    miniml_status status =
        fold == 0 ? miniml_check_training(fit.model, model->encoder, data, error) : MINIML_OK;
    if (!status)
        status = miniml_fit_afresh(&fit, error);
    miniml_fit_close(&fit);
    if (!status)
        status = miniml_model_score_rows(fit.model, contents, &test, scores, error);
    miniml_model_free(fit.model);
    return status;
}

miniml_status miniml_model_cross_validate(const miniml_model *model, const miniml_dataset *data,
                                          size_t folds, miniml_scores *scores,
                                          miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(data, error);
    MINIML_REQUIRE(scores, error);
    const miniml_allocator *allocator = &model->runtime.allocator;
    const size_t count = data->contents.inputs->rows;
    if (folds < 2 || folds > count)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "folds must be from 2 to the %zu rows, not %zu", count, folds);
    size_t *dealt = miniml_allocate(allocator, count, 2 * sizeof *dealt);
    for (size_t r = 0; dealt && r < count; r++)
        dealt[r] = r;
    const int *labels = model->head.kind == MINIML_KIND_CLASSIFIER ? data->contents.labels : NULL;
    miniml_status status =
        dealt && miniml_rows_deal(dealt, count, labels, model->options.seed, allocator)
            ? MINIML_OK
            : MINIML_NO_MEMORY(error);

    /* A score that a fold cannot give, such as the ROC AUC of one class, is left out of its mean.
     */
    double sums[SCORE_COUNT] = {0};
    double counts[SCORE_COUNT] = {0};
    miniml_scores found = {0};
    for (size_t fold = 0; fold < folds && !status; fold++) {
        double values[SCORE_COUNT];
        status = score_fold(model, data, dealt, dealt + count, fold, folds, &found, error);
        memcpy(values, &found, sizeof values);
        for (size_t i = 0; i < SCORE_COUNT; i++) {
            sums[i] += isnan(values[i]) ? 0 : values[i];
            counts[i] += !isnan(values[i]);
        }
    }
    miniml_release(dealt);
    for (size_t i = 0; i < SCORE_COUNT; i++)
        sums[i] = counts[i] > 0 ? sums[i] / counts[i] : (double)NAN;
    memcpy(&found, sums, sizeof sums);
    if (!status)
        *scores = found;
    return status;
}
