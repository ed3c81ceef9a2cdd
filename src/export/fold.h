/* A model's numbers as its exports hold them, with all worked out that does not depend on a row. */
#ifndef MINIML_EXPORT_FOLD_H
#define MINIML_EXPORT_FOLD_H

#include "models/model.h"

/* An input's lower or upper bound in scaled units, where it holds back a cell just the same. */
float miniml_fold_bound(const miniml_transform *input, size_t column, bool upper);

/* What a miss is divided by before it is squared, for an error in the user's units. */
static inline float miniml_fold_error_unit(const miniml_model *model) {
    const bool shared = model->input.kind == MINIML_SCALE_SHARED && !miniml_model_detects(model);
    return shared ? model->input.factors[0] : 1;
}

/* A detector has one more layer than its network. It whitens a member's residual, so that the
 * squares of all members' outputs add up to the error. Past MINIML_WIDEST_PRECISION inputs, a
 * factor for each does that instead. */
static inline bool miniml_fold_whitens_by_factors(const miniml_model *model) {
    return miniml_precision_is_diagonal(&model->precision);
}

static inline size_t miniml_fold_depth(const miniml_model *model) {
    return model->network.depth +
           (miniml_model_detects(model) && !miniml_fold_whitens_by_factors(model));
}

static inline miniml_layer miniml_fold_layer(const miniml_model *model, size_t layer) {
    const miniml_layer whitening = {model->input.width, model->input.width,
                                    MINIML_ACTIVATION_LINEAR};
    return layer < model->network.depth ? model->network.layers[layer] : whitening;
}

/* A member's weights, as outputs x inputs. The first layer's have the gates in them. */
void miniml_fold_weights(const miniml_model *model, size_t member, size_t layer, float *weights);
float miniml_fold_bias(const miniml_model *model, size_t member, size_t layer, size_t output);
float miniml_fold_factor(const miniml_model *model, size_t member, size_t input);

/* Gives a member such weights. Its gates must then be opened. */
void miniml_unfold_weights(miniml_model *model, size_t member, size_t layer, const float *weights);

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
