#include "support/support.h"

#include "text/input.h"

#include <string.h>
#include <unistd.h>

static const miniml_allocator standard = {NULL, NULL, NULL};

START_TEST(names_what_it_cannot_read) {
    static char path[5001];
    miniml_input input;
    ASSERT_FAILS(miniml_input_open(&input, scratch_path("absent"), &standard, &error),
                 MINIML_ERROR_FILE, "absent: No such file");
    miniml_input_close(&input);
    ASSERT_FAILS(miniml_input_open(&input, scratch_path(""), &standard, &error), MINIML_ERROR_FILE,
                 "directory");
    miniml_input_close(&input);
    memset(path, 'x', sizeof path - 1);
    ASSERT_FAILS(miniml_input_open(&input, path, &standard, &error), MINIML_ERROR_FILE, "too long");
    miniml_input_close(&input);
}
END_TEST

static void check_two_passes(const char *path, const char *bytes, size_t size) {
    miniml_input input;
    uint64_t left;
    ASSERT_OK(miniml_input_open(&input, path, &standard, &error));
    for (size_t done = 0; done < size; done += 1000, input.at += 1000) {
        ASSERT_OK(miniml_input_need(&input, 1000, &error));
        ck_assert_mem_eq(input.at, bytes + done, 1000);
    }
    ASSERT_OK(miniml_input_rewind(&input, &error));
    ASSERT_OK(miniml_input_left(&input, &left, &error));
    ck_assert_uint_eq(left, size);
    ASSERT_OK(miniml_input_need(&input, SIZE_MAX, &error));
    ck_assert(input.finished);
    ck_assert_uint_eq(miniml_input_held(&input), size);
    ck_assert_mem_eq(input.at, bytes, size);
    miniml_input_close(&input);
}

START_TEST(reads_files_and_pipes_twice) {
    static char bytes[15000]; /* which a pipe holds with no reader */
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_below(&state, 128);
    check_two_passes(scratch_bytes("file", bytes, sizeof bytes), bytes, sizeof bytes);

    int ends[2];
    char path[32];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], bytes, sizeof bytes), sizeof bytes);
    close(ends[1]);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    check_two_passes(path, bytes, sizeof bytes);
    close(ends[0]);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("input", names_what_it_cannot_read, reads_files_and_pipes_twice);
}
