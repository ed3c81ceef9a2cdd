/* A model's weights, out and in. */
#include "models/model.h"

static miniml_status check_layer(const miniml_model *model, size_t layer, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    if (model->network.members > 1 || model->network.curves.inputs)
        return MINIML_FAIL(
            error, MINIML_ERROR_ARGUMENT,
            "this model has curves or several members, so it is more than its "
            "layers; for a plain network, fit with the option \"layers\", such as 100");
    if (layer >= model->network.depth)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "layer %zu is past the model's %zu layers",
                           layer, model->network.depth);
    return MINIML_OK;
}

/* A regressor trains on scaled targets in any case. If it was told to scale nothing, that stays out
 * of sight: its last layer goes out and comes in in the targets' own units. */
static bool hides_scaling(const miniml_model *model) {
    return model->head.target.width > 0 && model->input.kind == MINIML_SCALE_NONE;
}

miniml_status miniml_model_get_scaling(const miniml_model *model, int of_targets, float *offsets,
                                       float *factors, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    const miniml_transform *scaling = of_targets ? &model->head.target : &model->input;
    if (scaling->width == 0)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "only a regressor scales its targets");
    for (size_t c = 0; c < scaling->width; c++) {
        if (offsets)
            offsets[c] = hides_scaling(model) ? 0 : scaling->offsets[c];
        if (factors)
            factors[c] = hides_scaling(model) ? 1 : scaling->factors[c];
    }
    return MINIML_OK;
}

miniml_status miniml_model_get_layer(const miniml_model *model, size_t layer, float *weights,
                                     float *biases, miniml_error *error) {
    MINIML_TRY(check_layer(model, layer, error));
    miniml_network_get(&model->network, model->network.parameters, layer, weights, biases);
    if (!hides_scaling(model) || layer + 1 < model->network.depth)
        return MINIML_OK;
    const miniml_transform *target = &model->head.target;
    const size_t inputs = model->network.layers[layer].inputs;
    for (size_t o = 0; o < target->width; o++) {
        for (size_t i = 0; weights && i < inputs; i++)
            weights[o * inputs + i] /= target->factors[o];
        if (biases)
            biases[o] = biases[o] / target->factors[o] + target->offsets[o];
    }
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
    const miniml_transform *target = &model->head.target;
    const bool scales = hides_scaling(model) && layer + 1 == model->network.depth;
    for (size_t o = 0; scales && o < target->width; o++) {
        for (size_t i = 0; weights && i < shape->inputs; i++)
            *miniml_network_weight(&model->network, layer, i, o) *= target->factors[o];
        if (biases)
            miniml_network_biases(&model->network, layer)[o] =
                miniml_transform_cell(target, o, biases[o]);
    }
    miniml_model_forget_scores(model);
    /* Finishing a cancelled fit would put its own weights back. */
    if (model->checkpoint.pause != MINIML_PAUSE_PARTIAL)
        miniml_checkpoint_clear(&model->checkpoint);
    return MINIML_OK;
}
