/* Tells malignant tumours from benign ones: first with the classic three-layer BP network, then
 * with the default classifier. Draws classic_loss.svg in the current folder.
 *
 *     breast_cancer examples/data/breast_cancer
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

#define SEEDS 10

/* Fits a new classifier and scores it on the test rows. The caller frees it. */
static int fit(miniml_classifier **model, const miniml_options *options,
               const miniml_contents *train, const miniml_contents *test, miniml_scores *scores,
               miniml_error *error) {
    return miniml_classifier_create(model, options, error) ||
           miniml_classifier_fit(*model, train->inputs, train->labels, error) ||
           miniml_classifier_score(*model, test->inputs, test->labels, scores, error);
}

static void print_losses(const miniml_summary *summary) {
    for (size_t i = 0; i < summary->history_count; i += 10)
        printf("  iteration %3zu  loss %.6f\n", i, summary->history[i].loss);
}

/* Boosting would give these rows more weight in its next round. */
static int print_mistakes(const miniml_classifier *model, const miniml_contents *data,
                          miniml_error *error) {
    size_t right = 0;
    size_t *rows = (size_t *)malloc(data->rows * sizeof *rows);
    if (!rows) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return 1;
    }
    miniml_status status =
        miniml_classifier_review(model, data->inputs, data->labels, rows, &right, error);
    if (status == MINIML_OK) {
        printf("  %zu of %zu training rows are right. The misclassified rows:", right, data->rows);
        for (size_t i = right; i < data->rows; i++)
            printf("%s %3zu", (i - right) % 18 ? "" : "\n   ", rows[i]);
        printf("\n");
    }
    free(rows);
    return status != MINIML_OK;
}

static int run_classic(const miniml_contents *train, const miniml_contents *test,
                       miniml_scores *scores, miniml_error *error) {
    miniml_classifier *model = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIC_CLASSIFIER);

    printf("Classic BP: %zu-%zu-1, sigmoid, raw inputs, full-batch gradient descent\n",
           miniml_matrix_columns(train->inputs), options.layers[0]);
    int failed = fit(&model, &options, train, test, scores, error);
    if (!failed) {
        print_losses(miniml_model_summary(miniml_classifier_model(model)));
        failed = print_mistakes(model, train, error) ||
                 miniml_model_plot_loss(miniml_classifier_model(model), "classic_loss.svg", error);
    }
    if (!failed)
        printf("  Test accuracy %.1f%%. The loss is drawn in classic_loss.svg.\n",
               100 * scores->accuracy);
    miniml_classifier_free(model);
    return failed;
}

/* Raw inputs saturate the sigmoids, so the classic recipe depends on its luck at the start. */
static int run_classic_seeds(const miniml_contents *train, const miniml_contents *test,
                             miniml_error *error) {
    double lowest = 1;
    double highest = 0;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIC_CLASSIFIER);

    for (options.seed = 0; options.seed < SEEDS; options.seed++) {
        miniml_classifier *model = NULL;
        miniml_scores scores;
        int failed = fit(&model, &options, train, test, &scores, error);
        miniml_classifier_free(model);
        if (failed)
            return 1;
        lowest = scores.accuracy < lowest ? scores.accuracy : lowest;
        highest = scores.accuracy > highest ? scores.accuracy : highest;
    }
    printf("  The recipe is fragile: over %d seeds it scores from %.1f%% to %.1f%%.\n", SEEDS,
           100 * lowest, 100 * highest);
    return 0;
}

static int run_default(const miniml_contents *train, const miniml_contents *test,
                       miniml_scores *scores, miniml_error *error) {
    miniml_classifier *model = NULL;
    int failed = fit(&model, NULL, train, test, scores, error);
    if (!failed)
        printf("Default classifier: scaled inputs, ReLU, cross-entropy, AdamW\n"
               "  Test accuracy %.1f%%, ROC AUC %.3f.\n",
               100 * scores->accuracy, scores->roc_auc);
    miniml_classifier_free(model);
    return failed;
}

int main(int argc, char **argv) {
    const char *folder = argc > 1 ? argv[1] : "examples/data/breast_cancer";
    char train_path[FILENAME_MAX];
    char test_path[FILENAME_MAX];
    snprintf(train_path, sizeof train_path, "%s/train.csv", folder);
    snprintf(test_path, sizeof test_path, "%s/test.csv", folder);

    miniml_dataset *train_file = NULL;
    miniml_dataset *test_file = NULL;
    miniml_error error;
    int failed = miniml_dataset_read(&train_file, train_path, NULL, &error) ||
                 miniml_dataset_read_like(&test_file, test_path, train_file, NULL, &error);

    const miniml_contents *train = miniml_dataset_contents(train_file);
    const miniml_contents *test = miniml_dataset_contents(test_file);
    miniml_scores classic;
    miniml_scores modern;
    failed = failed || run_classic(train, test, &classic, &error) ||
             run_classic_seeds(train, test, &error) || run_default(train, test, &modern, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("classic_accuracy=%.4f accuracy=%.4f\n", classic.accuracy, modern.accuracy);

    miniml_dataset_free(test_file);
    miniml_dataset_free(train_file);
    return failed;
}
