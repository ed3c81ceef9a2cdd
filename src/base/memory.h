/* Memory from an object's allocator. Never call these from a team's task. */
#ifndef MINIML_BASE_MEMORY_H
#define MINIML_BASE_MEMORY_H

#include "base/base.h"

#define MINIML_ALIGNMENT 64 /* a cache line, and the widest vector */

/* Aligned room for `count` items, which may be 0. NULL if there is none, or the size overflows. */
void *miniml_allocate(const miniml_allocator *allocator, size_t count, size_t size);
void *miniml_allocate_zeros(const miniml_allocator *allocator, size_t count, size_t size);
void *miniml_duplicate(const miniml_allocator *allocator, const void *items, size_t count,
                       size_t size);

/* A block remembers its allocator. Accepts NULL. */
void miniml_release(const void *memory);

/* Hands out aligned pieces of one block. Run the same code twice: first on a zeroed arena, which
 * only adds up `used`, and then with `memory` set and `used` back at 0. */
typedef struct miniml_arena {
    unsigned char *memory;
    size_t used;
} miniml_arena;

static inline void *miniml_arena_take(miniml_arena *arena, size_t count, size_t size) {
    void *piece = arena->memory ? arena->memory + arena->used : NULL;
    const size_t lines = miniml_groups(miniml_times(count, size), MINIML_ALIGNMENT);
    arena->used = miniml_plus(arena->used, miniml_times(lines, MINIML_ALIGNMENT));
    return piece;
}

/* Gives a measured arena its zeroed block, to be released as `arena->memory`. */
bool miniml_arena_open(miniml_arena *arena, const miniml_allocator *allocator);

static inline unsigned char *miniml_align(void *memory) {
    return (unsigned char *)memory + (0 - (uintptr_t)memory) % MINIML_ALIGNMENT;
}

#endif
