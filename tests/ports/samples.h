/* Made-up rows for the port tests. They are worked out in integers, so every target sees the same
 * bits, and they need no file. */
#ifndef MINIML_TESTS_PORTS_SAMPLES_H
#define MINIML_TESTS_PORTS_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

enum {
    SAMPLE_CLASSES = 3,
    COMMON_ROWS = 120, /* the shape of the data behind the model that every target loads */
    COMMON_COLUMNS = 30
};

static inline uint32_t sample_hash(size_t a, size_t b) {
    uint32_t bits = (uint32_t)a * 0x9E3779B1U + (uint32_t)b * 0x85EBCA77U + 1;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    return (bits ^ bits >> 13) >> 8;
}

static inline int sample_label(size_t row) {
    return (int)(row % SAMPLE_CLASSES);
}

/* A centre for the row's class, plus noise, in a unit that depends on the column. */
static inline float sample_cell(size_t row, size_t column) {
    const int32_t centre = (int32_t)(sample_hash(column, (size_t)sample_label(row)) % 1024);
    const int32_t noise = (int32_t)(sample_hash(row + 1000, column) % 2048);
    return (float)((centre + noise - 1024) * (int32_t)(1 + column % 5)) / 1024;
}

static inline void sample_row(float *cells, size_t row, size_t columns) {
    for (size_t column = 0; column < columns; column++)
        cells[column] = sample_cell(row, column);
}

/* Targets with no fused multiply-add round differently. NaN is close to nothing. */
static inline int sample_close(float a, float b) {
    return a - b < 1e-5F && b - a < 1e-5F;
}

#endif
