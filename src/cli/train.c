/* miniml train */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

#define PATH_SIZE 8192 /* more than any system takes */

typedef struct training {
    const request *given;
    miniml_options options;
    size_t folds; /* 0 for no cross-validation */
    meter progress;
    miniml_model *model;
    miniml_autoencoder *encoder;
    miniml_dataset *data;
} training;

static int take_folds(size_t *folds, const char *text) {
    if (!text)
        return EXIT_OK;
    size_t digits = strspn(text, "0123456789");
    *folds = digits <= 9 && !text[digits] ? strtoul(text, NULL, 10) : 0;
    if (*folds < 2)
        return fail(EXIT_USAGE, "--folds needs a whole number from 2 up, not '%s'", text);
    return EXIT_OK;
}

/* Everything that can be wrong with the command line shows here, before the data is read. */
static int plan(training *job) {
    const request *given = job->given;
    miniml_preset preset = MINIML_PRESET_CLASSIFIER;
    if (take_preset(&preset, given) || take_options(&job->options, preset, given) ||
        take_folds(&job->folds, given->flags[FLAG_FOLDS]) ||
        check_model_name(given->flags[FLAG_OUTPUT]))
        return EXIT_USAGE;

    bool autoencoder = strcmp(given->operands[0], "autoencoder") == 0;
    if (autoencoder && job->options.layer_count == 0)
        return fail(EXIT_USAGE, "an autoencoder needs --layers, its widths down to the code, such "
                                "as --layers 1000,500,50");
    bool pca = preset == MINIML_PRESET_PCA;
    if (pca && job->options.layer_count != 1)
        return fail(EXIT_USAGE, "PCA needs --layers, its number of components, such as --layers 2");
    if (pca && given->flags[FLAG_PLOT])
        return fail(EXIT_USAGE, "PCA has no loss to plot; `miniml encode --plot` draws its codes");
    if ((autoencoder || pca || preset == MINIML_PRESET_DETECTOR) && given->flags[FLAG_ENCODER])
        return fail(EXIT_USAGE, "--encoder is for a classifier or a regressor");
    if (job->options.freeze_encoder && !given->flags[FLAG_ENCODER])
        return fail(EXIT_USAGE, "--freeze-encoder needs --encoder");
    if (!autoencoder && job->options.pretrain > MINIML_PRETRAIN_NONE)
        return fail(EXIT_USAGE,
                    "--pretrain is for an autoencoder: train one, and give it as --encoder");

    miniml_error error;
    job->options.progress = meter_update;
    job->options.progress_context = &job->progress;
    if (miniml_model_create(&job->model, &job->options, &error))
        return fail_over_arguments(&error);

    const char *inputs[] = {given->operands[1], job->options.labels, given->flags[FLAG_ENCODER]};
    return check_outputs(given, inputs, COUNT(inputs));
}

/* Each target by its name or else its column, as far as a line has room. */
static void list_targets(char *text, size_t size, const miniml_dataset *data, size_t count) {
    enum { ITEM_ROOM = 256 };
    size_t length = 0, listed = 0;
    for (; listed < count && length + ITEM_ROOM < size; listed++) {
        const char *name = miniml_dataset_target_name(data, listed), *comma = listed ? ", " : "";
        if (name && *name)
            snprintf(text + length, size - length, "%s%.200s", comma, name);
        else
            snprintf(text + length, size - length, "%scolumn %zu", comma,
                     miniml_dataset_target_column(data, listed));
        length += strlen(text + length);
    }
    if (listed < count)
        snprintf(text + length, size - length, " and %zu more", count - listed);
}

static void describe_data(const training *job) {
    const miniml_contents *contents = miniml_dataset_contents(job->data);
    size_t count = contents->targets ? miniml_matrix_columns(contents->targets) : 1;
    char targets[1536] = "";
    if (miniml_dataset_target_column(job->data, 0) ||
        (contents->target_name && *contents->target_name))
        list_targets(targets, sizeof targets, job->data, count);
    else if (job->options.labels)
        snprintf(targets, sizeof targets, "in %s", job->options.labels);
    else if (contents->labels || contents->targets)
        snprintf(targets, sizeof targets, "at the start of each line");
    report_contents(job->given->operands[1], contents, targets, *targets ? count : 0);
    if (contents->unlabelled_rows && miniml_dataset_label_name(job->data, 0))
        say(stderr, "If a label such as NA is a class, list all the classes in --classes.");
}

static int read_data(training *job) {
    const char *path = job->given->operands[1];
    const char *encoder = job->given->flags[FLAG_ENCODER];
    miniml_error error;
    if (encoder) {
        if (miniml_autoencoder_load(&job->encoder, encoder, &job->options, &error) ||
            miniml_model_set_encoder(job->model, job->encoder, &error) ||
            miniml_dataset_read_for(&job->data, path, miniml_autoencoder_model(job->encoder),
                                    &job->options, &error))
            return fail_with(&error);
    } else if (miniml_dataset_read(&job->data, path, &job->options, &error)) {
        return fail_with(&error);
    }
    return EXIT_OK;
}

static int cross_validate(training *job) {
    miniml_scores scores;
    miniml_error error;
    meter_start(&job->progress, job->folds);
    miniml_status status =
        miniml_model_cross_validate(job->model, job->data, job->folds, &scores, &error);
    meter_clear(&job->progress);
    if (status == MINIML_CANCELLED)
        return fail(EXIT_FAILED,
                    "stopped during cross-validation, before there was a model to save");
    if (status)
        return fail_with(&error);
    say(stderr, "Cross-validated over %zu folds, on held-out rows:", job->folds);
    report_scores(stderr, &scores);
    if (!is_detector(job->model))
        report_scored_class(stderr, job->model, job->data, &scores);
    return EXIT_OK;
}

/* For an autoencoder that did not start as PCA. The validation rows are the library's secret, so
 * both are scored on all rows. The model is saved by now, so a failure is only a note. */
static void compare_with_pca(const training *job) {
    const miniml_summary *summary = miniml_model_summary(job->model);
    const miniml_matrix *x = miniml_dataset_contents(job->data)->inputs;
    size_t width = miniml_model_width(job->model, MINIML_OUTPUT_ANSWER);
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_PCA);
    options.scale = summary->scale;
    options.threads = job->options.threads;

    miniml_pca *pca = NULL;
    miniml_scores ours;
    miniml_scores theirs;
    miniml_error error;
    if (miniml_pca_fit(&pca, x, width, &options, &error) ||
        miniml_pca_score(pca, x, &theirs, &error) ||
        miniml_model_score(job->model, job->data, &ours, &error))
        say(stderr, "There is no PCA to compare it with: %s", error.message);
    else
        say(stderr, "On all %zu rows its error is %.4g; PCA's is %.4g.", miniml_matrix_rows(x),
            ours.reconstruction_error, theirs.reconstruction_error);
    miniml_pca_free(pca);
}

static void report(const training *job, bool stopped) {
    const miniml_summary *summary = miniml_model_summary(job->model);
    report_network(stderr, job->model);
    report_training(stderr, summary, !stopped);
    report_far_cells(job->model, job->data, true);
    report_quality(stderr, job->model);
    if (summary->class_count > 10 &&
        2 * summary->class_count > miniml_dataset_contents(job->data)->rows)
        say(stderr, "There are nearly as many classes as rows: if the target is an amount, train a "
                    "regressor.");
    if (stopped)
        return;
    if (summary->kind == MINIML_KIND_AUTOENCODER && !applies(summary->pca_error) &&
        !is_detector(job->model))
        compare_with_pca(job);
    if (!summary->validation_rows && !job->folds && summary->kind != MINIML_KIND_PCA)
        say(stderr, "Training rows flatter a model: --folds 5 scores it on held-out rows.");
}

/* `path` if it holds no file, and otherwise the first free one of NAME.stopped.ENDING,
 * NAME.stopped-2.ENDING and so on. */
static const char *free_path(char beside[PATH_SIZE], const char *path) {
    const char *ending = strrchr(path, '.'), *chosen = path;
    if (!ending || ending == path || strpbrk(ending - 1, "/\\"))
        ending = strchr(path, '\0');
    for (size_t copy = 1; holds_file(chosen); copy++, chosen = beside) {
        char number[32] = "";
        if (copy > 1)
            snprintf(number, sizeof number, "-%zu", copy);
        snprintf(beside, PATH_SIZE, "%.*s.stopped%s%s", (int)(ending - path), path, number, ending);
    }
    return chosen;
}

/* A fit that diverged or was stopped must not replace a model that may be better. */
static int fit_and_save(training *job) {
    const char *wanted = job->given->flags[FLAG_OUTPUT];
    const char *plot = job->given->flags[FLAG_PLOT];
    miniml_error error;
    meter_start(&job->progress, 0);
    miniml_status status = miniml_model_fit(job->model, job->data, NULL, &error);
    meter_clear(&job->progress);

    bool stopped = status == MINIML_CANCELLED;
    if (stopped && !miniml_model_summary(job->model)->history_count)
        return fail(EXIT_FAILED, "stopped%s before there was a model to save",
                    job->options.preset == MINIML_PRESET_PCA ? "" : " in the first epoch,");
    char beside[PATH_SIZE];
    const char *output = stopped ? free_path(beside, wanted) : wanted;
    if ((status && !stopped) || miniml_model_save(job->model, output, &error))
        return fail_with(&error);
    report(job, stopped);
    say(stderr, stopped ? "Stopped early. Saved the best model so far as %s." : "Saved %s.",
        output);
    if (output != wanted)
        say(stderr, "%s is as it was.", wanted);

    if (plot &&
        miniml_model_plot_loss(job->model, stopped ? free_path(beside, plot) : plot, &error))
        return fail_with(&error);
    return EXIT_OK;
}

int run_train(const request *given) {
    training job = {.given = given};
    int status = plan(&job);
    if (status == EXIT_OK)
        status = read_data(&job);
    if (status == EXIT_OK) {
        catch_interrupts();
        describe_data(&job);
        status = job.folds ? cross_validate(&job) : EXIT_OK;
    }
    if (status == EXIT_OK)
        status = fit_and_save(&job);

    miniml_dataset_free(job.data);
    miniml_model_free(job.model);
    miniml_autoencoder_free(job.encoder);
    return status;
}
