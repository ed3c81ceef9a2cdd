/* Copies of a matrix with its cells in other places. */
#include "matrix/matrix.h"

#include "kernels/product.h"

#include <string.h>

miniml_status miniml_matrix_copy_rows(miniml_matrix **selection, const miniml_matrix *matrix,
                                      const size_t *rows, size_t count, miniml_error *error) {
    size_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        MINIML_TRY(miniml_matrix_check_place(matrix, rows[i], 0, error));
        if (!matrix->owned)
            MINIML_TRY(miniml_row_check_missing(matrix, rows[i], "matrix", error));
        entries = miniml_plus(entries, miniml_row_of(matrix, rows[i]).count);
    }
    const miniml_runtime *runtime = &matrix->runtime;
    MINIML_TRY(
        matrix->starts
            ? miniml_matrix_new_sparse(selection, runtime, count, matrix->columns, entries, error)
            : miniml_matrix_new(selection, runtime, count, matrix->columns, error));

    miniml_matrix *copy = *selection;
    for (size_t i = 0, at = 0; i < count; i++) {
        const miniml_row row = miniml_row_of(matrix, rows[i]);
        memcpy(copy->values + at, row.values, row.count * sizeof *row.values);
        if (row.sparse) {
            memcpy(copy->indexes + at, row.indexes, row.count * sizeof *row.indexes);
            copy->starts[i + 1] = at + row.count;
        }
        at += row.count;
    }
    return MINIML_OK;
}

miniml_status miniml_matrix_select(miniml_matrix **selection, const miniml_matrix *matrix,
                                   const size_t *rows, size_t count, miniml_error *error) {
    MINIML_REQUIRE_OUT(selection, error);
    MINIML_REQUIRE(matrix, error);
    MINIML_REQUIRE(rows, error);
    MINIML_TRY(miniml_matrix_copy_rows(selection, matrix, rows, count, error));
    const miniml_origin *origin = matrix->origin;
    const miniml_status status =
        origin ? origin->select(&(*selection)->origin, origin, rows, count, error) : MINIML_OK;
    if (status) {
        miniml_matrix_free(*selection);
        *selection = NULL;
    }
    return status;
}

/* A counting sort by column. Each start serves as a cursor, running down from its row's end. */
static void transpose_sparse(miniml_matrix *to, const miniml_matrix *from) {
    for (size_t at = from->starts[0]; at < from->starts[from->rows]; at++)
        to->starts[from->indexes[at]]++;
    for (size_t row = 0; row < to->rows; row++)
        to->starts[row + 1] += to->starts[row];
    for (size_t r = from->rows; r-- > 0;) {
        const miniml_row row = miniml_row_of(from, r);
        for (size_t i = 0; i < row.count; i++) {
            const size_t at = --to->starts[row.indexes[i]];
            to->indexes[at] = (uint32_t)r;
            to->values[at] = row.values[i];
        }
    }
}

miniml_status miniml_matrix_transpose(miniml_matrix **transposed, const miniml_matrix *matrix,
                                      miniml_error *error) {
    MINIML_REQUIRE_OUT(transposed, error);
    MINIML_REQUIRE(matrix, error);
    for (size_t r = 0; !matrix->owned && r < matrix->rows; r++)
        MINIML_TRY(miniml_row_check_missing(matrix, r, "matrix", error));
    const size_t rows = matrix->columns;
    const size_t columns = matrix->rows;
    if (matrix->starts) {
        MINIML_TRY(miniml_matrix_new_sparse(transposed, &matrix->runtime, rows, columns,
                                            miniml_matrix_entries(matrix), error));
        transpose_sparse(*transposed, matrix);
    } else {
        MINIML_TRY(miniml_matrix_new(transposed, &matrix->runtime, rows, columns, error));
        miniml_transpose(matrix->runtime.kernels,
                         &(miniml_cells){(*transposed)->values, rows, columns, columns},
                         matrix->values, matrix->stride);
    }
    return MINIML_OK;
}
