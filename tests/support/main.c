/* Runs a program's suite, and ends with the line that run-test reads. */
#include "support/support.h"

#include <stdlib.h>

int main(void) {
    /* Check's own 4 s is too short under sanitizers and emulators; this only catches hangs. */
    if (setenv("CK_DEFAULT_TIMEOUT", "300", 0) != 0 || !scratch_open()) {
        perror("cannot set up the tests");
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    printf("%d passed, %d failed\n", srunner_ntests_run(runner) - failed, failed);
    srunner_free(runner);
    scratch_close();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
