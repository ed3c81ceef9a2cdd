/* The optimiser's state: what it takes to go on exactly where a cancelled or partial fit stopped.
 */
#ifndef MINIML_TRAIN_CHECKPOINT_H
#define MINIML_TRAIN_CHECKPOINT_H

#include "base/base.h"

typedef enum miniml_pause {
    MINIML_PAUSE_NONE = 0,    /* nothing to go on with */
    MINIML_PAUSE_PARTIAL = 1, /* between partial fits */
    MINIML_PAUSE_FIT = 2,     /* a cancelled fit */
    MINIML_PAUSE_PRETRAIN = 3 /* cancelled in pretraining, which is simply run again */
} miniml_pause;

/* Arrays in the layout of the network's parameters. */
enum {
    MINIML_FIRST_MOMENT,
    MINIML_SECOND_MOMENT, /* AdamW's alone */
    MINIML_OTHER_WEIGHTS, /* the best during a fit; the latest once it is cancelled */
    MINIML_MEAN_WEIGHTS,  /* if the plan averages */
    MINIML_STATE_ARRAYS
};

typedef struct miniml_checkpoint {
    int pause;                          /* a miniml_pause */
    float *arrays[MINIML_STATE_ARRAYS]; /* each is a block of its own, or NULL */
    uint64_t step, planned_steps;
    uint64_t rows_seen;
    uint64_t fingerprint; /* of a cancelled fit's data; 0 if its file has none */
    double loss_sum;      /* of the epoch under way */
    double best_loss;     /* may be infinite */
    double ceiling;       /* a loss above this has diverged; may be infinite */
} miniml_checkpoint;

/* Gives it, zeroed, each wanted array that it lacks. If memory runs out, it gains none. */
bool miniml_checkpoint_provide(miniml_checkpoint *checkpoint,
                               const bool wanted[MINIML_STATE_ARRAYS], size_t floats,
                               const miniml_allocator *allocator);

/* Clear the copy whether or not there is memory for it. */
bool miniml_checkpoint_copy(miniml_checkpoint *copy, const miniml_checkpoint *checkpoint,
                            size_t floats, const miniml_allocator *allocator);

void miniml_checkpoint_clear(miniml_checkpoint *checkpoint);

#endif
