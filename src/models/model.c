/* A model's life, shape and weights. */
#include "models/model.h"

#include "base/memory.h"
#include "models/options.h"
#include "train/train.h"

#include <string.h>

const char *miniml_kind_name(int kind) {
    return miniml_options_word("preset", kind);
}

/* Options for reading files point to the caller's text, which a model does not keep. */
static miniml_status take_options(miniml_options *options, const miniml_options *given,
                                  miniml_preset preset, miniml_error *error) {
    MINIML_TRY(miniml_options_take(options, given, preset, error));
    options->target = options->labels = options->id = options->ignore = NULL;
    options->categorical = options->classes = options->separator = options->decimal = NULL;
    return MINIML_OK;
}

static miniml_status check_kind(const miniml_options *options, int kind, miniml_error *error) {
    if ((int)miniml_options_kind(options) == kind)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                       "the options come from the preset \"%s\", but the model's kind is \"%s\"",
                       miniml_options_word("preset", options->preset), miniml_kind_name(kind));
}

static miniml_status new_model(miniml_model **model, const miniml_runtime *runtime,
                               const miniml_options *options, miniml_error *error) {
    *model = miniml_allocate_zeros(&runtime->allocator, 1, sizeof **model);
    if (!*model)
        return MINIML_NO_MEMORY(error);
    (*model)->runtime = *runtime;
    (*model)->options = *options;
    (*model)->summary.kind = (int)miniml_options_kind(options);
    return MINIML_OK;
}

miniml_status miniml_model_create_as(miniml_model **model, miniml_kind kind,
                                     const miniml_options *options, miniml_error *error) {
    miniml_options whole;
    miniml_runtime runtime;
    *model = NULL;
    MINIML_TRY(take_options(&whole, options, (miniml_preset)kind, error));
    MINIML_TRY(check_kind(&whole, (int)kind, error));
    MINIML_TRY(miniml_runtime_init(&runtime, &whole, error));
    return new_model(model, &runtime, &whole, error);
}

miniml_status miniml_model_create(miniml_model **model, const miniml_options *options,
                                  miniml_error *error) {
    MINIML_REQUIRE_OUT(model, error);
    return miniml_model_create_as(
        model, options ? miniml_options_kind(options) : MINIML_KIND_CLASSIFIER, options, error);
}

miniml_status miniml_model_blank(miniml_model **blank, const miniml_model *model,
                                 miniml_error *error) {
    return new_model(blank, &model->runtime, &model->options, error);
}

void miniml_model_free(miniml_model *model) {
    for (miniml_model *encoder = NULL; model; model = encoder) {
        encoder = model->encoder;
        miniml_checkpoint_clear(&model->checkpoint);
        miniml_schema_free(model->schema);
        miniml_release(model->summary.classes);
        miniml_release(model->summary.history);
        miniml_release(model->summary.stages);
        miniml_release(model->network.parameters);
        miniml_release(model->input.offsets);
        miniml_release(model->target.offsets);
        miniml_release(model);
    }
}

/* Why these layers cannot be a model of this kind; NULL if they can. */
static const char *shape_fault(int kind, const miniml_layer *layers, size_t depth,
                               size_t encoder_layers, size_t class_count) {
    const miniml_layer *last = &layers[depth - 1];
    for (size_t i = 0; i < depth; i++) {
        const bool may_be_softmax = kind == MINIML_KIND_CLASSIFIER && i + 1 == depth;
        if (layers[i].activation < 0 ||
            layers[i].activation >
                (may_be_softmax ? MINIML_ACTIVATION_SOFTMAX : MINIML_ACTIVATION_TANH))
            return "softmax may only end a classifier, and the other activations are linear, relu, "
                   "sigmoid and tanh";
    }
    if (encoder_layers >= depth)
        return "a model needs a layer after its code";
    if (kind != MINIML_KIND_CLASSIFIER && class_count > 0)
        return "only a classifier has classes";
    if (kind == MINIML_KIND_AUTOENCODER || kind == MINIML_KIND_PCA)
        return encoder_layers > 0 && last->outputs == layers[0].inputs
                   ? NULL
                   : "an autoencoder needs a code, and as many outputs as inputs";
    if (kind == MINIML_KIND_REGRESSOR)
        return NULL;
    if (last->activation < MINIML_ACTIVATION_SIGMOID)
        return "a classifier's output_activation must be sigmoid, tanh or softmax";
    const bool single = class_count == 2 && last->activation != MINIML_ACTIVATION_SOFTMAX;
    return class_count >= 2 && last->outputs == (single ? 1 : class_count)
               ? NULL
               : "a classifier needs an output for each class or, for two without softmax, one";
}

miniml_status miniml_model_shape(miniml_model *model, const miniml_layer *layers, size_t depth,
                                 size_t encoder_layers, int scale, size_t class_count,
                                 miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    miniml_summary *summary = &model->summary;
    const char *fault = depth - 1 < MINIML_MAX_DEPTH
                            ? shape_fault(summary->kind, layers, depth, encoder_layers, class_count)
                            : NULL;
    if (fault)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "%s", fault);
    MINIML_TRY(miniml_network_init(&model->network, &model->runtime, layers, depth, error));
    MINIML_TRY(miniml_transform_init(&model->input, allocator, scale, layers[0].inputs, error));
    if (summary->kind == MINIML_KIND_REGRESSOR)
        MINIML_TRY(miniml_transform_init(&model->target, allocator, MINIML_SCALE_STANDARD,
                                         layers[depth - 1].outputs, error));
    if (class_count > 0) {
        int *classes = miniml_allocate(allocator, class_count, sizeof *classes);
        if (!classes)
            return MINIML_NO_MEMORY(error);
        for (size_t i = 0; i < class_count; i++)
            classes[i] = (int)i;
        summary->classes = classes;
    }
    summary->scale = scale;
    summary->inputs = layers[0].inputs;
    summary->layers = model->network.layers;
    summary->layer_count = depth;
    summary->encoder_layers = encoder_layers;
    summary->class_count = class_count;
    summary->score = summary->pca_error = (double)NAN;
    for (size_t i = 0; i < MINIML_COUNT(summary->thresholds); i++)
        summary->thresholds[i] = (double)NAN;
    return MINIML_OK;
}

miniml_status miniml_model_copy_layers(miniml_model *copy, const miniml_model *model, size_t depth,
                                       miniml_error *error) {
    const miniml_allocator *allocator = &copy->runtime.allocator;
    MINIML_TRY(
        miniml_network_init(&copy->network, &copy->runtime, model->network.layers, depth, error));
    for (size_t i = 0; i < depth; i++)
        miniml_network_copy_layer(&copy->network, i, &model->network, i);
    MINIML_TRY(miniml_transform_copy(&copy->input, &model->input, allocator, error));
    if (model->target.width > 0)
        MINIML_TRY(miniml_transform_copy(&copy->target, &model->target, allocator, error));
    MINIML_TRY(miniml_schema_copy(&copy->schema, model->schema, allocator, error));

    miniml_summary summary = model->summary;
    summary.layers = copy->network.layers;
    summary.layer_count = depth;
    summary.history = NULL;
    summary.stages = NULL;
    summary.history_count = summary.stage_count = 0;
    if (summary.classes)
        summary.classes = miniml_duplicate(allocator, summary.classes, summary.class_count,
                                           sizeof *summary.classes);
    copy->summary = summary;
    return summary.class_count > 0 && !summary.classes ? MINIML_NO_MEMORY(error) : MINIML_OK;
}

miniml_status miniml_model_check_fitted(const miniml_model *model, miniml_error *error) {
    if (!model)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the model is NULL");
    if (model->network.depth == 0)
        return MINIML_FAIL(error, MINIML_ERROR_UNFITTED, "the %s is not fitted yet",
                           miniml_kind_name(model->summary.kind));
    return MINIML_OK;
}

size_t miniml_model_class_of(const miniml_model *model, int label) {
    const int *classes = model->summary.classes;
    size_t low = 0;
    for (size_t count = model->summary.class_count; count > 1; count -= count / 2)
        low += classes[low + count / 2] <= label ? count / 2 : 0;
    return classes[low] == label ? low : model->summary.class_count;
}

miniml_status miniml_model_check_label(const miniml_model *model, int label, size_t row,
                                       miniml_error *error) {
    if (miniml_model_class_of(model, label) < model->summary.class_count)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_DATA,
                       "row %zu has the label %d, which is not one of the model's classes", row,
                       label);
}

static void *as_kind(const miniml_model *model, miniml_kind kind) {
    return model && model->summary.kind == (int)kind ? miniml_handle(model) : NULL;
}

miniml_classifier *miniml_model_classifier(const miniml_model *model) {
    return as_kind(model, MINIML_KIND_CLASSIFIER);
}

miniml_regressor *miniml_model_regressor(const miniml_model *model) {
    return as_kind(model, MINIML_KIND_REGRESSOR);
}

miniml_autoencoder *miniml_model_autoencoder(const miniml_model *model) {
    return as_kind(model, MINIML_KIND_AUTOENCODER);
}

miniml_pca *miniml_model_pca(const miniml_model *model) {
    return as_kind(model, MINIML_KIND_PCA);
}

const miniml_summary *miniml_model_summary(const miniml_model *model) {
    return model ? &model->summary : NULL;
}

const char *miniml_model_input_name(const miniml_model *model, size_t input) {
    return model ? miniml_schema_input_name(model->schema, input) : NULL;
}

const char *miniml_model_label_name(const miniml_model *model, int label) {
    return model ? miniml_schema_label_name(model->schema, label) : NULL;
}

void miniml_model_get_options_sized(const miniml_model *model, miniml_options *options,
                                    size_t size) {
    miniml_options_init_sized(options, size, MINIML_PRESET_CLASSIFIER);
    if (!model || !options)
        return;
    size = miniml_min(size, sizeof *options);
    memcpy(options, &model->options, size);
    options->size = size;
}

miniml_status miniml_model_set_options(miniml_model *model, const miniml_options *options,
                                       miniml_error *error) {
    MINIML_REQUIRE(model, error);
    miniml_options whole;
    MINIML_TRY(take_options(&whole, options, (miniml_preset)model->summary.kind, error));
    MINIML_TRY(check_kind(&whole, model->summary.kind, error));
    whole.allocator = model->runtime.allocator;
    model->options = whole;
    model->runtime.threads = whole.threads;
    return MINIML_OK;
}

miniml_status miniml_model_set_encoder(miniml_model *model, const miniml_autoencoder *encoder,
                                       miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(encoder, error);
    const miniml_model *source = miniml_handle(encoder);
    if (model->summary.kind != MINIML_KIND_CLASSIFIER &&
        model->summary.kind != MINIML_KIND_REGRESSOR)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "only a classifier or a regressor can be stacked on an encoder");
    MINIML_TRY(miniml_model_check_fitted(source, error));
    miniml_model *copy = NULL;
    MINIML_TRY(miniml_model_blank(&copy, model, error));
    const miniml_status status =
        miniml_model_copy_layers(copy, source, source->summary.encoder_layers, error);
    miniml_model_free(status ? copy : model->encoder);
    if (!status)
        model->encoder = copy;
    return status;
}

static miniml_status check_layer(const miniml_model *model, size_t layer, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    if (layer >= model->network.depth)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "layer %zu is past the model's %zu layers",
                           layer, model->network.depth);
    return MINIML_OK;
}

miniml_status miniml_model_get_layer(const miniml_model *model, size_t layer, float *weights,
                                     float *biases, miniml_error *error) {
    MINIML_TRY(check_layer(model, layer, error));
    miniml_network_get(&model->network, model->network.parameters, layer, weights, biases);
    return MINIML_OK;
}

static miniml_status check_cells(const miniml_model *model, const float *cells, size_t rows,
                                 size_t columns, const char *name, miniml_error *error) {
    const miniml_matrix view = {.runtime = model->runtime,
                                .rows = cells ? rows : 0,
                                .columns = columns,
                                .values = miniml_unconst(cells),
                                .stride = columns};
    return miniml_matrix_check(&view, name, error);
}

miniml_status miniml_model_set_layer(miniml_model *model, size_t layer, const float *weights,
                                     const float *biases, miniml_error *error) {
    MINIML_TRY(check_layer(model, layer, error));
    const miniml_layer *shape = &model->network.layers[layer];
    MINIML_TRY(check_cells(model, weights, shape->outputs, shape->inputs, "weights", error));
    MINIML_TRY(check_cells(model, biases, 1, shape->outputs, "biases", error));
    miniml_network_set(&model->network, model->network.parameters, layer, weights, biases);
    /* Finishing a cancelled fit would put its own weights back. */
    if (model->checkpoint.pause != MINIML_PAUSE_PARTIAL)
        miniml_checkpoint_clear(&model->checkpoint);
    return MINIML_OK;
}
