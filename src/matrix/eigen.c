#include "matrix/eigen.h"

#include <float.h>
#include <string.h>

static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Householder's reduction, from the last row up. It leaves the diagonal in `diagonal`, the cell
 * left of row i's in beside[i], and in each row the vector v of its reflection I - v v'. */
static void tridiagonalize(double *matrix, size_t n, double *diagonal, double *beside) {
    for (size_t i = n; i-- > 0;) {
        double *v = matrix + i * n;
        const double length = sqrt(dot(v, v, i));
        diagonal[i] = v[i];
        beside[i] = i > 0 && v[i - 1] > 0 ? -length : length;
        if (length == 0)
            continue;
        v[i - 1] -= beside[i];
        const double scale = sqrt(2 / dot(v, v, i));
        for (size_t j = 0; j < i; j++)
            v[j] *= scale;

        double *w = beside; /* its first i cells are not yet in use */
        for (size_t j = 0; j < i; j++)
            w[j] = dot(matrix + j * n, v, i);
        const double half = dot(w, v, i) / 2;
        for (size_t j = 0; j < i; j++)
            w[j] -= half * v[j];
        for (size_t j = 0; j < i; j++)
            for (size_t k = 0; k < i; k++)
                matrix[j * n + k] -= v[j] * w[k] + w[j] * v[k];
    }
}

/* Multiplies the reflections together in place, growing the product from the top left. */
static void gather_reflections(double *matrix, size_t n) {
    for (size_t i = 0; i < n; i++) {
        double *v = matrix + i * n;
        for (size_t j = 0; j < i; j++) {
            double *row = matrix + j * n;
            const double along = dot(row, v, i);
            for (size_t k = 0; k < i; k++)
                row[k] -= along * v[k];
            row[i] = 0;
        }
        memset(v, 0, i * sizeof *v);
        v[i] = 1;
    }
}

static void rotate(double *restrict upper, double *restrict lower, size_t n, double c, double s) {
    for (size_t k = 0; k < n; k++) {
        const double cell = upper[k];
        upper[k] = c * cell + s * lower[k];
        lower[k] = c * lower[k] - s * cell;
    }
}

/* One implicit QR step with Wilkinson's shift, on rows `first` to `last`. */
static void chase_bulge(double *vectors, size_t n, double *d, double *e, size_t first,
                        size_t last) {
    const double gap = (d[last - 1] - d[last]) / 2;
    const double root = sqrt(gap * gap + e[last] * e[last]);
    double x = d[first] - d[last] + e[last] * e[last] / (gap < 0 ? gap - root : gap + root);
    double bulge = e[first + 1];
    for (size_t i = first; i < last; i++) {
        const double length = sqrt(x * x + bulge * bulge);
        const double c = length > 0 ? x / length : 1;
        const double s = length > 0 ? bulge / length : 0;
        if (i > first)
            e[i] = length;
        const double mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i + 1];
        d[i] += s * mixed;
        d[i + 1] -= s * mixed;
        x = e[i + 1] = c * mixed - e[i + 1];
        if (i + 1 < last) {
            bulge = s * e[i + 2];
            e[i + 2] *= c;
        }
        rotate(vectors + i * n, vectors + (i + 1) * n, n, c, s);
    }
}

static void swap(double *a, double *b) {
    const double kept = *a;
    *a = *b;
    *b = kept;
}

void miniml_eigen(double *matrix, size_t n, double *values, double *spare) {
    const double negligible = DBL_EPSILON * sqrt(dot(matrix, matrix, n * n));
    double *beside = spare;
    tridiagonalize(matrix, n, values, beside);
    gather_reflections(matrix, n);
    for (size_t last = n - 1, steps = 0; last > 0 && steps < 30 * n; steps++) {
        size_t first = last;
        while (first > 0 && fabs(beside[first]) > negligible)
            first--;
        if (first == last)
            last--;
        else
            chase_bulge(matrix, n, values, beside, first, last);
    }

    for (size_t i = 0; i < n; i++) {
        size_t largest = i;
        for (size_t j = i + 1; j < n; j++)
            largest = values[j] > values[largest] ? j : largest;
        swap(&values[i], &values[largest]);
        for (size_t k = 0; k < n; k++)
            swap(&matrix[i * n + k], &matrix[largest * n + k]);
    }
}

/* Scales a row to unit length, and returns the length that it had; 0 if too short to trust. */
static float normalize(const miniml_kernels *kernels, const miniml_cells *row) {
    float square = 0;
    kernels->dots(&(miniml_cells){&square, 1, 1, 1}, row, row);
    if (!(square > 1e-30F))
        return 0;
    kernels->combine(row->values, row->values, NULL, 1 / sqrtf(square), MINIML_SCALE, row->width);
    return sqrtf(square);
}

/* Takes from row i its parts along the earlier rows. */
static void reject(const miniml_kernels *kernels, const miniml_cells *rows, size_t i,
                   float *parts) {
    const miniml_cells row = miniml_cells_part(rows, i, 1, 0, rows->width);
    kernels->dots(&(miniml_cells){parts, 1, i, i}, &row, rows);
    for (size_t j = 0; j < i; j++)
        parts[j] = -parts[j];
    for (size_t column = 0; i > 0 && column < rows->width; column += kernels->panel)
        kernels->multiply(&(miniml_block){.rows = 1,
                                          .depth = i,
                                          .width = miniml_min(kernels->panel, rows->width - column),
                                          .a = parts,
                                          .a_depth_step = 1,
                                          .b = rows->values + column,
                                          .b_step = rows->stride,
                                          .c = row.values + column,
                                          .accumulate = true});
}

/* Gram and Schmidt's method, repeated on a row until a pass no longer takes much from it. */
void miniml_orthonormalize(const miniml_kernels *kernels, const miniml_cells *rows, uint32_t key,
                           float *spare) {
    miniml_draw draw = {key, 0, 0};
    for (size_t i = 0; i < rows->rows; i++) {
        const miniml_cells row = miniml_cells_part(rows, i, 1, 0, rows->width);
        float kept = normalize(kernels, &row) > 0 ? 1 : 0; /* the share left of its length */
        do {
            if (kept < 1e-6F) {
                memset(row.values, 0, row.width * sizeof(float));
                kernels->jitter(&row, draw, 1);
                draw.first += (uint32_t)row.width;
                normalize(kernels, &row);
            }
            reject(kernels, rows, i, spare);
            kept = normalize(kernels, &row);
        } while (kept < 0.7F);
    }
}
