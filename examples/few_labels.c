/* Learns topics from only 500 labelled definitions. An autoencoder first learns from all 10,000
 * without their labels, and a classifier is stacked on its encoder.
 *
 *     few_labels examples/data/wordnet
 */
#include <miniml.h>
#include <stdio.h>

#define LABELLED_ROWS 500

static int pretrain(miniml_autoencoder **encoder, const miniml_matrix *x, miniml_error *error) {
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_AUTOENCODER);
    options.scale = MINIML_SCALE_TFIDF;

    printf("Training an autoencoder on %zu rows, with no labels\n", miniml_matrix_rows(x));
    fflush(stdout);
    return miniml_options_set(&options, "layers", "1000,500,50", error) ||
           miniml_autoencoder_create(encoder, &options, error) ||
           miniml_autoencoder_fit(*encoder, x, error);
}

/* Fits a classifier on the first rows of `train`, on top of `encoder` unless that is NULL. Either
 * way it takes raw word counts. The file's rows are in random order. */
static int classify(const miniml_autoencoder *encoder, const miniml_contents *train,
                    const miniml_contents *test, miniml_scores *scores, miniml_error *error) {
    size_t rows[LABELLED_ROWS];
    for (size_t i = 0; i < LABELLED_ROWS; i++)
        rows[i] = i;

    miniml_matrix *few = NULL;
    miniml_classifier *model = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.scale = MINIML_SCALE_TFIDF;
    options.freeze_encoder = encoder != NULL; /* so few rows would overfit it */

    int failed =
        miniml_matrix_select(&few, train->inputs, rows, LABELLED_ROWS, error) ||
        miniml_classifier_create(&model, &options, error) ||
        (encoder && miniml_model_set_encoder(miniml_classifier_model(model), encoder, error)) ||
        miniml_classifier_fit(model, few, train->labels, error) ||
        miniml_classifier_score(model, test->inputs, test->labels, scores, error);
    miniml_classifier_free(model);
    miniml_matrix_free(few);
    return failed;
}

static int compare(const miniml_contents *train, const miniml_contents *test, miniml_error *error) {
    miniml_autoencoder *encoder = NULL;
    miniml_scores stacked;
    miniml_scores alone;

    int failed = pretrain(&encoder, train->inputs, error) ||
                 classify(encoder, train, test, &stacked, error) ||
                 classify(NULL, train, test, &alone, error);
    if (!failed) {
        printf("With %d labels, test accuracy is %.1f%% on the encoder and %.1f%% without it.\n",
               LABELLED_ROWS, 100 * stacked.accuracy, 100 * alone.accuracy);
        printf("accuracy=%.4f alone_accuracy=%.4f margin=%.4f\n", stacked.accuracy, alone.accuracy,
               stacked.accuracy - alone.accuracy);
    }
    miniml_autoencoder_free(encoder);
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
    int failed = miniml_dataset_read(&train, train_path, NULL, &error) ||
                 miniml_dataset_read_like(&test, test_path, train, NULL, &error) ||
                 compare(miniml_dataset_contents(train), miniml_dataset_contents(test), &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    miniml_dataset_free(test);
    miniml_dataset_free(train);
    return failed;
}
