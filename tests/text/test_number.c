/* The C library, in the "C" locale that these tests run in, is the reference. */
#include "support/support.h"

#include "text/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_parse(const char *text) {
    char *stop;
    const char *end = text + strlen(text);
    const float wanted_float = strtof(text, &stop);
    const double wanted_double = strtod(text, NULL);
    float single = 0;
    double twice = 0;
    if (miniml_parse_float(text, end, '.', &single) != stop ||
        miniml_parse_double(text, end, '.', &twice) != stop || single != wanted_float ||
        twice != wanted_double || !signbit(single) != !signbit(wanted_float))
        ck_abort_msg("%.200s gave %a and %a", text, (double)single, twice);
}

START_TEST(parses_the_edges) {
    const char *const texts[] = {"0",
                                 "-0",
                                 "+1",
                                 ".5",
                                 "5.",
                                 "1E3",
                                 "1e",
                                 "1e+",
                                 "1.2.3",
                                 "16777217",
                                 "16777219",
                                 "9007199254740993",
                                 "1e23",
                                 "3.4028235e38",
                                 "3.4028235677973366e38",
                                 "3.4028236e38",
                                 "1.1754943e-38",
                                 "7.0064923e-46",
                                 "7.0064924e-46",
                                 "1.7976931348623158e308",
                                 "1.7976931348623159e308",
                                 "2.4703282292062327e-324",
                                 "2.4703282292062328e-324",
                                 "1e99999999999999999999",
                                 "-1e-99999999999999999999",
                                 "0e999",
                                 "18446744073709551616",
                                 "0.000000000000000000000000000001",
                                 "0.1234567, and then much more text",
                                 "0.12345678, and then much more text",
                                 "0.12345678901234567, and then more text"};
    for (size_t i = 0; i < MINIML_COUNT(texts); i++)
        check_parse(texts[i]);
}
END_TEST

START_TEST(refuses_other_text) {
    const char *const texts[] = {"", "-", ".", "+.e1", "e1", " 1", "inf", "nan", "--1"};
    float value;
    for (size_t i = 0; i < MINIML_COUNT(texts); i++)
        ck_assert_ptr_null(miniml_parse_float(texts[i], texts[i] + strlen(texts[i]), '.', &value));
}
END_TEST

START_TEST(parses_a_run_with_commas) {
    const char *text = "1,5;-2;1e99;3;", *at = text;
    float values[4];
    ck_assert_uint_eq(miniml_parse_floats(&at, text + strlen(text), ',', ';', values, 4), 2);
    ck_assert_str_eq(at, "1e99;3;");
    ck_assert(values[0] == 1.5F && values[1] == -2);
}
END_TEST

/* Finite, and often a power of two or subnormal. */
static double random_double(uint64_t *state, bool single) {
    for (;;) {
        uint64_t bits = random_bits(state);
        bits &= random_below(state, 5) ? UINT64_MAX : UINT64_MAX << (single ? 55 : 52);
        bits >>= random_below(state, 9) ? 0 : random_below(state, 64);
        const uint32_t word = (uint32_t)(bits >> 32);
        float narrow;
        double wide;
        memcpy(&narrow, &word, sizeof narrow);
        memcpy(&wide, &bits, sizeof wide);
        if (isfinite(single ? narrow : wide))
            return single ? narrow : wide;
    }
}

START_TEST(rounds_at_and_near_midpoints) {
    uint64_t state = 1;
    char text[1024];
    for (int i = 0; i < 20000; i++) {
        const float value = (float)random_double(&state, true);
        const double middle = ((double)value + nextafterf(value, 0)) / 2;
        (void)snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*f",
                       (int)random_below(&state, i % 50 ? 30 : 900), middle);
        check_parse(text);
    }
}
END_TEST

static size_t count_digits(const char *text) {
    size_t count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (!miniml_is_digit(*text))
            continue;
        count += *text == '0' ? 0 : 1 + (count ? zeros : 0);
        zeros = *text == '0' ? zeros + 1 : 0;
    }
    return count;
}

START_TEST(prints_the_shortest_text_that_reads_back) {
    uint64_t state = 2;
    char text[MINIML_NUMBER_SIZE], shorter[64];
    for (int i = 0; i < 40000; i++) {
        const bool single = i % 8;
        const double value = random_double(&state, single);
        const size_t length =
            single ? miniml_print_float(text, (float)value) : miniml_print_double(text, value);
        const int digits = (int)count_digits(text);
        (void)snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
        if (length != strlen(text) || (single ? strtof(text, NULL) : strtod(text, NULL)) != value ||
            (digits > 1 && (single ? strtof(shorter, NULL) : strtod(shorter, NULL)) == value))
            ck_abort_msg("%a gave %s", value, text);
        check_parse(text);
    }
}
END_TEST

START_TEST(prints_in_the_usual_shapes) {
    const char *const texts[] = {"0",       "-0",   "12",         "-0.5",
                                 "0.00001", "1e-6", "1700000000", "1.5e21"};
    char text[MINIML_NUMBER_SIZE];
    for (size_t i = 0; i < MINIML_COUNT(texts); i++) {
        miniml_print_float(text, strtof(texts[i], NULL));
        ck_assert_str_eq(text, texts[i]);
        miniml_print_double(text, strtod(texts[i], NULL));
        ck_assert_str_eq(text, texts[i]);
    }
}
END_TEST

Suite *test_suite(void) {
    return SUITE("number", parses_the_edges, refuses_other_text, parses_a_run_with_commas,
                 rounds_at_and_near_midpoints, prints_the_shortest_text_that_reads_back,
                 prints_in_the_usual_shapes);
}
