/* A model's weights, out and in. */
#include "models/model.h"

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
