/* The block Lanczos method, with thick restarts. An orthonormal basis grows by the matrix's image
 * of its newest block. The matrix as seen from within that basis is small, and its eigenvectors,
 * the Ritz vectors, approach the wanted ones. A full basis is cut back to the best of them. */
#include "matrix/eigen.h"

#include "base/maths.h"
#include "base/memory.h"

#include <string.h>

#define ROUNDING 1e-14    /* of a residual, beside the largest eigenvalue */
#define COMBINED_ROWS 512 /* of the basis, which is replaced in place */

typedef struct lanczos_shape {
    size_t block, kept, capacity; /* columns: each a whole number of lines */
} lanczos_shape;

typedef struct lanczos {
    miniml_solver *solver;
    const miniml_operator *matrix;
    double tolerance;
    size_t wanted;
    lanczos_shape shape;
    miniml_doubles basis; /* `size` columns, and then the next block */
    size_t size,
        coupled; /* the next block's image has no part along the columns before `coupled` */
    miniml_doubles newest, image, parts;
    miniml_doubles projected, spare; /* basis' matrix basis, and a copy to decompose */
    miniml_doubles ritz;             /* size x kept */
    double *values;                  /* kept */
    miniml_doubles combined;
    double products; /* vectors so far */
    miniml_outlook outlook;
} lanczos;

/* A narrow block needs the fewest products, and a wide one the fewest passes over the basis. */
static size_t first_block(size_t wanted) {
    return miniml_min(miniml_double_padded(wanted / 16 + 1), 4 * MINIML_DOUBLE_LINE);
}

static lanczos_shape shape_of(size_t wanted, size_t block) {
    const size_t kept = miniml_double_padded(wanted + wanted / 4 + block / 2);
    return (lanczos_shape){block, kept, kept + miniml_max(6, kept / block) * block};
}

/* So the basis fits even if the block must grow to hold all that are wanted. */
bool miniml_lanczos_suits(size_t side, size_t wanted) {
    return side / 10 >= wanted + 2 * MINIML_DOUBLE_LINE;
}

size_t miniml_lanczos_products(size_t wanted) {
    return 2 * wanted + 4 * first_block(wanted);
}

static void extend_basis(lanczos *l) {
    const size_t block = l->shape.block;
    const size_t first = l->size;
    l->size += block;
    miniml_doubles_copy(l->newest, miniml_doubles_columns(l->basis, first, block));
    l->matrix->apply(l->matrix->context, l->image, l->newest, &l->outlook);
    l->products += (double)block;
    miniml_doubles_reject(l->solver, l->image,
                          miniml_doubles_columns(l->basis, l->coupled, l->size - l->coupled),
                          l->parts);
    for (size_t j = 0; j < block; j++) {
        double *row = miniml_doubles_row(l->projected, first + j);
        for (size_t i = 0; i < l->size; i++)
            row[i] = i < l->coupled ? 0 : miniml_doubles_row(l->parts, i - l->coupled)[j];
    }
    l->coupled = first;
    miniml_doubles_copy(miniml_doubles_columns(l->basis, l->size, block), l->image);
    miniml_orthonormalize(l->solver, miniml_doubles_columns(l->basis, 0, l->size + block), l->size);
}

/* Finds the Ritz vectors. Their residuals lie along the next block, so they cost no product. */
static bool has_converged(lanczos *l) {
    const size_t block = l->shape.block;
    l->spare.rows = l->spare.width = l->ritz.rows = l->size;
    l->ritz.width = miniml_min(l->shape.kept, l->size);
    miniml_doubles_copy(l->spare, l->projected);
    miniml_eigen(l->solver, l->spare, l->values, l->ritz);

    const miniml_doubles coupling = miniml_doubles_rows(l->parts, 0, block);
    const miniml_doubles residuals = {l->spare.values, block, l->wanted, l->spare.stride};
    miniml_doubles_multiply(l->solver, coupling, miniml_doubles_columns(l->basis, l->size, block),
                            l->image, MINIML_PRODUCT_TRANSPOSED);
    miniml_doubles_multiply(l->solver, residuals, coupling,
                            miniml_doubles_rows(l->ritz, l->size - block, block), 0);
    double excess = 0; /* the largest residual, over what it may be */
    for (size_t i = 0; i < l->wanted; i++) {
        double square = 0;
        for (size_t j = 0; j < block; j++)
            square += miniml_doubles_row(residuals, j)[i] * miniml_doubles_row(residuals, j)[i];
        const double allowed = l->tolerance * fabs(l->values[i]) + ROUNDING * fabs(l->values[0]);
        excess = fmax(excess, allowed > 0 ? sqrt(square) / allowed : 0);
    }
    /* Once under way, the digits that are left come somewhat faster than those that are won. */
    if (excess > 1 && l->products >= (double)miniml_lanczos_products(l->wanted)) {
        l->outlook.spread = l->values[0] / fmax(l->values[l->wanted - 1], ROUNDING * l->values[0]);
        l->outlook.products =
            0.7 * l->products * miniml_log(excess) / fmax(-miniml_log(excess * l->tolerance), 1);
    }
    return excess <= 1;
}

static void restart_basis(lanczos *l) {
    const size_t kept = l->shape.kept;
    for (size_t row = 0; row < l->basis.rows && !l->solver->status; row += COMBINED_ROWS) {
        l->combined.rows = miniml_min(COMBINED_ROWS, l->basis.rows - row);
        const miniml_doubles rows = miniml_doubles_rows(l->basis, row, l->combined.rows);
        miniml_doubles_multiply(l->solver, l->combined, rows, l->ritz, 0);
        miniml_doubles_copy(miniml_doubles_columns(rows, 0, kept), l->combined);
        miniml_doubles_copy(miniml_doubles_columns(rows, kept, l->shape.block),
                            miniml_doubles_columns(rows, l->size, l->shape.block));
    }
    for (size_t i = 0; i < kept; i++) {
        memset(miniml_doubles_row(l->projected, i), 0, i * sizeof(double));
        miniml_doubles_row(l->projected, i)[i] = l->values[i];
    }
    l->size = kept;
    l->coupled = 0;
}

/* Looks for convergence at each restart, and sooner if products cost far more than a look. */
static void iterate(lanczos *l) {
    miniml_orthonormalize(l->solver, miniml_doubles_columns(l->basis, 0, l->shape.block), 0);
    for (double unchecked = 0; !l->solver->status;) {
        extend_basis(l);
        unchecked += l->matrix->work * (double)l->shape.block;
        const bool full = l->size + l->shape.block > l->shape.capacity;
        if (!full &&
            (l->size <= l->wanted || unchecked < miniml_eigen_work(l->size, l->shape.kept)))
            continue;
        unchecked = 0;
        if (has_converged(l))
            return;
        if (full)
            restart_basis(l);
    }
}

/* A basis holds no more copies of a repeated eigenvalue than its block has columns. If it has that
 * many, and smaller values were taken too, further copies may have been passed over. */
static bool may_lack_copies(const lanczos *l) {
    const double *values = l->values;
    const double alike = 1e-5 + l->tolerance * l->tolerance;
    for (size_t i = 0; i + l->shape.block < l->wanted; i++) {
        const double rounding = 10 * ROUNDING * values[0];
        if (values[i] - values[i + l->shape.block - 1] <= alike * values[i] + rounding &&
            values[i] - values[l->wanted - 1] > l->tolerance * values[i] + rounding)
            return true;
    }
    return false;
}

/* False if it must be done again with a wider block. */
static bool search_with(lanczos *l, double *values, miniml_doubles vectors) {
    miniml_solver *solver = l->solver;
    const lanczos_shape shape = l->shape;
    l->size = l->coupled = 0;
    l->basis = miniml_doubles_new(solver, vectors.rows, shape.capacity + shape.block);
    l->newest = miniml_doubles_new(solver, vectors.rows, shape.block);
    l->image = miniml_doubles_new(solver, vectors.rows, shape.block);
    l->parts = miniml_doubles_new(solver, shape.capacity, shape.block);
    l->projected = miniml_doubles_new(solver, shape.capacity, shape.capacity);
    l->spare = miniml_doubles_new(solver, shape.capacity, shape.capacity);
    l->ritz = miniml_doubles_new(solver, shape.capacity, shape.kept);
    l->combined = miniml_doubles_new(solver, miniml_min(COMBINED_ROWS, vectors.rows), shape.kept);
    l->values = miniml_solver_allocate(solver, shape.kept, sizeof *l->values);
    if (l->values)
        iterate(l);
    const bool found = l->values && !solver->status && !may_lack_copies(l);
    if (found) {
        memcpy(values, l->values, l->wanted * sizeof *values);
        for (size_t i = 0; i < l->size;
             i++) /* or the padding of `vectors` would get the next few */
            memset(miniml_doubles_row(l->ritz, i) + l->wanted, 0,
                   (miniml_double_padded(l->wanted) - l->wanted) * sizeof(double));
        miniml_doubles_multiply(solver, vectors, l->basis, l->ritz, 0);
    }
    const double *blocks[] = {l->basis.values, l->newest.values,    l->image.values,
                              l->parts.values, l->projected.values, l->spare.values,
                              l->ritz.values,  l->combined.values,  l->values};
    for (size_t i = 0; i < MINIML_COUNT(blocks); i++)
        miniml_release(blocks[i]);
    return found || solver->status;
}

void miniml_lanczos(miniml_solver *solver, const miniml_operator *matrix, double tolerance,
                    double *values, miniml_doubles vectors) {
    lanczos l = {.solver = solver, .matrix = matrix, .tolerance = tolerance};
    l.wanted = vectors.width;
    l.shape = shape_of(l.wanted, first_block(l.wanted));
    while (!search_with(&l, values, vectors))
        l.shape = shape_of(l.wanted, miniml_min(4 * l.shape.block, miniml_double_padded(l.wanted)));
}
