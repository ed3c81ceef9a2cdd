/* A stable sort of indexes by rank, and selection, in linear time and with no hidden allocation. */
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

/* The two zeros rank the same. */
static inline uint32_t miniml_float_rank(float value) {
    const uint32_t sign = UINT32_C(0x80000000);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((0 - (uint32_t)(bits > sign)) | (~bits & sign));
}

static inline float miniml_ranked_float(uint32_t rank) {
    const uint32_t bits = rank >> 31 ? rank ^ UINT32_C(0x80000000) : ~rank;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `items` has room for twice `count`. */
void miniml_sort(uint64_t *items, size_t count);

/* The rank that sorting would put at `place`, which is below `count`. This reorders `ranks`. */
uint32_t miniml_select(uint32_t *ranks, size_t count, size_t place);

#endif
