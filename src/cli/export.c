/* The verb export, and what it says that 8-bit weights lose. */
#include "cli/cli.h"

/* The rows on which two models' outputs differ, and the most that any cell does. */
typedef struct difference {
    size_t rows;
    double largest;
} difference;

static miniml_status compare(difference *found, miniml_model *const models[2], miniml_output output,
                             const miniml_matrix *x, miniml_error *error) {
    miniml_matrix *exact = NULL, *rounded = NULL;
    miniml_status status = miniml_model_run(&exact, models[0], output, x, error);
    if (!status)
        status = miniml_model_run(&rounded, models[1], output, x, error);
    *found = (difference){0, 0};
    for (size_t r = 0; !status && r < miniml_matrix_rows(x); r++) {
        const float *a = miniml_matrix_row(exact, r), *b = miniml_matrix_row(rounded, r);
        double largest = 0;
        for (size_t c = 0; c < miniml_matrix_columns(exact); c++)
            largest = fmax(largest, fabs((double)a[c] - (double)b[c]));
        found->rows += largest > 0;
        found->largest = fmax(found->largest, largest);
    }
    miniml_matrix_free(exact);
    miniml_matrix_free(rounded);
    return status;
}

static miniml_status report_answers(miniml_model *const models[2], const miniml_matrix *x,
                                    miniml_error *error) {
    const bool labels = miniml_model_width(models[0], MINIML_OUTPUT_CLASS) > 0;
    const bool errors = miniml_model_width(models[0], MINIML_OUTPUT_ERROR) > 0;
    difference found;
    miniml_status status =
        compare(&found, models, errors ? MINIML_OUTPUT_ERROR : MINIML_OUTPUT_ANSWER, x, error);
    if (status)
        return status;
    say(stderr, "  %s moves by at most %.3g",
        errors   ? "an error"
        : labels ? "a probability"
                 : "a value",
        found.largest);
    if (labels)
        status = compare(&found, models, MINIML_OUTPUT_CLASS, x, error);
    if (labels && !status)
        say(stderr, "  the label changes on %zu row%s", PLURAL(found.rows));
    return status;
}

/* Says nothing of data that has no targets. */
static void report_lost_scores(miniml_model *const models[2], const miniml_dataset *data) {
    miniml_scores exact, rounded;
    if (miniml_model_score(models[0], data, &exact, NULL) ||
        miniml_model_score(models[1], data, &rounded, NULL))
        return;
    const struct {
        const char *name;
        double exact, rounded;
    } rows[] = {{"accuracy", exact.accuracy, rounded.accuracy},
                {"roc_auc", exact.roc_auc, rounded.roc_auc},
                {"log_loss", exact.log_loss, rounded.log_loss},
                {"rmse", exact.rmse, rounded.rmse},
                {"reconstruction_error", exact.reconstruction_error, rounded.reconstruction_error}};
    char from[SCORE_SIZE], to[SCORE_SIZE];
    for (size_t i = 0; i < COUNT(rows); i++)
        if (applies(rows[i].exact))
            say(stderr, "  %s goes from %s to %s", rows[i].name, score_text(rows[i].exact, from),
                score_text(rows[i].rounded, to));
}

static int export_integers(const request *given, miniml_model *model, miniml_options *options) {
    const char *path = given->flags[FLAG_INT8];
    miniml_model *models[2] = {model, NULL};
    miniml_dataset *data = NULL;
    miniml_error error;
    /* A row with no target still gives ranges, but the others could then not be scored. */
    options->keep_unlabelled = miniml_model_width(model, MINIML_OUTPUT_ERROR) > 0;
    if (miniml_dataset_read_for(&data, path, model, options, &error)) {
        options->keep_unlabelled = 1;
        if (miniml_dataset_read_for(&data, path, model, options, &error))
            return fail_with(&error);
    }
    const miniml_contents *contents = miniml_dataset_contents(data);
    report_repairs(contents);
    int status = EXIT_OK;
    if (miniml_model_export_int8(model, given->flags[FLAG_OUTPUT], contents->inputs, &models[1],
                                 &error)) {
        status = fail_over_arguments(&error);
    } else {
        say(stderr, "With 8-bit weights, on %zu row%s of %s:", PLURAL(contents->rows), path);
        if (report_answers(models, contents->inputs, &error))
            status = fail_with(&error);
        else
            report_lost_scores(models, data);
    }
    miniml_model_free(models[1]);
    miniml_dataset_free(data);
    return status;
}

int run_export(const request *given) {
    miniml_model *model = NULL;
    miniml_options options;
    miniml_error error;
    if (take_options(&options, MINIML_PRESET_CLASSIFIER, given))
        return EXIT_USAGE;
    const char *inputs[] = {given->operands[0], given->flags[FLAG_INT8], options.labels};
    int status = check_outputs(given, inputs, COUNT(inputs));
    if (status)
        return status;
    if (miniml_model_load(&model, given->operands[0], &options, &error))
        return fail_with(&error);
    if (given->flags[FLAG_INT8])
        status = export_integers(given, model, &options);
    else if (miniml_model_export(model, given->flags[FLAG_OUTPUT], &error))
        status = fail_over_arguments(&error);
    miniml_model_free(model);
    return status;
}
