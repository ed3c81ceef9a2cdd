/* A stable sort of indexes by rank, in linear time and with no hidden allocation. */
#ifndef MINIML_BASE_SORT_H
#define MINIML_BASE_SORT_H

#include "base/base.h"

#include <string.h>

/* An index below 2^32, with the rank to sort it by. */
static inline uint64_t miniml_sort_item(uint32_t rank, size_t index) {
    return (uint64_t)rank << 32 | index;
}

static inline uint32_t miniml_item_rank(uint64_t item) {
    return (uint32_t)(item >> 32);
}

static inline size_t miniml_item_index(uint64_t item) {
    return (uint32_t)item;
}

static inline uint32_t miniml_int_rank(int value) {
    return (uint32_t)value ^ UINT32_C(0x80000000);
}

static inline uint32_t miniml_float_rank(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value < 0 ? ~bits : bits | UINT32_C(0x80000000);
}

/* `items` has room for twice `count`. */
void miniml_sort(uint64_t *items, size_t count);

#endif
