/* How to train, with nothing left automatic. */
#ifndef MINIML_TRAIN_PLAN_H
#define MINIML_TRAIN_PLAN_H

#include "network/step.h"

typedef struct miniml_member_noise {
    float masking, gaussian;
} miniml_member_noise;

typedef struct miniml_plan {
    uint64_t seed;
    size_t epochs, pretrain_epochs, batch;
    bool shuffles;
    size_t patience;        /* epochs with no better validation loss, after which to stop; or 0 */
    double patience_growth; /* adds this share of the best epoch's number to it */
    double margin;          /* the share by which an epoch must beat the start's validation loss */

    /* If above 0, rows have about this many inputs, and the weights from the others sleep. */
    double present;

    int optimizer; /* a miniml_optimizer */
    int schedule;  /* a miniml_schedule */
    double rate, momentum, variance_decay;
    double damping; /* added to AdamW's epsilon, as if the batch's gradients were summed */
    miniml_rates rates;
    uint64_t warm_up; /* steps in which a constant rate first rises */

    double l2, penalised_rows; /* the loss gains l2 x (sum of squared weights) / 2 penalised_rows */
    double weight_decay, dropout, masking_noise, gaussian_noise;
    double decay_steps; /* if above 0, the weight decay is divided by 1 + step / this */
    const miniml_member_noise *noises; /* which the members take in turn, in place of those two */
    size_t noise_count;
    double smoothing; /* the share of a label that goes to all classes alike */

    /* If above 0, what is validated and kept is a running mean of the weights, over about this
     * share of the steps so far. */
    double averaging;
    bool calibrates; /* the validation rows then set the temperature */
} miniml_plan;

static inline uint64_t miniml_plan_steps(const miniml_plan *plan, size_t rows) {
    return (uint64_t)plan->epochs * miniml_groups(rows, plan->batch);
}

/* Whether sleeping weights miss anything. */
static inline bool miniml_plan_keeps_clocks(const miniml_plan *plan) {
    return plan->present > 0 && (plan->l2 > 0 || plan->weight_decay > 0);
}

/* What the plan does at step `step` of `planned`, on `rows` rows, but for what differs among
 * members. */
miniml_step miniml_plan_step(const miniml_plan *plan, uint64_t step, uint64_t planned, double rows);

#endif
