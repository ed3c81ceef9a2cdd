/* The product of matrices in a user's memory, which have no padding and may be transposed. */
#include "kernels/product.h"

#include "base/memory.h"

#include <string.h>

#define SMALL_FLOATS 4608 /* scratch that the stack can spare */

typedef struct multiplication {
    const miniml_kernels *kernels;
    miniml_cells c;
    miniml_operand a, b;
    size_t depth;
    size_t slab;         /* the depth that is packed at a time */
    float *scratch;      /* for each member: packed b, then packed a */
    size_t b_size, size; /* floats of packed b, and of a member's scratch */
    bool *overflowed;    /* for each member */
} multiplication;

/* Points the block at rows `k` on of the patch's columns of b, packed if that is needed or pays. */
static void place_right(const multiplication *job, miniml_block *block, miniml_patch patch,
                        size_t k, size_t member) {
    float *scratch = job->scratch + member * job->size;
    const miniml_operand b = job->b;
    const float *corner = b.values + k * b.row_step + patch.column * b.column_step;
    if (b.column_step == 1 && patch.rows <= MINIML_FEW_ROWS &&
        (patch.width & (job->kernels->lanes - 1)) == 0) {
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
    const miniml_operand a = job->a;
    float *scratch = job->scratch + member * job->size;
    const bool packs_a = job->size > job->b_size;
    miniml_block block = miniml_block_of(0, 0, patch.width, NULL, 0, 0);
    block.c_step = job->c.stride;

    for (size_t k = 0; k < job->depth; k += block.depth) {
        block.depth = miniml_min(job->slab, job->depth - k);
        block.accumulate = k > 0;
        block.overflowed = k + block.depth == job->depth ? &job->overflowed[member] : NULL;
        place_right(job, &block, patch, k, member);
        for (size_t row = patch.row; row < patch.row + patch.rows; row += block.rows) {
            block.rows =
                miniml_min(packs_a ? MINIML_PACKED_ROWS : SIZE_MAX, patch.row + patch.rows - row);
            block.a = a.values + row * a.row_step + k * a.column_step;
            block.a_row_step = a.row_step;
            block.a_depth_step = a.column_step;
            if (packs_a) {
                const miniml_cells packed = {scratch + job->b_size, block.depth, block.rows,
                                             MINIML_PACKED_ROWS};
                job->kernels->copy(&packed, block.a, a.column_step);
                block.a = packed.values;
                block.a_depth_step = MINIML_PACKED_ROWS;
            }
            block.c = job->c.values + row * job->c.stride + patch.column;
            job->kernels->multiply(&block);
        }
    }
}

static miniml_status multiply_blocks(const miniml_runtime *runtime, const miniml_block *whole,
                                     size_t b_column_step) {
    const miniml_cells *c = &(miniml_cells){whole->c, whole->rows, whole->width, whole->c_step};
    const miniml_operand a = {whole->a, whole->a_row_step, whole->a_depth_step};
    const miniml_operand b = {whole->b, whole->b_step, b_column_step};
    const size_t depth = whole->depth;
    const size_t panel = runtime->kernels->panel;
    bool overflowed[MINIML_MAX_THREADS];
    multiplication job = {runtime->kernels, *c, a, b, depth, depth, NULL, 0, 0, overflowed};
    if (depth > MINIML_PACKED_DEPTH)
        job.slab = miniml_padded(depth / miniml_groups(depth, MINIML_PACKED_DEPTH) + 1);
    job.size = job.b_size = job.slab * miniml_min(panel, miniml_padded(c->width));
    if (a.row_step == 1 && a.column_step % 128 == 0 && a.column_step * job.slab > 16384 &&
        c->rows > MINIML_FEW_ROWS)
        job.size += job.slab * MINIML_PACKED_ROWS; /* or its lines would clash in the cache */

    const double work = (double)c->rows * (double)c->width * (double)depth;
    miniml_team *team = work < MINIML_SHARED_WORK ? NULL : miniml_runtime_team(runtime, work);
    const size_t members = team ? miniml_team_size(team) : 1;
    float small[SMALL_FLOATS + MINIML_LINE];
    const bool is_small = members * job.size <= SMALL_FLOATS;
    job.scratch = is_small
                      ? (void *)miniml_align(small)
                      : miniml_allocate(&runtime->allocator, members * job.size, sizeof(float));
    miniml_status status = job.scratch ? MINIML_OK : MINIML_ERROR_MEMORY;
    if (job.scratch) {
        for (size_t m = 0; m < members; m++)
            overflowed[m] = false;
        miniml_cover(team, c->rows, c->width, panel, multiply_patch, &job);
        for (size_t m = 0; m < members; m++)
            status = overflowed[m] ? MINIML_ERROR_DATA : status;
    }
    if (team)
        miniml_team_stop(team);
    if (!is_small)
        miniml_release(job.scratch);
    return status;
}

/* A transposed b is turned on the stack, as many of its columns at a time as fit there. */
static bool multiply_turned(const miniml_kernels *kernels, miniml_block *block, size_t from_step) {
    float room[SMALL_FLOATS + MINIML_LINE];
    float *packed = (void *)miniml_align(room), *c = block->c;
    const float *b = block->b;
    const size_t width = block->width;
    size_t step = MINIML_MAX_PANEL;
    while (step * block->depth > SMALL_FLOATS)
        step /= 2;
    bool finite = true;
    for (size_t column = 0; column < width && finite; column += step) {
        block->width = miniml_min(step, width - column);
        block->b = packed;
        block->b_step = miniml_padded(block->width);
        block->c = c + column;
        kernels->transpose(&(miniml_cells){packed, block->depth, block->width, block->b_step},
                           b + column * from_step, from_step);
        finite = kernels->multiply_near(block);
    }
    return finite;
}

static bool multiply_near(const miniml_kernels *kernels, miniml_block *block, size_t column_step) {
    return column_step == 1 ? kernels->multiply_near(block)
                            : multiply_turned(kernels, block, column_step);
}

/* A narrow result fills few of a vector's lanes, and its transpose fills them all. */
static bool multiply_swapped(const miniml_kernels *kernels, const miniml_block *block,
                             size_t column_step) {
    enum { ROWS = 4 * MINIML_LINE };
    float turned[MINIML_LINE * ROWS];
    bool finite = true;
    for (size_t row = 0; row < block->rows && finite; row += ROWS) {
        const size_t rows = miniml_min(ROWS, block->rows - row);
        miniml_block part =
            miniml_block_of(block->width, block->depth, rows, block->b, column_step, block->b_step);
        part.b = block->a + row * block->a_row_step;
        part.b_step = block->a_depth_step;
        part.c = turned;
        finite = multiply_near(kernels, &part, block->a_row_step);
        for (size_t j = 0; j < block->width && finite; j++)
            for (size_t r = 0; r < rows; r++)
                block->c[(row + r) * block->c_step + j] = turned[j * rows + r];
    }
    return finite;
}

/* Whether the product is too small for threads, and its operands are too small to gain by packing.
 */
static bool is_near(const miniml_block *block) {
    const size_t widest = miniml_max(block->a_depth_step, block->b_step);
    return miniml_times(block->depth, widest) <= MINIML_NEAR_FLOATS &&
           miniml_times(block->rows, miniml_times(block->width, block->depth)) <
               (size_t)(2 * MINIML_WORK_PER_LOAN);
}

static bool multiply_row(const miniml_kernels *kernels, const miniml_block *row, size_t b_step) {
    kernels->dots(&(miniml_cells){row->c, row->width, 1, 1},
                  &(miniml_cells){miniml_unconst(row->b), row->width, row->depth, b_step},
                  &(miniml_cells){miniml_unconst(row->a), 1, row->depth, row->depth});
    return kernels->finite(row->c, row->width);
}

/* A result of one column would use one lane of each vector. But it lies in memory just as a row
 * does, so it can be worked out as one, and either can be a run of dot products.
 *
 * The structs are read field by field: copying one that has just been filled stalls the CPU for as
 * long as a tiny product takes. */
miniml_status miniml_multiply(const miniml_runtime *runtime, const miniml_cells *c,
                              const miniml_operand *a, const miniml_operand *b, size_t depth) {
    const bool swaps = c->width == 1 && c->stride == 1;
    miniml_block block =
        swaps ? miniml_block_of(1, depth, c->rows, b->values, b->column_step, b->row_step)
              : miniml_block_of(c->rows, depth, c->width, a->values, a->row_step, a->column_step);
    const size_t column_step = swaps ? a->row_step : b->column_step;
    block.b = swaps ? a->values : b->values;
    block.b_step = swaps ? a->column_step : b->row_step;
    block.c = c->values;
    block.c_step = swaps ? c->rows : c->stride;

    const bool can_turn = depth <= SMALL_FLOATS / MINIML_LINE;
    bool finite = false;
    if (block.rows == 1 && block.b_step == 1 && block.a_depth_step == 1 && depth >= MINIML_LINE)
        finite = multiply_row(runtime->kernels, &block, column_step);
    else if (!is_near(&block) || (column_step != 1 && !can_turn))
        return multiply_blocks(runtime, &block, column_step);
    else if ((block.a_row_step == 1 || can_turn) &&
             miniml_swapping_pays(block.rows, depth, block.width, runtime->kernels->lanes,
                                  block.a_row_step != 1))
        finite = multiply_swapped(runtime->kernels, &block, column_step);
    else
        finite = multiply_near(runtime->kernels, &block, column_step);
    return finite ? MINIML_OK : MINIML_ERROR_DATA;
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
