/* Random numbers with no state: each is a hash of a key and a counter, so any thread can draw any
 * of them, and a resumed fit draws the same ones. */
#ifndef MINIML_BASE_RANDOM_H
#define MINIML_BASE_RANDOM_H

#include "base/base.h"

/* What a seed is being used for, so that no two uses share numbers. */
typedef enum miniml_purpose {
    MINIML_FOR_SPLIT,
    MINIML_FOR_WEIGHTS,
    MINIML_FOR_ORDER,
    MINIML_FOR_NOISE,
    MINIML_FOR_STAGE,
    MINIML_FOR_PCA,
    MINIML_FOR_MEMBER
} miniml_purpose;

/* SplitMix64's mixer. The result also serves as the key of a further stream. */
static inline uint64_t miniml_random(uint64_t key, uint64_t counter) {
    uint64_t bits = key + (counter + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

static inline uint64_t miniml_key(uint64_t seed, miniml_purpose purpose, uint64_t index) {
    return miniml_random(miniml_random(seed, (uint64_t)purpose), index);
}

static inline uint64_t miniml_member_seed(uint64_t seed, size_t member) {
    return member ? miniml_key(seed, MINIML_FOR_MEMBER, member) : seed;
}

/* `count` is below 2^32. */
static inline void miniml_shuffle(size_t *items, size_t count, uint64_t key) {
    for (size_t i = 1; i < count; i++) {
        const size_t other = (size_t)(((miniml_random(key, i) >> 32) * (i + 1)) >> 32);
        const size_t item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

#endif
