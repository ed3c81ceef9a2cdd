/* How much of the change in a network's answer, between two rows, is due to each input.
 *
 * The first layer's input goes straight from the one row to the other in a few steps. Within a step
 * each unit's slope is taken to be its secant, the change in its output over the change in its sum,
 * so the chain rule holds exactly however long the step is. One step would be DeepLIFT's rescale
 * rule, and many would be integrated gradients. */
#ifndef MINIML_NETWORK_PATH_H
#define MINIML_NETWORK_PATH_H

#include "network/head.h"
#include "network/layer.h"

#define MINIML_PATH_STEPS 4

/* One member's path. `sums` and `outputs` have a row for each point, and `slopes` for each step. */
typedef struct miniml_path {
    miniml_network network;
    miniml_activations sums[MINIML_MAX_DEPTH], outputs[MINIML_MAX_DEPTH];
    miniml_cells slopes[MINIML_MAX_DEPTH]; /* of the answer, at each layer's sums */
    float *spare;
} miniml_path;

void miniml_path_take(miniml_path *path, miniml_arena *arena, const miniml_network *network,
                      size_t member);

/* Runs the path that ends at `input`, one row of the first layer's input. */
void miniml_path_forward(miniml_path *path, const miniml_activations *input);

/* Later paths start where the last one ended. */
void miniml_path_anchor(miniml_path *path);

/* The last layer's sums at a point, from 0 to MINIML_PATH_STEPS. */
static inline const float *miniml_path_sums(const miniml_path *path, size_t point) {
    const miniml_cells *sums = &path->sums[path->network.depth - 1].cells;
    return sums->values + point * sums->stride;
}

/* Carries an answer's padded `slopes` at the last layer's sums back to the first's. */
void miniml_path_backward(miniml_path *path, const float *slopes);

/* Then gives the slopes at `count` of the first layer's inputs, from `first` on. */
void miniml_path_slopes(const miniml_path *path, size_t first, size_t count, float *slopes);

/* Padded slopes such that their product with the change between two rows of `sums` is the change in
 * one answer. `units` are those rows activated, and have the same stride. */
void miniml_head_slopes(const miniml_head *head, const miniml_cells *sums, const float *units,
                        size_t answer, float *slopes);

#endif
