/* Cutting products into blocks for the kernels, and sharing the blocks among a team. */
#ifndef MINIML_KERNELS_PRODUCT_H
#define MINIML_KERNELS_PRODUCT_H

#include "kernels/kernels.h"

/* Some rows of one panel of a result. */
typedef struct miniml_patch {
    size_t row, rows, column, width;
} miniml_patch;

typedef void miniml_patch_task(const void *context, miniml_patch patch, size_t member);

#define MINIML_SHARED_WORK                                                                         \
    4e5 /* multiply-adds that are worth the cache traffic of sharing them                          \
         */

/* The team, if a step of about `work` multiply-adds is worth sharing. */
static inline miniml_team *miniml_team_for(miniml_team *team, double work) {
    return work >= MINIML_SHARED_WORK ? team : NULL;
}

void miniml_share_patches(miniml_team *team, size_t rows, size_t columns, size_t panel,
                          miniml_patch_task *task, const void *context);

/* Covers a result of rows x columns with patches that are `panel` wide, but for the last. */
static inline void miniml_cover(miniml_team *team, size_t rows, size_t columns, size_t panel,
                                miniml_patch_task *task, const void *context) {
    if (team)
        miniml_share_patches(team, rows, columns, panel, task, context);
    else
        for (size_t column = 0; column < columns; column += panel)
            task(context, (miniml_patch){0, rows, column, miniml_min(panel, columns - column)}, 0);
}

/* An operand in anyone's memory: cell (i, j) is values[i x row_step + j x column_step], and one of
 * the two steps is 1. */
typedef struct miniml_operand {
    const float *values;
    size_t row_step, column_step;
} miniml_operand;

/* c[rows x columns] = a[rows x depth] b[depth x columns]. Fails with MINIML_ERROR_MEMORY before it
 * writes, or with MINIML_ERROR_DATA if a result is not finite. */
miniml_status miniml_multiply(const miniml_runtime *runtime, const miniml_cells *c,
                              miniml_operand a, miniml_operand b, size_t depth);

/* As the kernel, but for a `to` that has no padding. */
void miniml_transpose(const miniml_kernels *kernels, const miniml_cells *to, const float *from,
                      size_t from_step);

/* Turns the mask of rows x width cells into that of width x rows. */
void miniml_mask_transpose(miniml_mask to, miniml_mask from, size_t rows, size_t width);

#endif
