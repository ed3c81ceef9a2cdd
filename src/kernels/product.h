/* Products and transposes of whole matrices. */
#ifndef MINIML_KERNELS_PRODUCT_H
#define MINIML_KERNELS_PRODUCT_H

#include "kernels/patches.h"

/* An operand in anyone's memory: cell (i, j) is values[i x row_step + j x column_step], and one of
 * the two steps is 1. */
typedef struct miniml_operand {
    const float *values;
    size_t row_step, column_step;
} miniml_operand;

/* c[rows x columns] = a[rows x depth] b[depth x columns]. Fails with MINIML_ERROR_MEMORY before it
 * writes, or with MINIML_ERROR_DATA if a result is not finite. */
miniml_status miniml_multiply(const miniml_runtime *runtime, const miniml_cells *c,
                              const miniml_operand *a, const miniml_operand *b, size_t depth);

/* As the kernel, but for a `to` that has no padding. */
void miniml_transpose(const miniml_kernels *kernels, const miniml_cells *to, const float *from,
                      size_t from_step);

/* Turns the mask of rows x width cells into that of width x rows. */
void miniml_mask_transpose(miniml_mask to, miniml_mask from, size_t rows, size_t width);

#endif
