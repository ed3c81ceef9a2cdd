/* What comes between a table's scaled row and its first layer.
 *
 * Every input z is squashed to z / sqrt(1 + (z / 6)^2). Each column of more than two values then
 * gives two learned curves as well, which are straight between knots at its quantiles and flat past
 * the ends. A curve is a sum of ramps, each going from 0 to 1 between two knots, less its mean over
 * the training rows, times a learned rise. So one rise moves all that lies beyond it, as a tree's
 * split does. Last, a learned gate multiplies each of these features, and may shut a useless one.
 *
 * The features are the inputs, then every first curve, and then every second. */
#ifndef MINIML_NETWORK_CURVES_H
#define MINIML_NETWORK_CURVES_H

#include "data/transform.h"
#include "network/layer.h"

/* Chooses the curved columns and their knots. Release `curves->knots` in any case. */
miniml_status miniml_curves_fit(miniml_curves *curves, const miniml_subset *rows,
                                const miniml_transform *transform, const miniml_runtime *runtime,
                                miniml_error *error);

/* Gives a network's first member random rises and open gates. */
void miniml_curves_draw(const miniml_network *network, uint64_t seed);

/* A batch on its way to the first layer. */
typedef struct miniml_features {
    miniml_activations scaled;
    miniml_cells curved;  /* the squashed cells of the curved columns */
    miniml_cells ungated; /* the features */
} miniml_features;

void miniml_features_take(miniml_features *features, miniml_arena *arena,
                          const miniml_curves *curves, size_t rows);

/* From `scaled` to the squashed inputs, which serve every member. */
void miniml_features_squash(const miniml_network *network, miniml_features *features);

/* From there to one member's first layer. */
void miniml_curves_forward(const miniml_network *network, const miniml_features *features,
                           miniml_activations *output);

/* Floats of scratch that miniml_curves_learn needs. */
static inline size_t miniml_curves_scratch(const miniml_curves *curves) {
    return miniml_curves_rises(curves) + miniml_padded(miniml_curves_features(curves));
}

/* Learns the gates and the rises from `deltas`, the gradient at the first layer's input, which must
 * be followed by a line that may be read. It leaves there the gradient at the ungated features. */
void miniml_curves_learn(const miniml_network *network, const miniml_features *features,
                         const miniml_cells *deltas, const miniml_optimizer_step *rises,
                         const miniml_optimizer_step *gates, float *scratch);

#endif
