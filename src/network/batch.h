/* Bringing rows of a matrix into a network, scaled and with noise if asked. */
#ifndef MINIML_NETWORK_BATCH_H
#define MINIML_NETWORK_BATCH_H

#include "data/transform.h"
#include "network/layer.h"

typedef struct miniml_noise {
    float masking, gaussian; /* both 0 for none */
    uint32_t key;
    bool keeps_sum; /* the cells that masking spares grow to make up for the others */
} miniml_noise;

/* Some rows of a subset: those from `first` on. */
typedef struct miniml_batch {
    const miniml_subset *subset;
    size_t first, count;
} miniml_batch;

/* Fills `activations`, the input of `layer` or of the curves. False if a cell could not be scaled
 * to a finite number. With no transform, the rows are taken as they are. */
bool miniml_batch_load(miniml_activations *activations, miniml_batch batch,
                       const miniml_transform *transform, const miniml_network *network,
                       size_t layer, miniml_noise noise, miniml_team *team);

/* At most how many cells of these rows are not 0 once scaled, however the rows are stored. */
size_t miniml_batch_entries(miniml_batch batch, const miniml_transform *transform);

/* Adds noise to activations that are not sparse. */
void miniml_activations_disturb(miniml_activations *activations, const miniml_kernels *kernels,
                                miniml_noise noise);

#endif
