/* Kernels in double precision, for eigenvectors. They never fuse a multiply with an add, so they
 * give the same bits everywhere. */
#ifndef MINIML_KERNELS_DOUBLES_H
#define MINIML_KERNELS_DOUBLES_H

#include "base/base.h"

#define MINIML_DOUBLE_LINE 8   /* doubles in a cache line */
#define MINIML_DOUBLE_STRIP 32 /* the width of the rows that `rotate` and `reflect` take */

static inline size_t miniml_double_padded(size_t width) {
    return miniml_groups(width, MINIML_DOUBLE_LINE) * MINIML_DOUBLE_LINE;
}

/* Rows that are padded to whole lines. A product reads and writes the padding too. */
typedef struct miniml_doubles {
    double *values;
    size_t rows, width, stride;
} miniml_doubles;

static inline double *miniml_doubles_row(miniml_doubles matrix, size_t row) {
    return matrix.values + row * matrix.stride;
}

static inline miniml_doubles miniml_doubles_rows(miniml_doubles matrix, size_t first,
                                                 size_t count) {
    return (miniml_doubles){miniml_doubles_row(matrix, first), count, matrix.width, matrix.stride};
}

/* `column` is at the start of a line. */
static inline miniml_doubles miniml_doubles_columns(miniml_doubles matrix, size_t column,
                                                    size_t width) {
    return (miniml_doubles){matrix.values + column, matrix.rows, width, matrix.stride};
}

/* c = a b x sign, or c += that. */
typedef struct miniml_double_product {
    miniml_doubles c, b;
    const double *a; /* cell (r, k) is a[r x a_row_step + k x a_depth_step] */
    size_t a_row_step, a_depth_step;
    double sign;
    bool accumulate;
} miniml_double_product;

/* Compressed sparse rows. */
typedef struct miniml_sparse {
    size_t *starts;
    uint32_t *indexes;
    float *values;
} miniml_sparse;

/* Turns two neighbouring rows: upper = cosine x upper - sine x lower, and lower to match. */
typedef struct miniml_rotation {
    double cosine, sine;
    size_t upper;
} miniml_rotation;

/* One pass over a symmetric matrix: matrix -= v w' + w v', and then image += matrix u. It holds the
 * lower triangle, and the whole of each square of a line's side on the diagonal. */
typedef struct miniml_symmetric_pass {
    miniml_doubles matrix;
    const double *v, *w, *u;
    double *image;
} miniml_symmetric_pass;

typedef struct miniml_double_kernels {
    /* to += from, or to = from, as far as a whole line. */
    void (*widen)(const miniml_doubles *to, const float *from, size_t from_step, bool accumulate);
    void (*multiply)(const miniml_double_product *product);
    /* c = a b, with as many rows of `a` as c has. */
    void (*multiply_sparse)(const miniml_doubles *c, const miniml_sparse *a,
                            const miniml_doubles *b);
    /* Does the share of a pass that falls to a line's worth of rows, from `first` on. */
    void (*pass_symmetric)(const miniml_symmetric_pass *pass, size_t first);
    /* Applies rotations to a strip, from the last to the first. `count` is at least 1. */
    void (*rotate)(double *strip, const miniml_rotation *rotations, size_t count);
    /* strip -= u u' strip, over its first `rows` rows. */
    void (*reflect)(double *strip, const double *u, size_t rows);
} miniml_double_kernels;

#endif
