/* The members keep step with each other, so they share one count of steps, one history and one best
 * epoch. Threads take whole members if there are several, and otherwise share each product. */
#include "train/train.h"

#include "base/random.h"
#include "train/live.h"

#include <string.h>

#define PROBE_ROWS 32    /* the rows on which divergence is looked for */
#define BLOW_UP 1e3      /* how far their loss may rise */
#define REPORT_WORK 1e10 /* multiply-adds between progress reports within an epoch */

typedef struct member {
    miniml_network network; /* this member alone */
    size_t start;           /* of its parameters among all the members' */
    const miniml_split *split;
    uint64_t seed;
    miniml_pass pass;
    miniml_live live;
    float *kept;              /* the live parameters at their best */
    miniml_examples shuffled; /* the training rows in this epoch's order */
    size_t *order;
    double total_weight;
    double figure; /* what its last task came to */
} member;

typedef struct session session;
typedef double member_task(const session *s, member *m);

/* A run under way. */
struct session {
    miniml_trainer *trainer;
    miniml_checkpoint *checkpoint;
    const miniml_network *network;
    member *members;
    size_t batch, batches; /* rows in a step, and steps in an epoch */
    size_t first, end;     /* the epoch's batches that are to be taken next */
    member_task *task;
    double validation_loss;
};

/* ---- Work and memory ---- */

static size_t batch_of(const miniml_trainer *trainer) {
    return miniml_min(trainer->plan.batch, trainer->splits->training.x.count);
}

static double product_work(const miniml_trainer *trainer, size_t index) {
    const miniml_layer *layer = &trainer->objective.network->layers[index];
    if (index > 0 || trainer->plan.present == 0)
        return miniml_layer_work(layer, batch_of(trainer));
    return 8 * trainer->plan.present * (double)batch_of(trainer) * (double)layer->outputs;
}

/* About how many multiply-adds one step of every member takes. */
static double step_work(const miniml_trainer *trainer) {
    const miniml_network *network = trainer->objective.network;
    double work = 0;
    for (size_t i = 0; i < network->depth; i++)
        work += 3 * product_work(trainer, i);
    return work * (double)network->members;
}

void miniml_trainer_start_team(miniml_trainer *trainer, size_t epochs, double other_work) {
    const miniml_network *network = trainer->objective.network;
    bool shareable = network->members > 1;
    for (size_t i = 0; i < network->depth; i++)
        shareable |= product_work(trainer, i) >= MINIML_SHARED_STEP;
    const size_t batches = miniml_groups(trainer->splits->training.x.count, trainer->plan.batch);
    const double work = step_work(trainer) * (double)batches * (double)epochs;
    trainer->team = miniml_runtime_team(trainer->runtime, other_work + (shareable ? work : 0));
}

static void close_session(const session *s) {
    for (size_t i = 0; s->members && i < s->network->members; i++) {
        miniml_release(s->members[i].pass.memory);
        miniml_release(s->members[i].order);
        miniml_release(s->members[i].live.inputs);
        miniml_release(s->members[i].kept);
    }
    miniml_release(s->members);
}

/* More than the cells that are not 0 in any batch of these rows. */
static size_t batch_entries(const session *s, const miniml_subset *rows) {
    size_t longest = 0, total = 0;
    for (size_t r = 0; r < rows->count; r++) {
        const size_t entries =
            miniml_batch_entries((miniml_batch){rows, r, 1}, s->trainer->objective.input);
        longest = miniml_max(longest, entries);
        total += entries;
    }
    return miniml_min(total, miniml_times(longest, s->batch)) + 1;
}

static bool open_member(const session *s, size_t index) {
    const miniml_trainer *trainer = s->trainer;
    const miniml_allocator *allocator = &trainer->runtime->allocator;
    member *m = &s->members[index];
    m->network = miniml_network_member(s->network, index);
    m->start = index * s->network->size;
    m->split = &trainer->splits[index];
    m->seed = miniml_member_seed(trainer->plan.seed, index);
    m->shuffled = m->split->training;
    m->total_weight = miniml_subset_total_weight(&m->shuffled.x);
    m->order = miniml_allocate(allocator, m->shuffled.x.count, sizeof *m->order);
    miniml_objective objective = trainer->objective;
    objective.network = &m->network;
    size_t entries = 0;
    if (trainer->plan.present > 0) {
        entries = miniml_max(batch_entries(s, &m->split->training.x),
                             batch_entries(s, &m->split->validation.x));
        if (entries > INT32_MAX ||
            !miniml_live_find(&m->live, &m->split->training.x, objective.input, allocator))
            return false;
    }
    m->kept = miniml_allocate(allocator, miniml_live_floats(&m->live, &m->network), sizeof(float));
    return m->order && m->kept &&
           miniml_pass_init(&m->pass, &objective, s->batch, entries, allocator,
                            s->network->members == 1 ? trainer->team : NULL);
}

/* Allocates all that training needs, and gives the checkpoint whichever arrays it lacks. */
static miniml_status open_session(session *s, miniml_trainer *trainer, uint64_t planned_steps,
                                  miniml_error *error) {
    const miniml_allocator *allocator = &trainer->runtime->allocator;
    const miniml_network *network = trainer->objective.network;
    *s = (session){.trainer = trainer,
                   .checkpoint = trainer->checkpoint,
                   .network = network,
                   .members = miniml_allocate_zeros(allocator, network->members, sizeof(member)),
                   .batch = batch_of(trainer),
                   .validation_loss = (double)NAN};
    s->batches = miniml_groups(trainer->splits->training.x.count, s->batch);
    bool allocated = s->members != NULL;
    for (size_t i = 0; i < network->members && allocated; i++)
        allocated = open_member(s, i);
    if (allocated && miniml_checkpoint_suit(s->checkpoint, &trainer->plan, planned_steps, network,
                                            trainer->observer.progress != NULL, allocator))
        return MINIML_OK;
    close_session(s);
    return MINIML_NO_MEMORY(error);
}

/* ---- What each member does ---- */

static void run_members(void *context, size_t begin, size_t end, size_t worker) {
    const session *s = context;
    (void)worker;
    for (size_t i = begin; i < end; i++)
        s->members[i].figure = s->task(s, &s->members[i]);
}

/* Gives every member the task, and returns the mean of their figures. */
static double mean_over_members(session *s, member_task *task) {
    s->task = task;
    miniml_team_run(s->trainer->team, s->network->members, run_members, s);
    double sum = 0;
    for (size_t i = 0; i < s->network->members; i++)
        sum += s->members[i].figure;
    return sum / (double)s->network->members;
}

/* All members' weights as they are judged and kept: their running mean, or else the latest. */
static float *judged_weights(const session *s) {
    return s->trainer->plan.averaging > 0 ? s->checkpoint->arrays[MINIML_MEAN_WEIGHTS]
                                          : s->network->parameters;
}

static void average(const session *s, const member *m, uint64_t step) {
    const double averaging = s->trainer->plan.averaging;
    float *mean = judged_weights(s) + m->start;
    if (averaging > 0)
        m->network.kernels->combine(mean, mean, m->network.parameters,
                                    (float)(1 / (averaging * (double)step + 1)), MINIML_BLEND,
                                    m->network.size);
}

/* The L2 term, with which an epoch's loss starts. */
static double penalty(const session *s, member *m) {
    const miniml_plan *plan = &s->trainer->plan;
    if (plan->l2 == 0)
        return 0;
    return plan->l2 * miniml_live_square_sum(&m->live, &m->network, s->trainer->objective.frozen) /
           (2 * plan->penalised_rows);
}

/* Orders the rows for the epoch that starts at `step`. */
static void order_rows(const session *s, member *m, uint64_t step) {
    const miniml_subset *rows = &m->split->training.x;
    if (!s->trainer->plan.shuffles || s->batches == 1)
        return;
    for (size_t i = 0; i < rows->count; i++)
        m->order[i] = miniml_subset_row(rows, i);
    miniml_shuffle(m->order, rows->count, miniml_key(m->seed, MINIML_FOR_ORDER, step));
    m->shuffled.x.rows = m->order;
}

/* A row of weight 2 counts twice, but none for less than once. */
static miniml_step step_of(const session *s, const member *m, uint64_t step, size_t count) {
    const double rows = (double)count * fmax(1, m->total_weight / (double)m->shuffled.x.count);
    return miniml_checkpoint_step(s->checkpoint, &s->trainer->plan, &m->network,
                                  (size_t)(m - s->members), step, rows);
}

/* At an epoch's end, the weights that are asleep catch up. */
static void wake_all(const session *s, const member *m, uint64_t step) {
    miniml_step next = step_of(s, m, step, s->batch);
    next.sleep.next = next.sleep.now;
    if (s->trainer->objective.frozen == 0)
        miniml_layer_wake(&m->network, m->live.inputs, m->live.count, &next.sleep,
                          next.optimizer.second, m->pass.workspace.team);
}

/* Learns from the next batches, and returns the epoch's loss so far. */
static double take_steps(const session *s, member *m) {
    const miniml_checkpoint *checkpoint = s->checkpoint;
    const uint64_t start = checkpoint->step - s->first;
    const size_t rows = m->shuffled.x.count;
    if (s->first == 0 || m->shuffled.x.rows != m->order)
        order_rows(s, m, start);
    double loss = s->first == 0 ? penalty(s, m) : checkpoint->loss_sum;
    for (size_t batch = s->first; batch < s->end && isfinite(loss); batch++) {
        const size_t count = miniml_min(s->batch, rows - batch * s->batch);
        miniml_step step = step_of(s, m, start + batch, count);
        step.row_weight = (double)rows / (m->total_weight * (double)count);
        loss += miniml_pass_run(&m->pass, &m->shuffled, batch * s->batch, count, &step) /
                m->total_weight;
        average(s, m, start + batch);
    }
    if (s->end == s->batches)
        wake_all(s, m, start + s->end);
    return loss;
}

static double validate(const session *s, member *m) {
    m->network.parameters = judged_weights(s) + m->start;
    const double loss = miniml_pass_measure(&m->pass, &m->split->validation);
    m->network.parameters = s->network->parameters + m->start;
    return loss;
}

/* The mean loss of the same few training rows each time, with no noise. */
static double probe(const session *s, member *m) {
    miniml_examples few = m->split->training;
    (void)s;
    few.x.count = miniml_min(few.x.count, PROBE_ROWS);
    few.x.weights = NULL;
    return miniml_pass_measure(&m->pass, &few);
}

/* A start that is nearly perfect, as PCA's can be, says nothing about the size of a bad loss. What
 * does is the size of the outputs, which the probe leaves behind. */
static double loss_ceiling(const session *s, member *m) {
    const double loss = probe(s, m);
    const miniml_cells *outputs = &m->pass.activations[m->network.depth].cells;
    double size = (double)outputs->width;
    for (size_t r = 0; r < outputs->rows; r++) {
        const miniml_cells row = miniml_cells_part(outputs, r, 1, 0, outputs->width);
        float square = 0;
        m->network.kernels->dots(&(miniml_cells){&square, 1, 1, 1}, &row, &row);
        size += (double)square / (double)outputs->rows;
    }
    return isfinite(loss + size) ? BLOW_UP * (loss + size) : (double)INFINITY;
}

/* ---- The parameters of all members ---- */

static void copy_weights(const session *s, float *to, const float *from) {
    if (to != from)
        memcpy(to, from, miniml_network_floats(s->network) * sizeof *to);
}

static void keep_parameters(const session *s, const float *weights) {
    for (const member *m = s->members; m < s->members + s->network->members; m++)
        miniml_live_pack(&m->live, &m->network, weights + m->start, m->kept);
}

static void restore_parameters(const session *s) {
    for (const member *m = s->members; m < s->members + s->network->members; m++)
        miniml_live_unpack(&m->live, &m->network, m->kept);
}

static bool parameters_are_finite(const session *s) {
    bool finite = true;
    for (const member *m = s->members; m < s->members + s->network->members; m++)
        finite = finite && miniml_live_are_finite(&m->live, &m->network);
    return finite;
}

static bool has_blown_up(session *s, double ceiling) {
    return !(mean_over_members(s, probe) <= ceiling) || !parameters_are_finite(s);
}

/* ---- Epochs ---- */

static bool is_cancelled(const session *s, bool epoch_ended, double loss) {
    const miniml_observer *observer = &s->trainer->observer;
    const miniml_progress progress = {
        .stage = observer->stage,
        .stage_count = observer->stage_count,
        .epoch = s->trainer->epochs_done,
        .epoch_count = s->trainer->plan.epochs,
        .epoch_ended = epoch_ended,
        .fraction = (double)s->checkpoint->step / (double)s->checkpoint->planned_steps,
        .loss = loss,
        .validation_loss = s->validation_loss,
    };
    return observer->progress && observer->progress(observer->context, &progress);
}

/* Takes the epoch's batches from `first` on, with a report after each stretch but the last. */
static miniml_status run_epoch(session *s, size_t first) {
    miniml_checkpoint *checkpoint = s->checkpoint;
    const size_t stretch = (size_t)(REPORT_WORK / (step_work(s->trainer) + 1e5)) + 1;
    for (s->first = first; s->first < s->batches; s->first = s->end) {
        s->end = miniml_min(s->first - s->first % stretch + stretch, s->batches);
        checkpoint->loss_sum = mean_over_members(s, take_steps);
        checkpoint->step += s->end - s->first;
        if (!isfinite(checkpoint->loss_sum))
            return MINIML_DIVERGED;
        if (s->end < s->batches &&
            is_cancelled(s, false, checkpoint->loss_sum * (double)s->batches / (double)s->end))
            return MINIML_CANCELLED;
    }
    return MINIML_OK;
}

static void start_run(session *s) {
    miniml_trainer *trainer = s->trainer;
    miniml_checkpoint *checkpoint = s->checkpoint;
    checkpoint->ceiling = mean_over_members(s, loss_ceiling);
    checkpoint->best_loss = (double)INFINITY;
    trainer->epochs_done = trainer->best_epoch = 0;
    copy_weights(s, judged_weights(s), s->network->parameters);
    if (miniml_trainer_validates(trainer))
        checkpoint->best_loss =
            fmin((double)INFINITY, mean_over_members(s, validate) * (1 - trainer->plan.margin));
    keep_parameters(s, judged_weights(s));
}

/* Records the epoch, and keeps its parameters if they are the best yet. */
static miniml_status end_epoch(session *s) {
    miniml_trainer *trainer = s->trainer;
    miniml_checkpoint *checkpoint = s->checkpoint;
    const bool validates = miniml_trainer_validates(trainer);
    if (validates)
        s->validation_loss = mean_over_members(s, validate);
    trainer->history[trainer->epochs_done++] =
        (miniml_epoch){trainer->observer.stage, checkpoint->loss_sum, s->validation_loss};
    if (has_blown_up(s, checkpoint->ceiling))
        return MINIML_DIVERGED;

    const double loss = validates ? s->validation_loss : checkpoint->loss_sum;
    if (loss < checkpoint->best_loss) {
        checkpoint->best_loss = loss;
        trainer->best_epoch = trainer->epochs_done;
        keep_parameters(s, judged_weights(s));
    }
    return is_cancelled(s, true, checkpoint->loss_sum) ? MINIML_CANCELLED : MINIML_OK;
}

static bool is_over(const miniml_trainer *trainer) {
    const miniml_plan *plan = &trainer->plan;
    const double patience =
        (double)plan->patience + plan->patience_growth * (double)trainer->best_epoch;
    return trainer->epochs_done >= plan->epochs ||
           (patience > 0 && miniml_trainer_validates(trainer) &&
            (double)(trainer->epochs_done - trainer->best_epoch) >= patience);
}

static miniml_status diverged(const miniml_trainer *trainer, miniml_error *error) {
    return MINIML_FAIL(error, MINIML_DIVERGED,
                       "training diverged at a rate of %g; lower the rate%s", trainer->plan.rate,
                       trainer->objective.input->kind == MINIML_SCALE_NONE ? ", or scale the inputs"
                                                                           : "");
}

miniml_status miniml_train(miniml_trainer *trainer, miniml_error *error) {
    session s;
    miniml_checkpoint *checkpoint = trainer->checkpoint;
    const uint64_t steps = miniml_plan_steps(&trainer->plan, trainer->splits->training.x.count);
    MINIML_TRY(open_session(&s, trainer, steps, error));
    if (checkpoint->pause == MINIML_PAUSE_FIT) {
        keep_parameters(&s, s.network->parameters);
        copy_weights(&s, s.network->parameters, checkpoint->arrays[MINIML_OTHER_WEIGHTS]);
    } else {
        start_run(&s);
    }

    miniml_status status = MINIML_OK;
    while (!status && !is_over(trainer)) {
        status = run_epoch(&s, (size_t)(checkpoint->step % s.batches));
        if (!status)
            status = end_epoch(&s);
    }
    if (status == MINIML_CANCELLED && !parameters_are_finite(&s))
        status = MINIML_DIVERGED;

    if (status == MINIML_CANCELLED)
        copy_weights(&s, checkpoint->arrays[MINIML_OTHER_WEIGHTS], s.network->parameters);
    if (status || miniml_trainer_validates(trainer)) {
        restore_parameters(&s);
    } else {
        copy_weights(&s, s.network->parameters, judged_weights(&s));
        trainer->best_epoch = trainer->epochs_done;
    }
    close_session(&s);
    if (status == MINIML_CANCELLED) {
        checkpoint->pause = MINIML_PAUSE_FIT;
        return MINIML_FAIL(error, status, "the fit was cancelled after %zu of %zu epochs",
                           trainer->epochs_done, trainer->plan.epochs);
    }
    miniml_checkpoint_clear(checkpoint);
    return status ? diverged(trainer, error) : MINIML_OK;
}

miniml_status miniml_train_partly(miniml_trainer *trainer, uint64_t planned_steps,
                                  miniml_error *error) {
    session s;
    miniml_checkpoint *checkpoint = trainer->checkpoint;
    MINIML_TRY(open_session(&s, trainer, planned_steps, error));
    checkpoint->pause = MINIML_PAUSE_PARTIAL;
    checkpoint->rows_seen += trainer->splits->training.x.count;
    const double ceiling = mean_over_members(&s, loss_ceiling);
    keep_parameters(&s, s.network->parameters);

    const bool finite = !run_epoch(&s, 0) && !has_blown_up(&s, ceiling);
    if (finite) {
        trainer->history[0] = (miniml_epoch){0, checkpoint->loss_sum, (double)NAN};
    } else {
        restore_parameters(&s);
        miniml_checkpoint_clear(checkpoint);
    }
    close_session(&s);
    return finite ? MINIML_OK : diverged(trainer, error);
}
