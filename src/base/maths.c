#include "base/maths.h"

#include <string.h>

double miniml_log(double x) {
    /* x = m 2^e with m within a factor sqrt(2) of 1, and log m = 2 atanh((m - 1) / (m + 1)). */
    const uint64_t one = UINT64_C(0x3FF0000000000000);
    const uint64_t root_half = UINT64_C(0x3FE6A09E667F3BCD);
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const uint64_t biased = (bits + (one - root_half)) >> 52;
    bits += one - (biased << 52);
    double m;
    memcpy(&m, &bits, sizeof m);

    static const double terms[] = {2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0};
    const double s = (m - 1) / (m + 1);
    double series = 0;
    for (size_t i = 0; i < MINIML_COUNT(terms); i++)
        series = series * (s * s) + terms[i];
    return series * s + ((double)biased - 1023) * 0.6931471805599453;
}

double miniml_power(double base, uint64_t exponent) {
    double result = 1;
    for (; exponent && result != 0; exponent >>= 1) {
        if (exponent & 1)
            result *= base;
        base = base < 1e-60 ? 0 : base * base; /* subnormals are slow, and count for nothing here */
    }
    return result;
}
