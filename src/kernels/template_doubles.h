/* The kernels of doubles.h. They use only C's operators, which GNU C applies to whole vectors. */

#if defined(MINIML_GNU_C) && (defined(MINIML_X86) || defined(MINIML_ARM))
#define DOUBLE_LANES (LANES / 2)
typedef double dvec __attribute__((vector_size(LANES * 4), aligned(8), may_alias));
#else
#define DOUBLE_LANES 1
typedef double dvec;
#endif

#define DVECS(doubles) ((dvec *)(doubles))
#define CONST_DVECS(doubles) ((const dvec *)(doubles))
#define LINE_DVECS (MINIML_DOUBLE_LINE / DOUBLE_LANES)
#define DOUBLE_TILE_ROWS (LANES == 16 ? 8 : 4) /* of two vectors each */
#define SYMMETRIC_ROWS (LANES == 16 ? 4 : 2)   /* that share each load of v, w, u and the image */
#define STRIP_DVECS 4                          /* of a strip's row, taken at a time */

/* Compilers vectorise a loop of fixed length. */
INLINED void widen_run(double *restrict to, const float *restrict from, const size_t count,
                       const bool accumulate) {
    for (size_t j = 0; j < count; j++)
        to[j] = accumulate ? to[j] + (double)from[j] : (double)from[j];
}

INLINED void widen_row(double *to, const float *from, size_t width, const bool accumulate) {
    size_t j = 0;
    for (; j + MINIML_DOUBLE_LINE < width; j += MINIML_LINE)
        widen_run(to + j, from + j, MINIML_LINE, accumulate);
    if (j < width)
        widen_run(to + j, from + j, MINIML_DOUBLE_LINE, accumulate);
}

static void widen(const miniml_doubles *given, const float *from, size_t from_step,
                  bool accumulate) {
    const miniml_doubles to = *given;
    for (size_t r = 0; r < to.rows; r++) {
        if (accumulate)
            widen_row(to.values + r * to.stride, from + r * from_step, to.width, true);
        else
            widen_row(to.values + r * to.stride, from + r * from_step, to.width, false);
    }
}

INLINED void double_tile(const miniml_double_product *p, size_t row, size_t column,
                         const size_t rows, const size_t vectors) {
    const dvec zero = {0};
    dvec sums[DOUBLE_TILE_ROWS][2];
    UNROLLED
    for (size_t r = 0; r < rows; r++)
        sums[r][0] = sums[r][1] = zero;
    for (size_t k = 0; k < p->b.rows; k++) {
        const double *a = p->a + row * p->a_row_step + k * p->a_depth_step;
        const dvec *b = CONST_DVECS(p->b.values + k * p->b.stride + column);
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i / vectors][i % vectors] += a[i / vectors * p->a_row_step] * b[i % vectors];
    }
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        dvec *c = DVECS(p->c.values + (row + i / vectors) * p->c.stride + column) + i % vectors;
        *c = (p->accumulate ? *c : zero) + p->sign * sums[i / vectors][i % vectors];
    }
}

INLINED void double_tiles(const miniml_double_product *p, size_t column, const size_t vectors) {
    size_t row = 0;
    for (; row + DOUBLE_TILE_ROWS <= p->c.rows; row += DOUBLE_TILE_ROWS)
        double_tile(p, row, column, DOUBLE_TILE_ROWS, vectors);
    for (; row < p->c.rows; row++)
        double_tile(p, row, column, 1, vectors);
}

static void multiply_doubles(const miniml_double_product *given) {
    const miniml_double_product product = *given;
    const size_t width = miniml_double_padded(product.c.width);
    size_t column = 0;
    for (; column + 2 * DOUBLE_LANES <= width; column += 2 * DOUBLE_LANES)
        double_tiles(&product, column, 2);
    if (column < width)
        double_tiles(&product, column, 1);
}

static void multiply_sparse(const miniml_doubles *given_c, const miniml_sparse *given_a,
                            const miniml_doubles *given_b) {
    const miniml_doubles c = *given_c;
    const miniml_sparse a = *given_a;
    const miniml_doubles b = *given_b;
    for (size_t r = 0; r < c.rows; r++) {
        for (size_t column = 0; column < c.width; column += MINIML_DOUBLE_LINE) {
            dvec sums[LINE_DVECS] = {0};
            for (size_t e = a.starts[r]; e < a.starts[r + 1]; e++) {
                const dvec *line = CONST_DVECS(b.values + a.indexes[e] * b.stride + column);
                UNROLLED
                for (size_t v = 0; v < LINE_DVECS; v++)
                    sums[v] += (double)a.values[e] * line[v];
            }
            UNROLLED
            for (size_t v = 0; v < LINE_DVECS; v++)
                DVECS(c.values + r * c.stride + column)[v] = sums[v];
        }
    }
}

/* Columns `column` up to `end` of a few rows. Each cell adds to the image at its column and, if it
 * stands for its `mirrored` cell too, at its row. */
INLINED void symmetric_rows(const miniml_symmetric_pass *p, size_t row, size_t column, size_t end,
                            const bool mirrored) {
    dvec dots[SYMMETRIC_ROWS][LINE_DVECS] = {0};
    double v[SYMMETRIC_ROWS];
    double w[SYMMETRIC_ROWS];
    double u[SYMMETRIC_ROWS];
    UNROLLED
    for (size_t r = 0; r < SYMMETRIC_ROWS; r++) {
        v[r] = p->v[row + r];
        w[r] = p->w[row + r];
        u[r] = p->u[row + r];
    }
    for (; column < end; column += MINIML_DOUBLE_LINE) {
        UNROLLED
        for (size_t i = 0; i < LINE_DVECS; i++) {
            const size_t j = column + i * DOUBLE_LANES;
            const dvec vs = *CONST_DVECS(p->v + j);
            const dvec ws = *CONST_DVECS(p->w + j);
            const dvec us = *CONST_DVECS(p->u + j);
            dvec image = *DVECS(p->image + j);
            UNROLLED
            for (size_t r = 0; r < SYMMETRIC_ROWS; r++) {
                dvec *place = DVECS(p->matrix.values + (row + r) * p->matrix.stride + j);
                const dvec cells = *place - (v[r] * ws + w[r] * vs);
                *place = cells;
                image += u[r] * cells;
                dots[r][i] += us * cells;
            }
            *DVECS(p->image + j) = image;
        }
    }
    UNROLLED
    for (size_t r = 0; r < SYMMETRIC_ROWS; r++) {
        double x[MINIML_DOUBLE_LINE];
        UNROLLED
        for (size_t i = 0; i < LINE_DVECS; i++)
            DVECS(x)[i] = dots[r][i];
        if (mirrored)
            p->image[row + r] += ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
    }
}

static void pass_symmetric(const miniml_symmetric_pass *given, size_t first) {
    const miniml_symmetric_pass pass = *given;
    const size_t end = first + MINIML_DOUBLE_LINE;
    for (size_t row = first; row < end; row += SYMMETRIC_ROWS)
        symmetric_rows(&pass, row, 0, first, true);
    for (size_t row = first; row < end; row += SYMMETRIC_ROWS)
        symmetric_rows(&pass, row, first, end, false);
}

INLINED void copy_dvecs(dvec *to, const dvec *from) {
    UNROLLED
    for (size_t v = 0; v < STRIP_DVECS; v++)
        to[v] = from[v];
}

/* One rotation's upper row is mostly the next one's lower row, so it stays in registers. */
static void rotate_strip(double *strip, const miniml_rotation *rotations, size_t count) {
    for (double *part = strip; part < strip + MINIML_DOUBLE_STRIP;
         part += STRIP_DVECS * DOUBLE_LANES) {
        for (size_t i = count; i > 0;) {
            size_t row = rotations[i - 1].upper + 1;
            dvec held[STRIP_DVECS];
            copy_dvecs(held, DVECS(part + row * MINIML_DOUBLE_STRIP));
            for (; i > 0 && rotations[i - 1].upper + 1 == row; i--, row--) {
                const miniml_rotation turn = rotations[i - 1];
                const dvec *upper = DVECS(part + turn.upper * MINIML_DOUBLE_STRIP);
                dvec *lower = DVECS(part + row * MINIML_DOUBLE_STRIP);
                UNROLLED
                for (size_t v = 0; v < STRIP_DVECS; v++) {
                    const dvec above = upper[v];
                    lower[v] = turn.sine * above + turn.cosine * held[v];
                    held[v] = turn.cosine * above - turn.sine * held[v];
                }
            }
            copy_dvecs(DVECS(part + row * MINIML_DOUBLE_STRIP), held);
        }
    }
}

static void reflect_strip(double *strip, const double *u, size_t rows) {
    for (double *part = strip; part < strip + MINIML_DOUBLE_STRIP;
         part += STRIP_DVECS * DOUBLE_LANES) {
        dvec along[STRIP_DVECS] = {0};
        for (size_t r = 0; r < rows; r++) {
            UNROLLED
            for (size_t v = 0; v < STRIP_DVECS; v++)
                along[v] += u[r] * DVECS(part + r * MINIML_DOUBLE_STRIP)[v];
        }
        for (size_t r = rows; r-- > 0;) { /* the last rows are the nearest in the cache */
            const double share = u[r];
            UNROLLED
            for (size_t v = 0; v < STRIP_DVECS; v++)
                DVECS(part + r * MINIML_DOUBLE_STRIP)[v] -= share * along[v];
        }
    }
}
