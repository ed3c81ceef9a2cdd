/* A model's life and shape. */
#include "models/model.h"

#include "base/memory.h"
#include "models/options.h"
#include "models/thresholds.h"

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
    (*model)->head.kind = miniml_options_kind(options);
    miniml_model_summarize(*model);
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
        miniml_transform_release(&model->input);
        miniml_network_release(&model->network);
        miniml_head_release(&model->head);
        miniml_release(model->precision.values);
        miniml_release(model->held_out_errors);
        miniml_release(model->summary.history);
        miniml_release(model->summary.variances);
        miniml_release(model->summary.stages);
        miniml_release(model);
    }
}

void miniml_model_summarize(miniml_model *model) {
    miniml_summary *summary = &model->summary;
    summary->kind = (int)model->head.kind;
    summary->scale = model->input.kind;
    summary->inputs = model->input.width;
    summary->layers = model->network.depth ? model->network.layers : NULL;
    summary->layer_count = model->network.depth;
    summary->encoder_layers = model->encoder_layers;
    summary->classes = model->head.classes;
    summary->class_count = model->head.class_count;
    if (model->head.class_count > 0)
        summary->threshold =
            model->head.threshold > 0 ? (double)model->head.threshold : (double)NAN;
    summary->members = model->network.members;
    summary->curves = model->network.curves.inputs > 0;
    summary->curved_inputs = model->network.curves.count;
    summary->training_rows = model->training_rows;
}

void miniml_model_forget_fit(miniml_model *model) {
    miniml_summary *summary = &model->summary;
    summary->score = summary->baseline = summary->pca_error = (double)NAN;
    summary->rare_label = 0;
    summary->rare_recall = summary->rare_average_precision = (double)NAN;
}

void miniml_model_forget_scores(miniml_model *model) {
    miniml_model_forget_fit(model);
    if (model->held_out_count > 0)
        memset(model->held_out_errors, 0, model->held_out_count * sizeof(float));
    model->held_out_count = 0;
    for (size_t i = 0; i < MINIML_COUNT(model->summary.thresholds); i++)
        model->summary.thresholds[i] = (double)NAN;
    if (model->head.class_count == 0)
        model->summary.threshold = (double)NAN;
}

/* What only a model that rebuilds its inputs has. */
static miniml_status add_error_room(miniml_model *model, miniml_error *error) {
    if (!miniml_model_has_code(model))
        return MINIML_OK;
    model->held_out_errors =
        miniml_allocate_zeros(&model->runtime.allocator, MINIML_KEPT_ERRORS, 2 * sizeof(float));
    return model->held_out_errors ? MINIML_OK : MINIML_NO_MEMORY(error);
}

/* Why these layers cannot be those of the model; NULL if they can. */
static const char *fault_of(const miniml_model *model, const miniml_architecture *shape) {
    for (size_t i = 0; i + 1 < shape->depth; i++)
        if (shape->layers[i].activation > MINIML_ACTIVATION_TANH)
            return "softmax may only end a classifier, and the other activations are linear, relu, "
                   "sigmoid and tanh";
    if (model->network.curves.inputs && shape->encoder_layers > 0)
        return "the option \"curves\" is not for an autoencoder, or a model stacked on one";
    if (model->network.members > 1 && miniml_model_has_code(model) && !miniml_model_detects(model))
        return "the option \"members\" is for a classifier, a regressor or a detector";
    if (miniml_model_detects(model) &&
        (shape->depth < 2 ||
         shape->layers[shape->depth - 1].activation != MINIML_ACTIVATION_LINEAR))
        return "a detector needs a hidden layer, and a linear output";
    if (shape->encoder_layers >= shape->depth)
        return "a model needs a layer after its code";
    if (miniml_model_has_code(model) &&
        (shape->encoder_layers == 0 ||
         shape->layers[shape->depth - 1].outputs != shape->layers[0].inputs))
        return "an autoencoder needs a code, and as many outputs as inputs";
    return NULL;
}

miniml_status miniml_model_shape(miniml_model *model, const miniml_architecture *architecture,
                                 miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    const miniml_layer *layers = architecture->layers;
    const size_t depth = architecture->depth;
    MINIML_TRY(miniml_network_init_members(&model->network, &model->runtime, layers, depth,
                                           architecture->curves,
                                           miniml_max(architecture->members, 1), error));
    if (fault_of(model, architecture))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "%s", fault_of(model, architecture));
    MINIML_TRY(miniml_head_init(&model->head, model->head.kind, &layers[depth - 1],
                                architecture->class_count, allocator, error));
    if (model->input.width == 0)
        MINIML_TRY(miniml_transform_init(&model->input, allocator, architecture->scale,
                                         miniml_network_inputs(&model->network), error));
    MINIML_TRY(add_error_room(model, error));
    if (miniml_model_detects(model) && !miniml_precision_init(&model->precision, model->input.width,
                                                              model->network.members, allocator))
        return MINIML_NO_MEMORY(error);
    model->encoder_layers = architecture->encoder_layers;
    miniml_model_summarize(model);
    miniml_model_forget_scores(model);
    return MINIML_OK;
}

miniml_status miniml_model_copy_layers(miniml_model *copy, const miniml_model *model, size_t depth,
                                       miniml_error *error) {
    const miniml_allocator *allocator = &copy->runtime.allocator;
    MINIML_TRY(miniml_schema_copy(&copy->schema, model->schema, allocator, error));
    MINIML_TRY(miniml_transform_copy(&copy->input, &model->input, allocator, error));
    const miniml_network *network = &model->network;
    MINIML_TRY(miniml_network_init_members(&copy->network, &copy->runtime, network->layers, depth,
                                           &network->curves, network->members, error));
    for (size_t m = 0; m < network->members; m++) {
        const miniml_network from = miniml_network_member(network, m);
        const miniml_network to = miniml_network_member(&copy->network, m);
        for (size_t i = 0; i < depth; i++)
            miniml_network_copy_layer(&to, i, &from, i);
        memcpy(to.parameters + to.rises_at, from.parameters + from.rises_at,
               (to.size - to.rises_at) * sizeof(float));
    }
    MINIML_TRY(add_error_room(copy, error));
    if (!miniml_precision_copy(&copy->precision, &model->precision, allocator))
        return MINIML_NO_MEMORY(error);
    copy->encoder_layers = model->encoder_layers;
    MINIML_TRY(miniml_head_copy(&copy->head, &model->head, allocator, error));
    miniml_model_summarize(copy);
    miniml_model_forget_scores(copy);
    return MINIML_OK;
}

miniml_status miniml_model_check_fitted(const miniml_model *model, miniml_error *error) {
    if (!model)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the model is NULL");
    if (model->network.depth == 0)
        return MINIML_FAIL(error, MINIML_ERROR_UNFITTED, "the %s is not fitted yet",
                           miniml_kind_name((int)model->head.kind));
    return MINIML_OK;
}

static void *as_kind(const miniml_model *model, miniml_kind kind) {
    return model && model->head.kind == kind ? miniml_handle(model) : NULL;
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
    const bool detects = miniml_model_detects(model), fitted = model->network.depth > 0;
    MINIML_TRY(take_options(&whole, options,
                            detects ? MINIML_PRESET_DETECTOR : (miniml_preset)model->head.kind,
                            error));
    MINIML_TRY(check_kind(&whole, (int)model->head.kind, error));
    if (fitted && detects != (whole.preset == MINIML_PRESET_DETECTOR))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "a fitted model cannot change to or from the preset \"detector\"");
    const bool new_rate =
        model->held_out_errors && whole.false_alarms != model->options.false_alarms;
    if (new_rate)
        MINIML_TRY(miniml_check_false_alarms(&whole, model->held_out_count, error));
    const bool new_threshold = fitted && whole.threshold != model->options.threshold;
    if (new_threshold)
        MINIML_TRY(miniml_check_threshold(&whole, &model->head, error));
    whole.allocator = model->runtime.allocator;
    model->options = whole;
    model->runtime.threads = whole.threads;
    model->runtime.pool = whole.pool;
    if (new_rate && model->held_out_count > 0)
        miniml_thresholds_summarize(model);
    if (new_threshold && whole.threshold != MINIML_BEST_F1) {
        miniml_model_set_threshold(model, whole.threshold);
        miniml_model_forget_fit(model);
    }
    return MINIML_OK;
}

miniml_status miniml_model_set_encoder(miniml_model *model, const miniml_autoencoder *encoder,
                                       miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(encoder, error);
    const miniml_model *source = miniml_handle(encoder);
    if (miniml_model_has_code(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "only a classifier or a regressor can be stacked on an encoder");
    MINIML_TRY(miniml_model_check_fitted(source, error));
    if (miniml_model_detects(source))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, MINIML_NO_CODE);
    miniml_model *copy = NULL;
    MINIML_TRY(miniml_model_blank(&copy, model, error));
    const miniml_status status =
        miniml_model_copy_layers(copy, source, source->encoder_layers, error);
    miniml_model_free(status ? copy : model->encoder);
    if (!status)
        model->encoder = copy;
    return status;
}
