/* Bringing rows of a matrix into a network, scaled and with noise if asked. */
#ifndef MINIML_NETWORK_BATCH_H
#define MINIML_NETWORK_BATCH_H

#include "network/layer.h"
#include "data/transform.h"

typedef struct miniml_noise {
    float masking, gaussian; /* both 0 for none */
    uint32_t key;
    bool keeps_sum; /* the cells that masking spares grow to make up for the others */
} miniml_noise;

/* Some rows of a sample: those from `first` on. */
typedef struct miniml_batch {
    const miniml_sample *sample;
    size_t first, count;
} miniml_batch;

/* Fills `units`, the input of `layer`. False if a cell could not be scaled to a finite number. With
 * no scaler, the rows are taken as they are. */
bool miniml_batch_load(miniml_units *units, miniml_batch batch, const miniml_scaler *scaler,
                       const miniml_network *network, size_t layer, miniml_noise noise,
                       miniml_team *team);

/* Adds noise to units that have no gaps. */
void miniml_units_disturb(miniml_units *units, const miniml_kernels *kernels, miniml_noise noise);

#endif
