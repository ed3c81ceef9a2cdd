/* The verbs that run a model on a file: predict, encode, reconstruct, explain and eval. */
#include "cli/cli.h"

#include <stdlib.h>

/* A larger confusion matrix would not fit a screen. */
#define MOST_CLASSES_SHOWN 12

typedef enum purpose { TO_PREDICT, TO_ENCODE, TO_EXPLAIN, TO_SCORE } purpose;

typedef struct application {
    miniml_model *model;
    miniml_dataset *data;
} application;

static int check_kind(const request *given, const miniml_model *model, purpose use) {
    int kind = miniml_model_summary(model)->kind;
    bool encodes = kind == MINIML_KIND_AUTOENCODER || kind == MINIML_KIND_PCA;
    const char *path = given->operands[0];
    if (use == TO_PREDICT && is_detector(model))
        return fail(EXIT_FAILED, "%s is a detector: use reconstruct --errors for each row's error",
                    path);
    if (use == TO_PREDICT && encodes)
        return fail(EXIT_FAILED, "%s is an autoencoder: use encode or reconstruct", path);
    if (use == TO_ENCODE && !encodes)
        return fail(EXIT_FAILED, "%s is a %s, not an autoencoder: use predict", path,
                    kind_name(kind));
    if (given->flags[FLAG_PROBABILITIES] && kind != MINIML_KIND_CLASSIFIER)
        return fail(EXIT_FAILED, "%s is a regressor, and gives no probabilities", path);
    return EXIT_OK;
}

static miniml_preset preset_for(int kind) {
    if (kind == MINIML_KIND_CLASSIFIER)
        return MINIML_PRESET_CLASSIFIER;
    return kind == MINIML_KIND_REGRESSOR ? MINIML_PRESET_REGRESSOR : MINIML_PRESET_AUTOENCODER;
}

/* Loads the model, and reads the data as its training file was read. */
static int begin(application *job, const request *given, purpose use) {
    miniml_options options;
    miniml_error error;
    *job = (application){NULL, NULL};
    if (take_options(&options, MINIML_PRESET_CLASSIFIER, given))
        return EXIT_USAGE;
    const char *inputs[] = {given->operands[0], given->operands[1], options.labels};
    int status = check_outputs(given, inputs, COUNT(inputs));
    if (status)
        return status;

    if (miniml_model_load(&job->model, given->operands[0], &options, &error))
        return fail_with(&error);
    int kind = miniml_model_summary(job->model)->kind;
    if (check_kind(given, job->model, use) || take_options(&options, preset_for(kind), given))
        return EXIT_FAILED;

    options.keep_unlabelled = use != TO_SCORE || (options.preset == MINIML_PRESET_AUTOENCODER &&
                                                  !is_detector(job->model));
    if (miniml_dataset_read_for(&job->data, given->operands[1], job->model, &options, &error))
        return fail_with(&error);
    report_repairs(miniml_dataset_contents(job->data));
    report_far_cells(job->model, job->data, false);
    return EXIT_OK;
}

static int end(application *job, int status) {
    miniml_dataset_free(job->data);
    miniml_model_free(job->model);
    return status;
}

static int write_results(const application *job, miniml_output output, const char *path) {
    miniml_error error;
    if (path) {
        if (miniml_model_write_results(job->model, output, job->data, path, &error))
            return fail_with(&error);
        return EXIT_OK;
    }
    FILE *stream = NULL;
    if (open_results(&stream))
        return EXIT_FAILED;
    if (miniml_model_print_results(job->model, output, job->data, stream, &error))
        return close_results(stream, fail_with(&error));
    return close_results(stream, EXIT_OK);
}

int run_predict(const request *given) {
    application job;
    int status = begin(&job, given, TO_PREDICT);
    if (status)
        return end(&job, status);
    bool labels = miniml_model_classifier(job.model) && !given->flags[FLAG_PROBABILITIES];
    miniml_output output = labels ? MINIML_OUTPUT_CLASS : MINIML_OUTPUT_ANSWER;
    return end(&job, write_results(&job, output, given->flags[FLAG_OUTPUT]));
}

int run_encode(const request *given) {
    const char *plot = given->flags[FLAG_PLOT];
    application job;
    miniml_error error;
    int status = begin(&job, given, TO_ENCODE);
    if (status)
        return end(&job, status);
    if (plot && miniml_model_plot_codes(job.model, job.data, plot, &error))
        return end(&job, fail_with(&error));
    return end(&job, write_results(&job, MINIML_OUTPUT_ANSWER, given->flags[FLAG_OUTPUT]));
}

int run_reconstruct(const request *given) {
    application job;
    int status = begin(&job, given, TO_ENCODE);
    if (status)
        return end(&job, status);
    miniml_output output =
        given->flags[FLAG_ERRORS] ? MINIML_OUTPUT_ERROR : MINIML_OUTPUT_RECONSTRUCTION;
    return end(&job, write_results(&job, output, given->flags[FLAG_OUTPUT]));
}

static int explain(const request *given, const application *job, miniml_explainer *explainer) {
    const char *plot = given->flags[FLAG_PLOT];
    bool by_row = given->flags[FLAG_ROWS] != NULL;
    miniml_error error;
    FILE *stream = NULL;
    if (open_results(&stream))
        return EXIT_FAILED;
    if (miniml_explain_dataset(explainer, job->data, by_row ? stream : NULL, NULL, &error) ||
        (plot && miniml_explainer_plot(explainer, plot, &error)) ||
        (!by_row && miniml_explainer_print(explainer, stream, &error)))
        return close_results(stream, fail_with(&error));
    return close_results(stream, EXIT_OK);
}

int run_explain(const request *given) {
    application job;
    miniml_explainer *explainer = NULL;
    miniml_error error;
    int status = begin(&job, given, TO_EXPLAIN);
    if (status == EXIT_OK && miniml_explainer_create(&explainer, job.model, &error))
        status = fail_with(&error);
    if (status == EXIT_OK)
        status = explain(given, &job, explainer);
    miniml_explainer_free(explainer);
    return end(&job, status);
}

static int compare_labels(const void *first, const void *second) {
    int a = *(const int *)first, b = *(const int *)second;
    return (a > b) - (a < b);
}

static void report_unseen_labels(const application *job, bool json) {
    const miniml_summary *summary = miniml_model_summary(job->model);
    const miniml_contents *contents = miniml_dataset_contents(job->data);
    size_t count = 0;
    int example = 0;
    for (size_t row = 0; summary->class_count && row < contents->rows; row++)
        if (!bsearch(&contents->labels[row], summary->classes, summary->class_count,
                     sizeof *summary->classes, compare_labels) &&
            !count++)
            example = contents->labels[row];
    if (!count)
        return;
    char number[16];
    snprintf(number, sizeof number, "%d", example);
    const char *name = miniml_dataset_label_name(job->data, example);
    say(stderr,
        "Found %zu row%s with a label unseen in training, such as \"%s\". Those count as wrong%s.",
        PLURAL(count), name ? name : number, json ? "" : ", and there is no confusion matrix");
}

/* Prints nothing for a model that is no classifier, has too many classes, or meets a new label. */
static void print_confusion(const application *job) {
    const miniml_summary *summary = miniml_model_summary(job->model);
    const miniml_contents *contents = miniml_dataset_contents(job->data);
    size_t classes = summary->class_count;
    size_t counts[MOST_CLASSES_SHOWN * MOST_CLASSES_SHOWN];
    if (classes == 0 || classes > MOST_CLASSES_SHOWN ||
        miniml_classifier_confusion(miniml_model_classifier(job->model), contents->inputs,
                                    contents->labels, counts, NULL))
        return;

    int width = snprintf(NULL, 0, "%zu", contents->rows);
    puts("Confusion matrix: a line for each true class, a column for each predicted one");
    for (size_t truth = 0; truth < classes; truth++) {
        for (size_t guess = 0; guess < classes; guess++)
            printf("  %*zu", width, counts[truth * classes + guess]);
        const char *name = miniml_model_label_name(job->model, summary->classes[truth]);
        if (name)
            say(stdout, "  %s", name);
        else
            say(stdout, "  (label %d)", summary->classes[truth]);
    }
}

int run_eval(const request *given) {
    application job;
    miniml_scores scores;
    miniml_error error;
    int status = begin(&job, given, TO_SCORE);
    if (status)
        return end(&job, status);
    const miniml_contents *contents = miniml_dataset_contents(job.data);
    if (!contents->labels && !contents->targets &&
        preset_for(miniml_model_summary(job.model)->kind) != MINIML_PRESET_AUTOENCODER)
        return end(&job, fail(EXIT_FAILED,
                              "%s has no targets to score against: name their column with "
                              "--target, or their file with --labels",
                              given->operands[1]));
    if (miniml_model_score(job.model, job.data, &scores, &error))
        return end(&job, fail_with(&error));

    report_unseen_labels(&job, given->flags[FLAG_JSON] != NULL);
    size_t rows = contents->rows;
    if (given->flags[FLAG_JSON]) {
        report_scores_json(stdout, &scores, rows);
    } else {
        say(stdout, "Scores on %zu row%s of %s:", PLURAL(rows), given->operands[1]);
        report_scores(stdout, &scores);
        report_scored_class(stdout, job.model, job.data, &scores);
        print_confusion(&job);
    }
    return end(&job, close_results(stdout, EXIT_OK));
}
