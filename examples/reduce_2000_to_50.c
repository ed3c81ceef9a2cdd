/* Reduces 2000 word counts to 50 numbers with an autoencoder, then with PCA, and compares how much
 * each keeps. Draws autoencoder_loss.svg in the current folder.
 *
 *     reduce_2000_to_50 examples/data/wordnet
 */
#include <miniml.h>
#include <stdio.h>

#define CODE_WIDTH 50

typedef struct result {
    miniml_scores reconstruction; /* of the test rows */
    miniml_scores topics;         /* of a linear classifier on the test rows' codes */
} result;

/* Returning non-zero would cancel the fit. */
static int show_progress(void *context, const miniml_progress *progress) {
    (void)context;
    if (progress->epoch_ended) {
        printf("  epoch %2zu of %zu  loss %.4f  validation loss %.4f\n", progress->epoch,
               progress->epoch_count, progress->loss, progress->validation_loss);
        fflush(stdout);
    }
    return 0;
}

/* Scores a fitted autoencoder or PCA. The answer of either is its codes. */
static int judge(const miniml_model *reducer, const miniml_dataset *train_file,
                 const miniml_dataset *test_file, result *found, miniml_error *error) {
    const miniml_contents *train = miniml_dataset_contents(train_file);
    const miniml_contents *test = miniml_dataset_contents(test_file);
    miniml_matrix *train_codes = NULL;
    miniml_matrix *test_codes = NULL;
    miniml_classifier *linear = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.layer_count = 0;

    int failed =
        miniml_model_score(reducer, test_file, &found->reconstruction, error) ||
        miniml_model_run(&train_codes, reducer, MINIML_OUTPUT_ANSWER, train->inputs, error) ||
        miniml_model_run(&test_codes, reducer, MINIML_OUTPUT_ANSWER, test->inputs, error) ||
        miniml_classifier_create(&linear, &options, error) ||
        miniml_classifier_fit(linear, train_codes, train->labels, error) ||
        miniml_classifier_score(linear, test_codes, test->labels, &found->topics, error);
    if (!failed)
        printf("  Test error %.4f. A linear classifier on the codes gets %.1f%% of the topics.\n",
               found->reconstruction.reconstruction_error, 100 * found->topics.accuracy);

    miniml_classifier_free(linear);
    miniml_matrix_free(test_codes);
    miniml_matrix_free(train_codes);
    return failed;
}

static int run_autoencoder(const miniml_dataset *train, const miniml_dataset *test, result *found,
                           miniml_error *error) {
    const miniml_matrix *x = miniml_dataset_contents(train)->inputs;
    miniml_autoencoder *model = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_AUTOENCODER);
    options.layer_count = 3;
    options.layers[0] = 1000;
    options.layers[1] = 500;
    options.layers[2] = CODE_WIDTH;
    options.scale = MINIML_SCALE_TFIDF;
    options.progress = show_progress;

    printf("Autoencoder %zu-1000-500-%d on %zu definitions, with tf-idf\n",
           miniml_matrix_columns(x), CODE_WIDTH, miniml_matrix_rows(x));
    int failed =
        miniml_autoencoder_create(&model, &options, error) ||
        miniml_autoencoder_fit(model, x, error) ||
        miniml_model_plot_loss(miniml_autoencoder_model(model), "autoencoder_loss.svg", error) ||
        judge(miniml_autoencoder_model(model), train, test, found, error);
    miniml_autoencoder_free(model);
    return failed;
}

static int run_pca(const miniml_dataset *train, const miniml_dataset *test, result *found,
                   miniml_error *error) {
    const miniml_matrix *x = miniml_dataset_contents(train)->inputs;
    miniml_pca *pca = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_PCA);
    options.scale = MINIML_SCALE_TFIDF;

    printf("PCA to %d components, with tf-idf\n", CODE_WIDTH);
    int failed = miniml_pca_fit(&pca, x, CODE_WIDTH, &options, error) ||
                 judge(miniml_pca_model(pca), train, test, found, error);
    miniml_pca_free(pca);
    return failed;
}

int main(int argc, char **argv) {
    const char *folder = argc > 1 ? argv[1] : "examples/data/wordnet";
    char train_path[FILENAME_MAX];
    char test_path[FILENAME_MAX];
    snprintf(train_path, sizeof train_path, "%s/train.svm", folder);
    snprintf(test_path, sizeof test_path, "%s/test.svm", folder);

    miniml_dataset *train = NULL;
    miniml_dataset *test = NULL;
    miniml_error error;
    result deep;
    result pca;

    /* The test file never uses the last word, so it takes its width from the training file. */
    int failed = miniml_dataset_read(&train, train_path, NULL, &error) ||
                 miniml_dataset_read_like(&test, test_path, train, NULL, &error) ||
                 run_autoencoder(train, test, &deep, &error) || run_pca(train, test, &pca, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("error=%.4f pca_error=%.4f accuracy=%.4f pca_accuracy=%.4f\n",
               deep.reconstruction.reconstruction_error, pca.reconstruction.reconstruction_error,
               deep.topics.accuracy, pca.topics.accuracy);

    miniml_dataset_free(test);
    miniml_dataset_free(train);
    return failed;
}
