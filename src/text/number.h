/* Numbers to and from text, correctly rounded and the same in every locale. */
#ifndef MINIML_TEXT_NUMBER_H
#define MINIML_TEXT_NUMBER_H

#include "base/base.h"

#define MINIML_NUMBER_SIZE 32  /* what printing any number may overwrite */
#define MINIML_FLOAT_LENGTH 17 /* of the longest printed float */

static inline bool miniml_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Reads a decimal number that starts at `text`, with `point` as its decimal mark, and returns where
 * it ends; NULL if there is none. "+1", ".5", "5." and "1E3" are numbers; "inf", "nan" and " 1" are
 * not. One too large for the type gives infinity. */
const char *miniml_parse_float(const char *text, const char *end, char point, float *value);
const char *miniml_parse_double(const char *text, const char *end, char point, double *value);

/* Reads up to `count` finite numbers that are each followed by `separator`, moves `text` past them,
 * and returns how many there were. */
size_t miniml_parse_floats(const char **text, const char *end, char point, char separator,
                           float *values, size_t count);

/* As miniml_parse_float, for digits alone. It is also NULL if they make more than `most`, which
 * `value` then gets. */
static inline const char *miniml_parse_whole(const char *text, const char *end, uint64_t most,
                                             uint64_t *value) {
    const char *at = text;
    uint64_t sum = 0;
    *value = most;
    for (; at < end && miniml_is_digit(*at); at++) {
        const uint64_t digit = (uint64_t)(*at - '0');
        if (sum > most / 10 || (sum == most / 10 && digit > most % 10))
            return NULL;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return at > text ? at : NULL;
}

/* The same for any run of digits: one too large gives UINT64_MAX. */
static inline const char *miniml_parse_count(const char *text, const char *end, uint64_t *value) {
    const char *after = miniml_parse_whole(text, end, UINT64_MAX, value);
    if (!after && *value)
        for (after = text; after < end && miniml_is_digit(*after);)
            after++;
    return after;
}

/* Writes the shortest text that reads back as the finite `value`, and returns its length. It looks
 * like "-0", "12", "0.0001", "1e-7" or "1.5e21", so it is also a JSON number. */
size_t miniml_print_float(char text[MINIML_NUMBER_SIZE], float value);
size_t miniml_print_double(char text[MINIML_NUMBER_SIZE], double value);

#endif
