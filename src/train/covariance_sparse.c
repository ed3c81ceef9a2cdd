/* The covariance of rows that are mostly zeros. They are held uncentred, both by row and by column,
 * so that each cell of either product is one sum. The vectors on the rows' side are centred
 * instead, which comes to the same. */
#include "train/covariance.h"

#include "base/memory.h"

#define SAMPLED_ROWS 128
#define MOST_DENSITY 0.1 /* where forming the matrix takes as long either way, on Zen 5 */
#define ENTRY_WORK 4     /* an entry takes as long as this many cells of a dense product */
#define TASK_ROWS 256

typedef struct scaled_row {
    float *cells;
    uint64_t *marks;
    uint32_t *present; /* the columns that are not 0 */
} scaled_row;

typedef struct sparse_rows {
    miniml_sparse by_row, by_column;
    miniml_doubles roots;   /* rows x 1, scaled to length 1 */
    miniml_doubles between; /* length x a line: what the first product hands the second */
    miniml_doubles centred; /* side x a line, for the Gram matrix */
} sparse_rows;

static scaled_row new_scaled_row(const miniml_covariance *covariance) {
    const size_t width = covariance->transform->width;
    scaled_row row;
    row.cells = miniml_solver_allocate(covariance->solver, miniml_padded(width), sizeof(float));
    row.marks =
        miniml_solver_allocate(covariance->solver, width / MINIML_WORD + 1, sizeof(uint64_t));
    row.present = miniml_solver_allocate(covariance->solver, width, sizeof(uint32_t));
    return row;
}

static void release_scaled_row(const scaled_row *row) {
    miniml_release(row->cells);
    miniml_release(row->marks);
    miniml_release(row->present);
}

/* Scales row i of the subset, lists its `present` columns, and returns how many there are. */
static size_t scale_sparse_row(const miniml_covariance *covariance, size_t i,
                               const scaled_row *scaled) {
    const miniml_kernels *kernels = covariance->solver->runtime->kernels;
    const size_t width = covariance->transform->width;
    const miniml_row row =
        miniml_row_of(covariance->subset->matrix, miniml_subset_row(covariance->subset, i));
    const miniml_mask mask = {scaled->marks, 1};
    if (!miniml_solver_continues(covariance->solver, 32 * (double)row.count + (double)width))
        return 0;
    if (!miniml_transform_apply(covariance->transform, kernels, &row, scaled->cells,
                                row.sparse ? &mask : NULL)) {
        covariance->solver->status = MINIML_ERROR_DATA;
        return 0;
    }
    if (!row.sparse)
        kernels->mark(&(miniml_cells){scaled->cells, 1, width, 0}, mask);
    return kernels->list(scaled->present, mask, width);
}

bool miniml_covariance_is_sparse(const miniml_covariance *covariance) {
    const uint64_t rows = covariance->subset->count;
    const size_t sampled = miniml_min(SAMPLED_ROWS, covariance->subset->count);
    const scaled_row scaled = new_scaled_row(covariance);
    double entries = 0;
    for (size_t i = 0; i < sampled; i++)
        entries += (double)scale_sparse_row(covariance, (size_t)(rows * i / sampled), &scaled);
    release_scaled_row(&scaled);
    return entries < MOST_DENSITY * (double)sampled * (double)covariance->transform->width;
}

/* Counts each row's and column's entries, and takes room for them. A column's start is left one
 * place on, where it serves as the place of its next entry. */
static void count_entries(const miniml_covariance *covariance, const scaled_row *scaled) {
    sparse_rows *rows = covariance->rows;
    miniml_solver *solver = covariance->solver;
    const size_t count = covariance->subset->count;
    const size_t width = covariance->transform->width;
    size_t *row_starts = miniml_solver_allocate(solver, count + 1, sizeof(size_t));
    size_t *column_starts = miniml_solver_allocate(solver, width + 2, sizeof(size_t));
    rows->by_row.starts = row_starts;
    rows->by_column.starts = column_starts;
    if (!row_starts || !column_starts)
        return;
    for (size_t r = 0; r < count; r++) {
        const size_t entries = scale_sparse_row(covariance, r, scaled);
        row_starts[r + 1] = miniml_plus(row_starts[r], entries);
        for (size_t e = 0; e < entries; e++)
            column_starts[scaled->present[e] + 2]++;
    }
    for (size_t c = 2; c < width + 2; c++)
        column_starts[c] += column_starts[c - 1];
    rows->by_row.indexes = miniml_solver_allocate(solver, row_starts[count], sizeof(uint32_t));
    rows->by_row.values = miniml_solver_allocate(solver, row_starts[count], sizeof(float));
    rows->by_column.indexes = miniml_solver_allocate(solver, row_starts[count], sizeof(uint32_t));
    rows->by_column.values = miniml_solver_allocate(solver, row_starts[count], sizeof(float));
}

static void gather_entries(miniml_covariance *covariance, const scaled_row *scaled) {
    const sparse_rows *rows = covariance->rows;
    const size_t count = covariance->subset->count;
    double weight = 0;
    for (size_t r = 0; r < count; r++) {
        const float root = covariance->roots[r];
        const size_t entries = scale_sparse_row(covariance, r, scaled);
        weight += (double)root * (double)root;
        for (size_t e = 0; e < entries; e++) {
            const uint32_t c = scaled->present[e];
            const float value = scaled->cells[c] * root;
            const size_t across = rows->by_row.starts[r] + e;
            const size_t down = rows->by_column.starts[c + 1]++;
            rows->by_row.indexes[across] = c;
            rows->by_column.indexes[down] = (uint32_t)r;
            rows->by_row.values[across] = rows->by_column.values[down] = value;
            covariance->mean[c] += (double)value * (double)root;
            covariance->trace += (double)value * (double)value;
        }
    }
    for (size_t c = 0; c < covariance->transform->width; c++) {
        covariance->mean[c] /= weight;
        covariance->trace -= weight * covariance->mean[c] * covariance->mean[c];
    }
    for (size_t r = 0; r < count; r++)
        rows->roots.values[r] = (double)covariance->roots[r] / sqrt(weight);
    if (!isfinite(covariance->trace) && !covariance->solver->status)
        covariance->solver->status = MINIML_ERROR_DATA;
    covariance->apply_work = ENTRY_WORK * 2 * (double)(rows->by_row.starts[count] + 4 * count);
    covariance->form_work = covariance->apply_work * (double)covariance->side;
}

typedef struct sparse_product {
    const miniml_double_kernels *kernels;
    miniml_doubles c;
    miniml_sparse a;
    miniml_doubles b;
} sparse_product;

static void multiply_sparse_rows(void *context, size_t begin, size_t end, size_t member) {
    const sparse_product *job = context;
    const size_t first = begin * TASK_ROWS;
    const miniml_doubles c =
        miniml_doubles_rows(job->c, first, miniml_min(end * TASK_ROWS, job->c.rows) - first);
    const miniml_sparse a = {job->a.starts + first, job->a.indexes, job->a.values};
    (void)member;
    job->kernels->multiply_sparse(&c, &a, &job->b);
}

static void multiply_by(miniml_solver *solver, miniml_doubles c, miniml_sparse a,
                        miniml_doubles b) {
    sparse_product job = {&solver->runtime->kernels->doubles, c, a, b};
    const size_t tasks = miniml_groups(c.rows, TASK_ROWS);
    const double work = ENTRY_WORK * (double)(a.starts[c.rows] + c.rows) * (double)c.width;
    miniml_solver_run(solver, tasks, work / (double)tasks, multiply_sparse_rows, &job);
}

/* Takes the weighted mean off a line of vectors that have a cell for each row. */
static void centre_vectors(const miniml_covariance *covariance, miniml_doubles vectors) {
    const sparse_rows *rows = covariance->rows;
    double parts[MINIML_DOUBLE_LINE];
    miniml_doubles_reject(covariance->solver, vectors, rows->roots,
                          (miniml_doubles){parts, 1, MINIML_DOUBLE_LINE, 0});
}

static miniml_doubles line_of(miniml_doubles matrix, size_t first) {
    return miniml_doubles_columns(matrix, first, MINIML_DOUBLE_LINE);
}

static void sparse_to_axes(miniml_covariance *covariance, miniml_doubles axes,
                           miniml_doubles vectors) {
    const sparse_rows *rows = covariance->rows;
    for (size_t j = 0; j < vectors.width && !covariance->solver->status; j += MINIML_DOUBLE_LINE) {
        miniml_doubles_copy(rows->centred, line_of(vectors, j));
        centre_vectors(covariance, rows->centred);
        multiply_by(covariance->solver, line_of(axes, j), rows->by_column, rows->centred);
    }
}

static void sparse_apply(miniml_covariance *covariance, miniml_doubles image,
                         miniml_doubles vectors) {
    const sparse_rows *rows = covariance->rows;
    miniml_solver *solver = covariance->solver;
    for (size_t j = 0; j < vectors.width; j += MINIML_DOUBLE_LINE) {
        if (covariance->gram) {
            sparse_to_axes(covariance, rows->between, line_of(vectors, j));
            multiply_by(solver, line_of(image, j), rows->by_row, rows->between);
            centre_vectors(covariance, line_of(image, j));
        } else {
            multiply_by(solver, rows->between, rows->by_row, line_of(vectors, j));
            centre_vectors(covariance, rows->between);
            multiply_by(solver, line_of(image, j), rows->by_column, rows->between);
        }
    }
}

/* The matrix is its own image of the identity. */
static void sparse_form(miniml_covariance *covariance, miniml_doubles matrix, bool in_floats) {
    const miniml_doubles identity =
        miniml_doubles_new(covariance->solver, matrix.rows, MINIML_DOUBLE_LINE);
    (void)in_floats;
    for (size_t j = 0; j < matrix.rows && !covariance->solver->status; j += MINIML_DOUBLE_LINE) {
        for (size_t i = 0; i < MINIML_DOUBLE_LINE; i++)
            miniml_doubles_row(identity, j + i)[i] = 1;
        sparse_apply(covariance, line_of(matrix, j), identity);
        for (size_t i = 0; i < MINIML_DOUBLE_LINE; i++)
            miniml_doubles_row(identity, j + i)[i] = 0;
    }
    miniml_release(identity.values);
}

static void sparse_release(miniml_covariance *covariance) {
    const sparse_rows *rows = covariance->rows;
    const void *blocks[] = {rows->by_row.starts,     rows->by_row.indexes,
                            rows->by_row.values,     rows->by_column.starts,
                            rows->by_column.indexes, rows->by_column.values,
                            rows->roots.values,      rows->between.values,
                            rows->centred.values,    rows};
    for (size_t i = 0; i < MINIML_COUNT(blocks); i++)
        miniml_release(blocks[i]);
    covariance->rows = NULL;
}

void miniml_covariance_of_sparse(miniml_covariance *covariance) {
    static const miniml_covariance_methods methods = {sparse_apply, sparse_form, sparse_to_axes,
                                                      sparse_release, false};
    miniml_solver *solver = covariance->solver;
    const size_t count = covariance->subset->count;
    sparse_rows *rows = covariance->rows = miniml_solver_allocate(solver, 1, sizeof *rows);
    if (!rows)
        return;
    covariance->methods = &methods;
    const scaled_row scaled = new_scaled_row(covariance);
    count_entries(covariance, &scaled);
    rows->roots =
        (miniml_doubles){miniml_solver_allocate(solver, count, sizeof(double)), count, 1, 1};
    rows->between = miniml_doubles_new(solver, covariance->length, MINIML_DOUBLE_LINE);
    rows->centred = miniml_doubles_new(solver, covariance->gram ? count : 0, MINIML_DOUBLE_LINE);
    if (!solver->status)
        gather_entries(covariance, &scaled);
    release_scaled_row(&scaled);
}
