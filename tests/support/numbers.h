/* Comparing floats, and buffers that show a kernel's stray reads and writes. */
#ifndef MINIML_TESTS_NUMBERS_H
#define MINIML_TESTS_NUMBERS_H

#include "support/support.h"

#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

/* ---- Assertions that are cheap enough for inner loops ---------------------------------------- */

#define ASSERT_THAT(condition)                                                                     \
    ((condition) ? (void)0 : _ck_assert_failed(__FILE__, __LINE__, "", "not so: %s", #condition))

#define ASSERT_NEAR(got, wanted, tolerance)                                                        \
    check_near((double)(got), (double)(wanted), (double)(tolerance), #got, __FILE__, __LINE__)

#define ASSERT_SAME_BITS(got, wanted, count)                                                       \
    check_same_bits(got, wanted, count, #got, __FILE__, __LINE__)

void check_near(double got, double wanted, double tolerance, const char *name, const char *file,
                int line);
void check_same_bits(const float *got, const float *wanted, size_t count, const char *name,
                     const char *file, int line);

/* Says which case of a sweep is under way, for the message of the last two assertions. */
void describe_case(const char *format, ...) MINIML_PRINTF(1, 2);

/* ---- Fenced buffers -------------------------------------------------------------------------- */

/* `count` guard cells, which are NaNs, ending at a page that cannot be touched. */
float *fenced_floats(size_t count);

/* The same for padded rows, with a line of guard cells between them. */
miniml_cells fenced_cells(size_t rows, size_t width);

/* Such rows, filled from [-size, size] and padded with zeros. */
miniml_cells random_cells(uint64_t *state, size_t rows, size_t width, float size, float zero_share);
miniml_cells copy_of_cells(const miniml_cells *cells);

static inline float *cell_at(const miniml_cells *cells, size_t row, size_t column) {
    return cells->values + row * cells->stride + column;
}

bool is_guard(float cell);

/* Fails unless each row's padding is zero, and the cells between rows are still guards. */
void check_padding(const miniml_cells *cells);

void release_fenced(void);

/* ---- Every table of kernels ------------------------------------------------------------------ */

/* Whether a table has fused multiply-add, and so must give the same bits as the others. */
bool kernels_fuse(const miniml_kernels *kernels);

/* Checks case `number` of a sweep, drawing from `state`, and returns the cells that came out. */
typedef miniml_cells kernel_check(const miniml_kernels *kernels, size_t number, uint64_t *state);

/* Runs each case on every usable table, and compares the results of those that fuse. */
void sweep_kernels(kernel_check *check, size_t cases);

#endif
