/* The parameters that a run can change: all of them or, if the first layer sleeps, all but its
 * weights from the inputs that no row has. What is done to them at each epoch then costs no more
 * than the epoch. */
#ifndef MINIML_TRAIN_LIVE_H
#define MINIML_TRAIN_LIVE_H

#include "data/transform.h"
#include "network/network.h"

/* Release `inputs`. */
typedef struct miniml_live {
    uint32_t *inputs; /* ascending; NULL if all are live */
    size_t count;
} miniml_live;

/* False if memory runs out. */
bool miniml_live_find(miniml_live *live, const miniml_subset *rows,
                      const miniml_transform *transform, const miniml_allocator *allocator);

/* Each of these is for one member. A packed copy has `miniml_live_floats`. */
size_t miniml_live_floats(const miniml_live *live, const miniml_network *network);
void miniml_live_pack(const miniml_live *live, const miniml_network *network,
                      const float *parameters, float *packed);
void miniml_live_unpack(const miniml_live *live, const miniml_network *network,
                        const float *packed);
bool miniml_live_are_finite(const miniml_live *live, const miniml_network *network);

/* The sum of the squared live weights of the layers from `first` on. */
double miniml_live_square_sum(const miniml_live *live, const miniml_network *network, size_t first);

#endif
