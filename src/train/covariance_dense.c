/* The covariance of dense rows, which are scaled afresh in each pass, a batch at a time. They are
 * centred on a sample's mean, and the little that this misses is taken off each result. For the
 * Gram matrix the sample is every row, and a transposed copy of them supplies the batches. */
#include "train/covariance.h"

#include "base/memory.h"

#include <float.h>

#define PIVOT_ROWS 256
#define FORMED_ROWS 256 /* a batch for the whole matrix: the longest sum that floats take */
#define APPLIED_ROWS                                                                               \
    24                 /* a batch for a few vectors, which stays in the cache for both products    \
                        */
#define SHARES 8       /* of those batches, each with its own sums */
#define SHARE_WORK 4e7 /* between chances to stop */
#define TALLIED_ROWS 16
#define FLOAT_TILE_ROWS 48
#define FLOAT_TILE_WIDTH 64 /* no wider than any panel */
#define LOAD_WORK 16        /* a cell takes as long to load as this many multiply-adds */

typedef struct dense_rows {
    miniml_covariance *covariance;
    const miniml_kernels *kernels;
    miniml_subset subset;  /* that is being read */
    float *pivot;          /* for each column */
    miniml_totals *totals; /* of the rows less the pivot, until a first pass ends; then NULL */
    miniml_doubles missed; /* 1 x columns: the mean of those, times the root of their count */
    miniml_cells transposed;
    size_t first;       /* where the batch starts */
    miniml_cells batch; /* in `room`, or part of `transposed` */
    miniml_cells room;
    miniml_doubles wide;   /* room for the batch as doubles */
    miniml_doubles matrix; /* that is being formed */
    float *tiles;          /* one for each member of the team */
} dense_rows;

static miniml_cells new_cells(miniml_solver *solver, size_t rows, size_t width) {
    const size_t stride = miniml_stride(width);
    return (miniml_cells){miniml_solver_allocate(solver, miniml_times(rows, stride), sizeof(float)),
                          rows, width, stride};
}

static void widen_rows(void *context, size_t begin, size_t end, size_t member) {
    const dense_rows *rows = context;
    const miniml_doubles wide = miniml_doubles_rows(rows->wide, begin, end - begin);
    (void)member;
    rows->kernels->doubles.widen(&wide, rows->batch.values + begin * rows->batch.stride,
                                 rows->batch.stride, false);
}

/* A row that cannot be scaled gets a NaN, which the totals then show. */
static void scale_dense_row(const dense_rows *rows, size_t i, float *cells) {
    const miniml_row row = miniml_row_of(rows->subset.matrix, miniml_subset_row(&rows->subset, i));
    if (!miniml_transform_apply(rows->covariance->transform, rows->kernels, &row, cells, NULL))
        cells[0] = NAN;
    rows->kernels->combine(cells, cells, rows->pivot, -1, MINIML_ADD_MULTIPLE,
                           miniml_padded(rows->room.width));
}

static void weigh_row(const dense_rows *rows, size_t i, float *cells) {
    if (rows->subset.weights)
        rows->kernels->combine(cells, cells, NULL, rows->covariance->roots[i], MINIML_SCALE,
                               rows->room.width);
}

static void scale_rows(void *context, size_t begin, size_t end, size_t member) {
    const dense_rows *rows = context;
    (void)member;
    for (size_t r = begin; r < end; r++)
        scale_dense_row(rows, rows->first + r, rows->batch.values + r * rows->batch.stride);
}

static void tally_lines(void *context, size_t begin, size_t end, size_t member) {
    const dense_rows *rows = context;
    (void)member;
    for (size_t first = 0; first < rows->batch.rows; first += TALLIED_ROWS) {
        const size_t count = miniml_min(TALLIED_ROWS, rows->batch.rows - first);
        const float *cells[TALLIED_ROWS];
        float weights[TALLIED_ROWS];
        for (size_t i = 0; i < count; i++) {
            cells[i] = rows->batch.values + (first + i) * rows->batch.stride;
            weights[i] = miniml_subset_weight(&rows->subset, rows->first + first + i);
        }
        rows->kernels->tally(rows->totals + begin, cells, weights, count, begin * MINIML_LINE,
                             end * MINIML_LINE);
    }
}

static void weigh_rows(void *context, size_t begin, size_t end, size_t member) {
    const dense_rows *rows = context;
    (void)member;
    for (size_t r = begin; r < end; r++)
        weigh_row(rows, rows->first + r, rows->batch.values + r * rows->batch.stride);
}

/* Makes a batch of up to `most` rows of the subset, from `first` on. False if there are none. */
static bool read_batch(dense_rows *rows, size_t first, size_t most) {
    miniml_solver *solver = rows->covariance->solver;
    if (first >= rows->subset.count || solver->status)
        return false;
    const size_t count = miniml_min(most, rows->subset.count - first);
    const double row_work = LOAD_WORK * (double)rows->room.width;
    rows->first = first;
    rows->batch = miniml_cells_part(&rows->room, 0, count, 0, rows->room.width);
    miniml_solver_run(solver, count, row_work, scale_rows, rows);
    if (rows->totals)
        miniml_solver_run(solver, miniml_groups(rows->room.width, MINIML_LINE),
                          LOAD_WORK * MINIML_LINE * (double)count, tally_lines, rows);
    if (rows->subset.weights)
        miniml_solver_run(solver, count, row_work, weigh_rows, rows);
    return !solver->status;
}

/* Ends a first pass, with the mean and the trace that its totals give. */
static void settle_totals(dense_rows *rows) {
    miniml_covariance *covariance = rows->covariance;
    if (!rows->totals || covariance->solver->status)
        return;
    const double weight = miniml_subset_total_weight(&rows->subset);
    const double count = (double)rows->subset.count;
    covariance->trace = 0;
    for (size_t c = 0; c < rows->room.width; c++) {
        const miniml_totals *line = &rows->totals[c / MINIML_LINE];
        const double mean = line->sum[c % MINIML_LINE] / weight;
        covariance->mean[c] = (double)rows->pivot[c] + mean;
        covariance->trace += count * (line->squares[c % MINIML_LINE] / weight - mean * mean);
        rows->missed.values[c] = sqrt(count) * mean;
    }
    miniml_release(rows->totals);
    rows->totals = NULL;
    if (!(covariance->trace < (double)FLT_MAX * (double)FLT_MAX))
        covariance->solver->status = MINIML_ERROR_DATA;
}

static void start_totals(dense_rows *rows, miniml_subset subset) {
    rows->subset = subset;
    rows->totals =
        miniml_solver_allocate(rows->covariance->solver,
                               miniml_groups(rows->room.width, MINIML_LINE), sizeof *rows->totals);
}

static void take_totals(dense_rows *rows) {
    for (size_t first = 0; read_batch(rows, first, miniml_min(rows->room.rows, 4 * TALLIED_ROWS));)
        first += rows->batch.rows;
    settle_totals(rows);
}

static void choose_pivot(dense_rows *rows) {
    const miniml_covariance *covariance = rows->covariance;
    size_t some_rows[PIVOT_ROWS];
    start_totals(rows, covariance->gram
                           ? *covariance->subset
                           : miniml_subset_thin(covariance->subset, PIVOT_ROWS, some_rows));
    take_totals(rows);
    for (size_t c = 0; c < rows->room.width && !covariance->solver->status; c++)
        rows->pivot[c] = (float)covariance->mean[c];
    start_totals(rows, *covariance->subset);
}

static void copy_transposed(dense_rows *rows) {
    rows->transposed = new_cells(rows->covariance->solver, rows->room.width, rows->subset.count);
    for (size_t first = 0; read_batch(rows, first, rows->room.rows); first += rows->batch.rows) {
        const miniml_cells part =
            miniml_cells_part(&rows->transposed, 0, rows->room.width, first, rows->batch.rows);
        rows->kernels->transpose(&part, rows->batch.values, rows->batch.stride);
    }
    settle_totals(rows);
}

/* As read_batch, but along the longer side, and into `wide` too unless floats will do. */
static bool next_batch(dense_rows *rows, size_t first, bool in_floats) {
    const miniml_covariance *covariance = rows->covariance;
    if (first >= covariance->length || covariance->solver->status) {
        settle_totals(rows);
        return false;
    }
    if (covariance->gram)
        rows->batch = miniml_cells_part(&rows->transposed, first,
                                        miniml_min(FORMED_ROWS, covariance->length - first), 0,
                                        covariance->side);
    else
        read_batch(rows, first, FORMED_ROWS);
    rows->wide.rows = rows->batch.rows;
    if (!in_floats)
        miniml_solver_run(covariance->solver, rows->batch.rows,
                          LOAD_WORK * (double)covariance->side, widen_rows, rows);
    return !covariance->solver->status;
}

/* A pass that multiplies by the rows and back. Each share takes whole batches, to the end. */
typedef struct dense_pass {
    const dense_rows *rows;
    miniml_doubles vectors;
    miniml_doubles images;        /* the shares', one below another */
    miniml_doubles wide, between; /* a batch for each member */
    miniml_cells scaled;          /* a row for each member */
    size_t first, span;           /* in this round, each share takes `span` rows from `first` on */
} dense_pass;

static void apply_batch(const dense_pass *pass, size_t first, miniml_doubles image, size_t member) {
    const dense_rows *rows = pass->rows;
    const miniml_double_kernels *kernels = &rows->kernels->doubles;
    const size_t count = miniml_min(APPLIED_ROWS, rows->covariance->length - first);
    const miniml_doubles wide = miniml_doubles_rows(pass->wide, member * APPLIED_ROWS, count);
    const miniml_doubles between = miniml_doubles_rows(pass->between, member * APPLIED_ROWS, count);
    for (size_t r = 0; r < count; r++) {
        float *cells = pass->scaled.values + member * pass->scaled.stride;
        if (rows->covariance->gram) {
            cells = rows->transposed.values + (first + r) * rows->transposed.stride;
        } else {
            scale_dense_row(rows, first + r, cells);
            weigh_row(rows, first + r, cells);
        }
        const miniml_doubles row = miniml_doubles_rows(wide, r, 1);
        kernels->widen(&row, cells, 0, false);
    }
    kernels->multiply(
        &(miniml_double_product){between, pass->vectors, wide.values, wide.stride, 1, 1, false});
    kernels->multiply(
        &(miniml_double_product){image, between, wide.values, 1, wide.stride, 1, true});
}

static void apply_shares(void *context, size_t begin, size_t end, size_t member) {
    const dense_pass *pass = context;
    const size_t side = pass->vectors.rows;
    for (size_t share = begin; share < end; share++) {
        const size_t first = pass->first + share * pass->span;
        const size_t last = miniml_min(first + pass->span, pass->rows->covariance->length);
        for (size_t row = first; row < last; row += APPLIED_ROWS)
            apply_batch(pass, row, miniml_doubles_rows(pass->images, share * side, side), member);
    }
}

/* image = the sum of the shares, less the part that is due to the mean that the pivot missed. */
static void gather_shares(const dense_pass *pass, miniml_doubles image) {
    const dense_rows *rows = pass->rows;
    miniml_solver *solver = rows->covariance->solver;
    const double one = 1;
    for (size_t r = 0; r < image.rows; r++) {
        const miniml_doubles shares = {miniml_doubles_row(pass->images, r), SHARES, image.width,
                                       image.rows * pass->images.stride};
        rows->kernels->doubles.multiply(&(miniml_double_product){miniml_doubles_rows(image, r, 1),
                                                                 shares, &one, 0, 0, 1, false});
    }
    if (rows->covariance->gram)
        return;
    const miniml_doubles along = miniml_doubles_rows(pass->between, 0, 1);
    miniml_doubles_multiply(solver, along, rows->missed, pass->vectors, 0);
    miniml_doubles_multiply(solver, image, rows->missed, along,
                            MINIML_PRODUCT_TRANSPOSED | MINIML_PRODUCT_SUBTRACTED);
}

static void dense_apply(miniml_covariance *covariance, miniml_doubles image,
                        miniml_doubles vectors) {
    dense_rows *rows = covariance->rows;
    miniml_solver *solver = covariance->solver;
    if (rows->totals)
        take_totals(rows);
    const size_t members = miniml_team_size(solver->team);
    dense_pass pass = {.rows = rows, .vectors = vectors};
    pass.images = miniml_doubles_new(solver, SHARES * covariance->side, vectors.width);
    pass.wide = miniml_doubles_new(solver, members * APPLIED_ROWS, covariance->side);
    pass.between = miniml_doubles_new(solver, members * APPLIED_ROWS, vectors.width);
    pass.scaled = new_cells(solver, members, covariance->side);
    const double row_work = 2 * (double)covariance->side * (double)(vectors.width + LOAD_WORK);
    pass.span = APPLIED_ROWS * miniml_min(miniml_groups(covariance->length, SHARES * APPLIED_ROWS),
                                          1 + (size_t)(SHARE_WORK / row_work / APPLIED_ROWS));
    for (; pass.first < covariance->length; pass.first += SHARES * pass.span)
        miniml_solver_run(solver, SHARES, row_work * (double)pass.span, apply_shares, &pass);
    if (!solver->status)
        gather_shares(&pass, image);
    miniml_release(pass.images.values);
    miniml_release(pass.wide.values);
    miniml_release(pass.between.values);
    miniml_release(pass.scaled.values);
}

/* The lower triangle's tiles are numbered down each strip of columns in turn. */
static size_t tiles_in_strip(size_t side, size_t column) {
    return miniml_groups(side - column, FLOAT_TILE_ROWS);
}

/* Adds the batch's products, summed in floats, to some of the tiles of one strip. */
static void add_strip(const dense_rows *rows, size_t column, size_t begin, size_t end,
                      float *tile) {
    const miniml_cells *batch = &rows->batch;
    const size_t width = miniml_min(FLOAT_TILE_WIDTH, batch->width - column);
    const miniml_cells packed = {tile + FLOAT_TILE_ROWS * FLOAT_TILE_WIDTH, batch->rows,
                                 miniml_padded(width), miniml_padded(width)};
    rows->kernels->copy(&packed, batch->values + column, batch->stride);
    for (size_t i = begin; i < end; i++) {
        const size_t row = column + i * FLOAT_TILE_ROWS;
        miniml_block block =
            miniml_block_of(miniml_min(FLOAT_TILE_ROWS, batch->width - row), batch->rows,
                            packed.width, batch->values + row, 1, batch->stride);
        block.b = packed.values;
        block.c = tile;
        const miniml_doubles sums = miniml_doubles_columns(
            miniml_doubles_rows(rows->matrix, row, block.rows), column, width);
        for (size_t r = 0; r < sums.rows; r++) /* they arrive behind the product */
            for (size_t j = 0; j < width; j += MINIML_DOUBLE_LINE)
                miniml_prefetch(miniml_doubles_row(sums, r) + j, 0);
        rows->kernels->multiply(&block);
        rows->kernels->doubles.widen(&sums, tile, packed.width, true);
    }
}

static void add_float_tiles(void *context, size_t begin, size_t end, size_t member) {
    const dense_rows *rows = context;
    float *tile = rows->tiles + member * (FLOAT_TILE_ROWS + FORMED_ROWS) * FLOAT_TILE_WIDTH;
    for (size_t column = 0, first = 0; first < end; column += FLOAT_TILE_WIDTH) {
        const size_t next = first + tiles_in_strip(rows->batch.width, column);
        if (next > begin)
            add_strip(rows, column, miniml_max(begin, first) - first, miniml_min(end, next) - first,
                      tile);
        first = next;
    }
}

static void dense_form(miniml_covariance *covariance, miniml_doubles matrix, bool in_floats) {
    dense_rows *rows = covariance->rows;
    miniml_solver *solver = covariance->solver;
    const int how = MINIML_PRODUCT_TRANSPOSED | MINIML_PRODUCT_LOWER;
    size_t tiles = 0;
    for (size_t column = 0; column < matrix.rows; column += FLOAT_TILE_WIDTH)
        tiles += tiles_in_strip(matrix.rows, column);
    rows->matrix = matrix;
    rows->tiles =
        miniml_solver_allocate(solver, in_floats ? miniml_team_size(solver->team) : 0,
                               (FLOAT_TILE_ROWS + FORMED_ROWS) * FLOAT_TILE_WIDTH * sizeof(float));
    for (size_t first = 0; next_batch(rows, first, in_floats); first += FORMED_ROWS) {
        if (in_floats)
            miniml_solver_run(solver, tiles,
                              FLOAT_TILE_ROWS * FLOAT_TILE_WIDTH * (double)rows->batch.rows,
                              add_float_tiles, rows);
        else
            miniml_doubles_multiply(solver, matrix, rows->wide, rows->wide,
                                    how | MINIML_PRODUCT_ADDED);
    }
    if (!covariance->gram)
        miniml_doubles_multiply(solver, matrix, rows->missed, rows->missed,
                                how | MINIML_PRODUCT_SUBTRACTED);
    miniml_release(rows->tiles);
}

static void dense_to_axes(miniml_covariance *covariance, miniml_doubles axes,
                          miniml_doubles vectors) {
    dense_rows *rows = covariance->rows;
    axes.width = vectors.width;
    for (size_t first = 0; next_batch(rows, first, false); first += FORMED_ROWS)
        miniml_doubles_multiply(covariance->solver,
                                miniml_doubles_rows(axes, first, rows->wide.rows), rows->wide,
                                vectors, 0);
}

static void dense_release(miniml_covariance *covariance) {
    const dense_rows *rows = covariance->rows;
    const void *blocks[] = {rows->pivot,
                            rows->totals,
                            rows->missed.values,
                            rows->room.values,
                            rows->wide.values,
                            rows->transposed.values,
                            rows};
    for (size_t i = 0; i < MINIML_COUNT(blocks); i++)
        miniml_release(blocks[i]);
    covariance->rows = NULL;
}

void miniml_covariance_of_dense(miniml_covariance *covariance) {
    static const miniml_covariance_methods methods = {dense_apply, dense_form, dense_to_axes,
                                                      dense_release, true};
    miniml_solver *solver = covariance->solver;
    const size_t width = covariance->transform->width;
    dense_rows *rows = covariance->rows = miniml_solver_allocate(solver, 1, sizeof *rows);
    if (!rows)
        return;
    const double cells = (double)covariance->side * (double)covariance->length;
    covariance->methods = &methods;
    covariance->apply_work = (2 + 2.0 * LOAD_WORK / MINIML_DOUBLE_LINE) * cells;
    covariance->form_work = ((double)covariance->side / 2 + 2 * LOAD_WORK) * cells;
    rows->covariance = covariance;
    rows->kernels = solver->runtime->kernels;
    const size_t batch = miniml_min(FORMED_ROWS, covariance->length);
    rows->room = new_cells(
        solver, covariance->gram ? miniml_min(MINIML_LINE, covariance->side) : batch, width);
    rows->wide = miniml_doubles_new(solver, batch, covariance->side);
    rows->pivot = miniml_solver_allocate(solver, miniml_padded(width), sizeof(float));
    rows->missed = (miniml_doubles){
        miniml_solver_allocate(solver, miniml_double_padded(width), sizeof(double)), 1, width, 0};
    choose_pivot(rows);
    if (covariance->gram)
        copy_transposed(rows);
}
