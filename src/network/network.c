#include "network/network.h"

#include "base/memory.h"
#include "base/random.h"
#include "kernels/product.h"

#include <string.h>

miniml_status miniml_network_init(miniml_network *network, const miniml_runtime *runtime,
                                  const miniml_layer *layers, size_t depth, miniml_error *error) {
    return miniml_network_init_members(network, runtime, layers, depth, NULL, 1, error);
}

void miniml_network_release(miniml_network *network) {
    miniml_release(network->parameters);
    miniml_release(network->curves.knots);
}

miniml_status miniml_network_init_members(miniml_network *network, const miniml_runtime *runtime,
                                          const miniml_layer *layers, size_t depth,
                                          const miniml_curves *curves, size_t members,
                                          miniml_error *error) {
    if (depth < 1 || depth > MINIML_MAX_DEPTH)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT, "a network has 1 to %d layers, not %zu",
                           MINIML_MAX_DEPTH, depth);
    miniml_network made = {.kernels = runtime->kernels, .depth = depth, .members = members};
    for (size_t i = 0; i < depth; i++) {
        const miniml_layer layer = made.layers[i] = layers[i];
        if (layer.inputs - 1 >= INT32_MAX || layer.outputs - 1 >= INT32_MAX ||
            (i > 0 && layer.inputs != layers[i - 1].outputs))
            return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                               "layer %zu, of %zu inputs and %zu outputs, does not fit the network",
                               i, layer.inputs, layer.outputs);
        made.weights_at[i] = made.size;
        made.biases_at[i] =
            miniml_plus(made.size, miniml_layer_is_narrow(&layer)
                                       ? miniml_times(layer.outputs, miniml_padded(layer.inputs))
                                       : miniml_times(layer.inputs, miniml_padded(layer.outputs)));
        made.size = miniml_plus(made.biases_at[i], miniml_padded(layer.outputs));
    }
    const bool curved = curves && curves->inputs > 0;
    made.rises_at = made.gates_at = made.size;
    if (curved) {
        made.gates_at = miniml_plus(made.size, miniml_curves_rises(curves));
        made.size = miniml_plus(made.gates_at, miniml_padded(layers[0].inputs));
    }
    made.parameters =
        miniml_allocate_zeros(&runtime->allocator, miniml_times(made.size, members), sizeof(float));
    if (!made.parameters)
        return MINIML_FAIL(error, MINIML_ERROR_MEMORY, "out of memory for a network of %zu weights",
                           made.size);
    *network = made;
    if (!curved)
        return MINIML_OK;
    if (!miniml_curves_init(&network->curves, curves->inputs, curves->count, &runtime->allocator))
        return MINIML_NO_MEMORY(error);
    miniml_curves_copy(&network->curves, curves);
    return MINIML_OK;
}

void miniml_network_get(const miniml_network *network, const float *parameters, size_t layer,
                        float *weights, float *biases) {
    const miniml_layer *shape = &network->layers[layer];
    if (biases)
        memcpy(biases, parameters + network->biases_at[layer], shape->outputs * sizeof *biases);
    for (size_t first = 0; weights && first < shape->outputs; first += network->kernels->panel) {
        const miniml_cells panel = miniml_network_panel(network, network->parameters, layer, first);
        const float *from = parameters + (panel.values - network->parameters);
        if (miniml_layer_is_narrow(shape))
            for (size_t r = 0; r < panel.rows; r++)
                memcpy(weights + r * panel.width, from + r * panel.stride,
                       panel.width * sizeof *from);
        else
            miniml_transpose(
                network->kernels,
                &(miniml_cells){weights + first * panel.rows, panel.width, panel.rows, panel.rows},
                from, panel.stride);
    }
}

void miniml_network_set(const miniml_network *network, float *parameters, size_t layer,
                        const float *weights, const float *biases) {
    const miniml_layer *shape = &network->layers[layer];
    if (biases)
        memcpy(parameters + network->biases_at[layer], biases, shape->outputs * sizeof *biases);
    for (size_t first = 0; weights && first < shape->outputs; first += network->kernels->panel) {
        const miniml_cells panel = miniml_network_panel(network, parameters, layer, first);
        if (miniml_layer_is_narrow(shape))
            network->kernels->copy(&panel, weights, shape->inputs);
        else
            network->kernels->transpose(&panel, weights + first * shape->inputs, shape->inputs);
    }
}

float *miniml_network_weight(const miniml_network *network, size_t index, size_t input,
                             size_t output) {
    const size_t within = output % network->kernels->panel;
    const miniml_cells panel =
        miniml_network_panel(network, network->parameters, index, output - within);
    return miniml_layer_is_narrow(&network->layers[index])
               ? panel.values + output * panel.stride + input
               : panel.values + input * panel.stride + within;
}

void miniml_network_draw(const miniml_network *network, size_t index, double deviation,
                         uint64_t seed) {
    const miniml_layer *layer = &network->layers[index];
    const double gain = layer->activation == MINIML_ACTIVATION_RELU ? 2 : 1;
    if (deviation < 0) /* Glorot and Bengio's rule, allowing for the half that ReLU cuts off */
        deviation = sqrt(2 * gain / (double)(layer->inputs + layer->outputs));
    miniml_draw draw = {(uint32_t)miniml_key(seed, MINIML_FOR_WEIGHTS, index), 0,
                        (uint32_t)(miniml_layer_is_narrow(layer) ? layer->inputs : layer->outputs)};
    for (; draw.first < layer->outputs; draw.first += (uint32_t)network->kernels->panel) {
        const miniml_cells panel =
            miniml_network_panel(network, network->parameters, index, draw.first);
        memset(panel.values, 0, panel.rows * panel.stride * sizeof(float));
        network->kernels->jitter(&panel, draw, (float)deviation);
    }
}

void miniml_network_copy_layer(const miniml_network *to, size_t to_index,
                               const miniml_network *from, size_t from_index) {
    const miniml_layer *layer = &from->layers[from_index];
    const size_t count = from->biases_at[from_index] - from->weights_at[from_index];
    memcpy(miniml_network_biases(to, to_index), miniml_network_biases(from, from_index),
           layer->outputs * sizeof(float));
    if (to->kernels->panel == from->kernels->panel) {
        memcpy(to->parameters + to->weights_at[to_index],
               from->parameters + from->weights_at[from_index], count * sizeof(float));
        return;
    }
    for (size_t i = 0; i < layer->inputs; i++)
        for (size_t o = 0; o < layer->outputs; o++)
            *miniml_network_weight(to, to_index, i, o) =
                *miniml_network_weight(from, from_index, i, o);
}

/* Each column is summed alone, so that the result does not depend on the width of a panel. */
static double add_squares(double total, const miniml_cells *panel) {
    for (size_t first = 0; first < panel->width; first += MINIML_MAX_PANEL) {
        const size_t width = miniml_min(MINIML_MAX_PANEL, panel->stride - first);
        float sums[MINIML_MAX_PANEL] = {0};
        for (size_t r = 0; r < panel->rows; r++)
            miniml_squares_add(sums, panel->values + r * panel->stride + first, width);
        for (size_t j = 0; j < width; j++)
            total += (double)sums[j];
    }
    return total;
}

double miniml_network_square_sum(const miniml_network *network, size_t first) {
    double total = 0;
    for (size_t i = first; i < network->depth; i++) {
        for (size_t o = 0; o < network->layers[i].outputs; o += network->kernels->panel) {
            const miniml_cells panel = miniml_network_panel(network, network->parameters, i, o);
            total = add_squares(total, &panel);
        }
    }
    return total;
}
