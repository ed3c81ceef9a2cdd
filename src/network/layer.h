/* One layer's three products: forward, backward to its input, and the gradient of its weights. */
#ifndef MINIML_NETWORK_LAYER_H
#define MINIML_NETWORK_LAYER_H

#include "base/memory.h"
#include "kernels/product.h"
#include "network/network.h"

/* A batch of the values between two layers. */
typedef struct miniml_activations {
    miniml_cells cells;
    miniml_mask mask;
    miniml_lists lists;
    bool may_list; /* no gradient will be taken, so a sparse batch may come as lists */
    bool listed;   /* the batch is in `lists`, and `cells` gives only its shape */
    bool marked;   /* the mask is up to date, and counted in `density` */
    bool sparse;   /* only the marked cells hold anything */
    float density; /* the share of cells that may be non-zero */
} miniml_activations;

/* Each takes room for up to `rows` rows. */
static inline miniml_cells miniml_cells_take(miniml_arena *arena, size_t rows, size_t width) {
    const size_t stride = miniml_stride(width);
    return (miniml_cells){miniml_arena_take(arena, rows, stride * sizeof(float)), rows, width,
                          stride};
}

static inline void miniml_activations_take(miniml_activations *activations, miniml_arena *arena,
                                           size_t rows, size_t width) {
    activations->cells = miniml_cells_take(arena, rows, width);
    activations->mask.words =
        miniml_arena_take(arena, rows, miniml_groups(width, MINIML_WORD) * sizeof(uint64_t));
    activations->mask.step = rows;
    activations->may_list = true;
    activations->listed = false;
}

static inline miniml_lists miniml_lists_take(miniml_arena *arena, size_t rows, size_t entries) {
    miniml_lists lists;
    lists.starts = miniml_arena_take(arena, rows + 1, sizeof *lists.starts);
    lists.columns = miniml_arena_take(arena, entries, sizeof *lists.columns);
    lists.values = miniml_arena_take(arena, entries, sizeof *lists.values);
    return lists;
}

/* Records whether the mask has been written, and counts it if so. */
void miniml_activations_settle(miniml_activations *activations, const miniml_kernels *kernels,
                               bool marked);

typedef struct miniml_dropout {
    float share; /* 0 for none */
    uint32_t key;
} miniml_dropout;

/* Drops from `cells`, a patch of rows that are `width` wide, and multiplies the rest by `gain`. */
static inline void miniml_dropout_apply(const miniml_kernels *kernels, const miniml_cells *cells,
                                        miniml_dropout dropout, miniml_patch patch, size_t width,
                                        float gain) {
    const miniml_draw draw = {dropout.key, (uint32_t)(patch.row * width + patch.column),
                              (uint32_t)width};
    kernels->drop(cells, draw, dropout.share, gain);
}

/* About how many multiply-adds a product takes, counting a weight's trip from memory as a few. */
static inline double miniml_layer_work(const miniml_layer *layer, size_t rows) {
    return (double)layer->inputs * (double)layer->outputs * ((double)rows + 4);
}

static inline miniml_team *miniml_layer_team(miniml_team *team, const miniml_layer *layer,
                                             size_t rows) {
    return team ? miniml_team_for(team, miniml_layer_work(layer, rows)) : NULL;
}

/* output = activation(input x weights + biases), with dropout. */
void miniml_layer_forward(const miniml_network *network, size_t index,
                          const miniml_activations *input, miniml_activations *output,
                          int activation, miniml_dropout dropout, miniml_team *team);

/* Working memory for the other two products. */
typedef struct miniml_workspace {
    miniml_team *team;
    float *scratch; /* `scratch_size` floats for each member of the team */
    size_t scratch_size;
    float *transposed_deltas;
    float *second_half; /* of a backward product that is summed in two */
    uint64_t *transposed_mask;
} miniml_workspace;

/* Takes room for batches of up to `rows` rows through the layers from `first` on. */
void miniml_workspace_take(miniml_workspace *workspace, miniml_arena *arena,
                           const miniml_network *network, size_t first, size_t rows,
                           miniml_team *team);

/* From the loss's gradient at this layer's sums, `deltas`, to that at the sums of the layer before,
 * whose output was `input`, after `dropout`; or to that at the first layer's input. */
void miniml_layer_backward(const miniml_network *network, size_t index, const miniml_cells *deltas,
                           const miniml_activations *input, miniml_dropout dropout,
                           const miniml_cells *input_deltas, const miniml_workspace *workspace);

/* What becomes of a gradient. The arrays have the layout of the parameters. */
typedef struct miniml_optimizer_step {
    float *sums; /* if not NULL, the gradient is added here, and no step is taken */
    miniml_update update;
    float *first, *second; /* the second is AdamW's alone */
} miniml_optimizer_step;

/* The same step at a multiple of the rate, with a multiple of its decay at that rate. */
static inline miniml_optimizer_step miniml_optimizer_scaled(miniml_optimizer_step optimizer,
                                                            float rate, float decay) {
    if (rate != 1 || decay != 1) {
        optimizer.update.rate *= rate;
        optimizer.update.shrink = 1 - (1 - optimizer.update.shrink) * (rate * decay);
    }
    return optimizer;
}

/* Moves `count` parameters, from `at` on, against their gradient. */
static inline void miniml_optimizer_apply(const miniml_network *network,
                                          const miniml_optimizer_step *optimizer,
                                          const miniml_update *update, const float *gradient,
                                          size_t at, size_t count) {
    network->kernels->update(update, gradient, network->parameters + at, optimizer->first + at,
                             optimizer->second ? optimizer->second + at : NULL, count);
}

/* Works out the gradient a few rows at a time, and ends each piece while it is in the cache. */
void miniml_layer_learn(const miniml_network *network, size_t index,
                        const miniml_activations *input, const miniml_cells *deltas,
                        const miniml_optimizer_step *optimizer, const miniml_workspace *workspace);

/* That work's share for the biases. */
void miniml_layer_learn_biases(const miniml_network *network, size_t index,
                               const miniml_cells *deltas, const miniml_optimizer_step *optimizer,
                               const miniml_workspace *workspace);

/* Whether a product with `rows` rows of this density and `width` outputs should skip zeros. Either
 * way gives the same bits. */
static inline bool miniml_skips_zeros(const miniml_activations *activations,
                                      const miniml_kernels *kernels, size_t rows, size_t width) {
    if (!activations->marked || activations->sparse)
        return activations->sparse;
    return miniml_skipping_pays(activations->density, rows, width / kernels->lanes + 1);
}

#endif
