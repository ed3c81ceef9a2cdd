/* Scalar functions that give the same bits on every machine, which libm's do not. */
#ifndef MINIML_BASE_MATHS_H
#define MINIML_BASE_MATHS_H

#include "base/base.h"

/* The natural logarithm of a positive, normal number. */
double miniml_log(double x);

double miniml_power(double base, uint64_t exponent);

#endif
