/* Reduces 2000 raw word counts to 50 numbers with the classic stacked denoising autoencoder: one
 * linear stage for each width, then fine-tuning of the unrolled network. Draws
 * classic_autoencoder_loss.svg in the current folder.
 *
 *     classic_autoencoder examples/data/wordnet
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

static int show_progress(void *context, const miniml_progress *progress) {
    (void)context;
    if (progress->epoch_ended && progress->epoch % 10 == 0) {
        printf("stage %zu of %zu, epoch %zu of %zu: loss %.4f\n", progress->stage + 1,
               progress->stage_count, progress->epoch, progress->epoch_count, progress->loss);
        fflush(stdout);
    }
    return 0;
}

static void print_stages(const miniml_summary *summary) {
    printf("\n%-24s  %21s  %21s\n", "", "error by row", "error by cell");
    printf("%-24s  %10s %10s  %10s %10s\n", "", "before", "after", "before", "after");
    for (size_t i = 0; i < summary->stage_count; i++) {
        const miniml_stage *stage = &summary->stages[i];
        double cells = (double)stage->inputs;
        printf("%-11s %4zu to %4zu  %10.4f %10.4f  %10.6f %10.6f\n",
               i + 1 < summary->stage_count ? "pretraining" : "fine-tuning", stage->inputs,
               stage->code, stage->error_before, stage->error_after, stage->error_before / cells,
               stage->error_after / cells);
    }
}

/* The error to beat: that of answering every test row with the mean of the training rows. In each
 * column it is the test rows' variance plus the squared distance between the two means. */
static int measure_mean(const miniml_matrix *train, const miniml_matrix *test, double *sum,
                        miniml_error *error) {
    size_t columns = miniml_matrix_columns(train);
    float *train_means = (float *)malloc(3 * columns * sizeof(float));
    if (!train_means) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return 1;
    }
    float *means = train_means + columns;
    float *deviations = means + columns;
    int failed = miniml_matrix_moments(train, train_means, NULL, error) ||
                 miniml_matrix_moments(test, means, deviations, error);
    *sum = 0;
    for (size_t i = 0; !failed && i < columns; i++) {
        float distance = means[i] - train_means[i];
        *sum += (double)(deviations[i] * deviations[i] + distance * distance);
    }
    free(train_means);
    return failed;
}

static int reduce(const miniml_matrix *train, const miniml_matrix *test, miniml_error *error) {
    miniml_autoencoder *autoencoder = NULL;
    miniml_scores scores;
    double mean_error = 0;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIC_AUTOENCODER);
    options.progress = show_progress;

    int failed = miniml_options_set(&options, "layers", "1000,500,50", error) ||
                 miniml_autoencoder_create(&autoencoder, &options, error) ||
                 miniml_autoencoder_fit(autoencoder, train, error) ||
                 miniml_autoencoder_score(autoencoder, test, &scores, error) ||
                 measure_mean(train, test, &mean_error, error) ||
                 miniml_model_plot_loss(miniml_autoencoder_model(autoencoder),
                                        "classic_autoencoder_loss.svg", error);
    if (!failed) {
        print_stages(miniml_model_summary(miniml_autoencoder_model(autoencoder)));
        printf("\nOn the test rows, the error is %.2f times that of predicting the mean.\n",
               scores.reconstruction_error / mean_error);
        printf("error=%.4f mean_error=%.4f\n", scores.reconstruction_error, mean_error);
    }
    miniml_autoencoder_free(autoencoder);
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
                 reduce(miniml_dataset_contents(train)->inputs,
                        miniml_dataset_contents(test)->inputs, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    miniml_dataset_free(test);
    miniml_dataset_free(train);
    return failed;
}
