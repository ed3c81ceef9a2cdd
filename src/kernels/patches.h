/* Cutting a result into patches, and sharing them among a team. */
#ifndef MINIML_KERNELS_PATCHES_H
#define MINIML_KERNELS_PATCHES_H

#include "kernels/kernels.h"

/* Some rows of one panel of a result. */
typedef struct miniml_patch {
    size_t row, rows, column, width;
} miniml_patch;

typedef void miniml_patch_task(const void *context, miniml_patch patch, size_t member);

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

#endif
