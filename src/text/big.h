/* Whole numbers just large enough to convert any double to or from decimal exactly. */
#ifndef MINIML_TEXT_BIG_H
#define MINIML_TEXT_BIG_H

#include "base/base.h"

#define MINIML_BIG_WORDS 128

typedef struct miniml_big {
    size_t count;                     /* words in use; the last is not 0 */
    uint32_t words[MINIML_BIG_WORDS]; /* the least significant first */
} miniml_big;

void miniml_big_set(miniml_big *big, uint64_t value);

/* big = big x factor + addend */
void miniml_big_multiply(miniml_big *big, uint32_t factor, uint32_t addend);

/* big = big x 2^twos x 10^tens, where a negative power counts as 0. */
void miniml_big_scale(miniml_big *big, int twos, int tens);

/* Below, at or above 0 as `a` is less than, equal to or greater than `b`. */
int miniml_big_compare(const miniml_big *a, const miniml_big *b);

/* Subtracts `part` from `big` if it fits, and says whether it did. */
bool miniml_big_take(miniml_big *big, const miniml_big *part);

int miniml_big_bits(const miniml_big *big);

#endif
