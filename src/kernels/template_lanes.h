/* Small vector functions that the other templates share. */

#define LINE_VECTORS (MINIML_LINE / LANES)
#define PANEL_VECTORS (PANEL / LANES)

INLINED vec vec_zero(void) {
    return vec_splat(0);
}

INLINED vec vec_abs(vec x) {
    return vec_from_bits(uvec_and(vec_bits(x), uvec_splat(0x7FFFFFFFU)));
}

/* 0, 1, 2 and so on. */
INLINED vec lane_numbers(void) {
    static const float numbers[MINIML_LINE] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(numbers);
}

/* For the vector at `column` of a row: x in the row's `width`, and `padding` past it. */
INLINED vec within(size_t column, size_t width, vec x, vec padding) {
    if (column + LANES <= width)
        return x;
    return vec_if_less(lane_numbers(), vec_splat((float)((int)width - (int)column)), x, padding);
}

/* The vector at `column` of an unpadded row, with zeros past its `width`. */
INLINED vec load_within(const float *row, size_t column, size_t width) {
    if (column + LANES <= width)
        return vec_load(row + column);
    return column < width ? vec_load_part(row + column, width - column) : vec_zero();
}

/* Stays 0 for as long as every x is finite, since x - x is otherwise NaN. */
INLINED vec watch(vec trouble, vec x) {
    return vec_add(trouble, vec_sub(x, x));
}

/* Adds the 16 logical lanes of a line, by the same tree at every vector width. */
INLINED float line_sum(vec line[LINE_VECTORS]) {
#if LINE_VECTORS == 4
    return vec_sum(vec_add(vec_add(line[0], line[2]), vec_add(line[1], line[3])));
#elif LINE_VECTORS == 2
    return vec_sum(vec_add(line[0], line[1]));
#else
    return vec_sum(line[0]);
#endif
}

INLINED void line_clear(vec line[LINE_VECTORS]) {
    UNROLLED
    for (size_t v = 0; v < LINE_VECTORS; v++)
        line[v] = vec_zero();
}

/* Splits e^x into 2^n (1 + q), giving 2^n and q. Beyond +-40, x counts as +-40, which keeps
 * subnormal numbers out of everything downstream. */
INLINED vec exp_parts(vec x, vec *q) {
    const vec rounder = vec_splat(12582912.0F + 127); /* leaves n + 127 in the low bits */
    x = vec_min(vec_splat(40), vec_max(vec_splat(-40), x));
    const vec rounded = vec_fma(x, vec_splat(1.44269504F), rounder);
    const vec n = vec_sub(rounded, rounder);
    const vec r = vec_fma(n, vec_splat(2.12194440e-4F), vec_fma(n, vec_splat(-0.693359375F), x));
    const vec square = vec_mul(r, r);
    const vec low = vec_fma(r, vec_splat(1.0F / 6), vec_splat(0.5F));
    const vec high = vec_fma(square, vec_splat(1.0F / 720),
                             vec_fma(r, vec_splat(1.0F / 120), vec_splat(1.0F / 24)));
    *q = vec_fma(square, vec_fma(square, high, low), r);
    return vec_from_bits(uvec_left(vec_bits(rounded), 23));
}

INLINED vec vec_exp(vec x) {
    vec q;
    const vec power = exp_parts(x, &q);
    return vec_fma(power, q, power);
}

/* For positive, normal x = m 2^e, with log m = 2 atanh((m - 1) / (m + 1)). */
INLINED vec vec_log(vec x) {
    const uint32_t root_half = 0x3F3504F3U;
    const uvec shifted = uvec_add(vec_bits(x), uvec_splat(0x3F800000U - root_half));
    const vec e = vec_sub(vec_from_integers(uvec_right(shifted, 23)), vec_splat(127));
    const vec m =
        vec_from_bits(uvec_add(uvec_and(shifted, uvec_splat(0x007FFFFFU)), uvec_splat(root_half)));
    const vec s = vec_div(vec_sub(m, vec_splat(1)), vec_add(m, vec_splat(1)));
    const vec square = vec_mul(s, s);
    vec series = vec_fma(square, vec_splat(2.0F / 7), vec_splat(2.0F / 5));
    series = vec_fma(square, vec_fma(square, series, vec_splat(2.0F / 3)), vec_splat(2));
    return vec_fma(e, vec_splat(0.693147181F), vec_mul(series, s));
}

INLINED size_t count_bits(uint64_t word) {
#if defined(MINIML_GNU_C)
    return (size_t)__builtin_popcountll(word);
#elif defined(MINIML_X86) && LANES > 4
    return (size_t)__popcnt64(word);
#else
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    return (size_t)(word * UINT64_C(0x0101010101010101) >> 56);
#endif
}

/* `word` is not 0. */
INLINED size_t lowest_bit(uint64_t word) {
#if defined(MINIML_GNU_C)
    return (size_t)__builtin_ctzll(word);
#elif defined(MINIML_X86)
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return bit;
#else
    return count_bits(~word & (word - 1));
#endif
}

/* Runs `call(n)` with n, from 1 to `most`, as a constant, so that each n gets its own code. */
#define WITH_CASE(call, n, most)                                                                   \
    case n:                                                                                        \
        if ((n) <= (most))                                                                         \
            call((n) <= (most) ? (n) : 1);                                                         \
        break;
#define WITH_CASES(call, n, most)                                                                  \
    WITH_CASE(call, (n) + 1, most)                                                                 \
    WITH_CASE(call, (n) + 2, most) WITH_CASE(call, (n) + 3, most) WITH_CASE(call, (n) + 4, most)
#define WITH_CONSTANT(call, number, most)                                                          \
    switch (number) {                                                                              \
        WITH_CASES(call, 0, most)                                                                  \
        WITH_CASES(call, 4, most)                                                                  \
    default:                                                                                       \
        assert(false);                                                                             \
    }
