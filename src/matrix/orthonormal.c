/* Gram and Schmidt's method, a block of columns at a time. A block loses its parts along the
 * earlier columns, and is divided by the Cholesky factor of its overlaps. That is repeated until
 * it no longer takes much from any column, since only then is rounding small beside the rest. */
#include "matrix/solver.h"

#include "base/memory.h"
#include "base/random.h"

#define BLOCK_COLUMNS 32
#define LEAST_KEPT 0.02 /* a finished column's squared length, over those that it is made from */

typedef struct orthonormal_block {
    miniml_doubles columns, spare; /* the same shape */
    miniml_doubles parts;          /* along the earlier columns */
    miniml_doubles factor, inverse;
    double kept[BLOCK_COLUMNS];
} orthonormal_block;

/* Turns the overlaps in `factor` into the lower triangle L, for which they are L L', and `inverse`
 * into that of L'. A slightly longer diagonal lets that work for columns that are not independent.
 */
static void factorize(orthonormal_block *block, size_t earlier) {
    double before[BLOCK_COLUMNS]; /* each column's squared length, with its earlier parts */
    for (size_t j = 0; j < block->columns.width; j++) {
        double *row = miniml_doubles_row(block->factor, j);
        const double square = row[j];
        double pivot = square * (1 + 1e-12);
        for (size_t i = 0; i < j; i++) {
            const double *above = miniml_doubles_row(block->factor, i);
            for (size_t k = 0; k < i; k++)
                row[i] -= row[k] * above[k];
            row[i] /= above[i];
            pivot -= row[i] * row[i];
        }
        before[j] = square;
        for (size_t i = 0; i < earlier; i++)
            before[j] +=
                miniml_doubles_row(block->parts, i)[j] * miniml_doubles_row(block->parts, i)[j];
        const bool empty = !(pivot > 1e-280);
        row[j] = empty ? 1 : sqrt(pivot);

        double taken = 0; /* the squared lengths that go into the new column */
        for (size_t i = 0; i <= j; i++) {
            double *solved = miniml_doubles_row(block->inverse, i);
            solved[j] = i == j;
            for (size_t k = i; k < j; k++)
                solved[j] -= solved[k] * row[k];
            solved[j] /= row[j];
            taken += solved[j] * solved[j] * before[i];
        }
        block->kept[j] = empty ? 0 : 1 / taken;
    }
}

/* Noise about as large as rounding. If the column has nothing else to bring, it grows from that. */
static void disturb_column(miniml_solver *solver, miniml_doubles columns, size_t j) {
    const double size = 1e-14 / 4294967296.0 / sqrt((double)columns.rows);
    for (size_t r = 0; r < columns.rows; r++)
        miniml_doubles_row(columns, r)[j] +=
            size * ((double)(miniml_random(MINIML_FOR_PCA, solver->draws++) >> 32) - 2147483647.5);
}

static void orthonormalize_block(miniml_solver *solver, orthonormal_block *block,
                                 miniml_doubles earlier) {
    const size_t count = block->columns.width;
    block->factor.rows = block->factor.width = block->inverse.rows = count;
    for (bool finished = false; !finished && !solver->status;) {
        miniml_doubles_copy(miniml_doubles_columns(block->spare, 0, miniml_double_padded(count)),
                            block->columns);
        block->spare.width = count;
        if (earlier.width > 0)
            miniml_doubles_reject(solver, block->spare, earlier, block->parts);
        miniml_doubles_multiply(solver, block->factor, block->spare, block->spare,
                                MINIML_PRODUCT_TRANSPOSED);
        factorize(block, earlier.width);
        miniml_doubles_multiply(solver, block->columns, block->spare, block->inverse, 0);
        finished = true;
        for (size_t j = 0; j < count && !solver->status; j++) {
            if (block->kept[j] < LEAST_KEPT) {
                disturb_column(solver, block->columns, j);
                finished = false;
            }
        }
    }
}

void miniml_orthonormalize(miniml_solver *solver, miniml_doubles vectors, size_t first) {
    const size_t most = miniml_min(BLOCK_COLUMNS, vectors.width - first);
    orthonormal_block block;
    block.spare = miniml_doubles_new(solver, vectors.rows, most);
    block.parts = miniml_doubles_new(solver, vectors.width, most);
    block.factor = miniml_doubles_new(solver, most, most);
    block.inverse = miniml_doubles_new(solver, most, most);
    for (; first < vectors.width && !solver->status; first += most) {
        block.columns =
            miniml_doubles_columns(vectors, first, miniml_min(most, vectors.width - first));
        orthonormalize_block(solver, &block, miniml_doubles_columns(vectors, 0, first));
    }
    miniml_release(block.spare.values);
    miniml_release(block.parts.values);
    miniml_release(block.factor.values);
    miniml_release(block.inverse.values);
}
