#include "train/train.h"

#include "base/maths.h"
#include "base/random.h"

#include <string.h>

#define VARIANCE_DECAY 0.999
#define EPSILON 1e-8
#define WARM_UP_SHARE 20  /* the rate rises for one step in this many */
#define PROBE_ROWS 32     /* the rows on which divergence is looked for */
#define BLOW_UP 1e3       /* how far their loss may rise */
#define REPORT_WORK 1e10  /* multiply-adds between progress reports within an epoch */
#define MEASURED_ROWS 128 /* a good batch for a pass that does not learn */

/* A trainer under way. */
typedef struct session {
    miniml_trainer *trainer;
    miniml_checkpoint *checkpoint;
    const miniml_network *network;
    miniml_pass pass;
    miniml_examples shuffled; /* the training rows in this epoch's order */
    size_t *order;
    size_t batch, batches; /* rows in a step, and steps in an epoch */
    double total_weight;
    double validation_loss;
} session;

double miniml_epoch_work(const miniml_layer *layers, size_t depth, size_t rows, size_t batch) {
    double work = 0;
    for (size_t i = 0; i < depth; i++)
        work += 3 * miniml_layer_work(&layers[i], miniml_min(batch, rows));
    return work * (double)miniml_groups(rows, batch);
}

void miniml_checkpoint_clear(miniml_checkpoint *checkpoint) {
    miniml_release(checkpoint->first);
    miniml_release(checkpoint->second);
    miniml_release(checkpoint->other);
    *checkpoint = (miniml_checkpoint){0};
}

static void close_session(session *s) {
    miniml_release(s->pass.memory);
    miniml_release(s->order);
}

/* Allocates all that training needs, and gives the checkpoint whichever arrays it lacks. */
static miniml_status open_session(session *s, miniml_trainer *trainer, miniml_error *error) {
    const miniml_allocator *allocator = &trainer->runtime->allocator;
    const size_t rows = trainer->training.x.count;
    s->trainer = trainer;
    s->checkpoint = trainer->checkpoint;
    s->network = trainer->objective.network;
    s->batch = miniml_min(trainer->plan.batch, rows);
    s->batches = miniml_groups(rows, s->batch);
    s->total_weight = miniml_subset_total_weight(&trainer->training.x);
    s->validation_loss = (double)NAN;
    s->shuffled = trainer->training;
    s->order = miniml_allocate(allocator, rows, sizeof *s->order);
    bool allocated =
        miniml_pass_init(&s->pass, &trainer->objective, s->batch, allocator, trainer->team) &&
        s->order;

    float **arrays[] = {&s->checkpoint->first, &s->checkpoint->second, &s->checkpoint->other};
    float *made[] = {NULL, NULL, NULL};
    for (size_t i = 0; i < 3 && allocated; i++)
        if (!*arrays[i])
            allocated = (made[i] = (i < 2 ? miniml_allocate_zeros : miniml_allocate)(
                             allocator, s->network->size, sizeof(float))) != NULL;
    for (size_t i = 0; i < 3; i++) {
        if (!allocated)
            miniml_release(made[i]);
        else if (made[i])
            *arrays[i] = made[i];
    }
    if (allocated)
        return MINIML_OK;
    close_session(s);
    return MINIML_NO_MEMORY(error);
}

/* The parameters that learn, which follow those that are frozen. */
static size_t learning_start(const session *s) {
    return s->network->weights_at[s->trainer->objective.frozen];
}

static void keep_parameters(const session *s, size_t start) {
    memcpy(s->checkpoint->other + start, s->network->parameters + start,
           (s->network->size - start) * sizeof(float));
}

/* Trades the network's parameters for the checkpoint's other set. */
static void swap_parameters(const session *s) {
    float *restrict mine = s->network->parameters;
    float *restrict other = s->checkpoint->other;
    for (size_t line = learning_start(s); line < s->network->size; line += MINIML_LINE) {
        float held[MINIML_LINE];
        memcpy(held, mine + line, sizeof held);
        memcpy(mine + line, other + line, sizeof held);
        memcpy(other + line, held, sizeof held);
    }
}

static bool parameters_are_finite(const session *s) {
    const size_t start = learning_start(s);
    return s->network->kernels->finite(s->network->parameters + start, s->network->size - start);
}

static double rate_at(const miniml_options *plan, uint64_t step, uint64_t planned) {
    if (plan->schedule == MINIML_SCHEDULE_CONSTANT || planned == 0)
        return plan->rate;
    const uint64_t warm_up = planned / WARM_UP_SHARE + 1;
    if (step < warm_up)
        return plan->rate * (double)(step + 1) / (double)warm_up;
    return plan->rate * (double)(step < planned ? planned - step : 1) /
           (double)(planned - warm_up + 1);
}

static miniml_update update_at(const miniml_trainer *trainer, uint64_t step) {
    const miniml_options *plan = &trainer->plan;
    double rate = rate_at(plan, step, trainer->checkpoint->planned_steps);
    miniml_update update = {.optimizer = plan->optimizer,
                            .momentum = (float)plan->momentum,
                            .variance_decay = (float)VARIANCE_DECAY,
                            .l2 = (float)(plan->l2 / trainer->penalised_rows),
                            .shrink = (float)(1 - rate * plan->weight_decay)};
    if (plan->optimizer == MINIML_OPTIMIZER_ADAMW) {
        const double correction = sqrt(1 - miniml_power(VARIANCE_DECAY, step + 1));
        rate *= correction / (1 - miniml_power(plan->momentum, step + 1));
        update.epsilon = (float)(EPSILON * correction);
    }
    update.rate = (float)rate;
    return update;
}

/* Learns from one batch of the epoch, and adds to the epoch's loss. */
static void take_step(session *s, size_t batch) {
    const miniml_options *plan = &s->trainer->plan;
    miniml_checkpoint *checkpoint = s->checkpoint;
    const size_t rows = s->shuffled.x.count;
    const size_t count = miniml_min(s->batch, rows - batch * s->batch);
    const miniml_step step = {
        .masking = (float)plan->masking_noise,
        .gaussian = (float)plan->gaussian_noise,
        .dropout = (float)plan->dropout,
        .key = miniml_key(plan->seed, MINIML_FOR_NOISE, checkpoint->step),
        .row_weight = (double)rows / (s->total_weight * (double)count),
        .encoder_rate = (float)s->trainer->encoder_rate,
        .optimizer = {NULL, update_at(s->trainer, checkpoint->step), checkpoint->first,
                      checkpoint->second},
    };
    checkpoint->loss_sum +=
        miniml_pass_run(&s->pass, &s->shuffled, batch * s->batch, count, &step) / s->total_weight;
    checkpoint->step++;
}

/* Orders the rows for the epoch that starts at `step`. */
static void order_rows(session *s, uint64_t step) {
    const miniml_subset *rows = &s->trainer->training.x;
    if (!s->trainer->plan.shuffle || s->batches == 1)
        return;
    for (size_t i = 0; i < rows->count; i++)
        s->order[i] = miniml_subset_row(rows, i);
    miniml_shuffle(s->order, rows->count,
                   miniml_key(s->trainer->plan.seed, MINIML_FOR_ORDER, step));
    s->shuffled.x.rows = s->order;
}

/* An epoch's loss starts with the L2 term, of the weights as they are before it. */
static double penalty(const session *s) {
    const miniml_trainer *trainer = s->trainer;
    if (trainer->plan.l2 == 0)
        return 0;
    return trainer->plan.l2 * miniml_network_square_sum(s->network, trainer->objective.frozen) /
           (2 * trainer->penalised_rows);
}

static bool is_cancelled(const session *s, bool epoch_ended, double loss) {
    const miniml_trainer *trainer = s->trainer;
    const miniml_progress progress = {
        .stage = trainer->stage,
        .stage_count = trainer->stage_count,
        .epoch = trainer->epochs_done,
        .epoch_count = trainer->plan.epochs,
        .epoch_ended = epoch_ended,
        .fraction = (double)s->checkpoint->step / (double)s->checkpoint->planned_steps,
        .loss = loss,
        .validation_loss = s->validation_loss,
    };
    return trainer->plan.progress &&
           trainer->plan.progress(trainer->plan.progress_context, &progress);
}

/* Takes the steps that are left of the epoch. */
static miniml_status run_epoch(session *s) {
    miniml_checkpoint *checkpoint = s->checkpoint;
    const double step_work =
        miniml_epoch_work(s->network->layers, s->network->depth, s->batch, s->batch);
    const size_t report_every = (size_t)(REPORT_WORK / (step_work + 1e5)) + 1;
    size_t batch = (size_t)(checkpoint->step % s->batches);
    order_rows(s, checkpoint->step - batch);
    if (batch == 0)
        checkpoint->loss_sum = penalty(s);
    while (batch < s->batches) {
        take_step(s, batch++);
        if (!isfinite(checkpoint->loss_sum))
            return MINIML_DIVERGED;
        if (batch % report_every == 0 && batch < s->batches &&
            is_cancelled(s, false, checkpoint->loss_sum * (double)s->batches / (double)batch))
            return MINIML_CANCELLED;
    }
    return MINIML_OK;
}

/* The mean loss of the same few training rows each time, with no noise. */
static double probe(session *s) {
    miniml_examples few = s->trainer->training;
    few.x.count = miniml_min(few.x.count, PROBE_ROWS);
    few.x.weights = NULL;
    return miniml_pass_measure(&s->pass, &few);
}

/* A start that is nearly perfect, as PCA's can be, says nothing about the size of a bad loss. What
 * does is the size of the outputs, which the probe leaves behind. */
static double loss_ceiling(session *s) {
    const double loss = probe(s);
    const miniml_cells *outputs = &s->pass.activations[s->network->depth].cells;
    double size = (double)outputs->width;
    for (size_t r = 0; r < outputs->rows; r++) {
        const miniml_cells row = miniml_cells_part(outputs, r, 1, 0, outputs->width);
        float square = 0;
        s->network->kernels->dots(&(miniml_cells){&square, 1, 1, 1}, &row, &row);
        size += (double)square / (double)outputs->rows;
    }
    return isfinite(loss + size) ? BLOW_UP * (loss + size) : (double)INFINITY;
}

static void start_run(session *s) {
    miniml_trainer *trainer = s->trainer;
    miniml_checkpoint *checkpoint = s->checkpoint;
    checkpoint->planned_steps = miniml_trainer_steps(trainer, trainer->training.x.count);
    checkpoint->ceiling = loss_ceiling(s);
    checkpoint->best_loss = (double)INFINITY;
    trainer->epochs_done = trainer->best_epoch = 0;
    if (trainer->validation.x.count > 0)
        checkpoint->best_loss =
            fmin((double)INFINITY,
                 miniml_pass_measure(&s->pass, &trainer->validation) * (1 - trainer->margin));
    keep_parameters(s, 0);
}

/* Records the epoch, and keeps its parameters if they are the best yet. */
static miniml_status end_epoch(session *s) {
    miniml_trainer *trainer = s->trainer;
    miniml_checkpoint *checkpoint = s->checkpoint;
    const bool validates = trainer->validation.x.count > 0;
    if (validates)
        s->validation_loss = miniml_pass_measure(&s->pass, &trainer->validation);
    trainer->history[trainer->epochs_done++] =
        (miniml_epoch){trainer->stage, checkpoint->loss_sum, s->validation_loss};
    if (!(probe(s) <= checkpoint->ceiling) || !parameters_are_finite(s))
        return MINIML_DIVERGED;

    const double loss = validates ? s->validation_loss : checkpoint->loss_sum;
    if (loss < checkpoint->best_loss) {
        checkpoint->best_loss = loss;
        trainer->best_epoch = trainer->epochs_done;
        keep_parameters(s, learning_start(s));
    }
    return is_cancelled(s, true, checkpoint->loss_sum) ? MINIML_CANCELLED : MINIML_OK;
}

static bool is_over(const miniml_trainer *trainer) {
    const size_t patience = trainer->validation.x.count > 0 ? trainer->plan.patience : 0;
    return trainer->epochs_done >= trainer->plan.epochs ||
           (patience > 0 && trainer->epochs_done - trainer->best_epoch >= patience);
}

static miniml_status diverged(const miniml_trainer *trainer, miniml_error *error) {
    return MINIML_FAIL(error, MINIML_DIVERGED,
                       "training diverged at a rate of %g; lower the rate%s", trainer->plan.rate,
                       trainer->objective.input->kind == MINIML_SCALE_NONE ? ", or scale the inputs"
                                                                           : "");
}

miniml_status miniml_train(miniml_trainer *trainer, miniml_error *error) {
    session s;
    const bool resumes = trainer->checkpoint->pause == MINIML_PAUSE_FIT;
    MINIML_TRY(open_session(&s, trainer, error));
    if (resumes)
        swap_parameters(&s);
    else
        start_run(&s);

    miniml_status status = MINIML_OK;
    while (!status && !is_over(trainer)) {
        status = run_epoch(&s);
        if (!status)
            status = end_epoch(&s);
    }
    if (status == MINIML_CANCELLED && !parameters_are_finite(&s))
        status = MINIML_DIVERGED;

    if (status || trainer->validation.x.count > 0)
        swap_parameters(&s);
    else
        trainer->best_epoch = trainer->epochs_done;
    close_session(&s);
    if (status == MINIML_CANCELLED) {
        trainer->checkpoint->pause = MINIML_PAUSE_FIT;
        return MINIML_FAIL(error, status, "the fit was cancelled after %zu of %zu epochs",
                           trainer->epochs_done, trainer->plan.epochs);
    }
    miniml_checkpoint_clear(trainer->checkpoint);
    return status ? diverged(trainer, error) : MINIML_OK;
}

miniml_status miniml_train_partly(miniml_trainer *trainer, uint64_t planned_steps,
                                  miniml_error *error) {
    session s;
    miniml_checkpoint *checkpoint = trainer->checkpoint;
    MINIML_TRY(open_session(&s, trainer, error));
    checkpoint->pause = MINIML_PAUSE_PARTIAL;
    checkpoint->planned_steps = planned_steps;
    checkpoint->rows_seen += trainer->training.x.count;
    checkpoint->loss_sum = penalty(&s);
    const double ceiling = loss_ceiling(&s);
    keep_parameters(&s, learning_start(&s));
    order_rows(&s, checkpoint->step);
    for (size_t batch = 0; batch < s.batches; batch++)
        take_step(&s, batch);

    const bool finite =
        isfinite(checkpoint->loss_sum) && probe(&s) <= ceiling && parameters_are_finite(&s);
    if (finite) {
        trainer->history[0] = (miniml_epoch){0, checkpoint->loss_sum, (double)NAN};
        miniml_release(checkpoint->other);
        checkpoint->other = NULL;
    } else {
        swap_parameters(&s);
        miniml_checkpoint_clear(checkpoint);
    }
    close_session(&s);
    return finite ? MINIML_OK : diverged(trainer, error);
}

miniml_status miniml_trainer_measure(const miniml_trainer *trainer, double *loss,
                                     miniml_error *error) {
    const miniml_examples *rows =
        trainer->validation.x.count > 0 ? &trainer->validation : &trainer->training;
    miniml_pass pass;
    if (!miniml_pass_init(&pass, &trainer->objective, miniml_min(MEASURED_ROWS, rows->x.count),
                          &trainer->runtime->allocator, trainer->team))
        return MINIML_NO_MEMORY(error);
    *loss = miniml_pass_measure(&pass, rows);
    miniml_release(pass.memory);
    return MINIML_OK;
}
