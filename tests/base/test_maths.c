/* The library's own logarithm, power, shuffle and sort, and its version. */
#include "support/numbers.h"

#include "base/maths.h"
#include "base/random.h"
#include "base/sort.h"

#include <limits.h>

START_TEST(the_logarithm_agrees_with_libm) {
    uint64_t state = 1;
    ASSERT_NEAR(miniml_log(1), 0, 0);
    for (int i = 0; i < 20000; i++) {
        const double x = ldexp((double)random_between(&state, 0.5F, 2), i % 2 ? 0 : i / 10 - 1000);
        ASSERT_NEAR(miniml_log(x), log(x), 1e-11 * fabs(log(x)));
    }
}
END_TEST

START_TEST(powers_agree_with_libm) {
    static const double bases[] = {0, 0.5, 0.9, 0.999, 1};
    for (size_t i = 0; i < MINIML_COUNT(bases); i++)
        for (uint64_t exponent = 0; exponent < UINT64_MAX / 4; exponent += exponent / 2 + 1)
            ASSERT_NEAR(miniml_power(bases[i], exponent), pow(bases[i], (double)exponent), 1e-13);
}
END_TEST

START_TEST(a_shuffle_favours_no_order) {
    double seen[4 * 4 * 4] = {0};
    for (uint64_t seed = 0; seed < 24000; seed++) {
        size_t items[] = {0, 1, 2, 3};
        miniml_shuffle(items, 4, miniml_key(seed, MINIML_FOR_ORDER, 0));
        seen[items[0] * 16 + items[1] * 4 + items[2]]++;
    }
    for (size_t i = 0; i < MINIML_COUNT(seen); i++) {
        const bool distinct = i / 16 != i / 4 % 4 && i / 16 != i % 4 && i / 4 % 4 != i % 4;
        ASSERT_NEAR(seen[i], distinct ? 1000 : 0, distinct ? 150 : 0);
    }
}
END_TEST

/* Each choice of the bytes that vary takes other passes. */
START_TEST(the_sort_is_stable_whichever_bytes_differ) {
    uint64_t state = 1;
    for (uint32_t bytes = 0; bytes < 16; bytes++) {
        const uint32_t varying = (bytes * 0x204081U & 0x01010101U) * 0x83;
        for (size_t count = 0; count < 400; count = count * 3 + 1) {
            uint64_t items[2 * 400];
            uint32_t ranks[400];
            for (size_t i = 0; i < count; i++) {
                ranks[i] = ((uint32_t)random_bits(&state) & varying) | 0x10101010U;
                items[i] = miniml_sort_item(ranks[i], i);
            }
            miniml_sort(items, count);
            for (size_t i = 0; i < count; i++) {
                ASSERT_THAT(miniml_item_rank(items[i]) == ranks[miniml_item_index(items[i])]);
                ASSERT_THAT(i == 0 || items[i - 1] < items[i]);
            }
        }
    }
}
END_TEST

START_TEST(ranks_keep_the_order_of_numbers) {
    const int labels[] = {INT_MIN, -1, 0, 1, INT_MAX};
    const float sizes[] = {0, 1e-44F, 1, 3e38F, INFINITY};
    for (size_t i = 1; i < 5; i++) {
        ck_assert_uint_lt(miniml_int_rank(labels[i - 1]), miniml_int_rank(labels[i]));
        ck_assert_uint_lt(miniml_float_rank(sizes[i - 1]), miniml_float_rank(sizes[i]));
    }
    ck_assert_uint_eq(miniml_float_rank(-0.0F), miniml_float_rank(0));
}
END_TEST

START_TEST(the_library_has_its_headers_version) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", MINIML_VERSION_MAJOR, MINIML_VERSION_MINOR,
             MINIML_VERSION_PATCH);
    ck_assert_str_eq(miniml_version(), version);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("maths", the_logarithm_agrees_with_libm, powers_agree_with_libm,
                 a_shuffle_favours_no_order, the_sort_is_stable_whichever_bytes_differ,
                 ranks_keep_the_order_of_numbers, the_library_has_its_headers_version);
}
