#include "matrix/solver.h"

#include "base/memory.h"

#include <string.h>

#define ROUND_WORK 2e8   /* between chances to stop: milliseconds with vectors, 0.2 s without */
#define TILE_SIDE 64     /* of the part of a product that one task works out */
#define SUMMED_DEPTH 128 /* of a product, between additions to c */
#define ROUND_DEPTH 4096 /* of a product, between chances to stop */

/* Past four fifths it slows down, since the work may be far more than was expected. */
static double fraction_done(const miniml_solver *solver) {
    const double share = solver->expected > 0 ? solver->done / solver->expected : 0;
    return share < 0.8 ? share : 1 - 0.04 / (share - 0.6);
}

bool miniml_solver_continues(miniml_solver *solver, double work) {
    solver->done += work;
    if (!solver->status && solver->done - solver->asked >= ROUND_WORK / 2) {
        solver->asked = solver->done;
        if (solver->stop.wanted && solver->stop.wanted(solver->stop.context, fraction_done(solver)))
            solver->status = MINIML_CANCELLED;
    }
    return !solver->status;
}

typedef struct solver_round {
    miniml_task *task;
    void *context;
    size_t first;
} solver_round;

static void run_round(void *context, size_t begin, size_t end, size_t member) {
    const solver_round *round = context;
    round->task(round->context, round->first + begin, round->first + end, member);
}

void miniml_solver_run(miniml_solver *solver, size_t count, double work, miniml_task *task,
                       void *context) {
    const size_t most = miniml_team_size(solver->team) * (1 + (size_t)(ROUND_WORK / (work + 1)));
    for (solver_round round = {task, context, 0}; round.first < count; round.first += most) {
        const size_t items = miniml_min(most, count - round.first);
        if (!miniml_solver_continues(solver, work * (double)items))
            return;
        miniml_team_run(miniml_team_for(solver->team, work * (double)items), items, run_round,
                        &round);
    }
}

void *miniml_solver_allocate(miniml_solver *solver, size_t count, size_t size) {
    const size_t piece = (size_t)1 << 24; /* bytes: new pages are slow to touch */
    unsigned char *memory =
        solver->status ? NULL : miniml_allocate(&solver->runtime->allocator, count, size);
    if (!memory && !solver->status)
        solver->status = MINIML_ERROR_MEMORY;
    for (size_t left = memory ? count * size : 0; left > 0;) {
        const size_t bytes = miniml_min(piece, left);
        if (!miniml_solver_continues(solver, 8 * (double)bytes)) {
            miniml_release(memory);
            return NULL;
        }
        memset(memory + count * size - left, 0, bytes);
        left -= bytes;
    }
    return memory;
}

/* The stride is an odd number of lines, so that a column spreads over all the sets of a cache. */
miniml_doubles miniml_doubles_new(miniml_solver *solver, size_t rows, size_t width) {
    const size_t stride = miniml_double_padded(width) | MINIML_DOUBLE_LINE;
    const size_t cells = miniml_times(miniml_double_padded(rows), stride);
    return (miniml_doubles){miniml_solver_allocate(solver, cells, sizeof(double)), rows, width,
                            stride};
}

void miniml_doubles_copy(miniml_doubles to, miniml_doubles from) {
    const size_t whole = to.width / MINIML_DOUBLE_LINE * MINIML_DOUBLE_LINE;
    for (size_t r = 0; r < to.rows; r++) {
        double *row = miniml_doubles_row(to, r);
        const double *source = miniml_doubles_row(from, r);
        for (size_t j = 0; j < whole; j += MINIML_DOUBLE_LINE)
            memcpy(row + j, source + j, MINIML_DOUBLE_LINE * sizeof *row);
        for (size_t j = whole; j < to.width; j++)
            row[j] = source[j];
    }
}

typedef struct tiled_product {
    const miniml_double_kernels *kernels;
    miniml_double_product whole;
    size_t depth_first, depth_end, slab;
    size_t tile_rows, across; /* `across` tiles cover a row */
    bool lower;
} tiled_product;

static void multiply_tiles(void *context, size_t begin, size_t end, size_t member) {
    const tiled_product *job = context;
    const miniml_double_product *whole = &job->whole;
    (void)member;
    for (size_t tile = begin; tile < end; tile++) {
        const size_t row = tile / job->across * job->tile_rows;
        const size_t column = tile % job->across * TILE_SIDE;
        const size_t rows = miniml_min(job->tile_rows, whole->c.rows - row);
        const size_t needed = job->lower ? row + rows : whole->c.width;
        if (column >= needed)
            continue;
        const size_t width = miniml_min(TILE_SIDE, needed - column);
        miniml_double_product part = *whole;
        part.c = miniml_doubles_columns(miniml_doubles_rows(whole->c, row, rows), column, width);
        for (size_t k = job->depth_first; k < job->depth_end; k += job->slab) {
            const size_t depth = miniml_min(job->slab, job->depth_end - k);
            part.a = whole->a + row * whole->a_row_step + k * whole->a_depth_step;
            part.b = miniml_doubles_columns(miniml_doubles_rows(whole->b, k, depth), column, width);
            part.accumulate = whole->accumulate || k > 0;
            job->kernels->multiply(&part);
        }
    }
}

void miniml_doubles_multiply(miniml_solver *solver, miniml_doubles c, miniml_doubles a,
                             miniml_doubles b, int how) {
    const bool transposed = how & MINIML_PRODUCT_TRANSPOSED;
    tiled_product job = {
        .kernels = &solver->runtime->kernels->doubles,
        .whole = {c, b, a.values, transposed ? 1 : a.stride, transposed ? a.stride : 1,
                  how & MINIML_PRODUCT_SUBTRACTED ? -1 : 1,
                  (how & (MINIML_PRODUCT_ADDED | MINIML_PRODUCT_SUBTRACTED)) != 0},
        /* With one line of b, `a` is read only once, and long runs of it come faster. */
        .slab = c.width <= MINIML_DOUBLE_LINE && !transposed ? ROUND_DEPTH : SUMMED_DEPTH,
        .tile_rows = c.rows > 4 * TILE_SIDE ? TILE_SIDE : TILE_SIDE / 4,
        .across = miniml_groups(c.width, TILE_SIDE),
        .lower = how & MINIML_PRODUCT_LOWER};
    const size_t cells =
        miniml_min(job.tile_rows, c.rows) * miniml_min(TILE_SIDE, miniml_double_padded(c.width));
    for (; job.depth_first < b.rows; job.depth_first = job.depth_end) {
        job.depth_end = miniml_min(job.depth_first + ROUND_DEPTH, b.rows);
        miniml_solver_run(solver, miniml_groups(c.rows, job.tile_rows) * job.across,
                          (double)(cells * (job.depth_end - job.depth_first)), multiply_tiles,
                          &job);
    }
}

void miniml_doubles_reject(miniml_solver *solver, miniml_doubles vectors, miniml_doubles basis,
                           miniml_doubles parts) {
    parts.rows = basis.width;
    parts.width = vectors.width;
    miniml_doubles_multiply(solver, parts, basis, vectors, MINIML_PRODUCT_TRANSPOSED);
    miniml_doubles_multiply(solver, vectors, basis, parts, MINIML_PRODUCT_SUBTRACTED);
}
