/* Floats nearly always convert through double arithmetic, with a check that its few roundings
 * cannot have changed the answer. The rest, and most doubles, go through exact whole numbers. */
#include "text/number.h"

#include "base/bytes.h"
#include "text/big.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LEAST_POWER (-64)
#define GREATEST_POWER 54

static const double powers[GREATEST_POWER - LEAST_POWER + 1] = {
    1e-64, 1e-63, 1e-62, 1e-61, 1e-60, 1e-59, 1e-58, 1e-57, 1e-56, 1e-55, 1e-54, 1e-53,
    1e-52, 1e-51, 1e-50, 1e-49, 1e-48, 1e-47, 1e-46, 1e-45, 1e-44, 1e-43, 1e-42, 1e-41,
    1e-40, 1e-39, 1e-38, 1e-37, 1e-36, 1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29,
    1e-28, 1e-27, 1e-26, 1e-25, 1e-24, 1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17,
    1e-16, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,  1e-5,
    1e-4,  1e-3,  1e-2,  1e-1,  1e0,   1e1,   1e2,   1e3,   1e4,   1e5,   1e6,   1e7,
    1e8,   1e9,   1e10,  1e11,  1e12,  1e13,  1e14,  1e15,  1e16,  1e17,  1e18,  1e19,
    1e20,  1e21,  1e22,  1e23,  1e24,  1e25,  1e26,  1e27,  1e28,  1e29,  1e30,  1e31,
    1e32,  1e33,  1e34,  1e35,  1e36,  1e37,  1e38,  1e39,  1e40,  1e41,  1e42,  1e43,
    1e44,  1e45,  1e46,  1e47,  1e48,  1e49,  1e50,  1e51,  1e52,  1e53,  1e54};

static double power_of_ten(int exponent) {
    return powers[exponent - LEAST_POWER];
}

/* An IEEE format, whose numbers are a whole significand x 2^exponent. */
typedef struct binary_format {
    int precision;      /* bits of the significand, with the hidden one */
    int least_exponent; /* that of the subnormals */
    uint64_t infinity;
} binary_format;

static const binary_format float_format = {24, -149, 0x7f800000};
static const binary_format double_format = {53, -1074, 0x7ff0000000000000};

/* ---- Reading ------------------------------------------------------------------------------- */

#ifdef MINIML_GNU_C
#define HOT                                                                                        \
    static inline __attribute__((always_inline)) /* so that a numeral lives in registers           \
                                                  */
#else
#define HOT static inline
#endif

#define ONES UINT64_C(0x0101010101010101)
#define WORD_DIGITS 19      /* always fit in 64 bits */
#define DECIDING_DIGITS 770 /* no midpoint between two doubles has more */

/* A number as written: all its digits as one whole number, times 10^exponent. */
typedef struct numeral {
    const char *first, *last; /* the digits, with the decimal mark among them */
    size_t count;
    uint64_t digits; /* wraps around past WORD_DIGITS */
    int64_t exponent;
    bool negative;
} numeral;

/* How many bytes come before the first whose top bit is set. No other bits are. */
HOT size_t count_unmarked(uint64_t marks) {
#ifdef MINIML_GNU_C
    return marks ? (size_t)__builtin_ctzll(marks) / 8 : 8;
#else
    return (size_t)((((marks - 1) & ~marks) >> 7 & ONES) * ONES >> 56);
#endif
}

/* Takes up to eight digits at once, with no branch for each. */
HOT size_t scan_word(const char *text, uint64_t *digits) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = miniml_get_64((const unsigned char *)text) ^ ONES * '0';
    const size_t count = count_unmarked(((word + ONES * 0x76) | word) & ONES * 0x80); /* above 9 */
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = word * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    word = word * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    word = word * ((uint64_t)10000 << 32 | 1) >> 32;
    *digits = *digits * scales[count] + word;
    return count;
}

HOT const char *scan_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && miniml_is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

HOT const char *scan_fraction(const char *at, const char *end, uint64_t *digits) {
    if (end - at > 24) {
        const size_t count = scan_word(at, digits);
        if (count < 8 || !miniml_is_digit(at[8]))
            return at + count;
        at += 8 + scan_word(at + 8, digits);
        at += scan_word(at, digits); /* a branch on 16 or 17 digits would often miss */
    }
    return scan_digits(at, end, digits);
}

/* `at` is an "e", which belongs to the number only if digits follow. */
HOT const char *scan_exponent(const char *at, const char *end, int64_t *exponent) {
    const bool negative = end - at > 1 && at[1] == '-';
    const bool has_sign = negative | (end - at > 1 && at[1] == '+');
    uint64_t size;
    const char *after = miniml_parse_count(at + 1 + has_sign, end, &size);
    const int64_t bounded = size < INT64_MAX / 2 ? (int64_t)size : INT64_MAX / 2;
    *exponent += negative ? -bounded : bounded;
    return after ? after : at;
}

HOT const char *scan(const char *at, const char *end, char point, numeral *number) {
    if (at == end)
        return NULL;
    number->negative = *at == '-';
    number->first = at + (number->negative | (*at == '+'));
    number->digits = 0;
    number->exponent = 0;
    at = scan_digits(number->first, end, &number->digits);
    number->count = (size_t)(at - number->first);
    if (at < end && *at == point) {
        const char *fraction = at + 1;
        at = scan_fraction(fraction, end, &number->digits);
        number->count += (size_t)(at - fraction);
        number->exponent = fraction - at;
    }
    number->last = at;
    if (!number->count)
        return NULL;
    return at < end && (*at == 'e' || *at == 'E') ? scan_exponent(at, end, &number->exponent) : at;
}

/* Cuts a long numeral to its first significant digits, which changes it by under 1e-18 of itself.
 */
static numeral shorten(numeral number) {
    number.digits = 0;
    for (const char *at = number.first; at < number.last; at++) {
        if (!miniml_is_digit(*at))
            continue;
        if (number.digits < 1000000000000000000)
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
        else
            number.exponent++;
    }
    return number;
}

/* Makes `number` equal, for all purposes of rounding, to whole x 10^exponent. Returns the count of
 * digits in `whole`. */
static int gather(numeral *number, miniml_big *whole) {
    int count = 0;
    bool more = false;
    miniml_big_set(whole, 0);
    for (const char *at = number->first; at < number->last; at++) {
        if (!miniml_is_digit(*at))
            continue;
        if (count < DECIDING_DIGITS) {
            miniml_big_multiply(whole, 10, (uint32_t)(*at - '0'));
            count += whole->count > 0;
        } else {
            more |= *at != '0';
            number->exponent++;
        }
    }
    miniml_big_multiply(whole, 10, more);
    number->exponent--;
    return count + 1;
}

/* The bits of the nearest number, without its sign, by long division. */
static uint64_t round_exactly(numeral number, const binary_format *format) {
    miniml_big above, below;
    const int count = gather(&number, &above);
    if (!above.count || number.exponent + count < -324)
        return 0;
    if (number.exponent + count > 309)
        return format->infinity;
    miniml_big_set(&below, 1);
    miniml_big_scale(&above, 0, (int)number.exponent);
    miniml_big_scale(&below, 0, (int)-number.exponent);

    /* Bring above / below into [1, 2), times 2^top. */
    int top = miniml_big_bits(&above) - miniml_big_bits(&below);
    miniml_big_scale(&above, -top, 0);
    miniml_big_scale(&below, top, 0);
    if (miniml_big_compare(&above, &below) < 0) {
        miniml_big_multiply(&above, 2, 0);
        top--;
    }

    int exponent = top - format->precision + 1;
    if (exponent < format->least_exponent)
        exponent = format->least_exponent;
    uint64_t halves = 0;
    for (int bit = top; bit >= exponent - 1; bit--) {
        halves = halves * 2 + miniml_big_take(&above, &below);
        miniml_big_multiply(&above, 2, 0);
    }
    const bool up = (halves & 1) && (above.count || (halves & 2));
    /* The hidden bit, and any carry from rounding, add themselves to the exponent's field. */
    const uint64_t field = (uint64_t)(exponent - format->least_exponent);
    const uint64_t bits = (field << (format->precision - 1)) + halves / 2 + up;
    return bits < format->infinity ? bits : format->infinity;
}

/* False unless the number is a normal float that is safely far from a midpoint between two. */
HOT bool round_quickly(uint64_t digits, int64_t exponent, uint32_t *bits) {
    *bits = 0;
    if (!digits)
        return true;
    if (exponent < LEAST_POWER || exponent > GREATEST_POWER)
        return false;
    const double estimate = (double)digits * power_of_ten((int)exponent);
    uint64_t wide;
    memcpy(&wide, &estimate, sizeof wide);
    const uint64_t half = 1 << 28, doubt = 16; /* in the 29 bits that a float lacks */
    const uint64_t narrow = ((wide + half) >> 29) - ((uint64_t)(1023 - 127) << 23);
    *bits = (uint32_t)narrow;
    return (wide + half + doubt) % (2 * half) > 2 * doubt && narrow > 0x800000 &&
           narrow < float_format.infinity;
}

/* Reads again a float that is long, extreme or close to a midpoint. */
static uint32_t round_with_care(const char *text, const char *end, char point) {
    numeral number;
    if (!scan(text, end, point, &number))
        return 0;
    const numeral cut = shorten(number);
    uint32_t bits;
    return round_quickly(cut.digits, cut.exponent, &bits)
               ? bits
               : (uint32_t)round_exactly(number, &float_format);
}

HOT const char *parse_float(const char *text, const char *end, char point, float *value) {
    numeral number;
    const char *after = scan(text, end, point, &number);
    if (!after)
        return NULL;
    uint32_t bits;
    /* "0.000" before the digits adds nothing to their size. */
    size_t count = number.count;
    for (const char *at = number.first; count > WORD_DIGITS && (*at == '0' || *at == point); at++)
        count -= *at == '0';
    if (count > WORD_DIGITS || !round_quickly(number.digits, number.exponent, &bits))
        bits = round_with_care(text, after, point);
    bits |= (uint32_t)number.negative << 31;
    memcpy(value, &bits, sizeof bits);
    return after;
}

const char *miniml_parse_float(const char *text, const char *end, char point, float *value) {
    return parse_float(text, end, point, value);
}

size_t miniml_parse_floats(const char **text, const char *end, char point, char separator,
                           float *values, size_t count) {
    const char *at = *text;
    size_t done = 0;
    for (; done < count; done++) {
        float value;
        const char *after = parse_float(at, end, point, &value);
        if (!after || after == end || *after != separator || fabsf(value) > FLT_MAX)
            break;
        values[done] = value;
        at = after + 1;
    }
    *text = at;
    return done;
}

const char *miniml_parse_double(const char *text, const char *end, char point, double *value) {
    numeral number;
    const char *after = scan(text, end, point, &number);
    if (!after)
        return NULL;
    if (number.count <= DBL_DIG && number.exponent == 0) {
        *value = (double)number.digits;
    } else {
        const uint64_t bits = round_exactly(number, &double_format);
        memcpy(value, &bits, sizeof bits);
    }
    if (number.negative)
        *value = -*value;
    return after;
}

/* ---- Printing ------------------------------------------------------------------------------ */

typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

typedef struct binary {
    uint64_t significand;
    int exponent;
    bool lopsided; /* a power of two: its lower neighbour is half as far away as its upper one */
} binary;

static binary unpack(uint64_t bits, const binary_format *format) {
    const uint64_t hidden = (uint64_t)1 << (format->precision - 1);
    const int field = (int)(bits >> (format->precision - 1));
    binary number = {bits & (hidden - 1), format->least_exponent, false};
    if (field) {
        number.lopsided = !number.significand && field > 1;
        number.significand += hidden;
        number.exponent += field - 1;
    }
    return number;
}

/* floor(log10) of 2^exponent, or of three quarters of it. 315653 / 2^20 is log10(2), and the offset
 * makes the division round down. */
static int log10_of_power(int exponent, bool three_quarters) {
    return (exponent * 315653 - (three_quarters ? 131008 : 0) + (400 << 20)) / (1 << 20) - 400;
}

/* Steele and White's method: give digits until they, or they with the last one raised, are nearer
 * to the number than to its neighbours. What is left to print is rest / unit. */
static decimal shortest_exactly(const binary *number) {
    miniml_big rest, unit, down, up, gap;
    enum { NUMERATORS = 3 };
    miniml_big *const numerators[NUMERATORS] = {&rest, &down, &up};
    int top = number->exponent;
    for (uint64_t bits = number->significand; bits > 1; bits >>= 1)
        top++;
    decimal result = {0, log10_of_power(top, false) + 1};
    miniml_big_set(&rest, number->significand * 4);
    miniml_big_set(&down, number->lopsided ? 1 : 2);
    miniml_big_set(&up, 2);
    miniml_big_set(&unit, 4);
    miniml_big_scale(&unit, -number->exponent, result.exponent);
    for (size_t i = 0; i < NUMERATORS; i++)
        miniml_big_scale(numerators[i], number->exponent, -result.exponent);

    const int even = number->significand % 2 == 0; /* then a midpoint reads back as this number */
    for (;; result.exponent--) {
        result.digits *= 10;
        while (miniml_big_take(&rest, &unit))
            result.digits++;
        gap = unit;
        miniml_big_take(&gap, &rest);
        const bool may_keep = miniml_big_compare(&rest, &down) < even;
        const bool may_raise = miniml_big_compare(&gap, &up) < even;
        if (may_keep || may_raise) {
            const bool nearer = miniml_big_compare(&gap, &rest) < (int)(result.digits % 2);
            result.digits += may_raise && (!may_keep || nearer);
            return result;
        }
        for (size_t i = 0; i < NUMERATORS; i++)
            miniml_big_multiply(numerators[i], 10, 0);
    }
}

/* Numbers with 32 bits after the point. */
#define FIXED_ONE (INT64_C(1) << 32)

/* Whether a double's rounding could have put them in the wrong order. */
static bool too_close(int64_t a, int64_t b) {
    return (uint64_t)(a - b + 4096) < 8192;
}

/* The same for a float, in a double's arithmetic; false if that is too coarse. It is scaled so that
 * what reads back as it spans from 1 to under 10. That holds a whole number, and at most one
 * multiple of ten, which is then the shortest. */
HOT bool shortest_quickly(const binary *number, decimal *result) {
    const uint64_t step_bits = (uint64_t)(number->exponent + 32 + 1023) << 52;
    double step;
    memcpy(&step, &step_bits, sizeof step);
    const int exponent = log10_of_power(number->exponent, number->lopsided);
    step *= power_of_ten(-exponent);
    const int64_t middle = (int64_t)((double)(int32_t)number->significand * step);
    const int64_t half = (int64_t)step >> 1, high = middle + half;
    const int64_t low = middle - (half >> number->lopsided);

    const uint32_t tens = (uint32_t)(high >> 32) / 10;
    const int64_t ten = tens * (10 * FIXED_ONE);
    int64_t nearest = (middle + FIXED_ONE / 2) / FIXED_ONE * FIXED_ONE;
    if (too_close(ten, low) || too_close(ten, high) || too_close(ten + 10 * FIXED_ONE, high) ||
        (too_close((uint32_t)middle, FIXED_ONE / 2) && ten < low))
        return false;
    nearest += nearest < low ? FIXED_ONE : 0;

    /* Without a branch, which could not be predicted. */
    const uint32_t shorter = ten > low, whole = (uint32_t)(nearest >> 32);
    *result = (decimal){whole + ((tens - whole) & (0U - shorter)), exponent + (int)shorter};
    return true;
}

static const uint64_t whole_powers[] = {1,
                                        10,
                                        100,
                                        1000,
                                        10000,
                                        100000,
                                        1000000,
                                        10000000,
                                        100000000,
                                        1000000000,
                                        10000000000,
                                        100000000000,
                                        1000000000000,
                                        10000000000000,
                                        100000000000000,
                                        1000000000000000,
                                        10000000000000000,
                                        100000000000000000};

/* Writes the last `count` of eight digits, and may overwrite the rest of eight bytes. The number is
 * split in halves, quarters and eighths side by side in one word. */
HOT char *write_word(char *at, uint32_t digits, int count) {
    uint64_t word = digits / 10000 | (uint64_t)(digits % 10000) << 32;
    const uint64_t hundreds = word * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    word = hundreds | (word - 100 * hundreds) << 16;
    const uint64_t tens = word * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    word = ((tens | (word - 10 * tens) << 8) + ONES * '0') >> (64 - 8 * count);
    miniml_put_64(at, word);
    return at + count;
}

/* Writes a number below 10^count with `count` digits, from 1 to 24. */
HOT char *write_digits(char *at, uint64_t digits, int count) {
    if (count > 16)
        at = write_word(at, (uint32_t)(digits / whole_powers[16]), count - 16);
    if (count <= 8)
        return write_word(at, (uint32_t)digits, count);
    at = write_word(at, (uint32_t)(digits / whole_powers[8] % whole_powers[8]),
                    count > 16 ? 8 : count - 8);
    return write_word(at, (uint32_t)(digits % whole_powers[8]), 8);
}

HOT int count_digits(uint64_t digits) {
    int count = 1;
    for (; digits >= whole_powers[9]; count++) /* only a double's */
        digits /= 10;
    return count + (digits >= 10) + (digits >= 100) + (digits >= 1000) + (digits >= 10000) +
           (digits >= 100000) + (digits >= 1000000) + (digits >= 10000000) + (digits >= 100000000);
}

/* Writes `count` digits x 10^-places in full, and returns the end. */
HOT char *write_fixed(char *at, uint64_t digits, int count, int places) {
    if (places <= 0)
        return write_digits(at, digits * whole_powers[-places], count - places);
    if (places >= count) {
        miniml_put_64(at, ONES * '0');
        at[1] = '.';
        return write_digits(at + 2 + places - count, digits, count);
    }
    at = write_digits(at, digits / whole_powers[places], count - places);
    *at = '.';
    return write_digits(at + 1, digits % whole_powers[places], places);
}

HOT size_t write_decimal(char *text, bool negative, decimal number) {
    for (; number.digits % 10 == 0 && number.digits; number.exponent++)
        number.digits /= 10;
    const int count = count_digits(number.digits), magnitude = number.exponent + count - 1;
    const bool plain = magnitude >= -5 && magnitude < 16;
    *text = '-';
    char *at =
        write_fixed(text + negative, number.digits, count, plain ? -number.exponent : count - 1);
    if (!plain) {
        const uint32_t size = (uint32_t)(magnitude < 0 ? -magnitude : magnitude);
        at[0] = 'e';
        at[1] = '-';
        at = write_word(at + 1 + (magnitude < 0), size, count_digits(size));
    }
    *at = '\0';
    return (size_t)(at - text);
}

size_t miniml_print_float(char text[MINIML_NUMBER_SIZE], float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const float size = fabsf(value);
    if (size < 0x1p24F && size == (float)(int32_t)size) /* no other whole number reads back as it */
        return write_decimal(text, bits >> 31, (decimal){(uint32_t)size, 0});
    const binary number = unpack(bits << 1 >> 1, &float_format);
    decimal shortest;
    if (!shortest_quickly(&number, &shortest))
        shortest = shortest_exactly(&number);
    return write_decimal(text, bits >> 31, shortest);
}

size_t miniml_print_double(char text[MINIML_NUMBER_SIZE], double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    decimal shortest = {0, 0};
    if (bits << 1) {
        const binary number = unpack(bits << 1 >> 1, &double_format);
        shortest = shortest_exactly(&number);
    }
    return write_decimal(text, bits >> 63, shortest);
}
