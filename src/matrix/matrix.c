/* Making, checking and reading matrices. */
#include "matrix/matrix.h"

#include "base/memory.h"
#include "kernels/kernels.h"

#include <float.h>
#include <string.h>

static miniml_status check_sides(size_t rows, size_t columns, miniml_error *error) {
    if (rows == 0 || columns == 0)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "a matrix of %zu x %zu is empty", rows,
                           columns);
    if (rows > MINIML_MAX_SIDE || columns > MINIML_MAX_SIDE)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "a matrix of %zu x %zu is too large: the limit is %zu a side", rows,
                           columns, MINIML_MAX_SIDE);
    return MINIML_OK;
}

static void release_arrays(const miniml_matrix *matrix) {
    if (matrix->owned) {
        miniml_release(matrix->values);
        miniml_release(matrix->starts);
        miniml_release(matrix->indexes);
    }
}

miniml_status miniml_matrix_wrap(miniml_matrix **matrix, const miniml_matrix *parts,
                                 miniml_error *error) {
    *matrix = miniml_duplicate(&parts->runtime.allocator, parts, 1, sizeof *parts);
    if (*matrix)
        return MINIML_OK;
    release_arrays(parts);
    return MINIML_NO_MEMORY(error);
}

static miniml_status new_dense(miniml_matrix **matrix, const miniml_runtime *runtime, size_t rows,
                               size_t columns, bool zeroed, miniml_error *error) {
    *matrix = NULL;
    MINIML_TRY(check_sides(rows, columns, error));
    miniml_matrix parts = {*runtime, rows, columns, NULL, columns, NULL, NULL, true, NULL};
    parts.values = (zeroed ? miniml_allocate_zeros : miniml_allocate)(
        &runtime->allocator, miniml_times(rows, columns), sizeof(float));
    if (!parts.values)
        return MINIML_FAIL(error, MINIML_ERROR_MEMORY, "out of memory for a matrix of %zu x %zu",
                           rows, columns);
    return miniml_matrix_wrap(matrix, &parts, error);
}

miniml_status miniml_matrix_new(miniml_matrix **matrix, const miniml_runtime *runtime, size_t rows,
                                size_t columns, miniml_error *error) {
    return new_dense(matrix, runtime, rows, columns, false, error);
}

miniml_status miniml_matrix_new_sparse(miniml_matrix **matrix, const miniml_runtime *runtime,
                                       size_t rows, size_t columns, size_t entries,
                                       miniml_error *error) {
    *matrix = NULL;
    MINIML_TRY(check_sides(rows, columns, error));
    miniml_matrix parts = {*runtime, rows, columns, NULL, 0, NULL, NULL, true, NULL};
    parts.values = miniml_allocate(&runtime->allocator, entries, sizeof *parts.values);
    parts.indexes = miniml_allocate(&runtime->allocator, entries, sizeof *parts.indexes);
    parts.starts = miniml_allocate_zeros(&runtime->allocator, rows + 1, sizeof *parts.starts);
    if (parts.values && parts.indexes && parts.starts)
        return miniml_matrix_wrap(matrix, &parts, error);
    release_arrays(&parts);
    return MINIML_NO_MEMORY(error);
}

miniml_status miniml_matrix_create(miniml_matrix **matrix, size_t rows, size_t columns,
                                   const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(matrix, error);
    miniml_runtime runtime;
    MINIML_TRY(miniml_runtime_init(&runtime, options, error));
    return new_dense(matrix, &runtime, rows, columns, true, error);
}

miniml_status miniml_row_check_missing(const miniml_matrix *matrix, size_t number, const char *name,
                                       miniml_error *error) {
    const miniml_row row = miniml_row_of(matrix, number);
    const bool finite = matrix->runtime.kernels->finite(row.values, row.count);
    for (size_t i = 0; !finite && i < row.count; i++)
        if (isinf(row.values[i]))
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "%s has infinity at row %zu, column %zu",
                               name, number, miniml_row_column(&row, i));
    return MINIML_OK;
}

/* One of `floats` and `doubles` is NULL. */
static miniml_status copy_of(miniml_matrix **matrix, const float *floats, const double *doubles,
                             size_t rows, size_t columns, const miniml_options *options,
                             miniml_error *error) {
    miniml_runtime runtime;
    MINIML_TRY(miniml_runtime_init(&runtime, options, error));
    MINIML_TRY(miniml_matrix_new(matrix, &runtime, rows, columns, error));
    float *values = (*matrix)->values;
    if (floats)
        memcpy(values, floats, rows * columns * sizeof *values);
    for (size_t i = 0; doubles && i < rows * columns; i++)
        values[i] = fabs(doubles[i]) > (double)FLT_MAX ? INFINITY : (float)doubles[i];
    miniml_status status = MINIML_OK;
    for (size_t r = 0; !status && r < rows; r++)
        status = miniml_row_check_missing(*matrix, r, "cells", error);
    if (status) {
        miniml_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}

miniml_status miniml_matrix_from_floats(miniml_matrix **matrix, const float *cells, size_t rows,
                                        size_t columns, const miniml_options *options,
                                        miniml_error *error) {
    MINIML_REQUIRE_OUT(matrix, error);
    MINIML_REQUIRE(cells, error);
    return copy_of(matrix, cells, NULL, rows, columns, options, error);
}

miniml_status miniml_matrix_from_doubles(miniml_matrix **matrix, const double *cells, size_t rows,
                                         size_t columns, const miniml_options *options,
                                         miniml_error *error) {
    MINIML_REQUIRE_OUT(matrix, error);
    MINIML_REQUIRE(cells, error);
    return copy_of(matrix, NULL, cells, rows, columns, options, error);
}

miniml_status miniml_matrix_view(miniml_matrix **matrix, const float *cells, size_t rows,
                                 size_t columns, size_t stride, const miniml_options *options,
                                 miniml_error *error) {
    MINIML_REQUIRE_OUT(matrix, error);
    MINIML_REQUIRE(cells, error);
    MINIML_TRY(check_sides(rows, columns, error));
    if (stride < columns)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "a stride of %zu cannot hold %zu columns",
                           stride, columns);
    if (miniml_times(miniml_times(rows, stride), sizeof *cells) > PTRDIFF_MAX)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "%zu rows with a stride of %zu are too large for memory", rows, stride);
    miniml_matrix parts = {.rows = rows, .columns = columns, .stride = stride};
    parts.values = miniml_unconst(cells);
    MINIML_TRY(miniml_runtime_init(&parts.runtime, options, error));
    return miniml_matrix_wrap(matrix, &parts, error);
}

miniml_status miniml_row_check_indexes(const miniml_row *row, size_t number, size_t columns,
                                       miniml_error *error) {
    for (size_t i = 0; row->sparse && i < row->count; i++) {
        const size_t index = row->indexes[i];
        if (index >= columns)
            return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                               "row %zu has index %zu, but there are only %zu columns", number,
                               index, columns);
        if (i > 0 && index <= row->indexes[i - 1])
            return MINIML_FAIL(error, MINIML_ERROR_DATA,
                               "the indexes of row %zu do not ascend: %zu follows %zu", number,
                               index, (size_t)row->indexes[i - 1]);
    }
    return MINIML_OK;
}

miniml_status miniml_matrix_view_sparse(miniml_matrix **matrix, const size_t *starts,
                                        const uint32_t *indexes, const float *values, size_t rows,
                                        size_t columns, const miniml_options *options,
                                        miniml_error *error) {
    MINIML_REQUIRE_OUT(matrix, error);
    MINIML_REQUIRE(starts, error);
    MINIML_REQUIRE(indexes, error);
    MINIML_REQUIRE(values, error);
    MINIML_TRY(check_sides(rows, columns, error));
    miniml_matrix parts = {.rows = rows, .columns = columns, .values = miniml_unconst(values)};
    parts.starts = miniml_unconst(starts);
    parts.indexes = miniml_unconst(indexes);
    for (size_t r = 0; r < rows; r++)
        if (starts[r + 1] < starts[r])
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "starts goes down at row %zu", r);
    for (size_t r = 0; r < rows; r++) {
        const miniml_row row = miniml_row_of(&parts, r);
        MINIML_TRY(miniml_row_check_indexes(&row, r, columns, error));
    }
    MINIML_TRY(miniml_runtime_init(&parts.runtime, options, error));
    return miniml_matrix_wrap(matrix, &parts, error);
}

void miniml_matrix_free(miniml_matrix *matrix) {
    if (!matrix)
        return;
    if (matrix->origin && matrix->origin->release)
        matrix->origin->release(matrix->origin);
    release_arrays(matrix);
    miniml_release(matrix);
}

miniml_status miniml_row_check(const miniml_row *row, const char *name, size_t number,
                               miniml_error *error) {
    for (size_t i = 0; i < row->count; i++)
        if (!isfinite(row->values[i]))
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "%s has %s at row %zu, column %zu", name,
                               isnan(row->values[i]) ? "NaN" : "infinity", number,
                               miniml_row_column(row, i));
    return MINIML_OK;
}

miniml_status miniml_matrix_check(const miniml_matrix *matrix, const char *name,
                                  miniml_error *error) {
    for (size_t r = 0; r < matrix->rows; r++) {
        const miniml_row row = miniml_row_of(matrix, r);
        if (!matrix->runtime.kernels->finite(row.values, row.count))
            return miniml_row_check(&row, name, r, error);
    }
    return MINIML_OK;
}

size_t miniml_matrix_rows(const miniml_matrix *matrix) {
    return matrix ? matrix->rows : 0;
}

size_t miniml_matrix_columns(const miniml_matrix *matrix) {
    return matrix ? matrix->columns : 0;
}

const float *miniml_matrix_row(const miniml_matrix *matrix, size_t row) {
    return matrix && !matrix->starts && row < matrix->rows ? miniml_row_of(matrix, row).values
                                                           : NULL;
}

void miniml_row_expand(const miniml_row *row, size_t columns, float *cells) {
    if (!row->sparse) {
        memmove(cells, row->values, columns * sizeof *cells);
        return;
    }
    memset(cells, 0, columns * sizeof *cells);
    for (size_t i = 0; i < row->count; i++)
        cells[row->indexes[i]] = row->values[i];
}

float miniml_row_cell(const miniml_row *row, size_t column) {
    if (!row->sparse)
        return row->values[column];
    size_t low = 0;
    for (size_t high = row->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (row->indexes[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row->count && row->indexes[low] == column ? row->values[low] : 0;
}

miniml_status miniml_matrix_check_place(const miniml_matrix *matrix, size_t row, size_t column,
                                        miniml_error *error) {
    MINIML_REQUIRE(matrix, error);
    if (row >= matrix->rows)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "row %zu is past the matrix's %zu rows",
                           row, matrix->rows);
    if (column >= matrix->columns)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "column %zu is past the matrix's %zu columns", column, matrix->columns);
    return MINIML_OK;
}

miniml_status miniml_matrix_check_writable(const miniml_matrix *matrix, const char *name,
                                           miniml_error *error) {
    if (matrix->owned && !matrix->starts)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "%s is %s, which is read-only", name,
                       matrix->starts ? "sparse" : "a view");
}

miniml_status miniml_matrix_get(const miniml_matrix *matrix, size_t row, size_t column,
                                float *value, miniml_error *error) {
    MINIML_REQUIRE(value, error);
    MINIML_TRY(miniml_matrix_check_place(matrix, row, column, error));
    const miniml_row cells = miniml_row_of(matrix, row);
    *value = miniml_row_cell(&cells, column);
    return MINIML_OK;
}

miniml_status miniml_matrix_get_row(const miniml_matrix *matrix, size_t row, float *values,
                                    miniml_error *error) {
    MINIML_REQUIRE(values, error);
    MINIML_TRY(miniml_matrix_check_place(matrix, row, 0, error));
    const miniml_row cells = miniml_row_of(matrix, row);
    miniml_row_expand(&cells, matrix->columns, values);
    return MINIML_OK;
}

miniml_status miniml_matrix_set(miniml_matrix *matrix, size_t row, size_t column, float value,
                                miniml_error *error) {
    MINIML_TRY(miniml_matrix_check_place(matrix, row, column, error));
    MINIML_TRY(miniml_matrix_check_writable(matrix, "matrix", error));
    if (isinf(value))
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the value for row %zu, column %zu is infinity", row, column);
    matrix->values[row * matrix->stride + column] = value;
    return MINIML_OK;
}
