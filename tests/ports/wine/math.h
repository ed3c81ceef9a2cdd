/* Wine 8's math.h, with what it lacks of C99. */
#include_next <math.h>

#undef INFINITY
#undef NAN
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define frexpf(x, exponent) ((float)frexp(x, exponent))
