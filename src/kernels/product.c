#include "kernels/product.h"

#include "base/memory.h"

#include <string.h>

#define PACKED_DEPTH 256 /* rows of b packed at a time */
#define PACKED_ROWS 48   /* rows of a transposed a packed at a time */
#define FEW_ROWS 48      /* up to here, packing b costs more than it saves */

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

typedef struct multiplication {
    const miniml_kernels *kernels;
    miniml_cells c;
    miniml_operand a, b;
    size_t depth;
    float *scratch;      /* for each member: a line that flags trouble, packed b, then packed a */
    size_t b_size, size; /* floats of packed b, and of a member's scratch */
} multiplication;

/* Points the block at rows `k` on of the patch's columns of b, packed if that is needed or pays. */
static void place_right(const multiplication *job, miniml_block *block, miniml_patch patch,
                        size_t k, float *scratch) {
    const miniml_operand b = job->b;
    const float *corner = b.values + k * b.row_step + patch.column * b.column_step;
    block->cold =
        b.column_step == 1 && patch.rows <= FEW_ROWS && patch.width % job->kernels->lanes == 0;
    if (block->cold) {
        block->b = corner;
        block->b_step = b.row_step;
        return;
    }
    const miniml_cells packed = {scratch, block->depth, patch.width, miniml_padded(patch.width)};
    if (b.column_step == 1)
        job->kernels->copy(&packed, corner, b.row_step);
    else
        job->kernels->transpose(&packed, corner, b.column_step);
    block->b = scratch;
    block->b_step = packed.stride;
}

static void multiply_patch(const void *context, miniml_patch patch, size_t member) {
    const multiplication *job = context;
    const miniml_kernels *kernels = job->kernels;
    const miniml_operand a = job->a;
    float *trouble = job->scratch + member * job->size;
    float *packed_a = trouble + MINIML_LINE + job->b_size;
    const bool packs_a = job->size > MINIML_LINE + job->b_size;
    miniml_block block = {.width = patch.width, .c_step = job->c.stride};

    for (size_t k = 0; k < job->depth; k += block.depth) {
        block.depth = miniml_groups(job->depth - k, miniml_groups(job->depth - k, PACKED_DEPTH));
        block.accumulate = k > 0;
        place_right(job, &block, patch, k, trouble + MINIML_LINE);
        for (size_t row = patch.row; row < patch.row + patch.rows; row += block.rows) {
            block.rows = miniml_min(PACKED_ROWS, patch.row + patch.rows - row);
            block.a = a.values + row * a.row_step + k * a.column_step;
            block.a_row_step = a.row_step;
            block.a_depth_step = a.column_step;
            if (packs_a) {
                const miniml_cells packed = {packed_a, block.depth, block.rows, PACKED_ROWS};
                kernels->copy(&packed, block.a, a.column_step);
                block.a = packed_a;
                block.a_depth_step = PACKED_ROWS;
            }
            block.c = job->c.values + row * job->c.stride + patch.column;
            kernels->multiply(&block);
            for (size_t r = 0; r < block.rows && k + block.depth == job->depth; r++)
                if (!kernels->finite(block.c + r * block.c_step, patch.width))
                    *trouble = 1;
        }
    }
}

miniml_status miniml_multiply(const miniml_runtime *runtime, const miniml_cells *c,
                              miniml_operand a, miniml_operand b, size_t depth) {
    const size_t panel = runtime->kernels->panel;
    const size_t packed_depth = miniml_min(depth, PACKED_DEPTH);
    multiplication job = {runtime->kernels, *c, a, b, depth, NULL, 0, 0};
    job.b_size = packed_depth * miniml_min(panel, miniml_padded(c->width));
    job.size = MINIML_LINE + job.b_size;
    if (a.row_step == 1 && a.column_step * packed_depth > 16384) /* its lines would clash */
        job.size += packed_depth * PACKED_ROWS;

    miniml_team *team =
        miniml_runtime_team(runtime, (double)c->rows * (double)c->width * (double)depth);
    const size_t members = miniml_team_size(team);
    job.scratch = miniml_allocate(&runtime->allocator, members * job.size, sizeof(float));
    miniml_status status = job.scratch ? MINIML_OK : MINIML_ERROR_MEMORY;
    if (job.scratch) {
        for (size_t m = 0; m < members; m++)
            job.scratch[m * job.size] = 0;
        miniml_cover(team, c->rows, c->width, panel, multiply_patch, &job);
        for (size_t m = 0; m < members; m++)
            status = job.scratch[m * job.size] != 0 ? MINIML_ERROR_DATA : status;
    }
    miniml_team_stop(team);
    miniml_release(job.scratch);
    return status;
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
