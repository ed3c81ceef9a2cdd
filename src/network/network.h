/* A stack of dense layers, perhaps after curves, with all parameters in one array in the kernels'
 * layout. */
#ifndef MINIML_NETWORK_NETWORK_H
#define MINIML_NETWORK_NETWORK_H

#include "network/knots.h"

#define MINIML_MAX_DEPTH (2 * MINIML_MAX_LAYERS + 1) /* an encoder, hidden layers and an output */

typedef struct miniml_network {
    const miniml_kernels *kernels;
    size_t depth;
    miniml_layer layers[MINIML_MAX_DEPTH];
    size_t weights_at[MINIML_MAX_DEPTH], biases_at[MINIML_MAX_DEPTH]; /* offsets in `parameters` */
    miniml_curves curves;
    size_t rises_at, gates_at; /* the curves' parameters, which follow the layers' */
    size_t size;               /* floats of one member, with padding */
    size_t members;            /* networks of this shape, whose parameters follow each other */
    float *parameters;         /* the padding is zero, and training keeps it so */
} miniml_network;

static inline size_t miniml_network_floats(const miniml_network *network) {
    return network->members * network->size;
}

/* One member as a network of its own, with the same memory. The calls below see only the first. */
static inline miniml_network miniml_network_member(const miniml_network *network, size_t member) {
    miniml_network one = *network;
    one.members = 1;
    one.parameters += member * network->size;
    return one;
}

/* Makes a network whose parameters are zero. Fails if the layers do not fit each other. */
miniml_status miniml_network_init(miniml_network *network, const miniml_runtime *runtime,
                                  const miniml_layer *layers, size_t depth, miniml_error *error);

/* The same for several members, after a copy of `curves`, which may be NULL. Release it in any
 * case.
 */
miniml_status miniml_network_init_members(miniml_network *network, const miniml_runtime *runtime,
                                          const miniml_layer *layers, size_t depth,
                                          const miniml_curves *curves, size_t members,
                                          miniml_error *error);
void miniml_network_release(miniml_network *network);

/* The width of the scaled row. */
static inline size_t miniml_network_inputs(const miniml_network *network) {
    return network->curves.inputs ? network->curves.inputs : network->layers[0].inputs;
}

/* Copy a layer out of or into `parameters`: the network's own, or an optimiser's array of the same
 * layout. `weights` is outputs x inputs. Either it or `biases` may be NULL. */
void miniml_network_get(const miniml_network *network, const float *parameters, size_t layer,
                        float *weights, float *biases);
void miniml_network_set(const miniml_network *network, float *parameters, size_t layer,
                        const float *weights, const float *biases);

/* A layer with this few outputs would waste most of each vector, so its weights are stored one row
 * an output, and its sums run along those rows. */
static inline bool miniml_layer_is_narrow(const miniml_layer *layer) {
    return layer->outputs <= MINIML_NARROW_OUTPUTS;
}

/* Any other layer is stored in panels of outputs, one row an input. This gives the panel that
 * starts at output `first` or, for a narrow layer, all its weights. */
static inline miniml_cells miniml_network_panel(const miniml_network *network, float *parameters,
                                                size_t index, size_t first) {
    const miniml_layer *layer = &network->layers[index];
    float *start = parameters + network->weights_at[index];
    if (miniml_layer_is_narrow(layer))
        return (miniml_cells){start, layer->outputs, layer->inputs, miniml_padded(layer->inputs)};
    const size_t width = miniml_min(network->kernels->panel, layer->outputs - first);
    return (miniml_cells){start + first * layer->inputs, layer->inputs, width,
                          miniml_padded(width)};
}

static inline float *miniml_network_biases(const miniml_network *network, size_t index) {
    return network->parameters + network->biases_at[index];
}

/* The weight from `input` to `output`. */
float *miniml_network_weight(const miniml_network *network, size_t index, size_t input,
                             size_t output);

/* Draws a layer's weights from a normal distribution, which MINIML_AUTO suits to the layer. */
void miniml_network_draw(const miniml_network *network, size_t index, double deviation,
                         uint64_t seed);

/* Copies a layer to one of the same shape. */
void miniml_network_copy_layer(const miniml_network *to, size_t to_index,
                               const miniml_network *from, size_t from_index);

/* Adds the squares of a padded row to `sums`. */
static inline void miniml_squares_add(float *restrict sums, const float *restrict row,
                                      size_t width) {
    for (size_t line = 0; line < width; line += MINIML_LINE)
        for (size_t j = 0; j < MINIML_LINE; j++)
            sums[line + j] += row[line + j] * row[line + j];
}

/* The sum of the squared weights of the layers from `first` on. */
double miniml_network_square_sum(const miniml_network *network, size_t first);

#endif
