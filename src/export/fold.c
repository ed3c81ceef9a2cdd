#include "export/fold.h"

#include <float.h>

float miniml_fold_bound(const miniml_transform *input, size_t column, bool upper) {
    const float bound = upper ? input->highs[column] : input->lows[column];
    return fminf(fmaxf(miniml_transform_cell(input, column, bound), -FLT_MAX), FLT_MAX);
}

void miniml_fold_weights(const miniml_network *network, size_t member, size_t layer,
                         float *weights) {
    const float *parameters = network->parameters + member * network->size;
    const miniml_layer *shape = &network->layers[layer];
    miniml_network_get(network, parameters, layer, weights, NULL);
    if (layer == 0 && network->curves.inputs)
        for (size_t i = 0; i < shape->outputs * shape->inputs; i++)
            weights[i] *= parameters[network->gates_at + i % shape->inputs];
}

miniml_points miniml_fold_curve(const miniml_network *network, size_t member, size_t curve) {
    const miniml_ramps ramps = miniml_curves_ramps(&network->curves);
    const size_t column = curve % network->curves.count;
    const float *rises = miniml_fold_rises(network, member, curve);
    double height = 0;
    for (size_t at = 0; at < MINIML_RAMPS * ramps.stride; at += ramps.stride)
        height -= (double)rises[at] * (double)ramps.means[at + column];

    miniml_points points = {1, {ramps.knots[column]}, {(float)height}};
    for (size_t at = 0; at < MINIML_RAMPS * ramps.stride; at += ramps.stride) {
        if (ramps.slopes[at + column] == 0)
            continue;
        height += (double)rises[at];
        points.knots[points.count] = ramps.knots[at + ramps.stride + column];
        points.heights[points.count++] = (float)height;
    }
    return points;
}
