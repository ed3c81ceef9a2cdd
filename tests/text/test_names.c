#include "support/support.h"

#include "text/names.h"

static const miniml_allocator standard = {NULL, NULL, NULL};

static bool alike(const char *a, const char *b) {
    return miniml_text_alike(miniml_text_of(a), miniml_text_of(b));
}

START_TEST(tells_spellings_from_other_words) {
    ck_assert(alike("Male.", "mALE"));
    ck_assert(alike("# of rooms", "of rooms"));
    ck_assert(!alike("côte", "cote"));
    ck_assert(!alike("é", "è"));
    ck_assert(!alike("cat", "cats"));
    ck_assert(!alike(".", ""));
}
END_TEST

START_TEST(finds_and_sorts_what_was_added) {
    miniml_names names = {0}, sorted = {0};
    uint64_t state = 1;
    char word[16];
    for (int i = 0; i < 2000; i++) {
        (void)snprintf(word, sizeof word, "w%zu", random_below(&state, 700));
        const size_t index = miniml_names_add(&names, miniml_text_of(word), &standard);
        ck_assert_str_eq(miniml_names_string(&names, index), word);
        word[0] = 'W';
        ck_assert_uint_eq(miniml_names_find(&names, miniml_text_of(word)), MINIML_NOWHERE);
        ck_assert_uint_eq(miniml_names_find_alike(&names, miniml_text_of(word)), index);
    }
    ck_assert(miniml_names_sort(&sorted, &names, &standard));
    ck_assert_uint_eq(sorted.count, names.count);
    for (size_t i = 1; i < sorted.count; i++)
        ck_assert_str_lt(miniml_names_string(&sorted, i - 1), miniml_names_string(&sorted, i));
    miniml_names_release(&names);
    miniml_names_release(&sorted);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("names", tells_spellings_from_other_words, finds_and_sorts_what_was_added);
}
