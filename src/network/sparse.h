/* Steps that cost only as much as the inputs that are present.
 *
 * The first layer's weights from an input that a batch lacks are asleep: neither they nor their
 * moments are touched. When the input is next present, they first take all the decay that they
 * missed, in closed form. */
#ifndef MINIML_NETWORK_SPARSE_H
#define MINIML_NETWORK_SPARSE_H

#include "network/layer.h"

/* The distinct inputs of a batch, and the batch seen from their side. */
typedef struct miniml_present {
    uint32_t *inputs;
    size_t count;
    uint32_t *places;        /* for each entry of the batch, its input's place in `inputs` */
    uint32_t *table;         /* of hashed inputs, which finds those places */
    miniml_lists transposed; /* a list of rows for each place */
    float *sums;             /* a narrow layer's gradient for one output, at each place */
} miniml_present;

/* Takes room for batches of up to `entries` cells that are not 0. */
void miniml_present_take(miniml_present *present, miniml_arena *arena, size_t entries);

void miniml_present_find(miniml_present *present, const miniml_activations *batch);

/* What sleeping weights miss. Time is counted in steps at the peak rate. */
typedef struct miniml_sleep {
    float *clocks;   /* for each input, the time up to which it has decayed; NULL with no decay */
    float now, next; /* the time before this step, and after it */
    miniml_decay decay;
} miniml_sleep;

/* Brings these inputs' weights up to `now`, and sets their clocks to `next`. */
void miniml_layer_wake(const miniml_network *network, const uint32_t *inputs, size_t count,
                       const miniml_sleep *sleep, const float *second, miniml_team *team);

/* As miniml_layer_learn, for the first layer and a listed batch. */
void miniml_layer_learn_present(const miniml_network *network, const miniml_activations *batch,
                                const miniml_present *present, const miniml_cells *deltas,
                                const miniml_optimizer_step *optimizer,
                                const miniml_workspace *workspace);

#endif
