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

static miniml_update update_at(const miniml_plan *plan, uint64_t step, uint64_t planned) {
    double rate = rate_at(plan, step, planned);
    miniml_update update = {.optimizer = plan->optimizer,
                            .momentum = (float)plan->momentum,
                            .variance_decay = (float)plan->variance_decay,
                            .l2 = (float)(plan->l2 / plan->penalised_rows),
                            .shrink = (float)(1 - rate * plan->weight_decay)};
    if (plan->optimizer == MINIML_OPTIMIZER_ADAMW) {
        const double correction = sqrt(1 - miniml_power(plan->variance_decay, step + 1));
        rate *= correction / (1 - miniml_power(plan->momentum, step + 1));
        update.epsilon = (float)(EPSILON * correction);
    }
    update.rate = (float)rate;
    return update;
}

miniml_step miniml_plan_step(const miniml_plan *plan, uint64_t step, uint64_t planned) {
    return (miniml_step){.masking = (float)plan->masking_noise,
                         .gaussian = (float)plan->gaussian_noise,
                         .dropout = (float)plan->dropout,
                         .smoothing = (float)plan->smoothing,
                         .rates = &plan->rates,
                         .optimizer.update = update_at(plan, step, planned)};
}
