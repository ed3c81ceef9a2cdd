/* What it takes to go on training exactly where a cancelled or partial fit stopped. */
#ifndef MINIML_TRAIN_CHECKPOINT_H
#define MINIML_TRAIN_CHECKPOINT_H

#include "base/base.h"

typedef enum miniml_pause {
    MINIML_PAUSE_NONE = 0,     /* nothing to go on with, and no arrays */
    MINIML_PAUSE_PARTIAL = 1,  /* between partial fits: the two moments */
    MINIML_PAUSE_FIT = 2,      /* a cancelled fit: the two moments and `other` */
    MINIML_PAUSE_PRETRAIN = 3, /* cancelled in pretraining, which is simply run again; no arrays */
} miniml_pause;

typedef struct miniml_checkpoint {
    int pause; /* a miniml_pause */
    /* Each array is a block of its own with the layout of the network's parameters. */
    float *first, *second; /* the optimiser's moments */
    float *other;          /* the best parameters during a fit; the latest once it is cancelled */
    uint64_t step, planned_steps;
    uint64_t rows_seen;
    double loss_sum;  /* of the epoch under way */
    double best_loss; /* may be infinite */
    double ceiling;   /* a loss above this has diverged; may be infinite */
} miniml_checkpoint;

#endif
