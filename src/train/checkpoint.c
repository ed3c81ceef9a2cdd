#include "train/checkpoint.h"

#include "base/memory.h"
#include "base/random.h"

bool miniml_checkpoint_provide(miniml_checkpoint *checkpoint,
                               const bool wanted[MINIML_STATE_ARRAYS], size_t floats,
                               const miniml_allocator *allocator) {
    float *made[MINIML_STATE_ARRAYS] = {NULL};
    bool allocated = true;
    for (size_t i = 0; i < MINIML_STATE_ARRAYS && allocated; i++) {
        if (wanted[i] && !checkpoint->arrays[i]) {
            made[i] = miniml_allocate_zeros(allocator, floats, sizeof(float));
            allocated = made[i] != NULL;
        }
    }
    for (size_t i = 0; i < MINIML_STATE_ARRAYS; i++) {
        if (!allocated)
            miniml_release(made[i]);
        else if (made[i])
            checkpoint->arrays[i] = made[i];
    }
    return allocated;
}

bool miniml_checkpoint_set_clocks(miniml_checkpoint *checkpoint, size_t count, float time,
                                  const miniml_allocator *allocator) {
    if (count == checkpoint->clock_count)
        return true;
    float *clocks = count ? miniml_allocate(allocator, count, sizeof *clocks) : NULL;
    if (count && !clocks)
        return false;
    for (size_t i = 0; i < count; i++)
        clocks[i] = time;
    miniml_release(checkpoint->clocks);
    checkpoint->clocks = clocks;
    checkpoint->clock_count = count;
    return true;
}

bool miniml_checkpoint_suit(miniml_checkpoint *checkpoint, const miniml_plan *plan,
                            uint64_t planned_steps, const miniml_network *network, bool may_pause,
                            const miniml_allocator *allocator) {
    const bool wanted[MINIML_STATE_ARRAYS] = {true, plan->optimizer == MINIML_OPTIMIZER_ADAMW,
                                              may_pause, plan->averaging > 0};
    const size_t clocks =
        miniml_plan_keeps_clocks(plan) ? network->members * network->layers[0].inputs : 0;
    const float time = miniml_plan_step(plan, checkpoint->step, planned_steps, 1).sleep.now;
    miniml_checkpoint suited = *checkpoint;
    if (!miniml_checkpoint_provide(&suited, wanted, miniml_network_floats(network), allocator))
        return false;
    if (miniml_checkpoint_set_clocks(&suited, clocks, time, allocator)) {
        *checkpoint = suited;
        checkpoint->planned_steps = planned_steps;
        return true;
    }
    for (size_t i = 0; i < MINIML_STATE_ARRAYS; i++)
        miniml_release(checkpoint->arrays[i] ? NULL : suited.arrays[i]);
    return false;
}

miniml_step miniml_checkpoint_step(const miniml_checkpoint *checkpoint, const miniml_plan *plan,
                                   const miniml_network *network, size_t member, uint64_t step,
                                   double rows) {
    float *second = checkpoint->arrays[MINIML_SECOND_MOMENT];
    miniml_step made = miniml_plan_step(plan, step, checkpoint->planned_steps, rows);
    made.key = miniml_key(miniml_member_seed(plan->seed, member), MINIML_FOR_NOISE, step);
    if (plan->noises) {
        made.masking = plan->noises[member % plan->noise_count].masking;
        made.gaussian = plan->noises[member % plan->noise_count].gaussian;
    }
    made.optimizer.first = checkpoint->arrays[MINIML_FIRST_MOMENT] + member * network->size;
    made.optimizer.second = second ? second + member * network->size : NULL;
    if (checkpoint->clocks)
        made.sleep.clocks = checkpoint->clocks + member * network->layers[0].inputs;
    return made;
}

bool miniml_checkpoint_copy(miniml_checkpoint *copy, const miniml_checkpoint *checkpoint,
                            size_t floats, const miniml_allocator *allocator) {
    *copy = *checkpoint;
    copy->learner = NULL;
    if (checkpoint->clocks)
        copy->clocks =
            miniml_duplicate(allocator, checkpoint->clocks, checkpoint->clock_count, sizeof(float));
    bool allocated = copy->clocks || !checkpoint->clocks;
    for (size_t i = 0; i < MINIML_STATE_ARRAYS; i++) {
        if (checkpoint->arrays[i]) {
            copy->arrays[i] =
                miniml_duplicate(allocator, checkpoint->arrays[i], floats, sizeof(float));
            allocated = allocated && copy->arrays[i];
        }
    }
    return allocated;
}

void miniml_checkpoint_clear(miniml_checkpoint *checkpoint) {
    for (size_t i = 0; i < MINIML_STATE_ARRAYS; i++)
        miniml_release(checkpoint->arrays[i]);
    miniml_release(checkpoint->clocks);
    miniml_release(checkpoint->learner);
    *checkpoint = (miniml_checkpoint){0};
}
