/* The optimiser's state: what it takes to go on exactly where a cancelled or partial fit stopped.
 */
#ifndef MINIML_TRAIN_CHECKPOINT_H
#define MINIML_TRAIN_CHECKPOINT_H

#include "train/plan.h"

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
    MINIML_OTHER_WEIGHTS, /* a cancelled fit's latest, while the network has its best */
    MINIML_MEAN_WEIGHTS,  /* if the plan averages */
    MINIML_STATE_ARRAYS
};

typedef struct miniml_checkpoint {
    int pause;                          /* a miniml_pause */
    float *arrays[MINIML_STATE_ARRAYS]; /* each is a block of its own, or NULL */
    float *clocks;                      /* miniml_sleep's, of each member in turn; or NULL */
    size_t clock_count;
    void *learner; /* a block with the memory for learning single rows; never copied or saved */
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

/* Gives it `count` clocks that show `time`, unless it has them; or none. False if memory runs out.
 */
bool miniml_checkpoint_set_clocks(miniml_checkpoint *checkpoint, size_t count, float time,
                                  const miniml_allocator *allocator);

/* Gives it all that a plan of `planned_steps` needs, and room for the latest weights if the run
 * `may_pause`. If memory runs out, it gains nothing. */
bool miniml_checkpoint_suit(miniml_checkpoint *checkpoint, const miniml_plan *plan,
                            uint64_t planned_steps, const miniml_network *network, bool may_pause,
                            const miniml_allocator *allocator);

/* A member's step on `rows` rows: all of it but `row_weight`. */
miniml_step miniml_checkpoint_step(const miniml_checkpoint *checkpoint, const miniml_plan *plan,
                                   const miniml_network *network, size_t member, uint64_t step,
                                   double rows);

/* Clear the copy whether or not there is memory for it. */
bool miniml_checkpoint_copy(miniml_checkpoint *copy, const miniml_checkpoint *checkpoint,
                            size_t floats, const miniml_allocator *allocator);

void miniml_checkpoint_clear(miniml_checkpoint *checkpoint);

#endif
