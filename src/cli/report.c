/* Datasets, models and scores in words. */
#include "cli/cli.h"

#include <string.h>

#define FAR_CELLS_SHOWN 5

const char *kind_name(int kind) {
    return miniml_options_word("preset", kind); /* each kind's own preset has its number */
}

#define NAMES_SHOWN 8

/* One line for all the columns that have the same use as the one at `first`. */
static void report_use(const miniml_contents *contents, size_t first) {
    const char *use = contents->accounts[first].use;
    char names[512] = "", rest[64] = "";
    size_t count = 0, inputs = 0;
    for (size_t i = 0; i < contents->account_count; i++) {
        const miniml_account *account = &contents->accounts[i];
        if (strcmp(account->use, use) != 0)
            continue;
        if (i < first)
            return;
        inputs += account->inputs;
        size_t at = strlen(names);
        const char *comma = count ? ", " : "";
        if (count++ >= NAMES_SHOWN)
            snprintf(rest, sizeof rest, " and %zu more", count - NAMES_SHOWN);
        else if (account->name && *account->name)
            snprintf(names + at, sizeof names - at, "%s%.48s", comma, account->name);
        else
            snprintf(names + at, sizeof names - at, "%scolumn %zu", comma, account->column);
    }
    if (inputs)
        say(stderr, "  %s%s: %s (%zu input%s).", names, rest, use, PLURAL(inputs));
    else
        say(stderr, "  %s%s: %s.", names, rest, use);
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
    bool dropped = false;
    for (size_t i = 0; i < contents->account_count; i++) {
        report_use(contents, i);
        dropped |= strstr(contents->accounts[i].use, "counter") != NULL;
    }
    if (dropped)
        say(stderr, "  To learn from a counter, name it in --numeric.");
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

bool is_detector(const miniml_model *model) {
    miniml_options options;
    miniml_model_get_options(model, &options);
    return options.preset == MINIML_PRESET_DETECTOR;
}

void report_network(FILE *stream, const miniml_model *model) {
    const miniml_summary *summary = miniml_model_summary(model);
    size_t weights = 0;
    fprintf(stream, "Model: %s %zu", is_detector(model) ? "detector" : kind_name(summary->kind),
            summary->inputs);
    for (size_t i = 0; i < summary->layer_count; i++) {
        fprintf(stream, "-%zu", summary->layers[i].outputs);
        weights += (summary->layers[i].inputs + 1) * summary->layers[i].outputs;
    }
    if (summary->members > 1)
        fprintf(stream, " x %zu members", summary->members);
    if (summary->curves)
        fprintf(stream, ", curves on %zu input%s", PLURAL(summary->curved_inputs));
    if (summary->class_count)
        fprintf(stream, ", %zu classes", summary->class_count);
    fprintf(stream, ", %zu weights, scale %s.\n", weights * summary->members,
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
    fprintf(stream, "Trained for %zu epoch%s on %zu row%s%s, batch %zu, rate %.3g", PLURAL(epochs),
            PLURAL(summary->training_rows), summary->members > 1 ? " a member" : "", summary->batch,
            summary->rate);
    if (summary->kind == MINIML_KIND_AUTOENCODER)
        fprintf(stream, ", pretrain %s", miniml_options_word("pretrain", summary->pretrain));
    if (summary->encoder_rate > 0)
        fprintf(stream, ", and %g of that in the encoder", summary->encoder_rate);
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

const char *label_text(const miniml_model *model, int label, char number[LABEL_SIZE]) {
    const char *name = miniml_model_label_name(model, label);
    snprintf(number, LABEL_SIZE, "%d", label);
    return name ? name : number;
}

void report_far_cells(const miniml_model *model, const miniml_dataset *data, bool trained) {
    miniml_far_cell cells[256];
    size_t count = 0;
    size_t shown[2] = {0, 0}; /* inputs and targets */
    if (miniml_model_far_cells(model, data, cells, COUNT(cells), &count, NULL) || count == 0)
        return;
    say(stderr, "Found %zu cell%s far from %s:", PLURAL(count),
        trained ? "the rest" : "what the model was trained on");
    for (size_t i = 0; i < count && i < COUNT(cells); i++) {
        const miniml_far_cell *cell = &cells[i];
        const char *name = cell->is_target ? miniml_dataset_target_name(data, cell->column)
                                           : miniml_model_input_name(model, cell->column);
        char number[32];
        snprintf(number, sizeof number, "%s %zu", cell->is_target ? "target" : "input",
                 cell->column + 1);
        if (shown[cell->is_target]++ < FAR_CELLS_SHOWN)
            say(stderr, "  %g in row %zu, %s%s", (double)cell->value, cell->row + 1,
                name ? name : number, cell->is_target && trained ? "; the row is left out" : "");
    }
    if (trained && shown[1])
        say(stderr, "If such targets are real, --scale standard keeps their rows.");
}

/* A named rate holds out the rows that it needs, up to half, unless --validation fixes them. */
static const char *threshold_advice(const miniml_summary *summary, const miniml_options *options) {
    const size_t most = (summary->training_rows + summary->validation_rows) / 2;
    if (options->validation >= 0)
        return "Leave out --validation, or raise it.";
    if (most >= 99)
        return "Give --false-alarms 0.01 to hold them out.";
    return most >= 19 ? "Try --false-alarms 0.05." : "Train on more rows: even 5% need 38 in all.";
}

static void report_threshold(FILE *stream, const miniml_model *model) {
    const miniml_summary *summary = miniml_model_summary(model);
    miniml_options options;
    miniml_model_get_options(model, &options);
    char number[LABEL_SIZE];
    if (summary->class_count && applies(summary->threshold))
        say(stream, "It answers %s from a probability of %.4g up.",
            label_text(model, summary->classes[1], number), summary->threshold);
    else if (applies(summary->threshold) && (is_detector(model) || options.false_alarms > 0))
        say(stream, "An error above %.6g is an anomaly, with %g%% false alarms.",
            summary->threshold, options.false_alarms > 0 ? 100 * options.false_alarms : 1);
    else if (is_detector(model))
        say(stream, "It has no threshold: 1%% false alarms need 99 held-out rows. %s",
            threshold_advice(summary, &options));
    if (summary->best_f1 > 0)
        say(stream, "That gives the rarer class, %s, its best F1: %.2f on held-out rows.",
            label_text(model, summary->best_f1_label, number), summary->best_f1);
}

void report_quality(FILE *stream, const miniml_model *model) {
    const miniml_summary *summary = miniml_model_summary(model);
    if (summary->variances && summary->total_variance > 0)
        report_variances(stream, summary);
    if (!summary->training_rows || !applies(summary->score))
        return;
    if (summary->kind == MINIML_KIND_CLASSIFIER)
        fprintf(stream, "Accuracy %.1f%%", 100 * summary->score);
    else if (summary->kind == MINIML_KIND_REGRESSOR)
        fprintf(stream, "R squared %.4f", fabs(summary->score) < 0.00005 ? 0 : summary->score);
    else
        fprintf(stream, "%s error %.4g", is_detector(model) ? "Mean" : "Reconstruction",
                summary->score);

    if (summary->validation_rows)
        fprintf(stream, " on %zu validation row%s", PLURAL(summary->validation_rows));
    else
        fprintf(stream, " on the %zu training row%s", PLURAL(summary->training_rows));
    if (summary->kind == MINIML_KIND_AUTOENCODER && applies(summary->pca_error))
        fprintf(stream, "; PCA's is %.4g", summary->pca_error);
    else if (summary->kind == MINIML_KIND_CLASSIFIER && applies(summary->baseline))
        fprintf(stream, "; always answering the commonest class gives %.1f%%",
                100 * summary->baseline);
    else if (applies(summary->baseline))
        fputs("; always answering the mean gives 0", stream);
    fputs(".\n", stream);

    report_threshold(stream, model);
    char number[LABEL_SIZE];
    if (applies(summary->rare_recall))
        say(stream, "Class %s is rare: its recall is %.2f, and its average precision %.2f.",
            label_text(model, summary->rare_label, number), summary->rare_recall,
            summary->rare_average_precision);
}

void report_thresholds(FILE *stream, const miniml_summary *summary) {
    static const char *const shares[] = {"Half of the rows have an error", ", 99%", ", 99.9%"};
    for (size_t i = 0; i < COUNT(shares) && applies(summary->thresholds[i]); i++)
        fprintf(stream, "%s below %.4g", shares[i], summary->thresholds[i]);
    if (applies(summary->thresholds[0]))
        fputs(".\n", stream);
}

const char *score_text(double score, char text[SCORE_SIZE]) {
    const bool whole = fabs(score) >= 999.5 && fabs(score) < 1e9;
    snprintf(text, SCORE_SIZE, whole ? "%.0f" : "%#.4g", score);
    return text;
}

static void print_scores(FILE *stream, const miniml_scores *scores, bool json) {
    const struct {
        const char *name;
        double value;
    } rows[] = {{"accuracy", scores->accuracy},
                {"precision", scores->precision},
                {"recall", scores->recall},
                {"false_alarms", scores->false_alarms},
                {"f1", scores->f1},
                {"roc_auc", scores->roc_auc},
                {"average_precision", scores->average_precision},
                {"log_loss", scores->log_loss},
                {"r2", scores->r2},
                {"rmse", scores->rmse},
                {"reconstruction_error", scores->reconstruction_error}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (!applies(rows[i].value))
            continue;
        char text[SCORE_SIZE];
        if (!json)
            fprintf(stream, "  %-17s %s\n", rows[i].name, score_text(rows[i].value, text));
        else if (fabs(rows[i].value) == HUGE_VAL)
            fprintf(stream, ", \"%s\": null", rows[i].name);
        else
            fprintf(stream, ", \"%s\": %.15g", rows[i].name, rows[i].value);
    }
}

static void report_alarms(FILE *stream, const miniml_summary *summary,
                          const miniml_scores *scores) {
    if (!applies(scores->roc_auc))
        say(stream,
            "The areas need two labels, of which anomalies are 1 against 0, or else the rarer.");
    else if (!applies(scores->recall))
        say(stream, "It has no threshold, so it raises no alarms.");
    else
        say(stream,
            "Its threshold of %.6g catches %.3g%% of the anomalies, with false alarms on %.3g%% of "
            "the usual rows.",
            summary->threshold, 100 * scores->recall, 100 * scores->false_alarms);
}

/* Whether the model's classes and the data's labels are just two in all; `pair` gets them. */
static bool find_two_labels(int pair[2], const miniml_summary *summary,
                            const miniml_contents *contents) {
    const size_t classes = summary->class_count;
    pair[0] = pair[1] = contents->labels[0];
    for (size_t i = 0; i < classes + contents->rows; i++) {
        const int label = i < classes ? summary->classes[i] : contents->labels[i - classes];
        if (label == pair[0] || label == pair[1])
            continue;
        if (pair[0] != pair[1])
            return false;
        pair[label > pair[0]] = label;
    }
    return pair[0] != pair[1];
}

void report_scored_class(FILE *stream, const miniml_model *model, const miniml_dataset *data,
                         const miniml_scores *scores) {
    static const char subject[] = "Precision, recall, f1 and the areas are";
    const miniml_contents *contents = miniml_dataset_contents(data);
    int pair[2];
    if (contents->labels && is_detector(model))
        report_alarms(stream, miniml_model_summary(model), scores);
    if (!contents->labels || !applies(scores->accuracy))
        return;
    if (!find_two_labels(pair, miniml_model_summary(model), contents)) {
        say(stream, "%s means over the classes.", subject);
        return;
    }
    size_t seconds = 0;
    for (size_t row = 0; row < contents->rows; row++)
        seconds += contents->labels[row] == pair[1];
    const char *first = miniml_dataset_label_name(data, pair[0]),
               *second = miniml_dataset_label_name(data, pair[1]);
    const bool commoner = 2 * seconds > contents->rows;
    const char *remark = commoner ? ", the commoner" : "";
    if (second)
        say(stream, "%s those of class %s%s.", subject, second, remark);
    else
        say(stream, "%s those of class %d%s.", subject, pair[1], remark);
    if (commoner && first && second)
        say(stream, "For those of %s, train with --classes \"%s,%s\".", first, second, first);
    else if (commoner)
        say(stream, "For those of %d, give it the larger label.", pair[0]);
}

void report_scores(FILE *stream, const miniml_scores *scores) {
    print_scores(stream, scores, false);
}

void report_scores_json(FILE *stream, const miniml_scores *scores, size_t rows) {
    fprintf(stream, "{\"rows\": %zu", rows);
    print_scores(stream, scores, true);
    fputs("}\n", stream);
}
