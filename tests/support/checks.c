/* Suites, and assertions about statuses. */
#include "support/support.h"

#include <string.h>

/* Each test is a case of its own, so that CK_RUN_CASE=name runs it alone. */
void suite_add_loop(Suite *suite, const TTest *test, size_t count) {
    TCase *test_case = tcase_create(test->name);
    tcase_add_loop_test(test_case, test, 0, (int)count);
    suite_add_tcase(suite, test_case);
}

Suite *suite_of(const char *name, const TTest *const *tests) {
    Suite *suite = suite_create(name);
    for (; *tests; tests++)
        suite_add_loop(suite, *tests, 1);
    return suite;
}

void check_status(miniml_status got, const miniml_error *error, miniml_status wanted,
                  const char *text, const char *call, const char *file, int line) {
    if (got != wanted)
        _ck_assert_failed(file, line, "", "%s gave status %d, not %d: %s", call, (int)got,
                          (int)wanted, error->message);
    if (got != MINIML_OK && error->status != (int)got)
        _ck_assert_failed(file, line, "", "%s gave status %d, but its error holds %d", call,
                          (int)got, error->status);
    if (!strstr(error->message, text))
        _ck_assert_failed(file, line, "", "%s said \"%s\", which lacks \"%s\"", call,
                          error->message, text);
}
