/* The tokeniser and its hash, which saved models depend on. */
#include "support/support.h"

#include "data/words.h"

static const char *const cases[][2] = {
    {"", ""},
    {" ,. ", ""},
    {"Win $5, NOW!", "Win|$|Win $|5|$5|NOW|5, NOW|!|NOW!|"},
    {"café\xc2\xa0“да”", "café|да|café\xc2\xa0“да|"},
    {"猫がa", "猫|が|猫が|a|がa|"},
    {"a\xff\xe2z", "a\xff\xe2z|"},
    {"x abcdefghijklmnopqrstu y", "x|abcd|bcde|cdef|defg|efgh|fghi|ghij|hijk|ijkl|jklm|klmn|lmno|"
                                  "mnop|nopq|opqr|pqrs|qrst|rstu|y|"},
};

START_TEST(finds_words_and_pairs) {
    char found[256] = "";
    miniml_words words = miniml_words_of(miniml_text_of(cases[_i][0]));
    miniml_feature features[2];
    for (size_t count; (count = miniml_words_next(&words, features)) > 0;)
        for (size_t i = 0; i < count; i++)
            (void)snprintf(found + strlen(found), sizeof found - strlen(found), "%.*s|",
                           (int)features[i].text.length, features[i].text.at);
    ck_assert_str_eq(found, cases[_i][1]);
}
END_TEST

/* The manual's example. */
START_TEST(hashes_as_specified) {
    static uint32_t tally[2 * 4096];
    uint32_t indexes[8];
    float counts[8];
    const uint32_t wanted[] = {23, 599, 3269, 3845};
    for (int round = 0; round < 2; round++) {
        ck_assert_uint_eq(
            miniml_words_count(miniml_text_of("Free, free!"), 4096, tally, 0, indexes, counts), 4);
        for (size_t i = 0; i < 4; i++) {
            ck_assert_uint_eq(indexes[i], wanted[i]);
            ck_assert_float_eq(counts[i], wanted[i] == 3269 ? 2 : 1);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("words", hashes_as_specified);
    suite_add_loop(suite, finds_words_and_pairs, MINIML_COUNT(cases));
    return suite;
}
