#include "store/import.h"

#include "models/options.h"
#include "store/model_file.h"

#include <string.h>

/* How many layers it takes to reach the narrowest hidden one. */
static size_t encoder_depth(const miniml_layer *layers, size_t depth) {
    size_t narrowest = 0;
    for (size_t i = 1; i + 1 < depth; i++)
        if (layers[i].outputs < layers[narrowest].outputs)
            narrowest = i;
    return narrowest + 1;
}

miniml_status miniml_import_shape(miniml_model **model, const miniml_layer *layers, size_t depth,
                                  int scale, miniml_options *options, miniml_error *error) {
    const miniml_kind kind = miniml_options_kind(options);
    miniml_architecture shape = {.layers = layers, .depth = depth, .scale = scale};
    if (kind == MINIML_KIND_CLASSIFIER)
        shape.class_count = miniml_max(layers[depth - 1].outputs, 2);
    else if (kind != MINIML_KIND_REGRESSOR)
        shape.encoder_layers = encoder_depth(layers, depth);

    options->layer_count =
        miniml_min(shape.encoder_layers ? shape.encoder_layers : depth - 1, MINIML_MAX_LAYERS);
    for (size_t i = 0; i < options->layer_count; i++)
        options->layers[i] = layers[i].outputs;
    if (depth > 1 && layers[0].activation != MINIML_ACTIVATION_SOFTMAX)
        options->activation = layers[0].activation;
    options->scale = scale;
    MINIML_TRY(miniml_model_create(model, options, error));
    return miniml_model_shape(*model, &shape, error);
}

static miniml_status import_input(miniml_model **model, miniml_input *input,
                                  const miniml_activation *activations, size_t count,
                                  miniml_options *options, miniml_error *error) {
    static const char fann[] = "FANN_";
    MINIML_TRY(miniml_input_need(input, sizeof fann, error));
    if (miniml_input_held(input) < sizeof fann || memcmp(input->at, fann, sizeof fann - 1) != 0)
        return miniml_import_torch(model, input, activations, count, options, error);
    if (count)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "a FANN network names its own activations, so give none");
    return miniml_import_fann(model, input, options, error);
}

miniml_status miniml_model_import(miniml_model **model, const char *path,
                                  const miniml_activation *activations, size_t count,
                                  const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(model, error);
    MINIML_REQUIRE(path, error);
    if (count)
        MINIML_REQUIRE(activations, error);
    miniml_options taken;
    MINIML_TRY(miniml_options_take(&taken, options, MINIML_PRESET_CLASSIFIER, error));

    miniml_input input;
    miniml_status status = miniml_input_open(&input, path, &taken.allocator, error);
    if (!status)
        status = import_input(model, &input, activations, count, &taken, error);
    status = miniml_model_finish_reading(model, status, input.name, error);
    miniml_input_close(&input);
    return status;
}
