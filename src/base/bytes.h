/* Little-endian numbers at any alignment, as every binary format here stores them. */
#ifndef MINIML_BASE_BYTES_H
#define MINIML_BASE_BYTES_H

#include "base/base.h"

#include <math.h>
#include <string.h>

static inline uint32_t miniml_get_32(const unsigned char *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline uint64_t miniml_get_64(const unsigned char *bytes) {
    return miniml_get_32(bytes) | (uint64_t)miniml_get_32(bytes + 4) << 32;
}

/* The value of an IEEE float16, which a float holds exactly. */
static inline float miniml_half_value(uint32_t bits) {
    const uint32_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = (float)(exponent ? (uint64_t)(1024 + fraction) << (exponent - 1) : fraction);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return (bits >> 15 ? -size : size) / (1 << 24);
}

/* Spelled out, so that compilers make it one store. */
static inline void miniml_put_64(void *bytes, uint64_t value) {
    const unsigned char spelled[8] = {(unsigned char)value,         (unsigned char)(value >> 8),
                                      (unsigned char)(value >> 16), (unsigned char)(value >> 24),
                                      (unsigned char)(value >> 32), (unsigned char)(value >> 40),
                                      (unsigned char)(value >> 48), (unsigned char)(value >> 56)};
    memcpy(bytes, spelled, sizeof spelled);
}

static inline void miniml_put_bytes(void *bytes, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++, value >>= 8)
        ((unsigned char *)bytes)[i] = (unsigned char)value;
}

/* Turns 32-bit words from the machine's order into little-endian, or back. */
static inline void miniml_order_words(void *words, size_t count) {
    const uint32_t one = 1;
    if (*(const unsigned char *)&one == 1)
        return;
    for (unsigned char *bytes = words; count > 0; count--, bytes += 4) {
        const uint32_t word = miniml_get_32(bytes);
        memcpy(bytes, &word, 4);
    }
}

#endif
