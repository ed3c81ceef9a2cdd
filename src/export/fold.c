#include "export/fold.h"

#include <float.h>

float miniml_fold_bound(const miniml_transform *input, size_t column, bool upper) {
    const float bound = upper ? input->highs[column] : input->lows[column];
    return fminf(fmaxf(miniml_transform_cell(input, column, bound), -FLT_MAX), FLT_MAX);
}

/* What a detector divides the sum of its members' r' P r by. */
static double divisor_of(const miniml_model *model) {
    return (double)model->input.width * (double)model->network.members;
}

/* The product of two columns of a square matrix, over its first `rows`. */
static double dot_columns(const float *cells, size_t width, size_t a, size_t b, size_t rows) {
    double sum = 0;
    for (size_t k = 0; k < rows; k++)
        sum += (double)cells[k * width + a] * (double)cells[k * width + b];
    return sum;
}

/* Cholesky's upper triangle W, for which W' W is P over the divisor. Unlike P, it can be rounded
 * and never give a negative error. */
static void fold_precision(const miniml_model *model, size_t member, float *weights) {
    const miniml_cells p = miniml_precision_of(&model->precision, member);
    for (size_t j = 0; j < p.width; j++) {
        float *row = weights + j * p.width;
        double pivot = 0;
        for (size_t i = 0; i < p.width; i++) {
            const double rest = i < j ? 0
                                      : (double)p.values[j * p.stride + i] / divisor_of(model) -
                                            dot_columns(weights, p.width, i, j, j);
            pivot = i == j && rest > 0 ? sqrt(rest) : pivot;
            row[i] = pivot > 0 ? (float)(rest / pivot) : 0;
        }
    }
}

void miniml_fold_weights(const miniml_model *model, size_t member, size_t layer, float *weights) {
    const miniml_network *network = &model->network;
    if (layer == network->depth) {
        fold_precision(model, member, weights);
        return;
    }
    const float *parameters = network->parameters + member * network->size;
    const miniml_layer *shape = &network->layers[layer];
    miniml_network_get(network, parameters, layer, weights, NULL);
    if (layer == 0 && network->curves.inputs)
        for (size_t i = 0; i < shape->outputs * shape->inputs; i++)
            weights[i] *= parameters[network->gates_at + i % shape->inputs];
}

void miniml_unfold_weights(miniml_model *model, size_t member, size_t layer, const float *weights) {
    const miniml_network *network = &model->network;
    if (layer < network->depth) {
        miniml_network_set(network, network->parameters + member * network->size, layer, weights,
                           NULL);
        return;
    }
    const miniml_cells p = miniml_precision_of(&model->precision, member);
    for (size_t j = 0; j < p.width; j++)
        for (size_t i = 0; i < p.width; i++)
            p.values[j * p.stride + i] =
                (float)(dot_columns(weights, p.width, i, j, p.width) * divisor_of(model));
}

float miniml_fold_bias(const miniml_model *model, size_t member, size_t layer, size_t output) {
    const miniml_network *network = &model->network;
    return layer < network->depth
               ? miniml_network_biases(network, layer)[member * network->size + output]
               : 0;
}

float miniml_fold_factor(const miniml_model *model, size_t member, size_t input) {
    const float p = miniml_precision_of(&model->precision, member).values[input];
    return (float)sqrt(fmax((double)p, 0) / divisor_of(model));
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
