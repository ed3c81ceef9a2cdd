/* A stack of dense layers, with all parameters in one array in the kernels' layout. */
#ifndef MINIML_NETWORK_NETWORK_H
#define MINIML_NETWORK_NETWORK_H

#include "kernels/runtime.h"

#define MINIML_MAX_DEPTH (2 * MINIML_MAX_LAYERS + 1) /* an encoder, hidden layers and an output */

typedef struct miniml_network {
    const miniml_kernels *kernels;
    size_t depth;
    miniml_layer layers[MINIML_MAX_DEPTH];
    size_t weights_at[MINIML_MAX_DEPTH], biases_at[MINIML_MAX_DEPTH]; /* offsets in `parameters` */
    size_t size;                                                      /* floats, with padding */
    float *parameters; /* the padding is zero, and training keeps it so */
} miniml_network;

/* Makes a network whose parameters are zero. Fails if the layers do not fit each other. */
miniml_status miniml_network_init(miniml_network *network, const miniml_runtime *runtime,
                                  const miniml_layer *layers, size_t depth, miniml_error *error);

/* Copy a layer out of or into `parameters`: the network's own, or an optimiser's array of the same
 * layout. `weights` is outputs x inputs. Either it or `biases` may be NULL. */
void miniml_network_get(const miniml_network *network, const float *parameters, size_t layer,
                        float *weights, float *biases);
void miniml_network_set(const miniml_network *network, float *parameters, size_t layer,
                        const float *weights, const float *biases);

#endif
