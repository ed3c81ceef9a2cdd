/* The counting allocator. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

/* Stands before each block, and keeps malloc's alignment. */
typedef union block_header {
    size_t bytes;
    unsigned char padding[16];
} block_header;

/* Larger requests are refused, as a real machine would, and never touched. */
static const size_t largest_block = (size_t)1 << 31;

static void *allocate(void *context, size_t bytes) {
    allocation_counter *counter = context;
    if (++counter->calls == counter->fail_at || bytes > largest_block)
        return NULL;
    block_header *header = malloc(sizeof *header + bytes);
    if (!header)
        return NULL;
    header->bytes = bytes;
    counter->blocks++;
    counter->bytes += bytes;
    counter->peak_bytes = miniml_max(counter->peak_bytes, counter->bytes);
    return memset(header + 1, 0xFF, bytes);
}

static void release(void *context, void *memory) {
    allocation_counter *counter = context;
    if (!memory || counter->blocks == 0)
        ck_abort_msg("released a block that this allocator never gave");
    block_header *header = (block_header *)memory - 1;
    counter->blocks--;
    counter->bytes -= header->bytes;
    free(header);
}

miniml_allocator counting_allocator(allocation_counter *counter) {
    return (miniml_allocator){allocate, release, counter};
}
