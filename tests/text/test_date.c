#include "support/support.h"

#include "text/date.h"

#define LEAP_DAY 1709164800 /* 2024-02-29 */

START_TEST(reads_the_usual_spellings) {
    const struct {
        const char *text;
        int64_t seconds;
    } dates[] = {{"2024-02-29", LEAP_DAY},
                 {"2024/2/29 0:01", LEAP_DAY + 60},
                 {"2024-02-29T13:00:05.250+01:00", LEAP_DAY + 13 * 3600 + 5},
                 {"2024-02-29T00:00:01Z", LEAP_DAY + 1},
                 {"2/29/24 12:30 AM", LEAP_DAY + 1800},
                 {"29.02.2024", LEAP_DAY},
                 {"01.03.2024", LEAP_DAY + MINIML_DAY},
                 {"29-Feb-24", LEAP_DAY},
                 {"Thu, 29 Feb 2024 01:00:00 GMT", LEAP_DAY + 3600},
                 {"February 29th, 2024", LEAP_DAY},
                 {"2024-03", LEAP_DAY + MINIML_DAY},
                 {"1969-12-31", -MINIML_DAY},
                 {"1:05 pm", 13 * 3600 + 300}};
    for (size_t i = 0; i < MINIML_COUNT(dates); i++) {
        int64_t seconds = 0;
        ck_assert_msg(miniml_spells_date(miniml_text_of(dates[i].text), MINIML_AUTO, &seconds),
                      "%s", dates[i].text);
        ck_assert_int_eq(seconds, dates[i].seconds);
    }
}
END_TEST

START_TEST(takes_nothing_else_for_a_date) {
    const char *const others[] = {"",      "2023-02-29", "01/02/2024", "1.2.10",      "May",
                                  "40-50", "25:00",      "1:2",        "2024-01-01 x"};
    int64_t seconds;
    for (size_t i = 0; i < MINIML_COUNT(others); i++)
        ck_assert_msg(!miniml_spells_date(miniml_text_of(others[i]), MINIML_AUTO, &seconds), "%s",
                      others[i]);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("date", reads_the_usual_spellings, takes_nothing_else_for_a_date);
}
