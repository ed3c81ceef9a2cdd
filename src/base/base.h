/* What every source file includes first: the rounding rules, errors and checked sizes. */
#ifndef MINIML_BASE_BASE_H
#define MINIML_BASE_BASE_H

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    defined(_M_FP_FAST)
#error "miniml needs IEEE arithmetic: compile it with -fno-fast-math or /fp:precise"
#endif

/* A compiler that fused or reordered arithmetic of its own accord would change a model's bits, or
 * cancel a rounding step. Not every flag that allows it sets a macro, so it is turned off here. */
#if defined(__clang__)
#if __clang_major__ >= 13 && (defined(__x86_64__) || defined(__i386__))
#pragma float_control(precise, on)
#elif __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-unsafe-math-optimizations")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

/* Feature macros count only before the first system header. */
#if !defined(MINIML_PORTABLE) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif
#if defined(_MSC_VER) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS /* or ISO C's own fopen and getenv count as deprecated */
#endif

/* Whose extensions may be used. clang-cl has both, and calls itself only the second. */
#if !defined(MINIML_PORTABLE) && (defined(__GNUC__) || defined(__clang__))
#define MINIML_GNU_C 1
#endif
#if !defined(MINIML_PORTABLE) && defined(_MSC_VER)
#define MINIML_MICROSOFT_C 1
#endif

#include "miniml.h"

#include <assert.h>
#include <stdbool.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define MINIML_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define MINIML_PRINTF(string, first)
#endif

void miniml_describe(miniml_error *error, miniml_status status, const char *format, ...)
    MINIML_PRINTF(3, 4);

/* Fills `error`, if there is one, and has the value `status`. */
#define MINIML_FAIL(error, status, ...) (miniml_describe(error, status, __VA_ARGS__), (status))

#define MINIML_NO_MEMORY(error) MINIML_FAIL(error, MINIML_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. For use while there is nothing to free. */
#define MINIML_TRY(call)                                                                           \
    do {                                                                                           \
        const miniml_status tried = (call);                                                        \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

/* Returns from a public call, naming the argument, if it is NULL. */
#define MINIML_REQUIRE(argument, error)                                                            \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "%s is NULL", #argument);             \
    } while (0)

/* The same for the argument that receives a new object, which is NULL until the call succeeds. */
#define MINIML_REQUIRE_OUT(argument, error)                                                        \
    do {                                                                                           \
        MINIML_REQUIRE(argument, error);                                                           \
        *(argument) = NULL;                                                                        \
    } while (0)

#define MINIML_COUNT(array) (sizeof(array) / sizeof *(array))

/* For a struct that serves both readers and writers, when it will only be read. */
static inline void *miniml_unconst(const void *pointer) {
    const union {
        const void *given;
        void *plain;
    } both = {pointer};
    return both.plain;
}

static inline size_t miniml_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t miniml_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* How many groups of `size` it takes to hold `count`. */
static inline size_t miniml_groups(size_t count, size_t size) {
    return count / size + (count % size != 0);
}

/* Sizes stick at SIZE_MAX instead of wrapping, and no allocation of that size succeeds. */
static inline size_t miniml_times(size_t a, size_t b) {
    const bool small = (a | b) >> (sizeof(size_t) * 4) == 0;
    return small || b == 0 || a <= SIZE_MAX / b ? a * b : SIZE_MAX;
}

static inline size_t miniml_plus(size_t a, size_t b) {
    return a <= SIZE_MAX - b ? a + b : SIZE_MAX;
}

#endif
