/* Checked sizes, aligned blocks and arenas. */
#include "support/support.h"

#include "base/memory.h"

#include <string.h>

START_TEST(sizes_stick_instead_of_wrapping) {
    const size_t root = (size_t)1 << (sizeof(size_t) * 4);
    ck_assert_uint_eq(miniml_times(root - 1, root + 1), SIZE_MAX);
    ck_assert_uint_eq(miniml_times(root - 1, root), SIZE_MAX - root + 1);
    ck_assert_uint_eq(miniml_times(root, root), SIZE_MAX);
    ck_assert_uint_eq(miniml_times(SIZE_MAX, 0), 0);
    ck_assert_uint_eq(miniml_plus(SIZE_MAX - 1, 2), SIZE_MAX);
    ck_assert_uint_eq(miniml_groups(SIZE_MAX, 2), SIZE_MAX / 2 + 1);
}
END_TEST

START_TEST(blocks_are_aligned_whole_and_go_back_to_their_allocator) {
    static const size_t sizes[] = {0, 1, 63, 64, 1000, (size_t)5 << 20};
    allocation_counter counter = {0};
    const miniml_allocator allocator = _i ? counting_allocator(&counter) : (miniml_allocator){0};
    for (size_t i = 0; i < MINIML_COUNT(sizes); i++) {
        unsigned char *zeros = miniml_allocate_zeros(&allocator, sizes[i], 1);
        ck_assert(zeros && (uintptr_t)zeros % MINIML_ALIGNMENT == 0);
        ck_assert(!sizes[i] || (zeros[0] == 0 && memcmp(zeros, zeros + 1, sizes[i] - 1) == 0));
        memset(zeros, 7, sizes[i]);
        unsigned char *copy = miniml_duplicate(&allocator, zeros, sizes[i], 1);
        ck_assert(copy && memcmp(copy, zeros, sizes[i]) == 0);
        ck_assert_uint_eq(counter.blocks, _i ? 2 : 0);
        miniml_release(zeros);
        miniml_release(copy);
    }
    miniml_release(NULL);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(a_size_that_overflows_never_reaches_the_allocator) {
    allocation_counter counter = {0};
    const miniml_allocator allocator = counting_allocator(&counter);
    miniml_arena arena = {NULL, 0};
    ck_assert_ptr_null(miniml_allocate(&allocator, SIZE_MAX / 2 + 2, 2));
    ck_assert_ptr_null(miniml_allocate_zeros(&allocator, SIZE_MAX - 8, 1));
    miniml_arena_take(&arena, SIZE_MAX / 2, 4);
    miniml_arena_take(&arena, 100, 4);
    ck_assert(!miniml_arena_open(&arena, &allocator));
    ck_assert_uint_eq(counter.calls, 0);
}
END_TEST

START_TEST(an_arena_hands_out_what_it_measured) {
    allocation_counter counter = {0};
    const miniml_allocator allocator = counting_allocator(&counter);
    miniml_arena arena = {NULL, 0};
    ck_assert_ptr_null(miniml_arena_take(&arena, 17, 4));
    ck_assert_ptr_null(miniml_arena_take(&arena, 1, 1));
    ck_assert(miniml_arena_open(&arena, &allocator));
    ck_assert_ptr_eq(miniml_arena_take(&arena, 17, 4), arena.memory);
    ck_assert_ptr_eq(miniml_arena_take(&arena, 1, 1), arena.memory + 2 * MINIML_ALIGNMENT);
    ck_assert_uint_eq(arena.memory[arena.used - 1], 0);
    miniml_release(arena.memory);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("memory", sizes_stick_instead_of_wrapping,
                         a_size_that_overflows_never_reaches_the_allocator,
                         an_arena_hands_out_what_it_measured);
    suite_add_loop(suite, blocks_are_aligned_whole_and_go_back_to_their_allocator, 2);
    return suite;
}
