#include "kernels/patches.h"

typedef struct covering {
    size_t rows, columns, panel;
    size_t bands; /* how many ways each panel's rows are cut */
    miniml_patch_task *task;
    const void *context;
} covering;

static void do_patches(void *context, size_t begin, size_t end, size_t member) {
    const covering *cover = context;
    const uint64_t rows = cover->rows;
    for (size_t item = begin; item < end; item++) {
        const size_t band = item % cover->bands;
        const size_t row = (size_t)(rows * band / cover->bands);
        const size_t column = item / cover->bands * cover->panel;
        const miniml_patch patch = {row, (size_t)(rows * (band + 1) / cover->bands) - row, column,
                                    miniml_min(cover->panel, cover->columns - column)};
        cover->task(cover->context, patch, member);
    }
}

/* Each band of a panel loads that panel again, so rows are cut only as far as balance needs. */
void miniml_share_patches(miniml_team *team, size_t rows, size_t columns, size_t panel,
                          miniml_patch_task *task, const void *context) {
    const size_t members = miniml_team_size(team);
    const size_t panels = miniml_groups(columns, panel);
    const bool even = panels % members == 0 && panels * panel - columns <= columns / 16;
    const size_t wanted = miniml_groups(4 * members, panels);
    const size_t affordable = miniml_max(rows / 256, even ? 1 : miniml_min(members, rows / 6));
    covering cover = {rows, columns, panel, 0, task, context};
    cover.bands = miniml_max(1, miniml_min(wanted, affordable));
    miniml_team_run(team, panels * cover.bands, do_patches, &cover);
}
