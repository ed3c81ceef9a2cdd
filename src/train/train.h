/* The one training loop. */
#ifndef MINIML_TRAIN_TRAIN_H
#define MINIML_TRAIN_TRAIN_H

#include "train/checkpoint.h"
#include "train/plan.h"

/* The rows that one member learns from, and those that it is judged on, which may be none. */
typedef struct miniml_split {
    miniml_examples training, validation;
} miniml_split;

/* Who hears of progress, and may cancel. */
typedef struct miniml_observer {
    int (*progress)(void *context, const miniml_progress *progress); /* or NULL */
    void *context;
    size_t stage, stage_count;
} miniml_observer;

/* A run of epochs. The caller fills the first group of fields, and the loop keeps the second. */
typedef struct miniml_trainer {
    const miniml_runtime *runtime;
    miniml_team *team;
    miniml_objective objective;
    const miniml_split *splits; /* one a member, all of the same sizes */
    miniml_plan plan;
    miniml_observer observer;

    miniml_checkpoint *checkpoint; /* with no pause to start afresh */
    miniml_epoch *history;         /* room for plan.epochs */
    size_t epochs_done, best_epoch;
} miniml_trainer;

static inline bool miniml_trainer_validates(const miniml_trainer *trainer) {
    return trainer->splits->validation.x.count > 0;
}

/* Gives it a team, if threads would pay for so many epochs and `other_work` multiply-adds. */
void miniml_trainer_start_team(miniml_trainer *trainer, size_t epochs, double other_work);

/* Trains to the end of the plan, from the start or from a cancelled fit's checkpoint. The network
 * is left with its best epoch, or its last if all goes well with no validation rows. Only
 * MINIML_CANCELLED leaves a checkpoint, and MINIML_ERROR_MEMORY comes before any change. */
miniml_status miniml_train(miniml_trainer *trainer, miniml_error *error);

/* One pass, which goes on from the checkpoint and leaves another. A pass that diverges is undone.
 */
miniml_status miniml_train_partly(miniml_trainer *trainer, uint64_t planned_steps,
                                  miniml_error *error);

/* Multiplies a classifier's logits by the factor that suits its validation rows best. */
miniml_status miniml_calibrate(const miniml_trainer *trainer, miniml_error *error);

#endif
