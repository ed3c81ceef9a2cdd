#include "kernels/product.h"

#include <string.h>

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

void miniml_transpose(const miniml_kernels *kernels, const miniml_cells *to, const float *from,
                      size_t from_step) {
    enum { SIDE = 4 * MINIML_LINE };
    float buffer[SIDE * SIDE];
    for (size_t row = 0; row < to->rows; row += SIDE) {
        for (size_t column = 0; column < to->width; column += SIDE) {
            const miniml_cells square = {buffer, miniml_min(SIDE, to->rows - row),
                                         miniml_min(SIDE, to->width - column), SIDE};
            kernels->transpose(&square, from + column * from_step + row, from_step);
            for (size_t r = 0; r < square.rows; r++)
                memcpy(to->values + (row + r) * to->stride + column, buffer + r * SIDE,
                       square.width * sizeof *buffer);
        }
    }
}

/* Swaps the off-diagonal quarters of the square, then those of each quarter, and so on. */
static void transpose_bits(uint64_t square[MINIML_WORD]) {
    uint64_t low = UINT32_MAX;
    for (size_t half = MINIML_WORD / 2; half; half /= 2, low ^= low << half) {
        for (size_t i = 0; i < MINIML_WORD; i = (i + half + 1) & ~half) {
            const uint64_t differing = ((square[i] >> half) ^ square[i + half]) & low;
            square[i] ^= differing << half;
            square[i + half] ^= differing;
        }
    }
}

void miniml_mask_transpose(miniml_mask to, miniml_mask from, size_t rows, size_t width) {
    for (size_t column = 0; column < width; column += MINIML_WORD) {
        for (size_t row = 0; row < rows; row += MINIML_WORD) {
            uint64_t square[MINIML_WORD] = {0};
            memcpy(square, from.words + column / MINIML_WORD * from.step + row,
                   miniml_min(MINIML_WORD, rows - row) * sizeof *square);
            transpose_bits(square);
            memcpy(to.words + row / MINIML_WORD * to.step + column, square,
                   miniml_min(MINIML_WORD, width - column) * sizeof *square);
        }
    }
}
