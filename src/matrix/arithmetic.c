/* Products and cell-by-cell arithmetic on any mix of dense and sparse matrices. */
#include "matrix/matrix.h"

#include "base/memory.h"
#include "kernels/product.h"

#include <string.h>

static miniml_status check_result(const miniml_matrix *result, size_t rows, size_t columns,
                                  miniml_error *error) {
    MINIML_TRY(miniml_matrix_check_writable(result, "result", error));
    if (result->rows != rows || result->columns != columns)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "result is %zu x %zu, but must be %zu x %zu",
                           result->rows, result->columns, rows, columns);
    return MINIML_OK;
}

/* Says why a result was not finite. */
static miniml_status blame(const miniml_matrix *a, const miniml_matrix *b, miniml_error *error) {
    MINIML_TRY(miniml_matrix_check(a, "a", error));
    MINIML_TRY(miniml_matrix_check(b, "b", error));
    return MINIML_FAIL(error, MINIML_ERROR_DATA, "the result is too large for a float");
}

/* Whether an operand is the result, or a view of some of its cells. */
static bool overlaps(const miniml_matrix *result, const miniml_matrix *operand) {
    const uintptr_t offset = (uintptr_t)operand->values - (uintptr_t)result->values;
    return offset < result->rows * result->columns * sizeof(float);
}

typedef struct sparse_product {
    miniml_matrix *result;
    const miniml_matrix *a, *b;
} sparse_product;

/* Each row of the result adds up the rows of b that its row of a picks out. */
static void add_up_rows(void *context, size_t begin, size_t end, size_t member) {
    const sparse_product *job = context;
    const miniml_kernels *kernels = job->result->runtime.kernels;
    (void)member;
    for (size_t r = begin; r < end; r++) {
        float *sums = job->result->values + r * job->result->stride;
        const miniml_row left = miniml_row_of(job->a, r);
        memset(sums, 0, job->result->columns * sizeof *sums);
        for (size_t i = 0; i < left.count; i++) {
            const miniml_row right = miniml_row_of(job->b, miniml_row_column(&left, i));
            if (!right.sparse)
                kernels->combine(sums, sums, right.values, left.values[i], MINIML_ADD_MULTIPLE,
                                 right.count);
            for (size_t j = 0; right.sparse && j < right.count; j++)
                sums[right.indexes[j]] += left.values[i] * right.values[j];
        }
    }
}

static miniml_status multiply_sparse(miniml_matrix *result, const miniml_matrix *a,
                                     const miniml_matrix *b, int transpose) {
    miniml_matrix *transposed_a = NULL;
    miniml_matrix *transposed_b = NULL;
    miniml_status status = MINIML_OK;
    if (miniml_matrix_check(a, "a", NULL) || miniml_matrix_check(b, "b", NULL))
        status = MINIML_ERROR_DATA;
    if (!status && (transpose & MINIML_TRANSPOSE_A))
        status = miniml_matrix_transpose(&transposed_a, a, NULL);
    if (!status && (transpose & MINIML_TRANSPOSE_B))
        status = miniml_matrix_transpose(&transposed_b, b, NULL);
    if (!status) {
        sparse_product job = {result, transposed_a ? transposed_a : a,
                              transposed_b ? transposed_b : b};
        const double steps = (double)miniml_matrix_entries(a) * (double)miniml_matrix_entries(b) /
                             (double)job.b->rows;
        miniml_team *team = miniml_runtime_team(&result->runtime, 16 * steps);
        miniml_team_run(team, result->rows, add_up_rows, &job);
        miniml_team_stop(team);
        status = miniml_matrix_check(result, "result", NULL);
    }
    miniml_matrix_free(transposed_a);
    miniml_matrix_free(transposed_b);
    return status;
}

static miniml_operand operand_of(const miniml_matrix *matrix, bool transposed) {
    return (miniml_operand){matrix->values, transposed ? 1 : matrix->stride,
                            transposed ? matrix->stride : 1};
}

miniml_status miniml_matrix_product(miniml_matrix *result, const miniml_matrix *a,
                                    const miniml_matrix *b, int transpose, miniml_error *error) {
    MINIML_REQUIRE(result, error);
    MINIML_REQUIRE(a, error);
    MINIML_REQUIRE(b, error);
    if (transpose & ~(MINIML_TRANSPOSE_A | MINIML_TRANSPOSE_B))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "transpose is %d, not 0 to 3", transpose);
    const bool transpose_a = transpose & MINIML_TRANSPOSE_A;
    const bool transpose_b = transpose & MINIML_TRANSPOSE_B;
    const size_t depth = transpose_a ? a->rows : a->columns;
    const size_t b_depth = transpose_b ? b->columns : b->rows;
    if (depth != b_depth)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "a%s has %zu columns, but b%s has %zu rows",
                           transpose_a ? " transposed" : "", depth,
                           transpose_b ? " transposed" : "", b_depth);
    MINIML_TRY(check_result(result, transpose_a ? a->columns : a->rows,
                            transpose_b ? b->rows : b->columns, error));
    if (overlaps(result, a) || overlaps(result, b))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the result of a product cannot be one of its operands");

    const miniml_cells cells = {result->values, result->rows, result->columns, result->stride};
    const miniml_operand left = operand_of(a, transpose_a), right = operand_of(b, transpose_b);
    const miniml_status status =
        a->starts || b->starts ? multiply_sparse(result, a, b, transpose)
                               : miniml_multiply(&result->runtime, &cells, &left, &right, depth);
    if (status != MINIML_ERROR_DATA)
        return status ? MINIML_NO_MEMORY(error) : MINIML_OK;
    memset(result->values, 0, result->rows * result->columns * sizeof(float));
    return blame(a, b, error);
}

/* A dense row in place, or a sparse one spread out in `room`. */
static const float *dense_row(const miniml_matrix *matrix, size_t r, float *room) {
    const miniml_row row = miniml_row_of(matrix, r);
    if (!row.sparse)
        return row.values;
    miniml_row_expand(&row, matrix->columns, room);
    return room;
}

/* A first pass only checks, so that a failure leaves even a result that is an operand as it was. */
static miniml_status combine(miniml_matrix *result, const miniml_matrix *a, const miniml_matrix *b,
                             miniml_operation operation, float number, miniml_error *error) {
    MINIML_REQUIRE(result, error);
    MINIML_REQUIRE(a, error);
    MINIML_REQUIRE(b, error);
    if (a->rows != b->rows || a->columns != b->columns)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "a is %zu x %zu, but b is %zu x %zu", a->rows,
                           a->columns, b->rows, b->columns);
    MINIML_TRY(check_result(result, a->rows, a->columns, error));

    const bool gapless = a->stride == a->columns && b->stride == a->columns;
    const size_t rows = gapless ? 1 : a->rows;
    const size_t width = gapless ? a->rows * a->columns : a->columns;
    float *room = NULL;
    if (a->starts || b->starts) {
        room = miniml_allocate(&result->runtime.allocator, width, 2 * sizeof *room);
        if (!room)
            return MINIML_NO_MEMORY(error);
    }
    bool finite = true;
    for (int writing = 0; writing < 2; writing++)
        for (size_t r = 0; r < rows && finite; r++)
            finite = result->runtime.kernels->combine(
                writing ? result->values + r * width : NULL, dense_row(a, r, room),
                dense_row(b, r, room ? room + width : NULL), number, operation, width);
    miniml_release(room);
    return finite ? MINIML_OK : blame(a, b, error);
}

miniml_status miniml_matrix_add(miniml_matrix *result, const miniml_matrix *a,
                                const miniml_matrix *b, miniml_error *error) {
    return combine(result, a, b, MINIML_ADD_MULTIPLE, 1, error);
}

miniml_status miniml_matrix_subtract(miniml_matrix *result, const miniml_matrix *a,
                                     const miniml_matrix *b, miniml_error *error) {
    return combine(result, a, b, MINIML_ADD_MULTIPLE, -1, error);
}

miniml_status miniml_matrix_multiply(miniml_matrix *result, const miniml_matrix *a,
                                     const miniml_matrix *b, miniml_error *error) {
    return combine(result, a, b, MINIML_MULTIPLY, 0, error);
}

miniml_status miniml_matrix_scale(miniml_matrix *result, const miniml_matrix *a, float factor,
                                  miniml_error *error) {
    if (!isfinite(factor))
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "factor is NaN or infinity");
    return combine(result, a, a, MINIML_SCALE, factor, error);
}
