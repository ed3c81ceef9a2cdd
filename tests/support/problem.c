#include "support/problem.h"

#include "models/model.h"
#include "support/numbers.h"

#include <dirent.h>

/* Only one of a holding's objects is not NULL. */
typedef struct holding {
    struct holding *earlier;
    void *memory;
    miniml_matrix *matrix;
    miniml_model *model;
    miniml_dataset *dataset;
} holding;

static holding *latest;

static holding *hold(holding object) {
    object.earlier = latest;
    latest = malloc(sizeof *latest);
    ASSERT_THAT(latest);
    *latest = object;
    return latest;
}

void *held_memory(size_t count, size_t size) {
    void *memory = calloc(miniml_max(count, 1), size);
    ASSERT_THAT(memory);
    return hold((holding){.memory = memory})->memory;
}

miniml_matrix *hold_matrix(miniml_matrix *matrix) {
    return hold((holding){.matrix = matrix})->matrix;
}

miniml_model *hold_model(miniml_model *model) {
    return hold((holding){.model = model})->model;
}

miniml_dataset *hold_dataset(miniml_dataset *dataset) {
    return hold((holding){.dataset = dataset})->dataset;
}

void release_held(void) {
    while (latest) {
        holding *object = latest;
        latest = object->earlier;
        free(object->memory);
        miniml_matrix_free(object->matrix);
        miniml_model_free(object->model);
        miniml_dataset_free(object->dataset);
        free(object);
    }
}

miniml_matrix *held_matrix(const float *cells, size_t rows, size_t columns) {
    miniml_matrix *matrix = NULL;
    ASSERT_OK(miniml_matrix_view(&matrix, cells, rows, columns, columns, NULL, &error));
    return hold_matrix(matrix);
}

/* The entries start past the front of their arrays, as those of a slice of rows do. */
miniml_matrix *held_sparse(const float *cells, size_t rows, size_t columns) {
    size_t *starts = held_memory(rows + 1, sizeof *starts);
    uint32_t *indexes = held_memory(rows * columns + 1, sizeof *indexes);
    float *values = held_memory(rows * columns + 1, sizeof *values);
    size_t at = starts[0] = 1;
    for (size_t i = 0; i < rows * columns; i++) {
        if (cells[i] != 0) {
            indexes[at] = (uint32_t)(i % columns);
            values[at++] = cells[i];
        }
        starts[i / columns + 1] = at;
    }
    miniml_matrix *matrix = NULL;
    ASSERT_OK(
        miniml_matrix_view_sparse(&matrix, starts, indexes, values, rows, columns, NULL, &error));
    return hold_matrix(matrix);
}

miniml_dataset *held_dataset(const miniml_matrix *x, const int *labels, const miniml_matrix *y,
                             const float *weights) {
    miniml_dataset *dataset = NULL;
    ASSERT_OK(miniml_dataset_view(&dataset, x, labels, y, weights, &error));
    return hold_dataset(dataset);
}

problem new_problem(size_t rows, size_t columns, size_t classes, float zero_share, uint64_t seed) {
    problem made = {.columns = columns,
                    .cells = held_memory(rows * columns, sizeof(float)),
                    .targets = held_memory(rows * PROBLEM_OUTPUTS, sizeof(float)),
                    .labels = held_memory(rows, sizeof(int))};
    float *loadings = held_memory(3 * columns, sizeof *loadings);
    random_fill(&seed, loadings, 3 * columns, 0);
    for (size_t r = 0; r < rows; r++) {
        float hidden[3];
        random_fill(&seed, hidden, 3, 0);
        hidden[0] = 2 * ((float)(r % classes) + 0.5F + 0.4F * hidden[0]) / (float)classes - 1;
        made.labels[r] = 3 * (int)(r % classes) - 2;
        made.targets[r * PROBLEM_OUTPUTS] = 5000 + 300 * hidden[0];
        made.targets[r * PROBLEM_OUTPUTS + 1] = 0.01F * hidden[1] * hidden[2];
        for (size_t c = 0; c < columns; c++) {
            const float *loading = loadings + 3 * c;
            const float sum =
                hidden[0] * loading[0] + hidden[1] * loading[1] + hidden[2] * loading[2];
            if (random_between(&seed, 0, 1) >= zero_share)
                made.cells[r * columns + c] = 1 / (1 + 2 * (sum - 0.5F) * (sum - 0.5F));
        }
    }
    return problem_rows(&made, 0, rows);
}

problem problem_rows(const problem *whole, size_t first, size_t count) {
    problem part = {.rows = count,
                    .columns = whole->columns,
                    .cells = whole->cells + first * whole->columns,
                    .targets = whole->targets + first * PROBLEM_OUTPUTS,
                    .labels = whole->labels + first};
    part.x = held_matrix(part.cells, count, part.columns);
    part.sparse = held_sparse(part.cells, count, part.columns);
    part.y = held_matrix(part.targets, count, PROBLEM_OUTPUTS);
    part.data = held_dataset(part.x, part.labels, part.y, NULL);
    part.sparse_data = held_dataset(part.sparse, part.labels, part.y, NULL);
    return part;
}

static void apply_settings(miniml_options *options, const char *settings) {
    char name[64];
    char value[64];
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2;
         settings += used) {
        const char *lasting = memcpy(held_memory(sizeof value, 1), value, strlen(value) + 1);
        ASSERT_OK(miniml_options_set(options, name, lasting, &error));
    }
    ASSERT_THAT(*settings == '\0');
}

miniml_options parsed_options(const char *settings) {
    char preset[64] = "";
    const size_t length = strcspn(settings, " ");
    ASSERT_THAT(length < sizeof preset);
    memcpy(preset, settings, length);
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    ASSERT_OK(miniml_options_set(&options, "preset", preset, &error));
    miniml_options_init(&options, (miniml_preset)options.preset);
    apply_settings(&options, settings + length);
    return options;
}

miniml_model *model_with(const miniml_options *options) {
    miniml_model *model = NULL;
    ASSERT_OK(miniml_model_create(&model, options, &error));
    return hold_model(model);
}

miniml_model *new_model(const char *settings) {
    const miniml_options options = parsed_options(settings);
    describe_case("The last model was: %s", settings);
    return model_with(&options);
}

miniml_model *fitted_model(const char *settings, const miniml_dataset *data) {
    miniml_model *model = new_model(settings);
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    return model;
}

void change_options(miniml_model *model, const char *settings) {
    miniml_options options;
    miniml_model_get_options(model, &options);
    apply_settings(&options, settings);
    ASSERT_OK(miniml_model_set_options(model, &options, &error));
}

miniml_status prepare_model(miniml_model *model, const problem *data, miniml_error *error) {
    if (miniml_model_classifier(model))
        return miniml_classifier_prepare(miniml_model_classifier(model), data->x, data->labels,
                                         error);
    if (miniml_model_regressor(model))
        return miniml_regressor_prepare(miniml_model_regressor(model), data->x, data->y, error);
    return miniml_autoencoder_prepare(miniml_model_autoencoder(model), data->x, error);
}

miniml_status fit_partly(miniml_model *model, const problem *data, miniml_error *error) {
    if (miniml_model_classifier(model))
        return miniml_classifier_partial_fit(miniml_model_classifier(model), data->x, data->labels,
                                             error);
    if (miniml_model_regressor(model))
        return miniml_regressor_partial_fit(miniml_model_regressor(model), data->x, data->y, error);
    return miniml_autoencoder_partial_fit(miniml_model_autoencoder(model), data->x, error);
}

float *layer_of(const miniml_model *model, size_t layer, size_t *count) {
    const miniml_layer *shape = &miniml_model_summary(model)->layers[layer];
    const size_t weights = shape->inputs * shape->outputs;
    float *parameters = held_memory(weights + shape->outputs, sizeof *parameters);
    ASSERT_OK(miniml_model_get_layer(model, layer, parameters, parameters + weights, &error));
    if (count)
        *count = weights + shape->outputs;
    return parameters;
}

const float *results_of(const miniml_model *model, miniml_output output, const miniml_matrix *x) {
    miniml_matrix *results = NULL;
    ASSERT_OK(miniml_model_run(&results, model, output, x, &error));
    return miniml_matrix_row(hold_matrix(results), 0);
}

miniml_scores scores_of(const miniml_model *model, const miniml_dataset *data) {
    miniml_scores scores;
    ASSERT_OK(miniml_model_score(model, data, &scores, &error));
    return scores;
}

miniml_model *reloaded(const miniml_model *model) {
    const char *path = scratch_path("checkpoint.safetensors");
    const miniml_options options = parsed_options("classifier warm_start=yes");
    miniml_model *copy = NULL;
    ASSERT_OK(miniml_model_save_checkpoint(model, path, &error));
    ASSERT_OK(miniml_model_load(&copy, path, &options, &error));
    return hold_model(copy);
}

double weight_distance(const miniml_model *a, const miniml_model *b) {
    const size_t count = miniml_network_floats(&a->network);
    ASSERT_THAT(count > 0 && count == miniml_network_floats(&b->network));
    double distance = 0;
    for (size_t p = 0; p < count; p++) {
        const float left = a->network.parameters[p], right = b->network.parameters[p];
        ASSERT_THAT(isfinite(left) && isfinite(right));
        distance = fmax(distance, fabs((double)left - (double)right));
    }
    return distance;
}

static void *saved_bytes(const miniml_model *model, size_t *size) {
    ASSERT_OK(miniml_model_save_memory(model, NULL, 0, size, &error));
    void *bytes = held_memory(*size, 1);
    ASSERT_OK(miniml_model_save_memory(model, bytes, *size, size, &error));
    return bytes;
}

bool same_file(const miniml_model *a, const miniml_model *b) {
    size_t sizes[2];
    const void *left = saved_bytes(a, &sizes[0]);
    const void *right = saved_bytes(b, &sizes[1]);
    return sizes[0] == sizes[1] && memcmp(left, right, sizes[0]) == 0;
}

int cancel_at_zero(void *context, const miniml_progress *progress) {
    size_t *calls_left = context;
    (void)progress;
    return *calls_left > 0 && --*calls_left == 0;
}

int count_threads(void *context, const miniml_progress *progress) {
    DIR *folder = opendir("/proc/self/task");
    size_t count = 0;
    (void)progress;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder)) != NULL;)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    *(size_t *)context = folder ? count : SIZE_MAX;
    return 0;
}
