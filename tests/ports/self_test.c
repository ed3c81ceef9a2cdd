/* A test for targets that have no Check: it trains, saves, loads and predicts, and then does the
 * same with a model that another machine made.
 *
 *     self_test OWN_FOLDER [COMMON_FOLDER]
 *
 * It leaves model.safetensors, model.h and probabilities.csv in its own folder, so that can be a
 * later run's common folder. It prints the name of the kernels that it used.
 */
#include "samples.h"

#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static miniml_error error;

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, error.message);             \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

/* Good until the next call. */
static const char *path_in(const char *folder, const char *name) {
    static char path[1024];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void train_and_save(const char *folder, const miniml_matrix *x, const int *labels) {
    miniml_classifier *classifier = NULL;
    miniml_matrix *probabilities = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    EXPECT(!miniml_options_set(&options, "layers", "100", &error)); /* it must fit in firmware */
    options.epochs = 5; /* few, so that the probabilities are not all 0 or 1 */
    EXPECT(!miniml_classifier_create(&classifier, &options, &error));
    EXPECT(!miniml_classifier_fit(classifier, x, labels, &error));
    for (int i = 0; i < 2; i++) /* the second save has a file to replace */
        EXPECT(!miniml_classifier_save(classifier, path_in(folder, "model.safetensors"), &error));
    EXPECT(!miniml_model_export(miniml_classifier_model(classifier), path_in(folder, "model.h"),
                                &error));
    EXPECT(!miniml_classifier_probabilities(&probabilities, classifier, x, &error));
    EXPECT(!miniml_matrix_write(probabilities, path_in(folder, "probabilities.csv"), &error));
    miniml_matrix_free(probabilities);
    miniml_classifier_free(classifier);
}

static void check_probabilities(const char *folder, const miniml_model *model,
                                const miniml_matrix *x) {
    miniml_dataset *file = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_PCA); /* so that no column is a target */
    EXPECT(!miniml_dataset_read(&file, path_in(folder, "probabilities.csv"), &options, &error));
    const miniml_matrix *expected = miniml_dataset_contents(file)->inputs;
    EXPECT(miniml_matrix_rows(expected) == COMMON_ROWS);
    EXPECT(miniml_matrix_columns(expected) == SAMPLE_CLASSES);

    miniml_matrix *batch = NULL;
    void *scratch = malloc(miniml_model_scratch_size(model));
    EXPECT(!miniml_model_run(&batch, model, MINIML_OUTPUT_ANSWER, x, &error));
    for (size_t row = 0; row < COMMON_ROWS; row++) {
        float alone[SAMPLE_CLASSES];
        EXPECT(!miniml_model_run_row(model, MINIML_OUTPUT_ANSWER, miniml_matrix_row(x, row), alone,
                                     scratch, &error));
        EXPECT(memcmp(alone, miniml_matrix_row(batch, row), sizeof alone) == 0);
        for (size_t i = 0; i < SAMPLE_CLASSES; i++)
            EXPECT(sample_close(alone[i], miniml_matrix_row(expected, row)[i]));
    }
    free(scratch);
    miniml_matrix_free(batch);
    miniml_dataset_free(file);
}

static void check_saves_the_same_bytes(const char *folder, const miniml_model *model) {
    static unsigned char original[1 << 16], saved[1 << 16];
    FILE *file = fopen(path_in(folder, "model.safetensors"), "rb");
    EXPECT(file);
    const size_t original_size = fread(original, 1, sizeof original, file);
    fclose(file);
    size_t size = 0;
    EXPECT(!miniml_model_save_memory(model, saved, sizeof saved, &size, &error));
    EXPECT(size == original_size && memcmp(saved, original, size) == 0);
}

static void load_and_check(const char *folder, const miniml_matrix *x, const int *labels) {
    miniml_model *model = NULL;
    miniml_scores scores;
    EXPECT(!miniml_model_load(&model, path_in(folder, "model.safetensors"), NULL, &error));
    EXPECT(!miniml_classifier_score(miniml_model_classifier(model), x, labels, &scores, &error));
    EXPECT(scores.accuracy > 0.9);
    check_probabilities(folder, model, x);
    check_saves_the_same_bytes(folder, model);
    miniml_model_free(model);
}

int main(int argc, char **argv) {
    static float cells[COMMON_ROWS * COMMON_COLUMNS];
    static int labels[COMMON_ROWS];
    for (size_t row = 0; row < COMMON_ROWS; row++) {
        sample_row(cells + row * COMMON_COLUMNS, row, COMMON_COLUMNS);
        labels[row] = sample_label(row);
    }
    miniml_matrix *x = NULL;
    EXPECT(argc > 1);
    EXPECT(!miniml_matrix_from_floats(&x, cells, COMMON_ROWS, COMMON_COLUMNS, NULL, &error));

    train_and_save(argv[1], x, labels);
    for (int i = 1; i < argc; i++)
        load_and_check(argv[i], x, labels);

    /* Some C libraries print sizes only when asked in their own way. */
    float value = 0;
    EXPECT(miniml_matrix_get(x, 12345, 0, &value, &error) && strstr(error.message, "12345"));
    miniml_matrix_free(x);
    puts(miniml_isa());
    return EXIT_SUCCESS;
}
