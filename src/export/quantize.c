#include "export/quantize.h"

#include <float.h>

enum { GAIN_ONE = 128, MOST_SHIFT = 30 };

static float largest(const float *cells, size_t count, size_t step) {
    float top = 0;
    for (size_t i = 0; i < count; i++)
        top = fmaxf(top, fabsf(cells[i * step]));
    return top;
}

static void quantize_weights(const float *weights, const miniml_layer *layer, int8_t *bytes) {
    const double top = (double)largest(weights, layer->inputs * layer->outputs, 1) * GAIN_ONE;
    int shift = MOST_SHIFT;
    while (shift > -MOST_SHIFT && ldexp(top, shift) > INT8_MAX * INT8_MAX)
        shift--;
    const double scale = ldexp(GAIN_ONE, shift);
    *bytes++ = (int8_t)shift;
    for (size_t i = 0; i < layer->inputs; i++) {
        const double own = (double)largest(weights + i, layer->outputs, layer->inputs) * scale;
        const double gain = fmax(miniml_nearest(ceil(own / INT8_MAX), INT8_MAX), 1);
        *bytes++ = (int8_t)gain;
        for (size_t j = 0; j < layer->outputs; j++)
            *bytes++ = (int8_t)miniml_nearest((double)weights[j * layer->inputs + i] * scale / gain,
                                              INT8_MAX);
    }
}

static void restore_weights(float *weights, const miniml_layer *layer, const int8_t *bytes) {
    const double scale = ldexp(GAIN_ONE, *bytes++);
    for (size_t i = 0; i < layer->inputs; i++) {
        const double gain = *bytes++;
        for (size_t j = 0; j < layer->outputs; j++)
            weights[j * layer->inputs + i] = (float)(*bytes++ * gain / scale);
    }
}

float miniml_quantize_curve(miniml_points *points) {
    const float unit = fmaxf(largest(points->heights, points->count, 1) / INT8_MAX, FLT_MIN);
    for (size_t k = 0; k < points->count; k++) {
        points->knots[k] =
            (float)miniml_nearest((double)points->knots[k] * MINIML_KNOT_ONE, INT16_MAX);
        points->heights[k] = (float)miniml_nearest((double)(points->heights[k] / unit), INT8_MAX);
    }
    return unit;
}

void miniml_quantize_layer(const miniml_model *model, size_t member, size_t layer, float *cells,
                           int8_t *bytes) {
    const miniml_network *network = &model->network;
    const miniml_layer shape = miniml_fold_layer(model, layer);
    miniml_fold_weights(model, member, layer, cells);
    for (size_t curve = 0; layer == 0 && curve < 2 * network->curves.count; curve++) {
        miniml_points points = miniml_fold_curve(network, member, curve);
        const float factor = miniml_quantize_curve(&points) * MINIML_HEIGHT_ONE;
        for (size_t j = 0; j < shape.outputs; j++)
            cells[j * shape.inputs + network->curves.inputs + curve] *= factor;
    }
    quantize_weights(cells, &shape, bytes);
}

/* Rises cannot say where a curve starts, so the first layer's biases make up for that. */
static void restore_curve(const miniml_network *network, size_t member, size_t curve) {
    const miniml_ramps ramps = miniml_curves_ramps(&network->curves);
    const float *slopes = ramps.slopes + curve % network->curves.count;
    float *rises = miniml_fold_rises(network, member, curve);
    miniml_points points = miniml_fold_curve(network, member, curve);
    miniml_quantize_curve(&points);
    const float *height = points.heights;
    for (size_t at = 0; at < MINIML_RAMPS * ramps.stride; at += ramps.stride) {
        rises[at] = slopes[at] > 0 ? (height[1] - height[0]) / MINIML_HEIGHT_ONE : 0;
        height += slopes[at] > 0;
    }
    const float lift = points.heights[0] / MINIML_HEIGHT_ONE -
                       miniml_fold_curve(network, member, curve).heights[0];
    const miniml_network own = miniml_network_member(network, member);
    for (size_t j = 0; j < own.layers[0].outputs; j++)
        miniml_network_biases(&own, 0)[j] +=
            lift * *miniml_network_weight(&own, 0, own.curves.inputs + curve, j);
}

void miniml_quantize_model(miniml_model *model, float *cells, int8_t *bytes) {
    const miniml_network *network = &model->network;
    for (size_t m = 0; m < network->members; m++) {
        float *parameters = network->parameters + m * network->size;
        for (size_t l = 0; l < miniml_fold_depth(model); l++) {
            const miniml_layer layer = miniml_fold_layer(model, l);
            miniml_quantize_layer(model, m, l, cells, bytes);
            restore_weights(cells, &layer, bytes);
            miniml_unfold_weights(model, m, l, cells);
        }
        for (size_t i = 0; i < miniml_curves_features(&network->curves); i++)
            parameters[network->gates_at + i] = 1;
        for (size_t curve = 0; curve < 2 * network->curves.count; curve++)
            restore_curve(network, m, curve);
    }
}
