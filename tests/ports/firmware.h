/* A Cortex-M4 program that checks the common model's predictions. cortex_m4.sh generates the
 * arrays. */
#ifndef MINIML_TESTS_PORTS_FIRMWARE_H
#define MINIML_TESTS_PORTS_FIRMWARE_H

#include "samples.h"

extern const float expected_probabilities[COMMON_ROWS * SAMPLE_CLASSES];
extern const unsigned char model_file[];
extern const size_t model_file_size;

/* Leaves `probabilities` alone if it fails. */
void predict(const float *row, float *probabilities);

#endif
