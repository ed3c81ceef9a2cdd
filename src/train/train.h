/* The one training loop. */
#ifndef MINIML_TRAIN_TRAIN_H
#define MINIML_TRAIN_TRAIN_H

#include "network/step.h"
#include "train/checkpoint.h"

/* A run of epochs. The caller fills the first group of fields, and the loop keeps the second. */
typedef struct miniml_trainer {
    const miniml_runtime *runtime;
    miniml_team *team;
    miniml_objective objective;
    miniml_examples training, validation; /* the second may have no rows */
    miniml_options plan;                  /* with nothing left automatic */
    double penalised_rows;                /* what the L2 coefficient is divided by */
    double margin;       /* the share by which an epoch must beat the start's validation loss */
    double encoder_rate; /* multiplies the rate of the layers that make the code */
    size_t stage, stage_count;

    miniml_checkpoint *checkpoint; /* with no pause to start afresh */
    miniml_epoch *history;         /* room for plan.epochs */
    size_t epochs_done, best_epoch;
} miniml_trainer;

static inline uint64_t miniml_trainer_steps(const miniml_trainer *trainer, size_t rows) {
    return (uint64_t)trainer->plan.epochs * miniml_groups(rows, trainer->plan.batch);
}

/* About how many multiply-adds one pass over `rows` rows takes. */
double miniml_epoch_work(const miniml_layer *layers, size_t depth, size_t rows, size_t batch);

/* Trains to the end of the plan, from the start or from a cancelled fit's checkpoint. The network
 * is left with its best epoch, or its last if all goes well with no validation rows. Only
 * MINIML_CANCELLED leaves a checkpoint, and MINIML_ERROR_MEMORY comes before any change. */
miniml_status miniml_train(miniml_trainer *trainer, miniml_error *error);

/* One pass, which goes on from the checkpoint and leaves another. A pass that diverges is undone.
 */
miniml_status miniml_train_partly(miniml_trainer *trainer, uint64_t planned_steps,
                                  miniml_error *error);

/* The mean loss on the validation rows if there are any, and otherwise on the training rows. */
miniml_status miniml_trainer_measure(const miniml_trainer *trainer, double *loss,
                                     miniml_error *error);

void miniml_checkpoint_clear(miniml_checkpoint *checkpoint);

#endif
