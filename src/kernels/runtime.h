/* Where an object's work runs: its memory, its threads and its kernels. */
#ifndef MINIML_KERNELS_RUNTIME_H
#define MINIML_KERNELS_RUNTIME_H

#include "base/base.h"
#include "base/team.h"

typedef struct miniml_kernels miniml_kernels;

typedef struct miniml_runtime {
    miniml_allocator allocator;
    size_t threads;
    const miniml_kernels *kernels;
    miniml_pool *pool; /* the caller's, or NULL */
} miniml_runtime;

/* `options` are the caller's, of any size, or NULL. */
miniml_status miniml_runtime_init(miniml_runtime *runtime, const miniml_options *options,
                                  miniml_error *error);

/* Fails unless the caller's options are of a size that miniml_options_init could have set. */
miniml_status miniml_options_check_size(const miniml_options *options, miniml_error *error);

/* A team for a call that does about `work` multiply-adds in all, from the pool if that is free;
 * NULL if threads would not pay. End it with miniml_team_stop. */
miniml_team *miniml_runtime_team(const miniml_runtime *runtime, double work);

#endif
