/* Trains one model of each sort, so that their files can be compared between builds.
 *
 *     same_bits FOLDER THREADS
 *
 * It prints the fewest threads that any of the fits ran on, since a job too small for threads would
 * prove nothing about them. Widths are odd, to reach the kernels' edges.
 */
#include "samples.h"

#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

#include <tlhelp32.h>

static long thread_count(void) {
    long count = 0;
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    for (BOOL more = Thread32First(all, &thread); more; more = Thread32Next(all, &thread))
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    CloseHandle(all);
    return count;
}
#else
#include <dirent.h>

static long thread_count(void) {
    long count = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return 0;
    for (const struct dirent *task = readdir(tasks); task; task = readdir(tasks))
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}
#endif

enum { ROWS = 301, COLUMNS = 333, OUTPUTS = 2, SPARSE_ONE_IN = 20 };

typedef struct job {
    const char *name;
    miniml_preset preset;
    int sparse;
    const char *options[24]; /* name, value, name, value... */
} job;

/* clang-format off */
static const job jobs[] = {
    {"classifier", MINIML_PRESET_CLASSIFIER, 0,
     {"layers", "517,131", "dropout", "0.2", "gaussian_noise", "0.1", "validation", "0.1",
      "balanced", "1"}},
    {"regressor", MINIML_PRESET_REGRESSOR, 0,
     {"layers", "601,67", "activation", "tanh", "optimizer", "nesterov", "rate", "0.001",
      "dropout", "0.1", "masking_noise", "0.1", "l2", "0.01"}},
    {"table", MINIML_PRESET_CLASSIFIER, 0,
     {"layers", "67,33", "members", "2", "curves", "yes", "validation", "0.1"}},
    {"dense_autoencoder", MINIML_PRESET_AUTOENCODER, 0,
     {"layers", "301,9", "activation", "sigmoid", "pretrain", "layerwise", "pretrain_epochs", "1",
      "dropout", "0.1", "gaussian_noise", "0.05"}},
    {"sparse_autoencoder", MINIML_PRESET_AUTOENCODER, 1,
     {"layers", "301,101,9", "scale", "tfidf", "dropout", "0.1", "masking_noise", "0.1",
      "validation", "0"}},
};
/* clang-format on */

static miniml_error error;

static void check(miniml_status status) {
    if (status) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static miniml_matrix *dense_rows(size_t first_column, size_t columns) {
    miniml_matrix *matrix = NULL;
    check(miniml_matrix_create(&matrix, ROWS, columns, NULL, &error));
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < columns; i++)
            check(miniml_matrix_set(matrix, row, i, sample_cell(row, first_column + i), &error));
    return matrix;
}

static miniml_matrix *word_counts(void) {
    static size_t starts[ROWS + 1];
    static uint32_t indexes[ROWS * COLUMNS];
    static float counts[ROWS * COLUMNS];
    size_t used = 0;
    for (size_t row = 0; row < ROWS; starts[++row] = used)
        for (uint32_t column = 0; column < COLUMNS; column++)
            if (sample_hash(row, column) % SPARSE_ONE_IN == 0) {
                indexes[used] = column;
                counts[used++] = (float)(1 + sample_hash(column, row) % 3);
            }
    miniml_matrix *matrix = NULL;
    check(miniml_matrix_view_sparse(&matrix, starts, indexes, counts, ROWS, COLUMNS, NULL, &error));
    return matrix;
}

static int count_threads(void *context, const miniml_progress *progress) {
    long *most = context;
    const long count = progress->epoch_ended ? thread_count() : 0;
    if (count > *most)
        *most = count;
    return 0;
}

/* Returns the most threads that the process had during the fit. */
static long train(const job *work, const char *threads, const char *folder) {
    long most_threads = 0;
    miniml_options options;
    miniml_options_init(&options, work->preset);
    options.seed = 7;
    options.epochs = 2;
    options.batch = 100;
    options.progress = count_threads;
    options.progress_context = &most_threads;
    check(miniml_options_set(&options, "threads", threads, &error));
    for (const char *const *option = work->options; *option; option += 2)
        check(miniml_options_set(&options, option[0], option[1], &error));

    int labels[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        labels[row] = sample_label(row);
    miniml_matrix *x = work->sparse ? word_counts() : dense_rows(0, COLUMNS);
    miniml_matrix *y = dense_rows(COLUMNS, OUTPUTS);
    miniml_dataset *data = NULL;
    check(miniml_dataset_view(&data, x, work->preset == MINIML_PRESET_CLASSIFIER ? labels : NULL,
                              work->preset == MINIML_PRESET_REGRESSOR ? y : NULL, NULL, &error));

    char path[1024];
    miniml_model *model = NULL;
    snprintf(path, sizeof path, "%s/%s.safetensors", folder, work->name);
    check(miniml_model_create(&model, &options, &error));
    check(miniml_model_fit(model, data, NULL, &error));
    check(miniml_model_save(model, path, &error));
    if (miniml_model_summary(model)->best_epoch == 0) {
        fprintf(stderr, "the %s kept its start, so its file says nothing of training\n",
                work->name);
        exit(EXIT_FAILURE);
    }

    miniml_model_free(model);
    miniml_dataset_free(data);
    miniml_matrix_free(y);
    miniml_matrix_free(x);
    return most_threads;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: same_bits FOLDER THREADS\n", stderr);
        return EXIT_FAILURE;
    }
    const long others = thread_count() - 1; /* an emulator has threads of its own */
    long fewest = 0;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const long used = train(&jobs[i], argv[2], argv[1]) - others;
        if (i == 0 || used < fewest)
            fewest = used;
    }
    printf("%ld\n", fewest);
    return EXIT_SUCCESS;
}
