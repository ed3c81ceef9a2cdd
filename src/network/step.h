/* One batch through a network: its loss, and the step that lowers it. */
#ifndef MINIML_NETWORK_STEP_H
#define MINIML_NETWORK_STEP_H

#include "network/batch.h"
#include "network/curves.h"
#include "network/head.h"
#include "network/sparse.h"

/* What is to be learned. */
typedef struct miniml_objective {
    const miniml_network *network;
    const miniml_transform *input;
    const miniml_head *head;
    size_t frozen; /* the first layers, which do not learn */
    size_t code;   /* the layers that make a code, to which dropout does not apply; or 0 */
    int loss;      /* a miniml_loss */
} miniml_objective;

/* An objective with the memory for its batches. */
typedef struct miniml_pass {
    miniml_objective objective;
    size_t capacity; /* rows */
    size_t entries;  /* if not 0, batches are lists this long, and the first layer sleeps */
    miniml_present present;
    miniml_features features; /* this and the next two are for curves */
    miniml_cells feature_deltas;
    float *curve_scratch;
    miniml_activations activations[MINIML_MAX_DEPTH + 1];
    miniml_workspace workspace;
    float *deltas[2];
    float *weights, *losses; /* one a row */
    void *memory;            /* all of the above; release it when done */
} miniml_pass;

/* The first takes its memory from an arena, and leaves `memory` alone. */
void miniml_pass_take(miniml_pass *pass, miniml_arena *arena, const miniml_objective *objective,
                      size_t capacity, size_t entries, miniml_team *team);
bool miniml_pass_init(miniml_pass *pass, const miniml_objective *objective, size_t capacity,
                      size_t entries, const miniml_allocator *allocator, miniml_team *team);

/* Multiples of the optimiser's rate, and of its decay at that rate. */
typedef struct miniml_rates {
    float layers[MINIML_MAX_DEPTH];
    float rises, rise_decay, gates, gate_decay;
} miniml_rates;

/* What differs from one step of training to the next. */
typedef struct miniml_step {
    float masking, gaussian, dropout;
    float smoothing; /* the share of a label that goes to all classes alike */
    uint64_t key;
    double row_weight; /* the gradient is the sum over rows of this x weight x the row's gradient */
    const miniml_rates *rates;
    miniml_optimizer_step optimizer;
    miniml_sleep sleep;
} miniml_step;

/* Returns the batch's weighted sum of losses. With a `step`, the network then learns from it. */
double miniml_pass_run(miniml_pass *pass, const miniml_examples *examples, size_t first,
                       size_t count, const miniml_step *step);

/* Learns from the one example, but not for the outputs whose `targets`, which may be NULL, are NaN.
 * A row so large that the optimiser could overflow teaches nothing, and gives false. */
bool miniml_pass_learn_row(miniml_pass *pass, const miniml_examples *example, const float *targets,
                           const miniml_step *step);

/* The weighted mean loss of all the examples. */
double miniml_pass_measure(miniml_pass *pass, const miniml_examples *examples);

/* The same, with memory of its own. */
miniml_status miniml_objective_measure(const miniml_objective *objective,
                                       const miniml_examples *examples,
                                       const miniml_allocator *allocator, miniml_team *team,
                                       double *loss, miniml_error *error);

#endif
