#include "train/checkpoint.h"

#include "base/memory.h"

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

bool miniml_checkpoint_copy(miniml_checkpoint *copy, const miniml_checkpoint *checkpoint,
                            size_t floats, const miniml_allocator *allocator) {
    bool allocated = true;
    *copy = *checkpoint;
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
    *checkpoint = (miniml_checkpoint){0};
}
