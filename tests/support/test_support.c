/* The helpers that other tests trust. */
#include "support/support.h"

static miniml_status refuse(int code, miniml_error *error) {
    return code ? MINIML_FAIL(error, MINIML_ERROR_DATA, "cell %d is wrong", code) : MINIML_OK;
}

START_TEST(statuses_and_messages_are_checked) {
    ASSERT_OK(refuse(0, &error));
    ASSERT_FAILS(refuse(7, &error), MINIML_ERROR_DATA, "cell 7");
}
END_TEST

START_TEST(scratch_files_read_back) {
    size_t size = 0;
    const char *bytes = file_contents(scratch_bytes("a.bin", "a\0b", 3), &size);
    ck_assert_uint_eq(size, 3);
    ck_assert_mem_eq(bytes, "a\0b", 4);
    ck_assert_str_eq(file_contents(scratch_text("a.bin", ""), NULL), "");
}
END_TEST

START_TEST(the_allocator_counts_and_fails_once) {
    allocation_counter counter = {.fail_at = 2};
    const miniml_allocator allocator = counting_allocator(&counter);
    void *first = allocator.allocate(allocator.context, 100);
    ck_assert_ptr_null(allocator.allocate(allocator.context, 1));
    void *third = allocator.allocate(allocator.context, 20);
    allocator.release(allocator.context, first);
    ck_assert_uint_eq(counter.blocks, 1);
    allocator.release(allocator.context, third);
    ASSERT_NO_LEAKS(&counter);
    ck_assert_uint_eq(counter.peak_bytes, 120);
}
END_TEST

START_TEST(random_values_have_the_asked_share_of_zeros) {
    float values[1000];
    uint64_t state = 1;
    random_fill(&state, values, MINIML_COUNT(values), 0.75F);
    int zeros = 0;
    for (size_t i = 0; i < MINIML_COUNT(values); i++) {
        ck_assert(values[i] >= -1 && values[i] <= 1);
        zeros += values[i] == 0;
    }
    ck_assert(zeros > 700 && zeros < 800);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("support", statuses_and_messages_are_checked, scratch_files_read_back,
                 the_allocator_counts_and_fails_once, random_values_have_the_asked_share_of_zeros);
}
