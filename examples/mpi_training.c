/* Trains one classifier on several processes. Each makes a pass over its own share of the rows, and
 * then all average their weights. The library itself knows nothing of MPI.
 *
 *     mpicc mpi_training.c $(pkg-config --cflags --libs miniml) -o mpi_training
 *     mpirun -n 2 ./mpi_training examples/data/wordnet
 *
 * MPI ends the job when one of its own calls fails, so only miniml's statuses need checks.
 */
#include <miniml.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 8

/* The others would wait for ever for a process that only returned. */
static void stop_all(const char *message) {
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        stop_all("out of memory");
    return memory;
}

static void average_weights(miniml_model *model, MPI_Comm group) {
    const miniml_summary *summary = miniml_model_summary(model);
    miniml_error error;
    int processes = 0;
    MPI_Comm_size(group, &processes);

    for (size_t layer = 0; layer < summary->layer_count; layer++) {
        miniml_layer shape = summary->layers[layer];
        size_t count = (shape.inputs + 1) * shape.outputs;
        float *weights = allocate(count, sizeof *weights);
        float *biases = weights + shape.inputs * shape.outputs;

        if (miniml_model_get_layer(model, layer, weights, biases, &error))
            stop_all(error.message);
        MPI_Allreduce(MPI_IN_PLACE, weights, (int)count, MPI_FLOAT, MPI_SUM, group);
        for (size_t i = 0; i < count; i++)
            weights[i] /= (float)processes;
        if (miniml_model_set_layer(model, layer, weights, biases, &error))
            stop_all(error.message);
        free(weights);
    }
}

/* Trains on the processes of `group`, and gives the accuracy on the test rows. */
static double train_on(MPI_Comm group, const miniml_contents *train, const miniml_contents *test) {
    int rank = 0;
    int processes = 0;
    MPI_Comm_rank(group, &rank);
    MPI_Comm_size(group, &processes);

    /* The file's rows are in random order, so a run of them is a fair share. */
    size_t first = train->rows * (size_t)rank / (size_t)processes;
    size_t count = train->rows * (size_t)(rank + 1) / (size_t)processes - first;
    size_t *rows = allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = first + i;

    miniml_matrix *share = NULL;
    miniml_classifier *model = NULL;
    miniml_scores scores;
    miniml_error error;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.scale = MINIML_SCALE_TFIDF;
    options.rate = 0.01; /* partial fits keep one rate, and large steps drift apart */
    options.threads = 1;

    /* The same sample and seed give every process the same scaling, classes and first weights. */
    if (miniml_matrix_select(&share, train->inputs, rows, count, &error) ||
        miniml_classifier_create(&model, &options, &error) ||
        miniml_classifier_prepare(model, train->inputs, train->labels, &error))
        stop_all(error.message);

    for (int pass = 0; pass < ROUNDS; pass++) {
        if (miniml_classifier_partial_fit(model, share, train->labels + first, &error))
            stop_all(error.message);
        average_weights(miniml_classifier_model(model), group);
    }
    if (miniml_classifier_score(model, test->inputs, test->labels, &scores, &error))
        stop_all(error.message);

    miniml_classifier_free(model);
    miniml_matrix_free(share);
    free(rows);
    return scores.accuracy;
}

int main(int argc, char **argv) {
    int rank = 0;
    int processes = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);

    const char *folder = argc > 1 ? argv[1] : "examples/data/wordnet";
    char train_path[FILENAME_MAX];
    char test_path[FILENAME_MAX];
    snprintf(train_path, sizeof train_path, "%s/train.svm", folder);
    snprintf(test_path, sizeof test_path, "%s/test.svm", folder);

    miniml_dataset *train_file = NULL;
    miniml_dataset *test_file = NULL;
    miniml_error error;
    if (miniml_dataset_read(&train_file, train_path, NULL, &error) ||
        miniml_dataset_read_like(&test_file, test_path, train_file, NULL, &error))
        stop_all(error.message);
    const miniml_contents *train = miniml_dataset_contents(train_file);
    const miniml_contents *test = miniml_dataset_contents(test_file);

    double together = train_on(MPI_COMM_WORLD, train, test);
    if (rank == 0) {
        double alone = train_on(MPI_COMM_SELF, train, test);
        printf("processes=%d accuracy=%.4f one_process_accuracy=%.4f\n", processes, together,
               alone);
    }

    miniml_dataset_free(test_file);
    miniml_dataset_free(train_file);
    MPI_Finalize();
    return 0;
}
