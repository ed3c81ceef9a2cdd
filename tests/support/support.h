/* What every test program shares. Each test runs in its own process, from the checkout's root. */
#ifndef MINIML_TESTS_SUPPORT_H
#define MINIML_TESTS_SUPPORT_H

/* Tests use POSIX even where the library does not. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/base.h"

#include <check.h>

/* ---- Suites ---------------------------------------------------------------------------------- */

/* Each test program defines this, and main runs it. */
Suite *test_suite(void);

/* A suite of the listed tests: `return SUITE("json", reads_numbers, refuses_garbage);` */
#define SUITE(name, ...) suite_of(name, (const TTest *const[]){__VA_ARGS__, NULL})
Suite *suite_of(const char *name, const TTest *const *tests);

/* Adds a test that runs `count` times, with `_i` counting from 0. */
void suite_add_loop(Suite *suite, const TTest *test, size_t count);

/* ---- Statuses: both macros declare the `error` that `call` takes ----------------------------- */

/* ASSERT_OK(miniml_matrix_create(&matrix, 2, 3, NULL, &error)); */
#define ASSERT_OK(call) ASSERT_FAILS(call, MINIML_OK, "")

/* `call` must give `status`, with a message that contains `text`. */
#define ASSERT_FAILS(call, status, text)                                                           \
    do {                                                                                           \
        miniml_error error = {MINIML_OK, ""};                                                      \
        check_status(call, &error, status, text, #call, __FILE__, __LINE__);                       \
    } while (0)

void check_status(miniml_status got, const miniml_error *error, miniml_status wanted,
                  const char *text, const char *call, const char *file, int line);

/* ---- Scratch files: the results last until the test ends, and are never freed by it ---------- */

/* A path in a folder that is empty when the test starts. The name "" gives the folder. */
const char *scratch_path(const char *name);

/* Write a scratch file and return its path. */
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);

/* Any file's bytes, followed by a terminator. `size` may be NULL. */
char *file_contents(const char *path, size_t *size);

/* For main: make and remove the folder that holds every test's scratch folder. */
bool scratch_open(void);
void scratch_close(void);

/* ---- An allocator that counts, and fails on request ------------------------------------------ */

/* Start from {0}. */
typedef struct allocation_counter {
    size_t fail_at; /* the call that returns NULL, counting from 1; 0 for none */
    size_t calls;   /* so far, with the failed one: it has happened once calls >= fail_at */
    size_t blocks;  /* not yet released */
    size_t bytes, peak_bytes;
} allocation_counter;

/* Its blocks come filled with NaNs, so that a read before a write shows. */
miniml_allocator counting_allocator(allocation_counter *counter);

#define ASSERT_NO_LEAKS(counter) ck_assert_uint_eq((counter)->blocks, 0)

/* ---- Seeded random numbers: `state` starts as any seed --------------------------------------- */

uint64_t random_bits(uint64_t *state);
size_t random_below(uint64_t *state, size_t limit);
float random_between(uint64_t *state, float low, float high);

/* Uniform in [-1, 1], but for about `zero_share` of them, which are 0. */
void random_fill(uint64_t *state, float *values, size_t count, float zero_share);

#endif
