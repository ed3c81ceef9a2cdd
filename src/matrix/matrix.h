/* The matrix handle: dense or CSR, owning its cells or viewing the caller's. */
#ifndef MINIML_MATRIX_MATRIX_H
#define MINIML_MATRIX_MATRIX_H

#include "kernels/runtime.h"

#define MINIML_MAX_SIDE ((size_t)INT32_MAX) /* the most rows or columns */

/* What a dataset knows of a matrix's rows and columns. It follows the rows into a selection, which
 * gets a copy of its own: so either may outlive the other, and threads share nothing that changes.
 */
typedef struct miniml_origin {
    miniml_status (*select)(struct miniml_origin **selection, const struct miniml_origin *origin,
                            const size_t *rows, size_t count, miniml_error *error);
    void (*release)(struct miniml_origin *origin); /* NULL unless it goes with the handle */
} miniml_origin;

struct miniml_matrix {
    miniml_runtime runtime;
    size_t rows, columns;
    float *values;         /* never written through unless `owned` */
    size_t stride;         /* dense: floats from one row to the next */
    size_t *starts;        /* sparse: rows + 1 offsets into `indexes` and `values`; dense: NULL */
    uint32_t *indexes;     /* sparse: each entry's column, ascending within a row */
    bool owned;            /* the three arrays come from miniml_allocate, and go with the handle */
    miniml_origin *origin; /* NULL unless the rows came from a file */
};

/* One row of any matrix: `count` values, at `indexes` if it is sparse. */
typedef struct miniml_row {
    const float *values;
    const uint32_t *indexes;
    size_t count;
    bool sparse;
} miniml_row;

static inline miniml_row miniml_row_of(const miniml_matrix *matrix, size_t row) {
    if (!matrix->starts)
        return (miniml_row){matrix->values + row * matrix->stride, NULL, matrix->columns, false};
    const size_t start = matrix->starts[row];
    return (miniml_row){matrix->values + start, matrix->indexes + start,
                        matrix->starts[row + 1] - start, true};
}

static inline size_t miniml_row_column(const miniml_row *row, size_t entry) {
    return row->sparse ? row->indexes[entry] : entry;
}

/* The values that a matrix stores. */
static inline size_t miniml_matrix_entries(const miniml_matrix *matrix) {
    return matrix->starts ? matrix->starts[matrix->rows] - matrix->starts[0]
                          : matrix->rows * matrix->columns;
}

/* Writes a row's `columns` cells, zeros included. */
void miniml_row_expand(const miniml_row *row, size_t columns, float *cells);

float miniml_row_cell(const miniml_row *row, size_t column);

/* Owned matrices whose arrays the caller then fills. */
miniml_status miniml_matrix_new(miniml_matrix **matrix, const miniml_runtime *runtime, size_t rows,
                                size_t columns, miniml_error *error);
miniml_status miniml_matrix_new_sparse(miniml_matrix **matrix, const miniml_runtime *runtime,
                                       size_t rows, size_t columns, size_t entries,
                                       miniml_error *error);

/* As miniml_matrix_select, but the copy has no origin. */
miniml_status miniml_matrix_copy_rows(miniml_matrix **selection, const miniml_matrix *matrix,
                                      const size_t *rows, size_t count, miniml_error *error);

/* A handle with the fields of `parts`. If they are `owned`, it takes the arrays, even to release
 * them on failure. */
miniml_status miniml_matrix_wrap(miniml_matrix **matrix, const miniml_matrix *parts,
                                 miniml_error *error);

/* Fails on the first NaN or infinity, which it places in the argument called `name`. */
miniml_status miniml_matrix_check(const miniml_matrix *matrix, const char *name,
                                  miniml_error *error);
miniml_status miniml_row_check(const miniml_row *row, const char *name, size_t number,
                               miniml_error *error);

/* The same for one row in which NaN is a missing cell, so that only infinity fails. */
miniml_status miniml_row_check_missing(const miniml_matrix *matrix, size_t number, const char *name,
                                       miniml_error *error);

/* Fail unless the matrix has such a cell; unless it is dense and owns its cells. */
miniml_status miniml_matrix_check_place(const miniml_matrix *matrix, size_t row, size_t column,
                                        miniml_error *error);
miniml_status miniml_matrix_check_writable(const miniml_matrix *matrix, const char *name,
                                           miniml_error *error);

/* Fails unless a sparse row's indexes ascend and are below `columns`. */
miniml_status miniml_row_check_indexes(const miniml_row *row, size_t number, size_t columns,
                                       miniml_error *error);

#endif
