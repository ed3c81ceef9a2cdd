/* A model's numbers as its exports hold them, with all worked out that does not depend on a row. */
#ifndef MINIML_EXPORT_FOLD_H
#define MINIML_EXPORT_FOLD_H

#include "models/model.h"

/* An input's lower or upper bound in scaled units, where it holds back a cell just the same. */
float miniml_fold_bound(const miniml_transform *input, size_t column, bool upper);

/* A member's layer as outputs x inputs. The first has the gates in it. */
void miniml_fold_weights(const miniml_network *network, size_t member, size_t layer,
                         float *weights);

static inline float *miniml_fold_biases(const miniml_network *network, size_t member,
                                        size_t layer) {
    return miniml_network_biases(network, layer) + member * network->size;
}

/* Ramp k of a curve rises by the cell at k x miniml_padded(count) from here. Curves count as the
 * first layer takes them: the first of each curved input, and then the second of each. */
static inline float *miniml_fold_rises(const miniml_network *network, size_t member, size_t curve) {
    const size_t count = network->curves.count;
    return network->parameters + member * network->size + network->rises_at +
           curve / count * MINIML_RAMPS * miniml_padded(count) + curve % count;
}

/* A curve as the points that its straight pieces join. The knots rise strictly. */
typedef struct miniml_points {
    size_t count;
    float knots[MINIML_RAMPS + 1], heights[MINIML_RAMPS + 1];
} miniml_points;

miniml_points miniml_fold_curve(const miniml_network *network, size_t member, size_t curve);

/* A classifier's unit gives the probability sigmoid(gain x sum), unless it is softmax, since
 * (tanh(z) + 1) / 2 is sigmoid(2z). */
static inline float miniml_fold_gain(const miniml_head *head) {
    return head->activation == MINIML_ACTIVATION_TANH ? 2 : 1;
}

#endif
