#include "base/memory.h"

#include "base/system.h"

#include <stdlib.h>
#include <string.h>

/* Stands just before each block. */
typedef struct receipt {
    void *start;
    void (*release)(void *context, void *memory);
    void *context;
} receipt;

static void *obtain(const miniml_allocator *allocator, size_t bytes, bool zeroed) {
    const size_t total = miniml_plus(bytes, sizeof(receipt) + MINIML_ALIGNMENT);
    if (total > PTRDIFF_MAX)
        return NULL;
    receipt note = {NULL, allocator->release, allocator->context};
    if (allocator->allocate)
        note.start = allocator->allocate(allocator->context, total);
    else
        note.start = zeroed ? calloc(1, total) : malloc(total);
    if (!note.start)
        return NULL;

    unsigned char *block = miniml_align((receipt *)note.start + 1);
    memcpy(block - sizeof note, &note, sizeof note);
    if (!allocator->allocate)
        miniml_prefer_large_pages(block, bytes);
    else if (zeroed)
        memset(block, 0, bytes);
    return block;
}

void *miniml_allocate(const miniml_allocator *allocator, size_t count, size_t size) {
    return obtain(allocator, miniml_times(count, size), false);
}

void *miniml_allocate_zeros(const miniml_allocator *allocator, size_t count, size_t size) {
    return obtain(allocator, miniml_times(count, size), true);
}

void *miniml_duplicate(const miniml_allocator *allocator, const void *items, size_t count,
                       size_t size) {
    void *copy = miniml_allocate(allocator, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

void miniml_release(const void *memory) {
    if (!memory)
        return;
    receipt note;
    memcpy(&note, (const unsigned char *)memory - sizeof note, sizeof note);
    if (note.release)
        note.release(note.context, note.start);
    else
        free(note.start);
}

bool miniml_arena_open(miniml_arena *arena, const miniml_allocator *allocator) {
    arena->memory = miniml_allocate_zeros(allocator, arena->used, 1);
    arena->used = 0;
    return arena->memory != NULL;
}
