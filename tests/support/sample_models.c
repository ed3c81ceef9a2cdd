#include "support/sample_models.h"

#include "base/memory.h"
#include "matrix/matrix.h"

#include <dirent.h>
#include <stdlib.h>

#define LINEAR MINIML_ACTIVATION_LINEAR
#define RELU MINIML_ACTIVATION_RELU
#define SIGMOID MINIML_ACTIVATION_SIGMOID
#define TANH MINIML_ACTIVATION_TANH
#define SOFTMAX MINIML_ACTIVATION_SOFTMAX

static const struct {
    miniml_preset preset;
    size_t classes, encoder_layers, depth;
    miniml_layer layers[4];
} shapes[SAMPLE_MODELS / 4] = {
    {MINIML_PRESET_CLASSIFIER, 3, 0, 2, {{5, 19, RELU}, {19, 3, SOFTMAX}}},
    {MINIML_PRESET_CLASSIFIER, 2, 0, 1, {{5, 2, SOFTMAX}}},
    {MINIML_PRESET_CLASSIFIER, 2, 0, 2, {{5, 7, SIGMOID}, {7, 1, SIGMOID}}},
    {MINIML_PRESET_CLASSIFIER, 2, 0, 2, {{5, 7, TANH}, {7, 1, TANH}}},
    {MINIML_PRESET_CLASSIFIER, 4, 0, 2, {{5, 7, SIGMOID}, {7, 4, SIGMOID}}},
    {MINIML_PRESET_CLASSIFIER, 4, 0, 2, {{5, 7, TANH}, {7, 4, TANH}}},
    {MINIML_PRESET_CLASSIFIER, 3, 1, 3, {{5, 2, LINEAR}, {2, 6, TANH}, {6, 3, SOFTMAX}}},
    {MINIML_PRESET_REGRESSOR, 0, 0, 3, {{5, 9, RELU}, {9, 4, TANH}, {4, 1, LINEAR}}},
    {MINIML_PRESET_REGRESSOR, 0, 0, 2, {{5, 9, LINEAR}, {9, 3, SIGMOID}}},
    {MINIML_PRESET_AUTOENCODER,
     0,
     2,
     4,
     {{5, 8, RELU}, {8, 2, LINEAR}, {2, 8, RELU}, {8, 5, LINEAR}}},
    {MINIML_PRESET_AUTOENCODER, 0, 1, 2, {{5, 3, SIGMOID}, {3, 5, SIGMOID}}},
    {MINIML_PRESET_AUTOENCODER, 0, 1, 2, {{5, 1, TANH}, {1, 5, LINEAR}}},
    {MINIML_PRESET_PCA, 0, 1, 2, {{5, 2, LINEAR}, {2, 5, LINEAR}}},
    /* From here on with bounds and fills. A first layer of more than 5 inputs follows curves. */
    {MINIML_PRESET_CLASSIFIER, 2, 0, 2, {{11, 9, RELU}, {9, 1, SIGMOID}}},
    {MINIML_PRESET_CLASSIFIER, 3, 0, 2, {{5, 6, TANH}, {6, 3, SOFTMAX}}},
    {MINIML_PRESET_REGRESSOR, 0, 0, 2, {{9, 6, SIGMOID}, {6, 2, MINIML_ACTIVATION_EXP}}},
    {MINIML_PRESET_AUTOENCODER, 0, 1, 2, {{5, 3, TANH}, {3, 5, LINEAR}}},
    {MINIML_PRESET_DETECTOR, 0, 1, 2, {{5, 7, RELU}, {7, 5, LINEAR}}},
};

enum { PLAIN_SHAPES = 13 };

static void draw_scaler(miniml_transform *scaler, uint64_t *state) {
    if (!scaler->width || scaler->kind == MINIML_SCALE_NONE)
        return;
    for (size_t i = 0; i < scaler->width; i++) {
        const bool shared = scaler->kind == MINIML_SCALE_SHARED;
        scaler->factors[i] = shared ? 0.3F : random_between(state, 0.2F, 2);
        if (scaler->kind != MINIML_SCALE_TFIDF && i != 1)
            scaler->offsets[i] = random_between(state, -2, 2);
    }
    miniml_transform_index(scaler);
}

/* Column 1 has no bounds. */
static void draw_bounds(miniml_transform *input, uint64_t *state) {
    miniml_transform_add_bounds(input);
    miniml_transform_add_fills(input);
    for (size_t i = 0; i < miniml_transform_numbers(input); i++) {
        input->fills[i] = random_between(state, 0, 3);
        if (i != 1) {
            input->lows[i] = random_between(state, -0.5F, 0.5F);
            input->highs[i] = random_between(state, 2, 9);
        }
    }
    miniml_transform_index(input);
}

/* Every other column is curved, over all the ramps, then 2, then 9. */
static void draw_knots(miniml_curves *curves, uint64_t *state) {
    static const size_t used[] = {MINIML_RAMPS, 2, 9};
    const size_t stride = miniml_padded(curves->count);
    for (size_t c = 0; c < curves->count; c++) {
        curves->columns[c] = (uint32_t)(2 * c);
        curves->knots[c] = random_between(state, -2, 0.2F);
        for (size_t k = 0, at = c; k < MINIML_RAMPS; k++, at += stride) {
            const float width = k < used[c] ? random_between(state, 1, 5) / (float)used[c] : 0;
            curves->knots[at + stride] = curves->knots[at] + width;
            curves->means[at] = k < used[c] ? random_between(state, 0, 1) : 0;
        }
    }
}

static void draw_member(const miniml_network *network, uint64_t *state) {
    for (size_t i = 0; i < network->depth; i++) {
        float weights[100], biases[20];
        random_fill(state, weights, MINIML_COUNT(weights), 0);
        random_fill(state, biases, MINIML_COUNT(biases), 0);
        miniml_network_set(network, network->parameters, i, weights, biases);
    }
    const miniml_curves *curves = &network->curves;
    for (size_t i = 0; i < miniml_curves_features(curves); i++)
        network->parameters[network->gates_at + i] = random_between(state, -0.5F, 1.5F);
    for (size_t k = 0; k < 2 * MINIML_RAMPS; k++)
        for (size_t c = 0; c < curves->count; c++)
            network->parameters[network->rises_at + k * miniml_padded(curves->count) + c] =
                random_between(state, -0.3F, 0.3F);
}

/* Symmetric, with a diagonal that outweighs the rest. */
static void draw_precision(const miniml_precision *precision, uint64_t *state) {
    for (size_t m = 0; m * SAMPLE_INPUTS < precision->rows; m++) {
        const miniml_cells p = miniml_precision_of(precision, m);
        for (size_t i = 0; i < SAMPLE_INPUTS; i++)
            for (size_t j = 0; j <= i; j++)
                p.values[i * p.stride + j] = p.values[j * p.stride + i] =
                    random_between(state, -1, 1) + (float)(i == j ? SAMPLE_INPUTS : 0);
    }
}

miniml_model *sample_model(size_t index) {
    const size_t shape = index / 4;
    const bool plain = shape < PLAIN_SHAPES;
    miniml_options options;
    miniml_options_init(&options, shapes[shape].preset);
    options.layer_count = 1;
    options.layers[0] = 2;
    miniml_model *model;
    ASSERT_OK(miniml_model_create(&model, &options, &error));

    uint64_t state = index;
    miniml_curves curves = {0};
    const size_t curved = (shapes[shape].layers[0].inputs - SAMPLE_INPUTS) / 2;
    ck_assert(!curved ||
              miniml_curves_init(&curves, SAMPLE_INPUTS, curved, &model->runtime.allocator));
    draw_knots(&curves, &state);
    const miniml_architecture architecture = {
        .layers = shapes[shape].layers,
        .depth = shapes[shape].depth,
        .encoder_layers = shapes[shape].encoder_layers,
        .class_count = shapes[shape].classes,
        .scale = (int)(index % 4),
        .members = plain || shapes[shape].preset == MINIML_PRESET_AUTOENCODER ? 1 : 1 + index % 3,
        .curves = curved ? &curves : NULL};
    ASSERT_OK(miniml_model_shape(model, &architecture, &error));
    miniml_release(curves.knots);
    for (size_t m = 0; m < model->network.members; m++) {
        const miniml_network member = miniml_network_member(&model->network, m);
        draw_member(&member, &state);
    }
    draw_scaler(&model->input, &state);
    draw_scaler(&model->head.target, &state);
    if (!plain)
        draw_bounds(&model->input, &state);
    draw_precision(&model->precision, &state);
    if (!plain && model->head.class_count == 2 && index % 2)
        model->summary.threshold = (double)(model->head.threshold = 0.3F);
    return model;
}

void sample_add_words(miniml_model *model) {
    miniml_transform *input = &model->input;
    if (input->kind != MINIML_SCALE_STANDARD)
        return;
    input->words = 2;
    input->offsets[SAMPLE_INPUTS - 2] = input->offsets[SAMPLE_INPUTS - 1] = 0;
    miniml_transform_index(input);
}

miniml_matrix *sample_rows(size_t rows) {
    miniml_matrix *matrix;
    ASSERT_OK(miniml_matrix_create(&matrix, rows, SAMPLE_INPUTS, NULL, &error));
    uint64_t state = rows;
    for (size_t i = SAMPLE_INPUTS; i < rows * SAMPLE_INPUTS; i++) {
        const size_t row = i / SAMPLE_INPUTS;
        const float top = row == 1 ? 1e-6F : row == 2 ? 40 : 3;
        matrix->values[i] = random_below(&state, 4) ? random_between(&state, 0, top) : 0;
    }
    return matrix;
}

miniml_model *golden_model(const char *name, const miniml_options *options) {
    char path[100];
    snprintf(path, sizeof path, "tests/store/golden/%s.safetensors", name);
    miniml_model *model;
    ASSERT_OK(miniml_model_load(&model, path, options, &error));
    return model;
}

miniml_dataset *golden_rows(const miniml_model *model) {
    miniml_options options;
    miniml_model_get_options(model, &options);
    options.keep_unlabelled = 1;
    miniml_dataset *data;
    ASSERT_OK(
        miniml_dataset_read_for(&data, "tests/store/golden/rows.csv", model, &options, &error));
    return data;
}

miniml_model *model_of_table(miniml_dataset **data, const char *table, miniml_options *options) {
    options->epochs = 2;
    options->layer_count = 1;
    options->layers[0] = 2;
    options->header = 1;
    const char *path = scratch_text("table.csv", table);
    miniml_model *model;
    ASSERT_OK(miniml_dataset_read(data, path, options, &error));
    ASSERT_OK(miniml_model_create(&model, options, &error));
    ASSERT_OK(miniml_model_fit(model, *data, NULL, &error));
    return model;
}

unsigned char *saved_bytes(const miniml_model *model, size_t *size) {
    ASSERT_OK(miniml_model_save_memory(model, NULL, 0, size, &error));
    unsigned char *bytes = malloc(*size);
    ck_assert_ptr_nonnull(bytes);
    ASSERT_OK(miniml_model_save_memory(model, bytes, *size, size, &error));
    return bytes;
}

size_t scratch_count(void) {
    DIR *folder = opendir(scratch_path(""));
    ck_assert_ptr_nonnull(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}
