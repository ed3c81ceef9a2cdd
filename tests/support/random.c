/* SplitMix64, apart from the library's generator so that a fault there cannot hide itself. */
#include "support/support.h"

uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

size_t random_below(uint64_t *state, size_t limit) {
    return (size_t)(random_bits(state) % limit);
}

float random_between(uint64_t *state, float low, float high) {
    return low + (high - low) * ((float)(random_bits(state) >> 40) * 0x1p-24F);
}

void random_fill(uint64_t *state, float *values, size_t count, float zero_share) {
    for (size_t i = 0; i < count; i++)
        values[i] = random_between(state, 0, 1) < zero_share ? 0 : random_between(state, -1, 1);
}
