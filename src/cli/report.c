/* Datasets, models and scores in words. */
#include "cli/cli.h"

const char *kind_name(int kind) {
    return miniml_options_word("preset", kind); /* each kind's own preset has its number */
}

void report_contents(const char *path, const miniml_contents *contents, const char *targets,
                     size_t count) {
    size_t inputs = miniml_matrix_columns(contents->inputs);
    const char *lead = count > 1 ? "; the targets are " : "; the target is ";
    char text[96] = "";
    if (contents->text_columns)
        snprintf(text, sizeof text, " and %zu text column%s (%zu inputs)",
                 PLURAL(contents->text_columns), inputs);
    say(stderr, "Read %s: %zu row%s, %zu number column%s%s%s%s.", path, PLURAL(contents->rows),
        PLURAL(contents->number_columns), text, count ? lead : "", targets);
    if (contents->found_no_header)
        say(stderr,
            "Found no header, so the first row is data; if it holds names, give --header yes.");
    report_repairs(contents);
}

void report_repairs(const miniml_contents *contents) {
    if (contents->missing_cells)
        say(stderr, "Filled %zu missing cell%s.", PLURAL(contents->missing_cells));
    if (contents->unlabelled_rows)
        say(stderr, "Left out %zu row%s with no target.", PLURAL(contents->unlabelled_rows));
    if (contents->empty_rows)
        say(stderr, "Skipped %zu empty row%s; to get an answer for one, write NA in a cell.",
            PLURAL(contents->empty_rows));
    if (contents->unseen_categories)
        say(stderr, "Found %zu cell%s with a category unseen in training.",
            PLURAL(contents->unseen_categories));
    if (contents->dropped_cells)
        say(stderr, "Left out %zu cell%s past the training file's last column.",
            PLURAL(contents->dropped_cells));
}

void report_network(FILE *stream, const miniml_summary *summary) {
    size_t weights = 0;
    fprintf(stream, "Model: %s %zu", kind_name(summary->kind), summary->inputs);
    for (size_t i = 0; i < summary->layer_count; i++) {
        fprintf(stream, "-%zu", summary->layers[i].outputs);
        weights += (summary->layers[i].inputs + 1) * summary->layers[i].outputs;
    }
    if (summary->class_count)
        fprintf(stream, ", %zu classes", summary->class_count);
    fprintf(stream, ", %zu weights, scale %s.\n", weights,
            miniml_options_word("scale", summary->scale));
}

/* The epochs of the last stage, in which the whole network trains. */
static size_t count_epochs(const miniml_summary *summary) {
    size_t epochs = 0;
    for (size_t i = 0; i < summary->history_count; i++)
        epochs += summary->history[i].stage == summary->history[summary->history_count - 1].stage;
    return epochs;
}

void report_training(FILE *stream, const miniml_summary *summary, bool ran_to_end) {
    if (!summary->training_rows || summary->kind == MINIML_KIND_PCA)
        return;
    size_t epochs = count_epochs(summary);
    fprintf(stream, "Trained for %zu epoch%s on %zu row%s, batch %zu, rate %.3g", PLURAL(epochs),
            PLURAL(summary->training_rows), summary->batch, summary->rate);
    if (summary->kind == MINIML_KIND_AUTOENCODER)
        fprintf(stream, ", pretrain %s", miniml_options_word("pretrain", summary->pretrain));
    fputs(".\n", stream);

    for (size_t i = 0; summary->stage_count > 1 && i < summary->stage_count; i++) {
        const miniml_stage *stage = &summary->stages[i];
        fprintf(stream,
                "  Stage %zu, %zu to %zu: error %.4g to %.4g by row, %.4g to %.4g by cell.\n",
                i + 1, stage->inputs, stage->code, stage->error_before, stage->error_after,
                stage->error_before / (double)stage->inputs,
                stage->error_after / (double)stage->inputs);
    }
    if (summary->best_epoch == 0 && summary->pretrain == MINIML_PRETRAIN_PCA)
        fprintf(stream, "Training did not beat PCA, so the model is PCA%s.\n",
                ran_to_end ? ", refitted on all rows" : "");
    else if (summary->best_epoch == 0)
        fputs("No epoch improved on the first weights, so the model keeps those.\n", stream);
    else if (summary->best_epoch != epochs)
        fprintf(stream, "Kept the weights of epoch %zu, the best.\n", summary->best_epoch);
}

static void report_variances(FILE *stream, const miniml_summary *summary) {
    enum { MOST_SHOWN = 10 };
    const size_t count = summary->layers[0].outputs;
    double explained = 0;
    fputs("Explained variance:", stream);
    for (size_t i = 0; i < count; i++) {
        const double percent = 100 * summary->variances[i] / summary->total_variance;
        explained += percent;
        if (i < MOST_SHOWN)
            fprintf(stream, "%s %.3g%%", i ? "," : "", percent);
    }
    if (count > MOST_SHOWN)
        fprintf(stream, " and %zu more", count - MOST_SHOWN);
    fprintf(stream, "; %.4g%% in all.\n", explained);
}

void report_quality(FILE *stream, const miniml_summary *summary) {
    if (summary->variances && summary->total_variance > 0)
        report_variances(stream, summary);
    if (!summary->training_rows || !applies(summary->score))
        return;
    if (summary->kind == MINIML_KIND_CLASSIFIER)
        fprintf(stream, "Accuracy %.1f%%", 100 * summary->score);
    else if (summary->kind == MINIML_KIND_REGRESSOR)
        fprintf(stream, "R squared %.4f", summary->score);
    else
        fprintf(stream, "Reconstruction error %.4g", summary->score);

    if (summary->validation_rows)
        fprintf(stream, " on %zu validation row%s", PLURAL(summary->validation_rows));
    else
        fprintf(stream, " on the %zu training row%s", PLURAL(summary->training_rows));
    if (summary->kind == MINIML_KIND_AUTOENCODER && applies(summary->pca_error))
        fprintf(stream, "; PCA's is %.4g", summary->pca_error);
    fputs(".\n", stream);
}

static void print_scores(FILE *stream, const miniml_scores *scores, bool json) {
    const struct {
        const char *name;
        double value;
    } rows[] = {{"accuracy", scores->accuracy},
                {"precision", scores->precision},
                {"recall", scores->recall},
                {"f1", scores->f1},
                {"roc_auc", scores->roc_auc},
                {"log_loss", scores->log_loss},
                {"r2", scores->r2},
                {"rmse", scores->rmse},
                {"reconstruction_error", scores->reconstruction_error}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (!applies(rows[i].value))
            continue;
        if (!json)
            fprintf(stream, "  %-10s %#.4g\n", rows[i].name, rows[i].value);
        else if (fabs(rows[i].value) == HUGE_VAL)
            fprintf(stream, ", \"%s\": null", rows[i].name);
        else
            fprintf(stream, ", \"%s\": %.15g", rows[i].name, rows[i].value);
    }
}

void report_scores(FILE *stream, const miniml_scores *scores) {
    print_scores(stream, scores, false);
}

void report_scores_json(FILE *stream, const miniml_scores *scores, size_t rows) {
    fprintf(stream, "{\"rows\": %zu", rows);
    print_scores(stream, scores, true);
    fputs("}\n", stream);
}
