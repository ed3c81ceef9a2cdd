#include "train/plan.h"

#include "base/maths.h"

#define EPSILON 1e-8
#define WARM_UP_SHARE 20 /* the rate rises for one step in this many */

static double rate_at(const miniml_plan *plan, uint64_t step, uint64_t planned) {
    if (plan->schedule == MINIML_SCHEDULE_CONSTANT || planned == 0)
        return plan->rate * (step < plan->warm_up ? (double)(step + 1) / (double)plan->warm_up : 1);
    const uint64_t warm_up = planned / WARM_UP_SHARE + 1;
    if (step < warm_up)
        return plan->rate * (double)(step + 1) / (double)warm_up;
    return plan->rate * (double)(step < planned ? planned - step : 1) /
           (double)(planned - warm_up + 1);
}

/* The sum of those rates before `step`, as shares of the peak. */
static float time_at(const miniml_plan *plan, uint64_t step, uint64_t planned) {
    if (plan->schedule == MINIML_SCHEDULE_CONSTANT || planned == 0)
        return (float)step;
    const uint64_t warm_up = planned / WARM_UP_SHARE + 1;
    const double rise = (double)warm_up;
    const double fall = (double)planned - rise;
    const double risen = fmin((double)step, rise);
    const double fallen = fmin((double)step - risen, fall);
    const double after = (double)step - risen - fallen;
    return (float)(risen * (risen + 1) / (2 * rise) +
                   (fallen * (2 * fall - fallen + 1) / 2 + after) / (fall + 1));
}

/* AdamW's second moment starts at 0, and its root is short by this factor. */
static double correction_at(const miniml_plan *plan, uint64_t step) {
    return sqrt(1 - miniml_power(plan->variance_decay, step + 1));
}

static double weight_decay_at(const miniml_plan *plan, uint64_t step) {
    return plan->weight_decay / (plan->decay_steps > 0 ? 1 + (double)step / plan->decay_steps : 1);
}

static miniml_update update_at(const miniml_plan *plan, uint64_t step, uint64_t planned,
                               double rows) {
    double rate = rate_at(plan, step, planned);
    miniml_update update = {.optimizer = plan->optimizer,
                            .momentum = (float)plan->momentum,
                            .variance_decay = (float)plan->variance_decay,
                            .l2 = (float)(plan->l2 / plan->penalised_rows),
                            .shrink = (float)(1 - rate * weight_decay_at(plan, step))};
    if (plan->optimizer == MINIML_OPTIMIZER_ADAMW) {
        const double correction = correction_at(plan, step);
        rate *= correction / (1 - miniml_power(plan->momentum, step + 1));
        update.epsilon = (float)((EPSILON + plan->damping / rows) * correction);
    }
    update.rate = (float)rate;
    return update;
}

/* With no other gradient, momentum multiplies the L2 term's, and AdamW divides it. */
static miniml_sleep sleep_at(const miniml_plan *plan, uint64_t step, uint64_t planned,
                             const miniml_update *update) {
    const double rate = plan->rate * (double)plan->rates.layers[0];
    const bool adapts = plan->optimizer == MINIML_OPTIMIZER_ADAMW;
    const double l2 = (double)update->l2;
    const double corrected = adapts ? l2 * correction_at(plan, step) : 0;
    const double plain = plan->weight_decay + (adapts ? 0 : l2 / (1 - plan->momentum));
    return (miniml_sleep){.now = time_at(plan, step, planned),
                          .next = time_at(plan, step + 1, planned),
                          .decay = {(float)(rate * plain), (float)(rate * corrected),
                                    (float)corrected, update->epsilon}};
}

miniml_step miniml_plan_step(const miniml_plan *plan, uint64_t step, uint64_t planned,
                             double rows) {
    miniml_step made = {.masking = (float)plan->masking_noise,
                        .gaussian = (float)plan->gaussian_noise,
                        .dropout = (float)plan->dropout,
                        .smoothing = (float)plan->smoothing,
                        .rates = &plan->rates,
                        .optimizer.update = update_at(plan, step, planned, rows)};
    if (miniml_plan_keeps_clocks(plan))
        made.sleep = sleep_at(plan, step, planned, &made.optimizer.update);
    return made;
}
