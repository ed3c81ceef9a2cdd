/* Numbers to and from text, correctly rounded and the same in every locale. */
#ifndef MINIML_BASE_NUMBER_H
#define MINIML_BASE_NUMBER_H

#include "base/base.h"

#define MINIML_NUMBER_SIZE 32 /* holds any printed number and its terminator */

/* Reads a decimal number that starts at `text`, with `point` as its decimal mark, and returns where
 * it ends; NULL if there is none. One too large for the type gives infinity. */
const char *miniml_parse_float(const char *text, const char *end, char point, float *value);
const char *miniml_parse_double(const char *text, const char *end, char point, double *value);

/* Writes the shortest text that reads back as the finite `value`, and returns its length. */
size_t miniml_print_float(char text[MINIML_NUMBER_SIZE], float value);
size_t miniml_print_double(char text[MINIML_NUMBER_SIZE], double value);

#endif
